package gate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// spellPaths writes each byte of a path that is not UTF-8 as \xNN. JSON would give all such bytes one spelling.
func (r *Run) spellPaths() {
	for i := range r.Files {
		r.Files[i].Path = spelled(r.Files[i].Path)
	}
	for _, changes := range [][]Change{r.Changes, r.SetAside} {
		for i := range changes {
			changes[i].Path = spelled(changes[i].Path)
		}
	}
}

func spelled(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	var text strings.Builder
	for i, r := range path {
		if r == utf8.RuneError && !strings.HasPrefix(path[i:], "\ufffd") {
			fmt.Fprintf(&text, `\x%02x`, path[i])
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
