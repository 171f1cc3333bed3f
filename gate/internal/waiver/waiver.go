// Package waiver reads "# gate: ignore[rule-id] reason" comments and matches them with findings.
// Whether a waiver is at fault is for a rule to say.
package waiver

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/suggest"
)

const marker = "gate:"

// Set is the waivers of one source.
type Set struct {
	// Facts is what a policy sees of them.
	Facts []policy.Waiver
	// Stale counts those that waive nothing.
	Stale int

	// honoured holds the waiver of each rule that is waived on a line.
	honoured map[ruleAtLine]*policy.Waiver
}

type ruleAtLine struct {
	rule       string
	cell, line int
}

func placeOf(finding policy.Finding) ruleAtLine {
	return ruleAtLine{finding.Rule.ID, finding.At.Cell, finding.At.Line}
}

// Match reads the waivers in a source and pairs them with the findings that start in their statements.
func Match(analysis *analyzer.Analysis, findings []policy.Finding, engine *policy.Engine, levels policy.Levels) Set {
	comments := analysis.Comments(marker)
	if len(comments) == 0 {
		return Set{}
	}
	m := matcher{
		engine:  engine,
		set:     Set{honoured: map[ruleAtLine]*policy.Waiver{}},
		lines:   map[ruleAtLine][]int{},
		claimed: map[ruleAtLine]bool{},
	}
	for _, finding := range findings {
		key := ruleAtLine{rule: finding.Rule.ID, cell: finding.At.Cell}
		m.lines[key] = append(m.lines[key], finding.At.Line)
	}
	for _, comment := range comments {
		rules, reason := parse(comment.Text)
		for _, id := range rules {
			// A rule that was not asked has no findings to show whether its waiver is stale.
			if rule := engine.Rule(id); rule == nil || rule.Fixed || !levels.LeavesOut(id) {
				m.add(comment, id, reason)
			}
		}
	}
	return m.set
}

type matcher struct {
	engine *policy.Engine
	set    Set
	// lines holds, in order, the lines of a rule's findings in a cell.
	lines map[ruleAtLine][]int
	// claimed holds the statements, by first line, in which a rule is already waived.
	claimed map[ruleAtLine]bool
}

func (m *matcher) add(comment analyzer.Comment, id, reason string) {
	waiver := policy.Waiver{At: comment.At, Rule: id, Reason: reason}
	if rule := m.engine.Rule(id); rule != nil {
		waiver.Known, waiver.Fixed = true, rule.Fixed
	} else {
		waiver.Nearest = suggest.Nearest(id, policy.IDs(m.engine.Rules()))
	}
	lines := m.lines[ruleAtLine{rule: id, cell: comment.At.Cell}]
	from, _ := slices.BinarySearch(lines, comment.FirstLine)
	to, _ := slices.BinarySearch(lines, comment.LastLine+1)
	waiver.Matches = to - from
	m.set.Facts = append(m.set.Facts, waiver)

	statement := ruleAtLine{id, comment.At.Cell, comment.FirstLine}
	switch {
	case waiver.Matches == 0 || waiver.Fixed || reason == "":
		m.set.Stale++
	case !m.claimed[statement]:
		m.claimed[statement] = true
		for _, line := range lines[from:to] {
			m.set.honoured[ruleAtLine{id, comment.At.Cell, line}] = &waiver
		}
	}
}

// Of returns the waiver that covers a finding, or nil.
func (s Set) Of(finding policy.Finding) *policy.Waiver {
	return s.honoured[placeOf(finding)]
}

// parse returns the rules that a comment waives, and the reason. The waiver may share the comment
// with other tools' directives, each after a # of its own. One that names no rule gives "".
func parse(comment string) (rules []string, reason string) {
	for part := range strings.SplitSeq(comment, "#") {
		rest, found := strings.CutPrefix(strings.TrimSpace(part), marker)
		if !found {
			continue
		}
		if rest, found = strings.CutPrefix(strings.TrimSpace(rest), "ignore"); !found || strings.IndexFunc(rest, unicode.IsLetter) == 0 {
			continue
		}
		list, found := strings.CutPrefix(strings.TrimSpace(rest), "[")
		list, after, closed := strings.Cut(list, "]")
		if !found || !closed {
			return []string{""}, ""
		}
		for id := range strings.SplitSeq(list, ",") {
			rules = append(rules, strings.TrimSpace(id))
		}
		slices.Sort(rules)
		return slices.Compact(rules), reasonIn(after, comment[strings.Index(comment, part)+len(part):])
	}
	return nil, ""
}

// reasonIn drops separators, and takes in what follows a # unless that starts another directive:
// "see #12" is a reason, and "# noqa" is not.
func reasonIn(text, tail string) string {
	if len(tail) > 1 && unicode.IsDigit(rune(tail[1])) {
		text += tail
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return strings.TrimSpace(strings.TrimLeft(text, " \t:-"))
}
