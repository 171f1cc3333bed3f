package report

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/gate/gate/gate"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// maxDescription is the longest rule description that GitHub code scanning takes.
const maxDescription = 1024

type object = map[string]any

// SARIF prints the check as a SARIF 2.1.0 log, with what GitHub code scanning needs.
func SARIF(w io.Writer, check Check) error {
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
	for _, failure := range check.Errors {
		notifications = append(notifications, object{
			"level":     "error",
			"message":   object{"text": failure.Message},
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
		"shortDescription":     object{"text": title[:forward(title, 0, maxDescription)]},
		"fullDescription":      object{"text": reason[:forward(reason, 0, maxDescription)]},
		"help":                 object{"text": help, "markdown": help + example("Flagged", rule.Bad) + example("Accepted", rule.Good)},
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
	for _, note := range notesOf(file) {
		region := object{"startLine": note.Line, "endLine": note.EndLine}
		if note.hasColumns {
			region["startColumn"], region["endColumn"] = note.Column, note.EndColumn
		}
		seen[note.Fingerprint]++
		s.results = append(s.results, object{
			"ruleId":    note.Rule,
			"ruleIndex": s.addRule(gate.Rule{ID: note.Rule, Level: note.Level, Help: note.Help}),
			"level":     severity(note.Level),
			"message":   object{"text": withoutLinks(note.Message)},
			"locations": []object{{"physicalLocation": object{"artifactLocation": s.artifact(file.Path), "region": region}}},
			// The one key that GitHub reads.
			"partialFingerprints": object{"primaryLocationLineHash": fmt.Sprintf("%s:%d", note.Fingerprint, seen[note.Fingerprint])},
		})
	}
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
