package feedback

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// escapeCode matches a terminal's command. Its groups are the parameters and the letter of a control sequence.
var escapeCode = regexp.MustCompile(`^\x1b(?:\[([0-?]{0,64})[ -/]?([@-~])|\][^\a\x1b\n]{0,1000}(?:\a|\x1b\\)|[ -/]?[0-~])`)

// screen replays output as far as progress bars need: a line that is drawn again keeps only its last state.
type screen struct {
	lines [][]byte
	row   int
	// returned says that the cursor is at the start of a line, whose text the next character replaces.
	returned bool
}

// plainText gives what output would leave on a terminal, as valid UTF-8 without colours or control characters.
func plainText(output []byte) string {
	s := &screen{lines: [][]byte{nil}}
	for len(output) > 0 {
		output = output[s.take(output):]
	}
	return string(bytes.TrimRight(bytes.TrimLeft(bytes.Join(s.lines, []byte("\n")), "\n"), " \n"))
}

// take handles the start of output, and says how much that was.
func (s *screen) take(output []byte) int {
	if printable := printablePrefix(output); printable > 0 {
		s.write(output[:printable])
		return printable
	}
	r, size := utf8.DecodeRune(output)
	switch r {
	case '\n':
		if s.row++; s.row == len(s.lines) {
			s.lines = append(s.lines, nil)
		}
		s.returned = true
	case '\r':
		s.returned = true
	case '\b':
		_, last := utf8.DecodeLastRune(s.lines[s.row])
		s.lines[s.row] = s.lines[s.row][:len(s.lines[s.row])-last]
	case '\x1b':
		if code := escapeCode.FindSubmatch(output[:min(len(output), 1024)]); code != nil {
			s.obey(string(code[1]), string(code[2]))
			return len(code[0])
		}
	case utf8.RuneError:
		s.write(fmt.Appendf(nil, `\x%02x`, output[0]))
	}
	return size
}

func printablePrefix(output []byte) (length int) {
	for length < len(output) {
		r, size := utf8.DecodeRune(output[length:])
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\t' {
			break
		}
		length += size
	}
	return length
}

func (s *screen) write(text []byte) {
	if s.returned {
		s.lines[s.row], s.returned = s.lines[s.row][:0], false
	}
	s.lines[s.row] = append(s.lines[s.row], text...)
}

func (s *screen) obey(parameter, letter string) {
	count, _ := strconv.Atoi(parameter)
	switch letter {
	case "A", "F": // up
		s.row, s.returned = max(s.row-max(count, 1), 0), true
	case "G": // to a column
		s.returned = s.returned || count <= 1
	case "K": // erase
		if count > 0 || s.returned {
			s.lines[s.row] = s.lines[s.row][:0]
		}
	}
}
