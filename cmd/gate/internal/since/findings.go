package since

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gate/gate/gate"
)

// These two are not in Rego, so that the configuration under review cannot turn them off.
var (
	newWaiver = gate.Rule{
		ID: "new-waiver", Title: "Waiver that the base revision did not have", Level: gate.LevelWarn, Fixed: true,
		Reason: "Whoever writes the code can also write its waiver, so a reviewer has to see each new one.",
		Help:   "Check that the reason holds. Once it is merged, the waiver is not reported again.",
	}
	loosened = gate.Rule{
		ID: "loosened-configuration", Title: "Setting that makes the check say less than at the base revision", Level: gate.LevelWarn, Fixed: true,
		Reason: "A change that loosens the check is judged by the looser check, so a reviewer has to see it.",
		Help:   "Check that this was meant. Once it is merged, the change is not reported again.",
	}
)

// Rules describes the findings that only a comparison with a revision gives.
func Rules() []gate.Rule { return []gate.Rule{loosened, newWaiver} }

// WithNewWaivers adds to a file's findings one at the waiver of each newly waived finding.
func WithNewWaivers(findings, waived []gate.Finding) []gate.Finding {
	for _, f := range waived {
		w := f.Waiver
		findings = append(findings, gate.Finding{
			Rule: newWaiver.ID, Level: newWaiver.Level, Help: newWaiver.Help,
			Message: fmt.Sprintf("a new waiver hides a finding of %s: %s", f.Rule, f.Message),
			Cell:    f.Cell, Line: w.Line, EndLine: w.Line, Column: w.Column, EndColumn: w.EndColumn,
			SourceLine: w.SourceLine, Fingerprint: newWaiver.ID + ":" + f.Fingerprint,
		})
	}
	slices.SortStableFunc(findings, byPlace)
	return findings
}

func byPlace(a, b gate.Finding) int { return cmp.Or(a.Cell-b.Cell, a.Line-b.Line, a.Column-b.Column) }

// loosening returns a finding on one of a file's lines, which count from 1.
func loosening(lines []string, line int, message string) gate.Finding {
	f := gate.Finding{
		Rule: loosened.ID, Level: loosened.Level, Help: loosened.Help, Message: message,
		Line: line, EndLine: line, Column: 1, Fingerprint: loosened.ID + ":" + message,
	}
	if line <= len(lines) {
		f.SourceLine = lines[line-1]
	}
	f.EndColumn = 1 + utf8.RuneCountInString(f.SourceLine)
	return f
}
