// Package report prints results for people, programs and code review tools.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns text as one line that a terminal or a CI log can only display.
// Control characters, invisible formatting such as bidirectional overrides,
// invalid UTF-8 and the markers of workflow commands become visible escapes.
func Safe(text string) string {
	return escape(text, "")
}

// SafeLines is Safe for text whose line feeds and tabs are meant.
func SafeLines(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(escape(line, "\n\t"))
	}
	return out.String()
}

func escape(line, keep string) string {
	var out strings.Builder
	copied := 0
	for i, r := range line {
		size := utf8.RuneLen(r)
		var escaped string
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(line[i:], "\ufffd"):
			escaped, size = fmt.Sprintf(`\x%02x`, line[i]), 1
		case r == '[' && endsInCommandMarker(line[:i]):
			escaped = `\x5b`
		case strconv.IsGraphic(r) || strings.ContainsRune(keep, r):
			continue
		default:
			escaped = strings.Trim(strconv.QuoteRune(r), "'")
		}
		out.WriteString(line[copied:i])
		out.WriteString(escaped)
		copied = i + size
	}
	if copied > 0 {
		line = out.String() + line[copied:]
	}
	// GitHub obeys "::command::" at the start of a line, after any blanks.
	if strings.HasPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::") {
		return strings.Replace(line, ":", `\x3a`, 1)
	}
	return line
}

// endsInCommandMarker reports whether a "[" after text would open a command
// that GitHub's and Azure's runners obey anywhere in a line.
func endsInCommandMarker(text string) bool {
	return strings.HasSuffix(text, "##") || strings.HasSuffix(text, "##vso")
}
