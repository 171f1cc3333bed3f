package judge

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/waiver"
)

// presentFile sets the waived findings apart from those that count.
func presentFile(path string, ruling policy.Ruling, waivers waiver.Set, analysis *analyzer.Analysis) File {
	presented := present(ruling.Findings, analysis)
	concealed := linesOf(ruling.Concealed)
	counted := presented[:0]
	var suppressed []Finding
	for i, finding := range presented {
		if concealed[cellLine{finding.Cell, finding.Line}] {
			finding.SourceLine = ""
		}
		w := waivers.Of(ruling.Findings[i])
		if w == nil {
			counted = append(counted, finding)
			continue
		}
		finding.Waiver = &Waiver{strings.Clone(w.Reason), w.At.Line, w.At.Column, w.At.EndColumn, finding.SourceLine}
		if w.At.Line != finding.Line && !concealed[cellLine{w.At.Cell, w.At.Line}] {
			finding.Waiver.SourceLine = analysis.Line(w.At.Cell, w.At.Line)
		}
		suppressed = append(suppressed, finding)
	}
	file := NewFile(path, counted)
	file.Suppressed, file.Waived, file.StaleWaivers = suppressed, len(suppressed), waivers.Stale
	return file
}

type cellLine struct{ cell, line int }

func linesOf(places []facts.Place) map[cellLine]bool {
	lines := map[cellLine]bool{}
	for _, at := range places {
		for line := at.Line; line <= min(at.EndLine, at.Line+maxLinesRead); line++ {
			lines[cellLine{at.Cell, line}] = true
		}
	}
	return lines
}

// present adds to each finding the code that it points at.
func present(findings []policy.Finding, analysis *analyzer.Analysis) []Finding {
	presented := make([]Finding, len(findings))
	var start cursor
	for i, f := range findings {
		if at := f.At; i == 0 || at.Cell != findings[i-1].At.Cell || at.Line != findings[i-1].At.Line {
			// The copy lets the rest of the source be freed.
			start = cursor{line: strings.Clone(analysis.Line(at.Cell, at.Line)), column: 1}
		}
		start.advanceTo(f.At.Column)
		presented[i] = Finding{
			Rule: f.Rule.ID, Level: Level(f.Level), Message: f.Message, Help: f.Help,
			Remedy: cmp.Or(f.Remedy, f.Help), Grant: f.Grant, Raise: f.Raise,
			Line: f.At.Line, Column: f.At.Column, EndLine: f.At.EndLine, EndColumn: f.At.EndColumn, Cell: f.At.Cell,
			Fixed: f.Rule.Fixed, SourceLine: start.line,
			Fingerprint: fingerprint(f, start, analysis), FingerprintV1: fingerprintV1(f, start, analysis),
		}
	}
	return presented
}

// cursor moves forward through a line, so that many findings on a long one take a single pass.
type cursor struct {
	line           string
	column, offset int
}

func (c *cursor) next() rune {
	r, size := utf8.DecodeRuneInString(c.line[c.offset:])
	c.column, c.offset = c.column+1, c.offset+size
	return r
}

func (c *cursor) isBefore(column int) bool {
	return c.column < column && c.offset < len(c.line)
}

func (c *cursor) advanceTo(column int) {
	for c.isBefore(column) {
		c.next()
	}
}
