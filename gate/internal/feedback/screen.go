package feedback

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gate/gate/gate/internal/pattern"
	"github.com/gate/gate/gate/internal/session"
)

const (
	maxEscapeCode = 1024
	// keptLines at each end of a stream are more than an observation can show.
	keptLines = maxOutput
)

// escapeCode matches a terminal's command. Its groups are the parameters and the letter of a control sequence.
var escapeCode = pattern.Lazy(`^\x1b(?:\[([0-?]*)[ -/]?([@-~])|\][^\a\x1b\n]*(?:\a|\x1b\\)|[ -/]?[0-~])`)

// screen replays output as far as progress bars need: a line that is drawn again keeps only its last state.
// Each stream has lines of its own, so that a bar neither erases what is printed meanwhile nor is repeated by it.
type screen struct {
	stdout, stderr pane
	// clock counts writes, and orders the lines of both panes.
	clock int
	// omitted counts the characters that were dropped from the middle of a long output.
	omitted int
}

type pane struct {
	lines []line
	row   int
	// returned says that the cursor has gone back to the start of its line, whose text the next character replaces.
	returned bool
}

type line struct {
	text    []byte
	written int
	redrawn bool
}

// plainText gives what output would leave on a terminal, as valid UTF-8 without colours or control characters.
func plainText(output ...session.Printed) (text string, omitted int) {
	s := &screen{stdout: pane{lines: []line{{}}}, stderr: pane{lines: []line{{}}}}
	for _, piece := range output {
		p := &s.stdout
		if piece.IsStderr {
			p = &s.stderr
		}
		for data := piece.Data; len(data) > 0; {
			data = data[s.take(p, data):]
		}
	}
	lines := slices.Concat(s.stdout.lines, s.stderr.lines)
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.written, b.written) })
	var all strings.Builder
	for _, l := range lines {
		if l.written > 0 && (!l.redrawn || len(bytes.TrimSpace(l.text)) > 0) {
			all.Write(l.text)
			all.WriteByte('\n')
		}
	}
	return strings.TrimRight(strings.TrimLeft(all.String(), "\n"), " \n"), s.omitted
}

// take handles the start of output, and says how much that was.
func (s *screen) take(p *pane, output []byte) int {
	if printable := printablePrefix(output); printable > 0 {
		s.write(p, output[:printable])
		return printable
	}
	r, size := utf8.DecodeRune(output)
	switch current := &p.lines[p.row]; r {
	case '\n':
		if current.written == 0 {
			s.write(p, nil)
		}
		s.nextLine(p)
	case '\r':
		p.returned = true
	case '\b':
		_, last := utf8.DecodeLastRune(current.text)
		current.text = current.text[:len(current.text)-last]
	case '\x1b':
		if code := escapeCode().FindSubmatch(output[:min(len(output), maxEscapeCode)]); code != nil {
			p.obey(string(code[1]), string(code[2]))
			return len(code[0])
		}
	case utf8.RuneError:
		s.write(p, fmt.Appendf(nil, `\x%02x`, output[0]))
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

func (s *screen) write(p *pane, text []byte) {
	switch current := &p.lines[p.row]; {
	case p.returned:
		current.text, current.redrawn, p.returned = current.text[:0], len(text) > 0, false
	case current.written > 0 && current.written < s.clock && !current.redrawn: // the other stream has come between
		s.nextLine(p)
	}
	s.clock++
	current := &p.lines[p.row]
	current.text, current.written = append(current.text, text...), s.clock
}

func (s *screen) nextLine(p *pane) {
	p.row++
	if p.returned = p.row < len(p.lines); !p.returned {
		p.lines = append(p.lines, line{})
	}
	if p.row == 3*keptLines {
		for _, dropped := range p.lines[keptLines : 2*keptLines] {
			s.omitted += utf8.RuneCount(dropped.text) + 1
		}
		p.lines, p.row = slices.Delete(p.lines, keptLines, 2*keptLines), p.row-keptLines
	}
}

func (p *pane) obey(parameter, letter string) {
	count, _ := strconv.Atoi(parameter)
	switch letter {
	case "A", "F": // up
		p.row, p.returned = max(p.row-max(count, 1), 0), true
	case "G": // to a column
		p.returned = p.returned || count <= 1
	case "K": // erase
		if count > 0 || p.returned {
			p.lines[p.row].text = p.lines[p.row].text[:0]
		}
	}
}
