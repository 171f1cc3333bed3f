package source

import (
	"bytes"
	"strings"
)

// Edit replaces a range of File.Text. Its lines end in \n.
type Edit struct {
	Start, End int
	Text       string
}

// Edit applies edits, in order and not overlapping, to the bytes that f was
// read from. It reports false if the encoding cannot give the other bytes back unchanged.
func (f *File) Edit(original []byte, edits []Edit) ([]byte, bool) {
	if f.encoding == nil {
		return []byte(EditText(string(original), edits)), true
	}
	text, err := f.encoding.NewDecoder().Bytes(original)
	if err != nil {
		return nil, false
	}
	if same, err := f.encoding.NewEncoder().Bytes(text); err != nil || !bytes.Equal(same, original) {
		return nil, false
	}
	edited, err := f.encoding.NewEncoder().String(EditText(string(text), edits))
	return []byte(edited), err == nil
}

// EditText applies edits to text as it was before New, keeping its byte order
// mark and line ends. A new line ends as the first line of text does.
func EditText(text string, edits []Edit) string {
	var result strings.Builder
	lineEnd := firstLineEnd(text)
	raw, normal := len(text)-len(strings.TrimPrefix(text, ByteOrderMark)), 0
	advance := func(to int) int {
		for ; normal < to; normal++ {
			if strings.HasPrefix(text[raw:], "\r\n") {
				raw++
			}
			raw++
		}
		return raw
	}
	copied := 0
	for _, edit := range edits {
		result.WriteString(text[copied:advance(edit.Start)])
		result.WriteString(strings.ReplaceAll(edit.Text, "\n", lineEnd))
		copied = advance(edit.End)
	}
	result.WriteString(text[copied:])
	return result.String()
}

func firstLineEnd(text string) string {
	switch i := strings.IndexAny(text, "\r\n"); {
	case i < 0:
		return "\n"
	case strings.HasPrefix(text[i:], "\r\n"):
		return "\r\n"
	default:
		return text[i : i+1]
	}
}
