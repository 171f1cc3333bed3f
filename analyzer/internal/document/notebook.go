package document

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

const (
	// maxNotebookSize bounds a notebook with its outputs. Its code has the limit of any source.
	maxNotebookSize = 256 << 20
	// maxUnits bounds the cells of a notebook, the Python fences of a Markdown file, and the magics of either.
	maxUnits = 100_000
)

func (d *Document) readNotebook(data []byte) {
	if len(data) > maxNotebookSize {
		d.refuse(source.New(""), &source.Error{Message: "the notebook is larger than the limit of " + humanize.IBytes(maxNotebookSize) + "; clear its outputs", Limit: true})
		return
	}
	book, err := decodeNotebook(withoutOddNumbers(data))
	if err != nil {
		d.refuse(locateJSONError(data, err))
		return
	}
	if language := book.foreignLanguage(); language != "" && len(book.cells) > 0 {
		first := book.cells[0]
		file := source.New(first.text)
		kernel := Magic{Name: "kernel", Argument: language, End: len(file.Line(1)), Cell: true}
		d.Units, d.cells = []Unit{code{magics: []Magic{kernel}}.unit(first.number, file)}, book.cells[:1]
		return
	}
	d.readCells(book.cells)
}

func (d *Document) readCells(cells []cell) {
	reader := &ipython{arena: d.arena}
	bound, unsearched := map[syntax.Identifier]bool{}, 0
	d.cells = cells
	for _, cell := range cells {
		file := source.New(cell.text)
		c := reader.pasted(file.Text)
		if name := automagicName(file.Text); name != "" {
			for ; unsearched < len(d.Units); unsearched++ {
				addBindings(bound, d.Units[unsearched])
			}
			if c.err != nil {
				c = reader.automagic(file.Text)
			} else if !bound[syntax.Identifier(name)] {
				// It may be bound in a way that is not seen here, so the line is judged as Python too.
				c.add(reader.automagic(file.Text))
			}
		}
		// Jupyter runs a cell as Python whatever an editor calls it, so only one that is not Python is passed over.
		if c.err != nil && !c.err.Limit && cell.language != "" && cell.language != "python" {
			c = unread(cell.language, 0, len(file.Line(1)))
		}
		d.Units = append(d.Units, c.unit(cell.number, file))
	}
}

// unread stands for a cell or a fence in another language, which is "" if it has no label.
func unread(language string, start, end int) code {
	return code{magics: []Magic{{Name: "unread", Argument: language, Start: start, End: end, Cell: true}}}
}

// foreignLanguage names the language of a notebook that is not for Python.
// Jupyter starts a kernel by its name, so any sign of Python outweighs the rest.
func (n *notebook) foreignLanguage() string {
	kernel := n.metadata["kernelspec"]
	name, language, reported := kernel["name"], kernel["language"], n.metadata["language_info"]["name"]
	// Coconut's kernel runs Python as it is, and is often picked by accident.
	if signs := strings.ToLower(name + " " + language + " " + reported); strings.Contains(signs, "py") || strings.Contains(signs, "coconut") {
		return ""
	}
	return cmp.Or(language, reported)
}

// locateJSONError returns a file that shows the error. It holds one line, cut
// short, at its real number, since a notebook's lines can be megabytes of image.
func locateJSONError(data []byte, err *source.Error) (*source.File, *source.Error) {
	const shown = 200
	offset := min(err.Start, len(data))
	lineStart := bytes.LastIndexByte(data[:offset], '\n') + 1
	line, _, _ := bytes.Cut(data[lineStart:min(lineStart+shown, len(data))], []byte("\n"))
	lines := min(bytes.Count(data[:lineStart], []byte("\n")), source.MaxSize)
	file := source.New(strings.Repeat("\n", lines) + strings.ToValidUTF8(strings.TrimSuffix(string(line), "\r"), "?"))
	err.Start = min(lines+offset-lineStart, len(file.Text))
	err.End = err.Start
	if offset == 0 {
		file = source.New("")
	}
	return file, err
}

func tooManyUnits(what string) *source.Error {
	return &source.Error{Message: fmt.Sprintf("there are more than %s %s", humanize.Comma(maxUnits), what), Limit: true}
}
