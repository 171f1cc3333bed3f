package syntax

import (
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/go-python/gpython/py"
)

// strings: (STRING | fstring)+
func (p *parser) strings() Expr {
	first, start := p.tok, p.start()
	if first.kind == tString && first.detail&bytesString == 0 {
		if next := p.peek(); next != tString && next != tFStringStart {
			n := p.arena.strs.New()
			n.Pos, n.S = at(start, int(first.end)), py.String(p.stringValue(first))
			p.next()
			return n
		}
	}
	parts := joiner{mark: len(p.exprs)}
	formatted := false
	for p.tok.kind == tString || p.tok.kind == tFStringStart {
		if differs := p.tok.detail ^ first.detail; differs&bytesString != 0 {
			p.failAtToken("a bytes literal cannot be joined with a string")
		} else if differs&templateString != 0 {
			p.failAtToken("a t-string can only be joined with other t-strings")
		}
		if p.tok.kind == tString {
			parts.addText(p.stringValue(p.tok), p.start(), int(p.tok.end))
		} else {
			formatted = true
			p.next()
			p.fstringParts(&parts)
		}
		p.next()
	}
	switch {
	case formatted:
		n := &JoinedStr{Values: p.finishParts(&parts), Template: first.detail&templateString != 0}
		n.Pos = p.from(start)
		return n
	case first.detail&bytesString != 0:
		n := &Bytes{S: py.Bytes(parts.text())}
		n.Pos = p.from(start)
		return n
	}
	n := p.arena.strs.New()
	n.Pos, n.S = p.from(start), py.String(parts.text())
	return n
}

// joiner merges neighbouring pieces of text into one Str. Finished parts wait on the parser's stack, above mark.
type joiner struct {
	mark       int
	pieces     int
	first      string // most runs have one piece, which then needs no copy
	joined     []byte
	start, end int
}

func (j *joiner) addText(text string, start, end int) {
	switch j.pieces++; j.pieces {
	case 1:
		j.first, j.start = text, start
	case 2:
		j.joined = append(append(j.joined[:0], j.first...), text...)
	default:
		j.joined = append(j.joined, text...)
	}
	j.end = end
}

func (j *joiner) text() string {
	if j.pieces > 1 {
		return string(j.joined)
	}
	return j.first
}

func (p *parser) flushText(j *joiner) {
	if text := j.text(); text != "" {
		n := p.arena.strs.New()
		n.Pos, n.S = at(j.start, j.end), py.String(text)
		p.exprs.push(n)
	}
	j.pieces, j.first = 0, ""
}

func (p *parser) finishParts(j *joiner) []Expr {
	p.flushText(j)
	return p.popExprs(j.mark)
}

// fstring_parts: (TEXT | field)*
func (p *parser) fstringParts(j *joiner) {
	for {
		switch p.tok.kind {
		case tFStringText:
			if text := p.decode(p.start(), int(p.tok.end), p.tok.detail); text != "" {
				j.addText(text, p.start(), int(p.tok.end))
			}
			p.next()
		case tLBrace:
			field := p.field(j)
			p.flushText(j)
			p.exprs.push(field)
		default:
			return
		}
	}
}

// field: '{' assigned_value ['='] ['!' NAME] [':' fstring_parts] '}'
func (p *parser) field(j *joiner) Expr {
	start := p.start()
	p.next()
	if p.tok.kind == tLambda {
		p.failAtToken("a lambda in an f-string needs parentheses")
	}
	n := &FormattedValue{Value: p.assignedValue()}
	if n.Debug = p.accept(tAssign); n.Debug {
		j.addText(p.withoutComments(start+1, p.start()), start+1, p.start())
	}
	if p.accept(tBang) {
		if p.start() != p.lastEnd || !p.atWord("s") && !p.atWord("r") && !p.atWord("a") {
			p.expected("'s', 'r' or 'a' right after '!'")
		}
		n.Conversion = p.src[p.start()]
		p.next()
	}
	if specStart := p.start(); p.accept(tColon) {
		spec := joiner{mark: len(p.exprs)}
		p.fstringParts(&spec)
		n.FormatSpec = &JoinedStr{Values: p.finishParts(&spec)}
		n.FormatSpec.Pos = p.from(specStart)
	} else if n.Debug && n.Conversion == 0 {
		n.Conversion = 'r'
	}
	p.expect(tRBrace, "'}' to close the f-string field")
	n.Pos = p.from(start)
	return n
}

func (p *parser) withoutComments(start, end int) string {
	var text strings.Builder
	i := sort.Search(len(p.comments), func(i int) bool { return p.comments[i].Start >= start })
	for ; i < len(p.comments) && p.comments[i].Start < end; i++ {
		text.WriteString(p.src[start:p.comments[i].Start])
		start = p.comments[i].End
	}
	if text.Len() == 0 {
		return p.src[start:end]
	}
	text.WriteString(p.src[start:end])
	return text.String()
}

func (p *parser) stringValue(t token) string {
	start, end := int(t.start), int(t.end)
	for p.src[start] != p.src[end-1] {
		start++
	}
	quotes := 1
	if t.detail&tripleQuoted != 0 {
		quotes = 3
	}
	start, end = start+quotes, end-quotes
	if t.detail&bytesString != 0 {
		if i := strings.IndexFunc(p.src[start:end], func(r rune) bool { return r >= utf8.RuneSelf }); i >= 0 {
			_, size := utf8.DecodeRuneInString(p.src[start+i:])
			fail(start+i, start+i+size, "a bytes literal can only hold ASCII characters; use escapes or encode a string")
		}
	}
	return p.decode(start, end, t.detail)
}

// decode returns the value of the text between a literal's quotes or fields.
func (p *parser) decode(start, end int, flags uint8) string {
	if flags&needsDecoding == 0 || flags&(rawString|formatString) == rawString {
		return p.src[start:end]
	}
	text := p.src[:end]
	value := make([]byte, 0, end-start)
	for i := start; i < end; {
		c := text[i]
		if c == '\\' && flags&rawString == 0 && i+1 < end {
			value, i = appendEscape(value, text, i, flags&bytesString != 0)
			continue
		}
		value = append(value, c)
		i++
		if (c == '{' || c == '}') && flags&formatString != 0 {
			i++
		}
	}
	return string(value)
}

// appendEscape decodes the escape at text[i], and returns the offset after it.
func appendEscape(value []byte, text string, i int, isBytes bool) ([]byte, int) {
	c := text[i+1]
	if simple := strings.IndexByte(`\'"abfnrtv`, c); simple >= 0 {
		return append(value, "\\'\"\a\b\f\n\r\t\v"[simple]), i + 2
	}
	var code rune
	var end int
	switch {
	case c == '\n':
		return value, i + 2
	case digitValue(c) < 8:
		for end = i + 1; end < min(i+4, len(text)) && digitValue(text[end]) < 8; end++ {
			code = code*8 + rune(text[end]-'0')
		}
	case c == 'x':
		code, end = hexEscape(text, i, 2)
	case c == 'u' && !isBytes:
		code, end = hexEscape(text, i, 4)
	case c == 'U' && !isBytes:
		code, end = hexEscape(text, i, 8)
	case c == 'N' && !isBytes:
		code, end = namedEscape(text, i)
	default:
		return append(value, '\\'), i + 1
	}
	switch {
	case isBytes:
		return append(value, byte(code)), end
	case !utf8.ValidRune(code):
		// A lone surrogate, which Go would replace and Python keeps.
		return append(value, 0xe0|byte(code>>12), 0x80|byte(code>>6)&0x3f, 0x80|byte(code)&0x3f), end
	}
	return utf8.AppendRune(value, code), end
}

func hexEscape(text string, i, digits int) (rune, int) {
	code, end := int64(0), i+2
	for ; end < i+2+digits; end++ {
		if end == len(text) || digitValue(text[end]) == 16 {
			fail(i, end, `expected %d hexadecimal digits after \%c; for a literal backslash, as in a Windows path, write \\ or use r"..."`, digits, text[i+1])
		}
		code = code*16 + int64(digitValue(text[end]))
	}
	if code > utf8.MaxRune {
		fail(i, end, "there is no Unicode character above U+10FFFF")
	}
	return rune(code), end
}

func namedEscape(text string, i int) (rune, int) {
	rest, opened := strings.CutPrefix(text[i+2:], "{")
	name, _, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		fail(i, i+2, `expected {a character's name} after \N; for a literal backslash, as in a Windows path, write \\ or use r"..."`)
	}
	end := i + len(`\N{}`) + len(name)
	code, ok := characterNamed(name)
	if !ok {
		fail(i, end, "no Unicode character is named %s", quote(name))
	}
	return code, end
}
