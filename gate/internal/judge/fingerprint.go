package judge

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/layout"
	"github.com/gate/gate/gate/internal/policy"
)

// A fingerprint covers only the start of a finding's code, so that nested findings cost no more
// than separate ones. Changing any of these numbers invalidates users' baselines.
const (
	maxFingerprinted = 2048
	// Far more is read than is hashed, so that a formatter's line breaks and indentation do not move the end.
	maxRead, maxLinesRead     = 16384, 1000
	maxReadV1, maxLinesReadV1 = 4096, 200
)

// fingerprint hashes the rule and the finding's code, without what a formatter may change.
func fingerprint(f policy.Finding, start cursor, analysis *analyzer.Analysis) string {
	return digestOf(f, layout.Strip(codeOf(f, start, analysis, maxRead, maxLinesRead), maxFingerprinted))
}

// fingerprintV1 leaves out only white space.
func fingerprintV1(f policy.Finding, start cursor, analysis *analyzer.Analysis) string {
	code := codeOf(f, start, analysis, maxReadV1, maxLinesReadV1)
	return digestOf(f, strings.Join(strings.FieldsFunc(code, unicode.IsSpace), ""))
}

// codeOf returns the text of a finding, up to so many characters and further lines.
func codeOf(f policy.Finding, c cursor, analysis *analyzer.Analysis, characters, lines int) string {
	var parts []string
	for line := f.At.Line; characters > 0 && line <= min(f.At.EndLine, f.At.Line+lines); line++ {
		if line > f.At.Line {
			c = cursor{line: analysis.Line(f.At.Cell, line), column: 1}
		}
		from, end := c, c.column+characters
		if line == f.At.EndLine {
			end = min(end, f.At.EndColumn)
		}
		c.advanceTo(end)
		characters -= c.column - from.column
		parts = append(parts, c.line[from.offset:c.offset])
	}
	return strings.Join(parts, "\n")
}

// digestOf lets the message stand in only where there is no code, since its numbers change with the limits.
func digestOf(f policy.Finding, code string) string {
	if code == "" {
		code = f.Message
	}
	sum := sha256.Sum256([]byte(f.Rule.ID + "\x00" + code))
	return hex.EncodeToString(sum[:16])
}
