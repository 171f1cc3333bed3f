package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/suggest"
)

// Finding is one member of a rule's deny or warn set.
type Finding struct {
	Rule    *Rule
	Level   string
	Message string
	Advice
	At facts.Place
}

// wholeSource is the place of what has no place of its own.
var wholeSource = facts.Place{Line: 1, Column: 1, EndLine: 1, EndColumn: 1}

// decodeFinding reads a member of a set: a message, or an object with one.
func (e *Engine) decodeFinding(t *Task, member *ast.Term) (Finding, error) {
	finding := Finding{Rule: e.Rule(t.Rule), Level: t.Set, At: wholeSource}
	var err error
	switch value := member.Value.(type) {
	case ast.String:
		finding.Message = string(value)
	case ast.Object:
		if t.Conftest {
			finding.At = loosePlace(value)
		}
		err = value.Iter(func(key, value *ast.Term) error { return finding.set(key, value, t.Conftest) })
	default:
		err = errors.New("it must be a string or an object")
	}
	if err == nil && strings.TrimSpace(finding.Message) == "" {
		err = errors.New(`it has no "message" or "msg"`)
	}
	if err != nil {
		return finding, fmt.Errorf("malformed result %s: %w", excerpt(member), err)
	}
	if finding.Help == "" {
		finding.Advice = finding.Rule.Advice
	}
	return finding, nil
}

// set takes one field of a result. Conftest lets a result carry any others.
func (f *Finding) set(key, value *ast.Term, conftest bool) (err error) {
	name, _ := key.Value.(ast.String)
	text, isText := value.Value.(ast.String)
	switch name {
	case "message", "msg":
		f.Message = string(text)
	case "help":
		f.Help = string(text)
	case "at":
		f.At, err = decodePlace(value)
		return err
	default:
		if conftest {
			return nil
		}
		return suggest.Unknown("field", string(name), []string{"message", "help", "at"})
	}
	if !isText {
		return fmt.Errorf("%s must be a string", key)
	}
	return nil
}

// loosePlace reads a place from fields beside the message, as in {"msg": "no", "line": 3}.
// Conftest gives them no meaning, so it is no error if they make none.
func loosePlace(result ast.Object) facts.Place {
	fields := ast.NewObject()
	for _, name := range []string{"cell", "line", "column", "end_line", "end_column"} {
		if key := ast.StringTerm(name); result.Get(key) != nil {
			fields.Insert(key, result.Get(key))
		}
	}
	if at, err := decodePlace(ast.NewTerm(fields)); err == nil {
		return at
	}
	return wholeSource
}

// decodePlace needs only a line, so that a policy can make a place of its own.
func decodePlace(term *ast.Term) (facts.Place, error) {
	var at facts.Place
	object, ok := term.Value.(ast.Object)
	valid := ok && !object.Until(func(key, value *ast.Term) bool {
		name, _ := key.Value.(ast.String)
		number, _ := value.Value.(ast.Number)
		n, _ := number.Int()
		switch name {
		case "cell":
			at.Cell = n
		case "line":
			at.Line = n
		case "column":
			at.Column = n
		case "end_line":
			at.EndLine = n
		case "end_column":
			at.EndColumn = n
		default:
			return true
		}
		return n < 1 || n > math.MaxInt32
	})
	at.Column, at.EndLine = cmp.Or(at.Column, 1), cmp.Or(at.EndLine, at.Line)
	at.EndColumn = cmp.Or(at.EndColumn, at.Column)
	if !valid || at.Line == 0 || endOf(at).compare(startOf(at)) < 0 {
		return at, errors.New(`"at" must be a place, such as the "at" of a fact`)
	}
	return at, nil
}

func excerpt(term *ast.Term) string {
	if text := []rune(term.String()); len(text) > 120 {
		return string(text[:120]) + "..."
	}
	return term.String()
}

// Levels decides the level of each finding.
type Levels struct {
	Profile *Profile
	// Chosen holds the user's levels by rule id. They win over the profile.
	Chosen map[string]string
	// Select, unless empty, lists the only rules in use, which no profile silences. Ignore lists rules to leave out.
	Select, Ignore []string
}

// Of returns the level of a finding that a rule puts in a set.
func (l Levels) Of(rule *Rule, set string) string {
	chosen := l.Chosen[rule.ID]
	switch {
	case rule.Fixed && chosen != Deny && !l.Profile.WarningsDeny:
		return set
	case rule.Fixed:
		return Deny
	case l.LeavesOut(rule.ID):
		return Off
	case chosen != "":
		return chosen
	case len(l.Select) == 0 && slices.Contains(l.Profile.Silenced, rule.ID):
		return Off
	case slices.Contains(l.Profile.Lowered, rule.ID):
		return Warn
	case l.Profile.WarningsDeny:
		return Deny
	}
	return set
}

// LeavesOut says whether Select or Ignore keeps a rule from being evaluated.
func (l Levels) LeavesOut(id string) bool {
	return slices.Contains(l.Ignore, id) || len(l.Select) > 0 && !slices.Contains(l.Select, id)
}

// settle applies the levels, and leaves one finding for each cause.
func settle(findings []Finding, levels Levels) []Finding {
	for i, finding := range findings {
		findings[i].Level = levels.Of(finding.Rule, finding.Level)
	}
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Level == Off })
	slices.SortFunc(findings, func(a, b Finding) int {
		if order := cmp.Or(startOf(a.At).compare(startOf(b.At)), endOf(a.At).compare(endOf(b.At))); order != 0 {
			return order
		}
		return cmp.Or(
			strings.Compare(a.Rule.ID, b.Rule.ID),
			strings.Compare(a.Message, b.Message),
			strings.Compare(a.Level, b.Level), // deny comes first, and so outlives an equal warning
			strings.Compare(a.Help, b.Help),
		)
	})
	findings = slices.CompactFunc(findings, func(a, b Finding) bool {
		return a.Rule == b.Rule && a.At == b.At && a.Message == b.Message
	})
	return dropSuperseded(findings)
}

// dropSuperseded removes each finding that overlaps one, at no lower level, of a rule that
// supersedes its own. The findings are ordered by where they start.
func dropSuperseded(findings []Finding) []Finding {
	type target struct{ rule, level string }
	covers := map[target]ranges{}
	for _, finding := range findings {
		for _, id := range finding.Rule.Supersedes {
			covers[target{id, Warn}] = covers[target{id, Warn}].add(finding.At)
			if finding.Level == Deny {
				covers[target{id, Deny}] = covers[target{id, Deny}].add(finding.At)
			}
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		return !f.Rule.Fixed && covers[target{f.Rule.ID, f.Level}].overlap(f.At)
	})
}

type position struct{ cell, line, column int }

func (p position) compare(q position) int {
	return cmp.Or(p.cell-q.cell, p.line-q.line, p.column-q.column)
}

func startOf(at facts.Place) position { return position{at.Cell, at.Line, at.Column} }
func endOf(at facts.Place) position   { return position{at.Cell, at.EndLine, at.EndColumn} }

// ranges holds disjoint stretches of source, in order.
type ranges []stretch

type stretch struct{ start, end position }

// add takes a place that starts no earlier than any before it.
func (r ranges) add(at facts.Place) ranges {
	last := len(r) - 1
	if last < 0 || startOf(at).compare(r[last].end) > 0 {
		return append(r, stretch{startOf(at), endOf(at)})
	}
	if endOf(at).compare(r[last].end) > 0 {
		r[last].end = endOf(at)
	}
	return r
}

func (r ranges) overlap(at facts.Place) bool {
	i, touches := slices.BinarySearchFunc(r, startOf(at), func(s stretch, p position) int { return s.end.compare(p) })
	if touches {
		i++
	}
	return i < len(r) && r[i].start.compare(endOf(at)) < 0
}

// ErrorAt puts a place in Rego, unless it is nil, before an error.
func ErrorAt(at *ast.Location, format string, args ...any) error {
	if at == nil {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s:%d: %w", at.File, max(at.Row, 1), fmt.Errorf(format, args...))
}
