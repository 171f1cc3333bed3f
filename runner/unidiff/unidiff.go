// Package unidiff writes unified diffs that "git apply" and "patch" accept.
package unidiff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

const contextLines = 3

// line is one line of a diff: its mark, which is ' ', '-' or '+', and its text with its end.
type line struct {
	mark byte
	text string
}

// Diff compares two texts byte for byte, and returns "" if they are equal.
// The names are those of the header, such as "a/x.py" or "/dev/null".
func Diff(oldName, newName, oldText, newText string) string {
	if oldText == newText {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", Quote(oldName), Quote(newName))
	lines := align(slices.Collect(strings.Lines(oldText)), slices.Collect(strings.Lines(newText)))
	oldAt, newAt := 0, 0
	for start, end := nextHunk(lines); start >= 0; start, end = nextHunk(lines) {
		hunk := lines[start:end]
		oldAt, newAt = oldAt+start, newAt+start
		oldCount, newCount := len(hunk)-count(hunk, '+'), len(hunk)-count(hunk, '-')
		// An empty range is numbered by the line before it.
		fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n", oldAt+min(oldCount, 1), oldCount, newAt+min(newCount, 1), newCount)
		for _, l := range hunk {
			out.WriteByte(l.mark)
			out.WriteString(l.text)
			if !strings.HasSuffix(l.text, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
		oldAt, newAt, lines = oldAt+oldCount, newAt+newCount, lines[end:]
	}
	return out.String()
}

// align marks every line of both texts.
func align(before, after []string) []line {
	// go-diff compares runes, so each distinct line gets one from above the surrogates.
	// They repeat after a million lines, which is why equal runes are checked below.
	const firstRune, runeCount = 0xe000, utf8.MaxRune + 1 - 0xe000
	numbers := map[string]rune{}
	asRunes := func(texts []string) []rune {
		runes := make([]rune, len(texts))
		for i, text := range texts {
			if numbers[text] == 0 {
				numbers[text] = firstRune + rune(len(numbers))%runeCount
			}
			runes[i] = numbers[text]
		}
		return runes
	}
	var lines []line
	for _, change := range diffmatchpatch.New().DiffMainRunes(asRunes(before), asRunes(after), false) {
		for range utf8.RuneCountInString(change.Text) {
			if change.Type == diffmatchpatch.DiffEqual && before[0] == after[0] {
				lines, before, after = append(lines, line{' ', before[0]}), before[1:], after[1:]
				continue
			}
			if change.Type != diffmatchpatch.DiffInsert {
				lines, before = append(lines, line{'-', before[0]}), before[1:]
			}
			if change.Type != diffmatchpatch.DiffDelete {
				lines, after = append(lines, line{'+', after[0]}), after[1:]
			}
		}
	}
	return lines
}

// nextHunk bounds the first changes that share their context. start is -1 if there are none.
func nextHunk(lines []line) (start, end int) {
	first := slices.IndexFunc(lines, func(l line) bool { return l.mark != ' ' })
	if first < 0 {
		return -1, -1
	}
	last := first
	for i := first; i < len(lines) && i <= last+2*contextLines+1; i++ {
		if lines[i].mark != ' ' {
			last = i
		}
	}
	return max(first-contextLines, 0), min(last+contextLines+1, len(lines))
}

func count(lines []line, mark byte) int {
	n := 0
	for _, l := range lines {
		if l.mark == mark {
			n++
		}
	}
	return n
}

// Quote spells a file name as git does: in quotes with octal escapes unless it is plain ASCII.
func Quote(name string) string {
	var escaped strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '[' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	switch {
	case escaped.String() != name:
		return `"` + escaped.String() + `"`
	case strings.Contains(name, " "):
		return name + "\t"
	}
	return name
}
