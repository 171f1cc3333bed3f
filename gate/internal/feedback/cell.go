package feedback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gate/gate/gate/internal/notebook"
	"github.com/gate/gate/gate/internal/session"
)

// ForCell gives further lines for [ForModel], where a step expected a notebook. outcome is nil if nothing ran.
func ForCell(cell notebook.Cell, outcome *session.Outcome) (text string) {
	if outcome == nil && cell.Installs {
		return "\nNothing can be installed in the sandbox: import what is there."
	}
	// Figures come back by themselves, which is all that %matplotlib asks for.
	dropped := slices.DeleteFunc(slices.Clone(cell.Dropped), func(name string) bool { return name == "%matplotlib" })
	if outcome == nil || len(dropped) == 0 {
		return ""
	}
	text = "\nNote: this is not IPython, so the step ran without " + english.WordSeries(dropped, "and") + "."
	if strings.Contains(text, "%time") {
		text += fmt.Sprintf(" All of it took %.3f s.", outcome.Usage.WallSeconds)
	}
	return text
}
