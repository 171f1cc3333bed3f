package report

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gate/gate/gate"
)

// Findings prints each finding with its place, rule, source line and help, in
// colour if w is a terminal. A result without findings prints nothing.
func Findings(w io.Writer, result *gate.Result) error {
	out, colours := bufio.NewWriter(w), paletteFor(w)
	for _, file := range result.Files {
		var lines excerpter
		for _, finding := range file.Findings {
			writeFinding(out, colours, file.Path, finding, lines.excerpt(finding))
		}
	}
	return out.Flush()
}

func writeFinding(out io.Writer, colours palette, path string, finding gate.Finding, source excerpt) {
	colour := red
	if finding.Level == gate.LevelWarn {
		colour = yellow
	}
	heading := string(finding.Level) + " " + Safe(finding.Rule)
	if finding.Runtime {
		heading += " at run time"
	}
	fmt.Fprintf(out, "%s: %s: %s\n",
		colours.paint(bold, Place(path, finding.Cell, finding.Line, finding.Column)),
		colours.paint(colour, heading),
		Safe(finding.Message))

	number := strconv.Itoa(finding.Line)
	margin := strings.Repeat(" ", len(number))
	if source.text != "" {
		fmt.Fprintf(out, "  %s %s\n", colours.paint(blue, number+" |"), source.text)
		fmt.Fprintf(out, "  %s %s%s\n", colours.paint(blue, margin+" |"),
			strings.Repeat(" ", source.indent), colours.paint(colour, strings.Repeat("^", source.width)))
	}
	if finding.Help != "" {
		help := strings.Join(strings.Fields(finding.Help), " ")
		fmt.Fprintf(out, "  %s %s\n", colours.paint(blue, margin+" = help:"), Safe(help))
	}
	fmt.Fprintln(out)
}

// Place names a position as editors read it. cell is 0 outside a notebook.
func Place(path string, cell, line, column int) string {
	if cell > 0 {
		path += ":cell " + strconv.Itoa(cell)
	}
	return Safe(fmt.Sprintf("%s:%d:%d", path, line, column))
}

// Verbatim prints text that another program is meant to read, such as a diff or
// fixed code. Only a terminal gets it escaped.
func Verbatim(w io.Writer, text string) error {
	if IsTerminal(w) {
		text = SafeLines(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	_, err := io.WriteString(w, text)
	return err
}
