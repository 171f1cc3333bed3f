// Package notebook turns a step that was written as a notebook's cell into plain Python with the same line numbers.
// It comes before the judging, so what it gives is judged and run like any other code.
package notebook

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/pattern"
)

// maxMagics bounds the times that a step is parsed.
const maxMagics = 16

const timeitOptions = `(?: +-[nrp] *\d+| +-[tcqo]\b)*`

var (
	fenced = pattern.Lazy("(?is)^\ufeff?(\\s*)(`{3,}|~{3,})[ \t]*(?:i?python3?|py)?[ \t]*(\r?\n.*?)[ \t]*(?:`{3,}|~{3,})\\s*$")
	// A setting has no bearing outside IPython, and a timer's statement runs as well without it.
	setting = pattern.Lazy(`^([ \t]*)(%(?:matplotlib|config|autoreload|(?:re)?load_ext +autoreload|precision|xmode))(?:\s.*)?\s*$`)
	timer   = pattern.Lazy(`^([ \t]*(?:\w+ *= *)?)(%time(?:it)?)` + timeitOptions + ` +`)
	header  = pattern.Lazy(`^([ \t]*)(%%(?:time|timeit|capture))` + timeitOptions + `\s*$`)
	install = pattern.Lazy(`(?m)^[ \t]*[%!]?(?:python3? -m |uv )?(?:pip3?|conda|mamba) install\b`)
)

// Cell is a step as plain Python.
type Cell struct {
	Code string
	// Dropped names the magics that were taken out, each once.
	Dropped []string
	// Installs says that the step seems to call a package manager, as a notebook can.
	Installs bool
}

// Read removes one enclosing Markdown fence, and the magics that can be done without. It changes no valid Python.
func Read(code string) Cell {
	if parts := fenced().FindStringSubmatch(code); parts != nil {
		code = strings.Repeat("\n", strings.Count(parts[1], "\n")) + parts[3]
	}
	cell := Cell{Code: code, Installs: strings.Contains(code, " install") && install().MatchString(code)}
	lines := strings.SplitAfter(code, "\n")
	for range maxMagics {
		if !slices.ContainsFunc(lines, isMagic) {
			break
		}
		// Only the parser knows a magic from a line of a string, or from the remainder of a division.
		i := unreadableLine(cell.Code) - 1
		if i < 0 || i >= len(lines) || !isMagic(lines[i]) {
			break
		}
		var name string
		lines[i], name = withoutMagic(lines[i])
		if cell.Code = strings.Join(lines, ""); !slices.Contains(cell.Dropped, name) {
			cell.Dropped = append(cell.Dropped, name)
		}
	}
	return cell
}

func isMagic(line string) bool {
	_, name := withoutMagic(line)
	return name != ""
}

func withoutMagic(line string) (plain, name string) {
	if !strings.Contains(line, "%") {
		return line, ""
	}
	if parts := timer().FindStringSubmatch(line); parts != nil {
		return parts[1] + line[len(parts[0]):], parts[2]
	}
	for _, magic := range []*regexp.Regexp{setting(), header()} {
		if parts := magic.FindStringSubmatch(line); parts != nil {
			return parts[1] + "pass\n", parts[2]
		}
	}
	return line, ""
}

// unreadableLine returns the line of the first syntax error, or 0.
func unreadableLine(code string) int {
	analysis := analyzer.Analyze(analyzer.Source{Bytes: []byte(code), Decoded: true}, analyzer.Options{})
	if faults := analysis.Facts.Errors["syntax"]; len(faults) > 0 {
		return faults[0].At.Line
	}
	return 0
}
