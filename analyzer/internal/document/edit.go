package document

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/analyzer/internal/source"
)

// Edit returns the document's bytes with edits[i], in order and not overlapping,
// applied to unit i. It reports false if it could not leave everything else as it is.
func (d *Document) Edit(edits [][]source.Edit) ([]byte, bool) {
	if d.format != Notebook {
		return d.Units[0].File.Edit(d.data, slices.Concat(edits...))
	}
	var result []byte
	copied := 0
	for i, cell := range d.cells {
		if len(edits[i]) == 0 {
			continue
		}
		if strings.ContainsRune(cell.text, utf8.RuneError) { // perhaps a lone surrogate, which decoding lost
			return nil, false
		}
		result = append(result, d.data[copied:cell.start]...)
		result = append(result, encodeLike(d.data[cell.start:cell.end], source.EditText(cell.text, edits[i]))...)
		copied = cell.end
	}
	return append(result, d.data[copied:]...), true
}

// encodeLike writes a cell's source in the layout of the old JSON value, so that a diff shows only the changed lines.
func encodeLike(old []byte, text string) []byte {
	var oldLines []json.RawMessage
	if json.Unmarshal(old, &oldLines) != nil {
		return encodeString(text)
	}
	spelling := map[string][]byte{}
	for _, encoded := range oldLines {
		var line string
		if json.Unmarshal(encoded, &line) == nil {
			spelling[line] = encoded
		}
	}
	var lines [][]byte
	for line := range strings.Lines(text) {
		if spelling[line] == nil {
			spelling[line] = encodeString(line)
		}
		lines = append(lines, spelling[line])
	}
	inner := old[1 : len(old)-1]
	const space = " \t\r\n"
	before := inner[:len(inner)-len(bytes.TrimLeft(inner, space))]
	after := inner[len(bytes.TrimRight(inner, space)):]
	separator := slices.Concat([]byte(","), before)
	return slices.Concat([]byte("["), before, bytes.Join(lines, separator), after, []byte("]"))
}

func encodeString(text string) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string into a buffer cannot fail
	return bytes.TrimSpace(buffer.Bytes())
}
