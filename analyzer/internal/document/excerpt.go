package document

import (
	"sort"
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
)

// excerpt is text put together from pieces of an outer text, such as a fence
// without the quote marks before its lines. It knows where each piece came from.
type excerpt struct {
	text   strings.Builder
	pieces []piece
}

// piece starts at an offset in the excerpt, and stands for start to end of the outer text.
type piece struct{ offset, start, end int }

// take appends outer[start:end].
func (e *excerpt) take(outer string, start, end int) *excerpt {
	return e.put(outer[start:end], start, end)
}

// put appends text that stands for start to end of the outer text.
func (e *excerpt) put(text string, start, end int) *excerpt {
	e.pieces = append(e.pieces, piece{e.text.Len(), start, end})
	e.text.WriteString(text)
	return e
}

// locate returns the outer range of a range of the excerpt.
func (e *excerpt) locate(start, end int) (int, int) {
	first := e.pieceAt(start)
	outerStart := min(first.start+start-first.offset, first.end)
	if end <= start {
		return outerStart, outerStart
	}
	last := e.pieceAt(end - 1)
	return outerStart, min(last.start+end-last.offset, last.end)
}

func (e *excerpt) pieceAt(offset int) piece {
	return e.pieces[sort.Search(len(e.pieces), func(i int) bool { return e.pieces[i].offset > offset })-1]
}

// code is what was read from a text. Its offsets are in that text.
type code struct {
	body     []syntax.Stmt
	comments []syntax.Comment
	magics   []Magic
	err      *syntax.Error
}

func (c *code) add(other code) {
	c.body = append(c.body, other.body...)
	c.comments = append(c.comments, other.comments...)
	c.magics = append(c.magics, other.magics...)
	if c.err == nil {
		c.err = other.err
	}
}

// read reads the excerpt's text, and gives the result the offsets of the outer text.
func (e *excerpt) read(read func(text string) code) code {
	if e.text.Len() == 0 {
		return code{}
	}
	c := read(e.text.String())
	for _, statement := range c.body {
		syntax.Walk(statement, func(n syntax.Node) bool {
			start, end := e.locate(syntax.Span(n))
			syntax.WithSpan(n, start, end)
			return true
		})
	}
	for i, comment := range c.comments {
		c.comments[i].Start, c.comments[i].End = e.locate(comment.Start, comment.End)
	}
	for i, magic := range c.magics {
		c.magics[i].Start, c.magics[i].End = e.locate(magic.Start, magic.End)
	}
	if c.err != nil {
		c.err.Start, c.err.End = e.locate(c.err.Start, c.err.End)
	}
	return c
}

// tail returns the excerpt of text from start on.
func tail(text string, start int) *excerpt {
	return new(excerpt).take(text, start, len(text))
}

// trimLines returns an excerpt without the first bytes of each line. prefix
// says how many; a negative number leaves only the line's end.
func trimLines(text string, prefix func(line string) int) *excerpt {
	e, offset := new(excerpt), 0
	for line := range strings.Lines(text) {
		content := strings.TrimSuffix(line, "\n")
		size := prefix(content)
		if size < 0 {
			size = len(content)
		}
		e.take(text, offset+size, offset+len(line))
		offset += len(line)
	}
	return e
}
