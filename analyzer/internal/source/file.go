// Package source turns the bytes of a Python file into the text that CPython
// would read, and byte offsets in that text into lines and columns.
package source

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// MaxSize is the most source that gate reads from one file, in bytes.
const MaxSize = 16 << 20

// blockSize is the distance between stored character counts. It bounds the
// cost of one Position, however long the line.
const blockSize = 32

// File is decoded source. It is safe for concurrent use.
type File struct {
	// Text has no byte order mark, and its lines end in \n.
	Text string

	encoding encoding.Encoding // nil for UTF-8

	once       sync.Once
	lineStarts []int32
	characters []int32 // before each block
}

// New returns the file for text that is already decoded. A coding line in it is only a comment.
func New(text string) *File {
	return &File{Text: NormalizeNewlines(strings.TrimPrefix(text, ByteOrderMark))}
}

// NormalizeNewlines turns \r\n and a lone \r into \n, as CPython does before anything else.
func NormalizeNewlines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Position returns the line and column of a byte offset in Text.
// Both count from 1, and columns count characters.
func (f *File) Position(offset int) (line, column int) {
	f.once.Do(f.index)
	offset = min(max(offset, 0), len(f.Text))
	line, _ = slices.BinarySearch(f.lineStarts, int32(offset)+1)
	column = f.charactersBefore(offset) - f.charactersBefore(int(f.lineStarts[line-1])) + 1
	return line, column
}

// Offset is the inverse of Position. A column past the end of its line gives that end.
func (f *File) Offset(line, column int) int {
	text := f.Line(line)
	if line < 1 || line > len(f.lineStarts) {
		return len(f.Text)
	}
	start := int(f.lineStarts[line-1])
	want := f.charactersBefore(start) + column
	return start + sort.Search(len(text), func(i int) bool { return f.charactersBefore(start+i+1) >= want })
}

// Line returns line n, without its end, or "" if there is none.
func (f *File) Line(n int) string {
	f.once.Do(f.index)
	switch {
	case n < 1 || n > len(f.lineStarts):
		return ""
	case n == len(f.lineStarts):
		return f.Text[f.lineStarts[n-1]:]
	}
	return f.Text[f.lineStarts[n-1] : f.lineStarts[n]-1]
}

func (f *File) index() {
	f.lineStarts = make([]int32, 1, strings.Count(f.Text, "\n")+1)
	for offset := 0; ; {
		i := strings.IndexByte(f.Text[offset:], '\n')
		if i < 0 {
			break
		}
		offset += i + 1
		f.lineStarts = append(f.lineStarts, int32(offset))
	}
	if CountCharacters(f.Text) == len(f.Text) {
		return
	}
	f.characters = make([]int32, len(f.Text)/blockSize+1)
	for i := 1; i < len(f.characters); i++ {
		f.characters[i] = f.characters[i-1] + int32(CountCharacters(f.Text[(i-1)*blockSize:i*blockSize]))
	}
}

func (f *File) charactersBefore(offset int) int {
	if f.characters == nil {
		return offset
	}
	block := offset / blockSize
	return int(f.characters[block]) + CountCharacters(f.Text[block*blockSize:offset])
}

// CountCharacters counts first bytes, so text may begin or end inside a character.
func CountCharacters(text string) int {
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64([]byte(text[:8]))
		if high := word & 0x8080808080808080; high != 0 {
			n -= bits.OnesCount64(high &^ (word << 1))
		}
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			n--
		}
	}
	return n
}

// ByteOrderMark is what some editors put at the start of a UTF-8 file.
const ByteOrderMark = "\ufeff"
