// Package source turns the bytes of a Python file into the text that CPython
// would read, and byte offsets in that text into lines and columns.
package source

import (
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// MaxSize is the most source that gate reads from one file, in bytes.
const MaxSize = 16 << 20

// blockSize is the distance between stored counts. It bounds the cost of one Position, however long the line.
const blockSize = 256

// File is decoded source. It is safe for concurrent use.
type File struct {
	// Text has no byte order mark, and its lines end in \n.
	Text string

	encoding encoding.Encoding // nil for UTF-8

	// lineEnds counts the ends of lines before each block, and characters the characters, which only a long line needs.
	lineEnds, characters counts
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
	offset = min(max(offset, 0), len(f.Text))
	line = f.lineEnds.before(f.Text, offset, countLineEnds) + 1
	near := f.Text[max(offset-blockSize, 0):offset]
	if end := strings.LastIndexByte(near, '\n'); end >= 0 || len(near) == offset {
		return line, CountCharacters(near[end+1:]) + 1
	}
	return line, f.charactersBefore(offset) - f.charactersBefore(f.lineStart(line)) + 1
}

// Offset is the inverse of Position. A column past the end of its line gives that end.
func (f *File) Offset(line, column int) int {
	start := f.lineStart(line)
	if start < 0 {
		return len(f.Text)
	}
	want := f.charactersBefore(start) + column
	return start + sort.Search(len(f.Line(line)), func(i int) bool { return f.charactersBefore(start+i+1) >= want })
}

// Line returns line n, without its end, or "" if there is none.
func (f *File) Line(n int) string {
	switch start, next := f.lineStart(n), f.lineStart(n+1); {
	case start < 0:
		return ""
	case next < 0:
		return f.Text[start:]
	default:
		return f.Text[start : next-1]
	}
}

// lineStart returns -1 if there is no such line.
func (f *File) lineStart(n int) int {
	if n < 1 {
		return -1
	}
	ends := f.lineEnds.of(f.Text, countLineEnds)
	block := max(sort.Search(len(ends), func(i int) bool { return int(ends[i]) >= n-1 })-1, 0)
	start := block * blockSize
	for range n - 1 - int(ends[block]) {
		length := strings.IndexByte(f.Text[start:], '\n')
		if length < 0 {
			return -1
		}
		start += length + 1
	}
	return start
}

func (f *File) charactersBefore(offset int) int {
	return f.characters.before(f.Text, offset, CountCharacters)
}

// counts holds how much of something a text has before each block. It is filled when first needed.
type counts struct {
	once    sync.Once
	byBlock []int32
}

func (c *counts) of(text string, count func(string) int) []int32 {
	c.once.Do(func() {
		c.byBlock = make([]int32, len(text)/blockSize+1)
		for i := 1; i < len(c.byBlock); i++ {
			c.byBlock[i] = c.byBlock[i-1] + int32(count(text[(i-1)*blockSize:i*blockSize]))
		}
	})
	return c.byBlock
}

func (c *counts) before(text string, offset int, count func(string) int) int {
	block := offset / blockSize
	return int(c.of(text, count)[block]) + count(text[block*blockSize:offset])
}

func countLineEnds(text string) int { return strings.Count(text, "\n") }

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
