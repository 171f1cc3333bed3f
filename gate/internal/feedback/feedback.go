// Package feedback is the only place where advice becomes prose. Findings and the runner's advice arrive as data:
// a cause, a remedy and a flag. A person is told to pass the flag, and a model that only the operator can.
package feedback

import (
	"fmt"
	"strings"

	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/session"
)

// maxListedFindings keeps the feedback short enough for a model's context.
const maxListedFindings = 8

// ForModel tells the model that wrote the code what became of it, and what to do next. outcome is nil if nothing ran.
func ForModel(files []judge.File, outcome *session.Outcome) string {
	denials, warnings := listFindings(files, judge.LevelDeny), listFindings(files, judge.LevelWarn)
	var lines []string
	switch {
	case outcome != nil:
		lines = describeRun(outcome)
		if denials != "" {
			lines = append(lines, "The policy denies:", denials)
		}
	case judge.Worst(files) == judge.Deny:
		lines = append(lines, "The code was denied, and none of it ran. Change the following and try again:", denials)
	default:
		lines = append(lines, "The code is allowed.")
	}
	if warnings != "" {
		lines = append(lines, "Warnings:", warnings)
	}
	return strings.Join(lines, "\n")
}

// DeniedImport is the text of the ImportError for a module that was denied while the code ran.
func DeniedImport(module judge.File) string {
	return "gate denied " + module.Path + ":\n" + listFindings([]judge.File{module}, judge.LevelDeny)
}

// DeniedAct is the text of the exception that stops an act of the running code.
func DeniedAct(file judge.File) string {
	return "gate denied this:\n" + listFindings([]judge.File{file}, judge.LevelDeny)
}

// listFindings gives a line to each of the first few findings of a level.
func listFindings(files []judge.File, level judge.Level) string {
	var lines []string
	omitted := 0
	for i, file := range files {
		for _, finding := range file.Findings {
			if finding.Level != level {
				continue
			}
			if len(lines) == maxListedFindings {
				omitted++
				continue
			}
			place := fmt.Sprintf("line %d", finding.Line)
			if finding.Cell != 0 {
				place = fmt.Sprintf("cell %d, %s", finding.Cell, place)
			}
			if finding.Runtime {
				place += ", at run time"
			}
			if i > 0 {
				place = file.Path + ", " + place
			}
			line := fmt.Sprintf("- %s (%s): %s %s", place, finding.Rule, sentence(finding.Message), help(finding))
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", omitted))
	}
	return strings.Join(lines, "\n")
}

func help(finding judge.Finding) string {
	switch {
	case finding.Grant != "":
		return finding.Remedy + ", or ask the operator for " + finding.Grant + "."
	case finding.Raise != "":
		return finding.Remedy + "; or ask the operator to raise " + finding.Raise + "."
	}
	return sentence(finding.Help)
}

func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".?!") {
		return text
	}
	return text + "."
}
