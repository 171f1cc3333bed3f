package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON prints value as one line of JSON. Characters that a terminal or a CI log
// would act on are written as \u escapes, which leaves the value the same.
func JSON(w io.Writer, value any) error {
	return writeJSON(w, value, "")
}

// IndentedJSON is JSON for people to read.
func IndentedJSON(w io.Writer, value any) error {
	return writeJSON(w, value, "  ")
}

func writeJSON(w io.Writer, value any, indent string) error {
	encoder := json.NewEncoder(escaper{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(value)
}

// escaper relies on an Encoder's writing each value at once.
type escaper struct{ io.Writer }

func (e escaper) Write(text []byte) (int, error) {
	out, copied := bufio.NewWriter(e.Writer), 0
	for i, c := range text {
		if c != '[' && (c <= '~' || !utf8.RuneStart(c)) {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r == '[' && endsInCommandMarker(string(text[max(i-8, 0):i])) || r > '~' && !strconv.IsGraphic(r) {
			_, _ = out.Write(text[copied:i]) // Flush reports it
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
			copied = i + size
		}
	}
	_, _ = out.Write(text[copied:])
	return len(text), out.Flush()
}
