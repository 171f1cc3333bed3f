package syntax

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-python/gpython/ast"
)

// batchSize ends a scan inside a long logical line, so that the tokens of a
// huge literal are never all in memory.
const batchSize = 4096

// lexer turns text into tokens, one logical line at a time.
// It reports an error by panicking with an *Error.
type lexer struct {
	src      string
	pos      int
	tokens   []token
	comments []Comment

	inLine   bool          // the logical line has begun
	indents  []indentation // open blocks, without the outermost
	brackets []int32       // offsets of the open brackets
	fstrings int           // open f-strings
	ipython  bool          // magics are tokens
}

// indentation is a width with tabs of 8 and of 1 column. Blocks must nest alike under both.
type indentation struct{ wide, narrow int }

func fail(start, end int, format string, args ...any) {
	panic(&Error{Start: start, End: end, Message: fmt.Sprintf(format, args...)})
}

func failLimit(start, end int, what string, limit int) {
	panic(&Error{Start: start, End: end, Message: fmt.Sprintf("%s more than %d levels deep", what, limit), Limit: true})
}

func (l *lexer) emit(k kind, detail uint8, start, end int) {
	l.tokens = append(l.tokens, token{k, detail, int32(start), int32(end)})
}

// byteAt returns 0 past the end. The text itself holds no NUL.
func (l *lexer) byteAt(i int) byte {
	if uint(i) < uint(len(l.src)) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) lineEnd(i int) int {
	if n := strings.IndexByte(l.src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(l.src)
}

// afterSpaces reads eight bytes at a time.
func (l *lexer) afterSpaces(i int) int {
	for ; i+8 <= len(l.src); i += 8 {
		if others := binary.LittleEndian.Uint64([]byte(l.src[i:i+8])) ^ 0x2020202020202020; others != 0 {
			return i + bits.TrailingZeros64(others)/8
		}
	}
	for l.byteAt(i) == ' ' {
		i++
	}
	return i
}

// scan appends at least one token.
func (l *lexer) scan() {
	if !l.inLine {
		if !l.beginLine() {
			return
		}
		l.inLine = true
		if l.ipython && l.scanMagicLine() {
			return
		}
	}
	l.scanTokens(0)
}

// beginLine skips blank lines and emits the indents or dedents of the next.
// It reports false at the end of the text.
func (l *lexer) beginLine() bool {
	for {
		start := l.pos
		width, atBackslash := l.measureIndentation()
		switch l.byteAt(l.pos) {
		case '#':
			l.scanComment()
		case '\n':
			l.pos++
		case 0:
			end := len(strings.TrimRight(l.src, " \t\f\n"))
			for range l.indents {
				l.emit(tDedent, 0, end, end)
			}
			l.indents = l.indents[:0]
			l.emit(tEOF, 0, end, end)
			return false
		default:
			// For a line that starts with a backslash, 3.8 takes the width before it and 3.9 stays in
			// the current block. Where the line opens a block, they agree with width or refuse.
			if current := l.currentIndentation().wide; atBackslash >= 0 && width.wide <= current && (width.wide < current || atBackslash != current) {
				fail(start, start+1, "Python versions disagree on which block this line belongs to, since it starts with a backslash; remove the backslash")
			}
			l.indentTo(width, start)
			return true
		}
	}
}

// measureIndentation skips leading blanks. A backslash among them fixes the width,
// except in the first column. atBackslash is the width before the first, or -1.
func (l *lexer) measureIndentation() (width indentation, atBackslash int) {
	fixed, atBackslash := 0, -1
	for ; ; l.pos++ {
		i := l.afterSpaces(l.pos)
		width.wide += i - l.pos
		width.narrow += i - l.pos
		l.pos = i
		switch l.byteAt(i) {
		case '\t':
			width = indentation{width.wide/8*8 + 8, width.narrow + 1}
		case '\f':
			width = indentation{}
		case '\\':
			l.checkContinuation(i)
			l.pos++
			if fixed == 0 {
				fixed = width.wide
			}
			if atBackslash < 0 {
				atBackslash = width.wide
			}
		default:
			if fixed != 0 {
				width = indentation{fixed, fixed}
			}
			return width, atBackslash
		}
	}
}

func (l *lexer) checkContinuation(i int) {
	if next := l.byteAt(i + 1); next != '\n' && next != 0 {
		fail(i, i+1, "expected the end of the line after the backslash")
	}
	if i+2 >= len(l.src) {
		fail(i, i+1, "expected another line after the backslash")
	}
}

func (l *lexer) currentIndentation() indentation {
	if len(l.indents) == 0 {
		return indentation{}
	}
	return l.indents[len(l.indents)-1]
}

// indentTo opens or closes blocks.
func (l *lexer) indentTo(width indentation, lineStart int) {
	const mixed = "the indentation mixes tabs and spaces inconsistently; indent with spaces only"
	if current := l.currentIndentation(); width.wide > current.wide {
		if width.narrow <= current.narrow {
			fail(lineStart, l.pos, mixed)
		}
		if len(l.indents) == maxBlocks {
			failLimit(l.pos, l.pos+1, "blocks are nested", maxBlocks)
		}
		l.indents = append(l.indents, width)
		l.emit(tIndent, 0, lineStart, l.pos)
		return
	}
	for width.wide < l.currentIndentation().wide {
		l.indents = l.indents[:len(l.indents)-1]
		l.emit(tDedent, 0, l.pos, l.pos)
	}
	if current := l.currentIndentation(); width.wide != current.wide {
		fail(lineStart, l.pos, "this unindent does not match any outer indentation level")
	} else if width.narrow != current.narrow {
		fail(lineStart, l.pos, mixed)
	}
}

func (l *lexer) scanComment() {
	end := l.lineEnd(l.pos)
	l.comments = append(l.comments, Comment{l.pos, end})
	l.pos = end
}

// scanTokens reads to the end of the logical line or batch. Inside an f-string,
// field is the number of brackets open at the field's brace, and it reads to
// the : or } that ends the field's expression.
func (l *lexer) scanTokens(field int) {
	for limit := len(l.tokens) + batchSize; len(l.tokens) < limit || field > 0; {
		// One space or none is the rule, and which of the two no processor can predict.
		i := l.pos + spaceWidth[l.byteAt(l.pos)]
		c := l.byteAt(i)
		if l.pos = i; startsName[c] {
			l.scanName()
			continue
		}
		switch c {
		case ' ':
			l.pos = l.afterSpaces(i)
		case '\n', 0:
			if l.scanLineEnd() {
				return
			}
		case '\t', '\f':
			l.pos++
		case '#':
			l.scanComment()
		case '\\':
			l.checkContinuation(i)
			l.pos += 2
		case '"', '\'':
			l.scanString(i, 0)
		case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			l.scanNumber()
		case '(', '[', '{':
			l.openBracket()
		case ')', ']', '}':
			if c == '}' && field > 0 && len(l.brackets) == field {
				return
			}
			l.closeBracket()
		case ',', ';', '~':
			l.take(punctuation[c], 0, 1)
		case '.':
			l.scanDot()
		case ':':
			if field > 0 && len(l.brackets) == field {
				return
			}
			l.scanOperator(c)
		default:
			l.scanOperator(c)
		}
	}
}

// take emits the next size bytes as one token.
func (l *lexer) take(k kind, detail uint8, size int) {
	l.emit(k, detail, l.pos, l.pos+size)
	l.pos += size
}

// scanLineEnd reports whether the logical line ends here.
func (l *lexer) scanLineEnd() bool {
	atEOF := l.pos == len(l.src)
	if len(l.brackets) == 0 {
		l.emit(tNewline, 0, l.pos, l.pos)
		l.inLine = false
	} else if atEOF {
		open := int(l.brackets[len(l.brackets)-1])
		fail(open, open+1, "'%c' was never closed; expected '%c'", l.src[open], closing(l.src[open]))
	}
	if !atEOF {
		l.pos++
	}
	return !l.inLine
}

func closing(open byte) byte {
	if open == '(' {
		return ')'
	}
	return open + 2
}

func (l *lexer) openBracket() {
	if len(l.brackets) == maxBrackets {
		failLimit(l.pos, l.pos+1, "brackets are nested", maxBrackets)
	}
	l.brackets = append(l.brackets, int32(l.pos))
	l.take(punctuation[l.src[l.pos]], 0, 1)
}

func (l *lexer) closeBracket() {
	c := l.src[l.pos]
	if len(l.brackets) == 0 {
		fail(l.pos, l.pos+1, "unmatched '%c': no bracket is open here", c)
	}
	last := len(l.brackets) - 1
	if open := l.src[l.brackets[last]]; closing(open) != c {
		fail(l.pos, l.pos+1, "expected '%c' to close '%c', found '%c'", closing(open), open, c)
	}
	l.brackets = l.brackets[:last]
	l.take(punctuation[c], 0, 1)
}

func (l *lexer) scanDot() {
	switch next := l.byteAt(l.pos + 1); {
	case isDigit(next):
		l.scanNumber()
	case next == '.' && l.byteAt(l.pos+2) == '.':
		l.take(tEllipsis, 0, 3)
	default:
		l.take(tDot, 0, 1)
	}
}

func (l *lexer) scanOperator(c byte) {
	next := l.byteAt(l.pos + 1)
	switch {
	case c == '=' && next == '=':
		l.take(tCompare, uint8(ast.Eq), 2)
	case c == '=':
		l.take(tAssign, 0, 1)
		if l.ipython && len(l.brackets) == 0 {
			l.scanAssignedMagic()
		}
	case c == ':' && next == '=':
		l.take(tWalrus, 0, 2)
	case c == ':':
		l.take(tColon, 0, 1)
	case c == '!' && next == '=', c == '<' && next == '>':
		l.take(tCompare, uint8(ast.NotEq), 2)
	case c == '!':
		l.take(tBang, 0, 1)
	case c == '-' && next == '>':
		l.take(tArrow, 0, 2)
	case c == '<':
		l.scanAngle(tShiftLeft, ast.Lt, ast.LtE)
	case c == '>':
		l.scanAngle(tShiftRight, ast.Gt, ast.GtE)
	case c == '*' && next == '*':
		l.takeArithmetic(tDoubleStar, 2)
	case c == '/' && next == '/':
		l.takeArithmetic(tDoubleSlash, 2)
	case punctuation[c] != 0:
		l.takeArithmetic(punctuation[c], 1)
	default:
		l.failCharacter(l.pos)
	}
}

func (l *lexer) scanAngle(shift kind, strict, orEqual ast.CmpOp) {
	switch l.byteAt(l.pos + 1) {
	case l.src[l.pos]:
		l.takeArithmetic(shift, 2)
	case '=':
		l.take(tCompare, uint8(orEqual), 2)
	default:
		l.take(tCompare, uint8(strict), 1)
	}
}

// takeArithmetic emits an operator or, before =, its augmented assignment.
func (l *lexer) takeArithmetic(k kind, size int) {
	if l.byteAt(l.pos+size) == '=' {
		l.take(tAugAssign, infix[k].operator, size+1)
	} else {
		l.take(k, 0, size)
	}
}

func (l *lexer) scanName() {
	src, start := l.src, l.pos
	i := start
	for uint(i) < uint(len(src)) && asciiNameByte[src[i]] {
		i++
	}
	l.pos = i
	next := l.byteAt(i)
	if next >= utf8.RuneSelf {
		l.scanUnicodeName(start)
		return
	}
	if next == '"' || next == '\'' {
		if flags, ok := stringPrefix(src[start:i]); ok {
			l.scanString(start, flags)
			return
		}
	}
	l.emit(classify(src[start:i]), 0, start, i)
}

func (l *lexer) scanUnicodeName(start int) {
	for l.pos < len(l.src) {
		r, size := utf8.DecodeRuneInString(l.src[l.pos:])
		if r < utf8.RuneSelf && !asciiNameByte[r] {
			break
		}
		if r >= utf8.RuneSelf && !isNameCharacter(r, l.pos == start) {
			l.failCharacter(l.pos)
		}
		l.pos += size
	}
	l.emit(tName, nonASCII, start, l.pos)
}
