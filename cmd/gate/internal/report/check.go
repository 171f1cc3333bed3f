package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gate/gate/gate"
)

// Check is everything that one "gate check" has to say. Its JSON is the result's, plus "errors".
type Check struct {
	*gate.Result
	// Errors lists the files and folders that could not be read.
	Errors []Failure `json:"errors,omitempty"`
	// Known counts the findings left out because a baseline or a revision had them.
	Known int `json:"known,omitempty"`
	// Fixed counts the fixes that were written.
	Fixed int `json:"fixed,omitempty"`
	// Statistics is set if the findings are to be counted by rule.
	Statistics []Count `json:"statistics,omitzero"`
	// Fixable counts the fixes that were only shown.
	Fixable int `json:"-"`
	// Rules describes at least the rules that fired.
	Rules []gate.Rule `json:"-"`
	// ToolVersion is the version of gate.
	ToolVersion string `json:"-"`
}

// Failure is a path that could not be read.
type Failure struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Text prints the findings and then the summary.
func Text(w io.Writer, check Check) error {
	if err := Findings(w, check.Result); err != nil {
		return err
	}
	return Summary(w, check)
}

// Summary prints one line that counts files, findings and whatever was left out.
func Summary(w io.Writer, check Check) error {
	var denials, warnings, waived, stale int
	for _, file := range check.Files {
		waived += file.Waived
		stale += file.StaleWaivers
		for _, finding := range file.Findings {
			if finding.Level == gate.LevelWarn {
				warnings++
			} else {
				denials++
			}
		}
	}
	colours := paletteFor(w)
	var parts []string
	count := func(n int, text string) {
		if n > 0 {
			parts = append(parts, text)
		}
	}
	count(denials, colours.paint(red, english.Plural(denials, "denial", "")))
	count(warnings, colours.paint(yellow, english.Plural(warnings, "warning", "")))
	count(len(check.Errors), colours.paint(red, fmt.Sprintf("%d could not be read", len(check.Errors))))
	switch {
	case len(parts) > 0:
	case len(check.Files) == 0:
		parts = append(parts, colours.paint(yellow, "no Python was found"))
	case check.Known > 0:
		parts = append(parts, colours.paint(green, "no new findings"))
	default:
		parts = append(parts, colours.paint(green, "no findings"))
	}
	count(check.Fixed, fmt.Sprintf("%d fixed", check.Fixed))
	count(check.Fixable, fmt.Sprintf("%d fixable with --fix", check.Fixable))
	count(check.Known, fmt.Sprintf("%d already known", check.Known))
	count(waived, fmt.Sprintf("%d waived", waived))
	count(stale, english.Plural(stale, "stale waiver", ""))
	_, err := fmt.Fprintf(w, "Checked %s: %s.\n", english.Plural(len(check.Files), "file", ""), strings.Join(parts, ", "))
	return err
}
