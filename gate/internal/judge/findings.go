package judge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/policy"
)

// A fingerprint covers at most this much of a finding's code, so that nested findings cost no
// more than separate ones. Changing either number invalidates users' baselines.
const (
	maxFingerprintCharacters = 4096
	maxFingerprintLines      = 200
)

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
			Fixed: f.Rule.Fixed, SourceLine: start.line, Fingerprint: fingerprint(f, start, analysis),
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

// fingerprint hashes the rule and the finding's code without its white space. The message stands
// in only where there is no code, since its numbers change with the limits.
func fingerprint(f policy.Finding, c cursor, analysis *analyzer.Analysis) string {
	text := append([]byte(f.Rule.ID), 0)
	empty, budget := len(text), maxFingerprintCharacters
	for line := f.At.Line; line <= min(f.At.EndLine, f.At.Line+maxFingerprintLines); line++ {
		if line > f.At.Line {
			c = cursor{line: analysis.Line(f.At.Cell, line), column: 1}
		}
		end := len(c.line) + 1
		if line == f.At.EndLine {
			end = f.At.EndColumn
		}
		for ; budget > 0 && c.isBefore(end); budget-- {
			if r := c.next(); !unicode.IsSpace(r) {
				text = utf8.AppendRune(text, r)
			}
		}
	}
	if len(text) == empty {
		text = append(text, f.Message...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}
