package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// quote shows a piece of the source in a message: short, and with nothing that a terminal obeys.
func quote(text string) string {
	const longest = 30
	if utf8.RuneCountInString(text) > longest {
		text = string([]rune(text[:min(len(text), longest*utf8.UTFMax)])[:longest]) + "..."
	}
	quoted := strconv.Quote(text)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) + "'"
}

// failCharacter names a character that cannot stand outside a string, and how it probably got there.
func (l *lexer) failCharacter(i int) {
	r, size := utf8.DecodeRuneInString(l.src[i:])
	switch {
	case strings.HasPrefix(l.src[i:], "```"):
		fail(i, l.lineEnd(i), markdownFence)
	case r == '`':
		fail(i, i+size, "backticks are Markdown or Python 2; remove them, or write repr(...)")
	case strings.ContainsRune("‘’‚“”„", r):
		fail(i, i+size, "curly quote %c (%U); write a straight quote, ' or \"", r, r)
	case r == '\u00a0':
		fail(i, i+size, "non-breaking space (U+00A0); write an ordinary space")
	case r == '\ufeff':
		fail(i, i+size, "a byte order mark (U+FEFF) may only start the file; remove it")
	case r < utf8.RuneSelf && unicode.IsPrint(r):
		fail(i, i+size, "invalid character '%c' outside a string or comment", r)
	case unicode.IsPrint(r):
		fail(i, i+size, "invalid character '%c' (%U %s) outside a string or comment", r, r, runenames.Name(r))
	}
	fail(i, i+size, "invalid non-printable character %U outside a string or comment; remove it", r)
}

const markdownFence = "a Markdown code fence is not Python; remove this line"

// expected fails at the current token.
func (p *parser) expected(what string) {
	p.failAtToken("expected %s, found %s", what, p.describeToken())
}

func (p *parser) failAtToken(format string, args ...any) {
	fail(int(p.tok.start), int(p.tok.end), format, args...)
}

func failAt(n Node, format string, args ...any) {
	start, end := Span(n)
	fail(start, end, format, args...)
}

func (p *parser) describeToken() string {
	switch k := p.tok.kind; {
	case k == tEOF:
		return "the end of the file"
	case k == tNewline:
		return "the end of the line"
	case k == tIndent:
		return "an indented line"
	case k == tDedent:
		return "the end of the block"
	case k == tString, k == tFStringStart:
		return "a string"
	case k >= firstKeyword:
		return "the keyword " + quote(p.text(p.tok))
	}
	return quote(p.text(p.tok))
}

// expectedInList fails where a comma or a closing bracket should be.
func (p *parser) expectedInList(closer string) {
	if p.tok.kind == tAssign {
		p.failAtToken("expected ',' or %s, found '='; write '==' to compare", closer)
	}
	p.expected("',' or " + closer)
}

// failStatementEnd explains a token that follows a complete statement.
func (p *parser) failStatementEnd(statement Stmt) {
	if s, ok := statement.(*ExprStmt); ok && startsExpression[p.tok.kind] {
		if name, ok := s.Value.(*Name); ok && (name.Id == "print" || name.Id == "exec") {
			start, _ := Span(name)
			fail(start, int(p.tok.end), "'%s' without parentheses is Python 2; write %[1]s(...)", name.Id)
		}
	}
	if _, ok := statement.(*Raise); ok && p.tok.kind == tComma {
		p.failAtToken("'raise Error, message' is Python 2; write raise Error(message)")
	}
	p.expected("the end of the statement")
}

// explainLine replaces an error on a line that was pasted from somewhere else.
// Whatever the lexer or parser stumbled over there, the line's origin is the cause.
func explainLine(text string, err *Error, ipython bool) {
	lineStart := strings.LastIndexByte(text[:err.Start], '\n') + 1
	line, _, _ := strings.Cut(text[lineStart:], "\n")
	code := strings.TrimLeft(line, " \t")
	startsWord := len(code) > 1 && asciiNameByte[code[1]]
	switch {
	case strings.HasPrefix(code, ">>>>>>>"), strings.HasPrefix(code, "<<<<<<<"), strings.HasPrefix(code, "======="):
		err.Message = "a merge conflict marker is not Python; resolve the conflict"
	case strings.HasPrefix(code, ">>>"):
		err.Message = "the >>> prompt of an interactive session is not Python; remove the prompts and the output"
	case strings.HasPrefix(code, "```"), strings.HasPrefix(code, "~~~"):
		err.Message = markdownFence
	case strings.HasPrefix(code, "pip install "), strings.HasPrefix(code, "$ "):
		err.Message = "a shell command is not Python; remove this line"
	case ipython:
		return
	case strings.HasPrefix(code, "!") && startsWord, strings.HasPrefix(code, "%%"),
		strings.HasPrefix(code, "%") && startsWord && err.Start == lineStart+len(line)-len(code):
		err.Message = "IPython's ! and % commands work only in a notebook; remove this line"
	default:
		return
	}
	err.Start, err.End = lineStart+len(line)-len(code), lineStart+len(line)
}

// describe names the kind of an expression that cannot be a target.
func describe(e Expr) string {
	switch e.(type) {
	case *Call:
		return "a function call"
	case *Num, *Str, *Bytes, *JoinedStr, *Ellipsis, *Dict, *Set:
		return "a literal"
	case *NameConstant:
		return "None, True or False"
	case *Compare:
		return "a comparison"
	case *Comp:
		return "a comprehension"
	case *Tuple:
		return "a tuple"
	case *List:
		return "a list"
	case *Starred:
		return "a starred expression"
	case *Attribute:
		return "an attribute"
	case *Subscript:
		return "a subscript"
	}
	return "an expression"
}
