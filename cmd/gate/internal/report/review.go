package report

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gate/gate/cmd/gate/internal/discover"
	"github.com/gate/gate/gate"
)

// note is a finding as a code review tool shows it: on a line of the file in the repository.
type note struct {
	gate.Finding
	// hasColumns is false in a notebook, whose file holds the code as JSON strings.
	hasColumns bool
}

func notesOf(path string, findings []gate.Finding) []note {
	var notes []note
	var cells notebookLines
	for _, finding := range findings {
		if finding.Cell > 0 {
			if cells == nil {
				cells = readNotebookLines(path)
			}
			finding.Message = fmt.Sprintf("cell %d, line %d: %s", finding.Cell, finding.Line, finding.Message)
			finding.Line, finding.EndLine = cells.inFile(finding.Cell, finding.Line), cells.inFile(finding.Cell, finding.EndLine)
		}
		notes = append(notes, note{finding, finding.Cell == 0})
	}
	return notes
}

// checkout turns paths into those that review tools know: relative to the top of
// the repository or, outside one, to the current folder.
type checkout struct {
	current, top string
}

func findCheckout() (checkout, error) {
	current, err := os.Getwd()
	return checkout{current, cmp.Or(discover.RepositoryRoot(current), current)}, err
}

// locate returns a slash-separated path, which is absolute if it lies outside the checkout.
func (c checkout) locate(path string) (located string, inside bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.current, path)
	}
	if relative, err := filepath.Rel(c.top, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return filepath.ToSlash(path), false
}

func severity(level gate.Level) string {
	if level == gate.LevelWarn {
		return "warning"
	}
	return "error"
}
