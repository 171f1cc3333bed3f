package syntax

import (
	"strings"
	"unicode/utf8"
)

// maxDecimalDigits is the longest decimal integer that CPython converts.
const maxDecimalDigits = 4300

func (l *lexer) scanNumber() {
	start, numKind := l.pos, Int
	if base := l.byteAt(start+1) | 0x20; l.src[start] == '0' && (base == 'x' || base == 'o' || base == 'b') {
		l.pos += 2
		if l.byteAt(l.pos) == '_' {
			l.pos++
		}
		if l.scanDigits(digitsOf(base)) == 0 {
			l.failNumber(start)
		}
	} else {
		numKind = l.scanDecimal()
	}
	if asciiNameByte[l.byteAt(l.pos)] {
		// Python still lets these keywords touch a number, as in 1if x else 2.
		switch classify(l.src[l.pos:l.wordEnd(l.pos)]) {
		case tAnd, tElse, tFor, tIf, tIn, tIs, tNot, tOr:
		default:
			l.failNumber(start)
		}
	}
	l.emit(tNumber, uint8(numKind), start, l.pos)
}

func digitsOf(base byte) int {
	switch base {
	case 'b':
		return 2
	case 'o':
		return 8
	}
	return 16
}

func (l *lexer) wordEnd(i int) int {
	for asciiNameByte[l.byteAt(i)] {
		i++
	}
	return i
}

func (l *lexer) failNumber(start int) {
	end := l.wordEnd(l.pos)
	if l.src[l.pos:end] == "L" {
		fail(start, end, "the L suffix is Python 2; remove it")
	}
	fail(start, end, "invalid number %s; a name cannot start with a digit", quote(l.src[start:end]))
}

func (l *lexer) scanDecimal() NumKind {
	start, numKind := l.pos, Int
	digits := l.scanDigits(10)
	if l.byteAt(l.pos) == '.' {
		l.pos++
		l.scanDigits(10)
		numKind = Float
	}
	if l.byteAt(l.pos)|0x20 == 'e' {
		exponent := l.pos + 1
		if sign := l.byteAt(exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if isDigit(l.byteAt(exponent)) {
			l.pos = exponent
			l.scanDigits(10)
			numKind = Float
		}
	}
	switch {
	case l.byteAt(l.pos)|0x20 == 'j':
		l.pos++
		return Imaginary
	case numKind == Float:
	case l.src[start] == '0':
		if digits > 1 && strings.Trim(l.src[start:l.pos], "0_") != "" {
			fail(start, l.pos, "an integer cannot have leading zeros; write 0o before an octal number")
		}
	case digits > maxDecimalDigits:
		fail(start, l.pos, "Python reads decimal integers of at most %d digits; write this one in hexadecimal", maxDecimalDigits)
	}
	return numKind
}

// scanDigits reads digits with single underscores between them, and counts the digits.
func (l *lexer) scanDigits(base int) int {
	count := 0
	for digitValue(l.byteAt(l.pos)) < base {
		count++
		l.pos++
		if l.byteAt(l.pos) == '_' && digitValue(l.byteAt(l.pos+1)) < base {
			l.pos++
		}
	}
	return count
}

// digitValue returns 16 for what is not a hexadecimal digit.
func digitValue(c byte) int {
	if isDigit(c) {
		return int(c - '0')
	}
	if lower := c | 0x20; 'a' <= lower && lower <= 'f' {
		return int(lower-'a') + 10
	}
	return 16
}

func stringPrefix(prefix string) (flags uint8, ok bool) {
	if len(prefix) > 2 {
		return 0, false
	}
	switch strings.ToLower(prefix) {
	case "f":
		return formatString, true
	case "r":
		return rawString, true
	case "b":
		return bytesString, true
	case "u":
		return 0, true
	case "t":
		return formatString | templateString, true
	case "rb", "br":
		return rawString | bytesString, true
	case "rf", "fr":
		return rawString | formatString, true
	case "rt", "tr":
		return rawString | formatString | templateString, true
	}
	return 0, false
}

// literal is a string whose end the lexer is looking for.
type literal struct {
	start int
	quote string
	flags uint8
}

func (l *lexer) failUnterminated(s literal) {
	if s.flags&tripleQuoted != 0 {
		fail(s.start, l.lineEnd(s.start), "unterminated triple-quoted string: expected %s before the end of the file", s.quote)
	}
	fail(s.start, l.lineEnd(s.start), "unterminated string: expected %s before the end of the line", s.quote)
}

// scanString reads from the opening quote at pos. The prefix begins at start.
func (l *lexer) scanString(start int, flags uint8) {
	s := literal{start, l.src[l.pos : l.pos+1], flags}
	if q := s.quote[0]; l.byteAt(l.pos+1) == q && l.byteAt(l.pos+2) == q {
		s.quote = l.src[l.pos : l.pos+3]
		s.flags |= tripleQuoted
	}
	l.pos += len(s.quote)
	if flags&formatString != 0 {
		l.scanFString(s)
		return
	}
	body := l.src[l.pos:l.closingQuote(s)]
	if strings.IndexByte(body, '\\') >= 0 {
		s.flags |= needsDecoding
	}
	if s.flags&tripleQuoted == 0 && hasUnescapedNewline(body) {
		l.failUnterminated(s)
	}
	l.pos += len(body) + len(s.quote)
	l.emit(tString, s.flags, start, l.pos)
}

// closingQuote jumps from quote to quote, which is far faster than reading a docstring by the byte.
func (l *lexer) closingQuote(s literal) int {
	for i := l.pos; ; i++ {
		n := strings.IndexByte(l.src[i:], s.quote[0])
		if n < 0 {
			l.failUnterminated(s)
		}
		i += n
		if !isEscaped(l.src, i) && strings.HasPrefix(l.src[i:], s.quote) {
			return i
		}
	}
}

// isEscaped reports whether an odd number of backslashes stands before text[i].
func isEscaped(text string, i int) bool {
	escaped := false
	for ; i > 0 && text[i-1] == '\\'; i-- {
		escaped = !escaped
	}
	return escaped
}

func hasUnescapedNewline(body string) bool {
	for {
		i := strings.IndexByte(body, '\n')
		if i < 0 {
			return false
		}
		if !isEscaped(body, i) {
			return true
		}
		body = body[i+1:]
	}
}

func (l *lexer) scanFString(s literal) {
	if l.fstrings++; l.fstrings > maxFStrings {
		failLimit(s.start, l.pos, "f-strings are nested", maxFStrings)
	}
	l.emit(tFStringStart, s.flags, s.start, l.pos)
	for l.scanFStringText(s, false) == '{' {
		l.scanField(s, 1)
	}
	if l.src[l.pos] == '}' {
		fail(l.pos, l.pos+1, "a single '}' is not allowed in an f-string; write '}}' for a literal brace")
	}
	l.take(tFStringEnd, 0, len(s.quote))
	l.fstrings--
}

// scanFStringText emits the text before the next brace or the closing quote, and returns that byte.
// It cuts the text where CPython does, which decides where a constant ends.
func (l *lexer) scanFStringText(s literal, inSpec bool) byte {
	start, flags := l.pos, s.flags
	for {
		switch c := l.byteAt(l.pos); {
		case c == 0, c == '\n' && s.flags&tripleQuoted == 0:
			l.failUnterminated(s)
		case c == '\\':
			flags |= needsDecoding
			if l.skipEscape(s) {
				l.emit(tFStringText, flags, start, l.pos)
				start = l.pos
			}
		case (c == '{' || c == '}') && !inSpec && l.byteAt(l.pos+1) == c:
			flags |= needsDecoding
			l.pos += 2
			l.emit(tFStringText, flags, start, l.pos)
			start = l.pos
		case c == '{', c == '}', c == s.quote[0] && strings.HasPrefix(l.src[l.pos:], s.quote):
			if l.pos > start {
				l.emit(tFStringText, flags, start, l.pos)
			}
			return c
		default:
			l.pos++
		}
	}
}

// skipEscape steps over a backslash in an f-string. It does not hide a brace, except those of \N{...}.
func (l *lexer) skipEscape(s literal) (named bool) {
	l.pos++
	switch c := l.byteAt(l.pos); {
	case c == '{', c == '}', c == 0:
	case c == 'N' && s.flags&rawString == 0 && l.byteAt(l.pos+1) == '{':
		l.pos += 2
		for c := l.byteAt(l.pos); asciiNameByte[c] || c == ' ' || c == '-'; c = l.byteAt(l.pos) {
			l.pos++
		}
		if l.byteAt(l.pos) == '}' {
			l.pos++
			return true
		}
	default:
		l.pos++
	}
	return false
}

// scanField reads {expression:spec}. Depth counts the fields of one f-string that are open.
func (l *lexer) scanField(s literal, depth int) {
	const maxFieldDepth = 3
	open := l.pos
	if depth > maxFieldDepth {
		fail(open, open+1, "the fields of a format specification are nested too deeply")
	}
	l.openBracket()
	l.scanTokens(len(l.brackets))
	if last := len(l.tokens) - 1; depth == maxFieldDepth && (l.tokens[last].kind == tAssign || l.tokens[last-1].kind == tBang && l.tokens[last-2].kind == tAssign) {
		fail(open, l.pos, "Python cannot read '=' in a field that is nested this deeply")
	}
	if l.src[l.pos] == ':' {
		l.take(tColon, 0, 1)
		for first := true; l.scanFStringText(s, true) == '{'; first = false {
			if !first && l.byteAt(l.pos+1) == '{' {
				fail(l.pos, l.pos+2, "Python versions disagree on whether this '{{' in a format specification is text or code; build the specification in a variable")
			}
			l.scanField(s, depth+1)
		}
		if l.src[l.pos] != '}' {
			fail(open, l.pos, "expected '}' to close this f-string field")
		}
	}
	l.closeBracket()
}

// scanMagicLine emits a line that IPython takes for itself: one that starts
// with an escape character, or asks for help with a final question mark.
func (l *lexer) scanMagicLine() bool {
	if !strings.ContainsRune("!%?,;/", rune(l.src[l.pos])) && !asksForHelp(l.src[l.pos:l.lineEnd(l.pos)]) {
		return false
	}
	l.takeMagic()
	return true
}

// asksForHelp recognises obj?, a.b[0]?? and np.*load*?.
func asksForHelp(line string) bool {
	line = strings.TrimRight(line, " \t")
	subject := strings.TrimRight(line, "?")
	return subject != line && !strings.ContainsFunc(strings.TrimRight(subject, " "), func(r rune) bool {
		return r < utf8.RuneSelf && !asciiNameByte[r] && !strings.ContainsRune(".*[]-()", r)
	})
}

// scanAssignedMagic emits the rest of x = !command or x = %magic.
func (l *lexer) scanAssignedMagic() {
	for l.byteAt(l.pos) == ' ' || l.byteAt(l.pos) == '\t' {
		l.pos++
	}
	if c := l.byteAt(l.pos); c == '!' || c == '%' {
		l.takeMagic()
	}
}

func (l *lexer) takeMagic() {
	end := l.lineEnd(l.pos)
	for end < len(l.src) && l.src[end-1] == '\\' {
		end = l.lineEnd(end + 1)
	}
	l.take(tMagic, 0, end-l.pos)
}
