package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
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
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	text, copied := encoded.String(), 0
	out := bufio.NewWriter(w)
	for i, r := range text {
		if r == '[' && endsInCommandMarker(text[:i]) || r > '~' && !strconv.IsGraphic(r) {
			fmt.Fprint(out, text[copied:i])
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
			copied = i + len(string(r))
		}
	}
	fmt.Fprint(out, text[copied:])
	return out.Flush()
}
