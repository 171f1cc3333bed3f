package report

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"

	"github.com/gate/gate/cmd/gate/internal/textfile"
)

const maxNotebookSize = 256 << 20

// notebookLines gives, for each cell and each line of its source, the line of the file that holds it.
type notebookLines [][]int

// inFile falls back on the first line, as for a notebook that came from standard input.
func (n notebookLines) inFile(cell, line int) int {
	if cell > len(n) || len(n[cell-1]) == 0 {
		return 1
	}
	lines := n[cell-1]
	return lines[min(max(line, 1), len(lines))-1]
}

func readNotebookLines(path string) notebookLines {
	cells := notebookLines{}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return cells
	}
	text, err := textfile.Read(path, maxNotebookSize)
	if err != nil {
		return cells
	}
	// Jupyter writes these numbers, which JSON lacks. Only the lines matter here, so strings may lose the words too.
	for _, number := range []string{"NaN", "Infinity"} {
		text = bytes.ReplaceAll(text, []byte(number), []byte("0"))
	}
	scan := jsonScanner{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	scan.member("cells", func() {
		for scan.next(); scan.more(); {
			var lines []int
			scan.member("source", func() { lines = scan.sourceLines() })
			cells = append(cells, lines)
		}
		scan.next()
	})
	return cells
}

// jsonScanner walks JSON and knows the line that it is on. After an error it finds nothing more.
type jsonScanner struct {
	*json.Decoder
	text    []byte
	counted int64
	line    int
	err     error
}

func (s *jsonScanner) next() json.Token {
	token, err := s.Token()
	if err != nil {
		s.err = err
	}
	s.line += bytes.Count(s.text[s.counted:s.InputOffset()], []byte("\n"))
	s.counted = s.InputOffset()
	return token
}

func (s *jsonScanner) more() bool { return s.err == nil && s.More() }

// member passes over an object, and has read consume the value of the named member.
func (s *jsonScanner) member(name string, read func()) {
	for s.next(); s.more(); {
		if s.next() == name {
			read()
		} else if err := s.Decode(new(json.RawMessage)); err != nil {
			s.err = err
		}
	}
	s.next()
}

// sourceLines reads a string or a list of strings, which need not each be one line.
func (s *jsonScanner) sourceLines() []int {
	var lines []int
	atStart := true
	add := func(token json.Token) {
		text, _ := token.(string)
		for part := range strings.Lines(text) {
			if atStart {
				lines = append(lines, s.line)
			}
			atStart = strings.HasSuffix(part, "\n")
		}
	}
	if token := s.next(); token != json.Delim('[') {
		add(token)
		return lines
	}
	for s.more() {
		add(s.next())
	}
	s.next()
	return lines
}
