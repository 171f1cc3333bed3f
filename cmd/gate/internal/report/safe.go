// Package report prints results for people, programs and code review tools.
package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Safe returns text as one line that a terminal or a CI log can only display.
// Control characters, invisible formatting such as bidirectional overrides, and
// invalid UTF-8 become visible escapes.
func Safe(text string) string {
	return escape(text, "")
}

// SafeLines is Safe for text whose line feeds and tabs are meant. It does not
// stop a line from beginning with a "::" workflow command, so indent the lines
// of a stranger's text.
func SafeLines(text string) string {
	return escape(text, "\n\t")
}

func escape(text, keep string) string {
	var out strings.Builder
	copied := 0
	for i, r := range text {
		if r >= ' ' && r <= '~' && r != '[' {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		var escaped string
		switch {
		case r == '[' && strings.HasSuffix(text[:i], "##"):
			// GitHub's runner obeys "##[command]" anywhere in a line.
			escaped = `\x5b`
		case r == utf8.RuneError && size == 1:
			escaped = fmt.Sprintf(`\x%02x`, text[i])
		case strconv.IsGraphic(r) || strings.ContainsRune(keep, r):
			continue
		default:
			escaped = strings.Trim(strconv.QuoteRune(r), "'")
		}
		out.WriteString(text[copied:i])
		out.WriteString(escaped)
		copied = i + size
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}
