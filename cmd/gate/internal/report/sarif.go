package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/gate/gate/gate"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// GitHub code scanning takes no longer description of a rule, and no more results in a run.
const (
	maxDescription = 1024
	maxResults     = 25_000
)

type object = map[string]any

// SARIF prints the check as a SARIF 2.1.0 log, with what GitHub code scanning needs. It calls warn if it leaves results out.
func SARIF(w io.Writer, check Check, warn func(note string)) error {
	checkout, err := findCheckout()
	if err != nil {
		return err
	}
	log := sarifLog{checkout: checkout, ruleIndex: map[string]int{}, rules: []object{}, results: []object{}}
	for _, rule := range check.Rules {
		log.addRule(rule)
	}
	for _, file := range check.Files {
		log.addFile(file)
	}
	notifications := []object{}
	if note := log.trim(); note != "" {
		warn(note)
		notifications = append(notifications, object{"level": "warning", "message": message(note)})
	}
	for _, failure := range check.Errors {
		notifications = append(notifications, object{
			"level":     "error",
			"message":   message(failure.Message),
			"locations": []object{{"physicalLocation": object{"artifactLocation": log.artifact(failure.Path)}}},
		})
	}
	return writeJSON(w, object{
		"$schema": sarifSchema,
		"version": "2.1.0",
		"runs": []object{{
			"tool":       object{"driver": object{"name": "gate", "version": check.ToolVersion, "rules": log.rules}},
			"columnKind": "unicodeCodePoints",
			"results":    log.results,
			"invocations": []object{{
				"executionSuccessful":        len(check.Errors) == 0,
				"toolExecutionNotifications": notifications,
			}},
		}},
	}, "  ")
}

type sarifLog struct {
	checkout       checkout
	ruleIndex      map[string]int
	rules, results []object
}

// addRule returns the rule's index, describing it if it is new.
func (s *sarifLog) addRule(rule gate.Rule) int {
	if index, ok := s.ruleIndex[rule.ID]; ok {
		return index
	}
	title := cmp.Or(rule.Title, rule.ID)
	reason := cmp.Or(strings.TrimSpace(rule.Reason), title)
	help := strings.TrimSpace(reason + "\n\n" + rule.Help)
	score := "8.0" // GitHub's "high"
	if rule.Level != gate.LevelDeny {
		score = "5.0" // "medium"
	}
	configuration := object{"level": severity(rule.Level)}
	if rule.Level == gate.LevelOff {
		configuration = object{"enabled": false}
	}
	s.ruleIndex[rule.ID] = len(s.rules)
	s.rules = append(s.rules, object{
		"id":                   rule.ID,
		"name":                 rule.ID,
		"shortDescription":     message(title[:forward(title, 0, maxDescription)]),
		"fullDescription":      message(reason[:forward(reason, 0, maxDescription)]),
		"help":                 object{"text": doubleBraces(help), "markdown": doubleBraces(help + example("Flagged", rule.Bad) + example("Accepted", rule.Good))},
		"defaultConfiguration": configuration,
		"properties":           object{"tags": []string{"security"}, "security-severity": score},
	})
	return len(s.rules) - 1
}

func example(heading, code string) string {
	if code == "" {
		return ""
	}
	return "\n\n" + heading + ":\n\n````python\n" + strings.TrimRight(code, "\n") + "\n````"
}

func (s *sarifLog) addFile(file gate.File) {
	seen := map[string]int{}
	for _, note := range notesOf(file.Path, slices.Concat(file.Findings, file.Suppressed)) {
		region := object{"startLine": note.Line, "endLine": note.EndLine}
		if note.hasColumns {
			region["startColumn"], region["endColumn"] = note.Column, note.EndColumn
		}
		suppressions := []object{}
		if note.Waiver != nil {
			suppressions = append(suppressions, object{"kind": "inSource", "justification": note.Waiver.Reason})
		}
		seen[note.Fingerprint]++
		s.results = append(s.results, object{
			"ruleId":       note.Rule,
			"ruleIndex":    s.addRule(gate.Rule{ID: note.Rule, Level: note.Level, Help: note.Help}),
			"level":        severity(note.Level),
			"message":      message(withoutLinks(note.Message)),
			"locations":    []object{{"physicalLocation": object{"artifactLocation": s.artifact(file.Path), "region": region}}},
			"suppressions": suppressions,
			// GitHub's upload adds its own primaryLocationLineHash, and warns of any other value under that key.
			"partialFingerprints": object{"gate/v2": fmt.Sprintf("%s:%d", note.Fingerprint, seen[note.Fingerprint])},
		})
	}
}

// trim keeps the gravest results that GitHub takes, and returns a note on the rest, or "".
func (s *sarifLog) trim() string {
	total := len(s.results)
	if total <= maxResults {
		return ""
	}
	rank := func(result object) int {
		return 2*len(result["suppressions"].([]object)) + slices.Index([]any{"error", "warning"}, result["level"])
	}
	slices.SortStableFunc(s.results, func(a, b object) int { return rank(a) - rank(b) })
	s.results = s.results[:maxResults]
	return fmt.Sprintf("the SARIF log holds the gravest %d of %d results, since GitHub refuses more", maxResults, total)
}

// message doubles braces, which in SARIF would mark a placeholder.
func message(text string) object {
	return object{"text": doubleBraces(text)}
}

func doubleBraces(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
}

// withoutLinks keeps quoted source from forming SARIF's "[text](target)".
func withoutLinks(message string) string {
	if !strings.Contains(message, "](") {
		return message
	}
	return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(message)
}

func (s *sarifLog) artifact(path string) object {
	located, inside := s.checkout.locate(path)
	if inside {
		return object{"uri": strings.ReplaceAll((&url.URL{Path: located}).EscapedPath(), ":", "%3A"), "uriBaseId": "%SRCROOT%"}
	}
	return object{"uri": (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(located, "/")}).String()}
}
