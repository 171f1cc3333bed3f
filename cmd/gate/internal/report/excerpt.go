package report

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/gate/gate/gate"
)

// How much of a long line is shown, in characters.
const (
	shownBefore = 80
	shownAfter  = 120
)

// excerpt is a source line ready for display, and the screen columns to mark.
type excerpt struct {
	text          string
	indent, width int
}

// excerpter cuts excerpts for one file's findings. It resumes from the last
// place, so that many findings on one long line take linear time.
type excerpter struct {
	cell, line, column, offset int
}

func (e *excerpter) excerpt(finding gate.Finding) excerpt {
	line := finding.SourceLine
	if finding.Cell != e.cell || finding.Line != e.line || finding.Column < e.column || e.offset > len(line) {
		*e = excerpter{cell: finding.Cell, line: finding.Line, column: 1}
	}
	start := forward(line, e.offset, finding.Column-e.column)
	e.column, e.offset = finding.Column, start

	first, last := backward(line, start, shownBefore), forward(line, start, shownAfter)
	end := last
	if finding.EndLine == finding.Line {
		end = forward(line, start, min(finding.EndColumn-finding.Column, shownAfter))
	}
	prefix, suffix := "", ""
	if first > 0 {
		prefix = "..."
	}
	if last < len(line) {
		suffix = "..."
	}
	indent := uniseg.StringWidth(display(prefix + line[first:start]))
	return excerpt{
		text:   display(prefix + line[first:last] + suffix),
		indent: indent,
		width:  max(1, uniseg.StringWidth(display(prefix+line[first:end]))-indent),
	}
}

func display(source string) string {
	return Safe(strings.ReplaceAll(source, "\t", "    "))
}

// forward returns the offset that lies count characters after offset, or the end.
func forward(text string, offset, count int) int {
	for ; count > 0 && offset < len(text); count-- {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return offset
}

// backward returns the offset that lies count characters before offset, or 0.
func backward(text string, offset, count int) int {
	for ; count > 0 && offset > 0; count-- {
		_, size := utf8.DecodeLastRuneInString(text[:offset])
		offset -= size
	}
	return offset
}
