// Package layout takes out of Python what a formatter may change. It reads any fragment, since a finding
// can cover half a statement. Stored fingerprints depend on its exact output.
package layout

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/gate/internal/pattern"
)

// Strip returns the first limit bytes of code without white space, comments, trailing commas and
// parentheses that only group. Strings and numbers get one spelling, and adjacent strings are joined.
func Strip(code string, limit int) string {
	var s stripper
	for code != "" && len(s.out) <= limit {
		code = s.token(code)
	}
	return string(s.out[:min(len(s.out), limit)])
}

var caselessEscape = pattern.Lazy(`^(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|N\{[\w -]{1,99}\})`)

type kind int

const (
	operator kind = iota
	operand
	text
)

type stripper struct {
	out  []byte
	last kind
	// textStart is where the mark of the latest string is, which says whether any part of it is formatted.
	textStart int
	// isCall has an entry for each open parenthesis.
	isCall []bool
}

// token takes one token from the start of code, and returns the rest.
func (s *stripper) token(code string) string {
	size := len(code) - len(strings.TrimLeftFunc(code, isWordPart))
	switch c := code[0]; {
	case c == '#':
		_, code, _ = strings.Cut(code, "\n")
		return code
	case size <= 2 && size < len(code) && isQuote(code[size]) && strings.Trim(code[:size], "bBfFrRtTuU") == "":
		return s.text(code[:size], code[size:])
	case isDigit(c) || c == '.' && len(code) > 1 && isDigit(code[1]):
		size = len(code) - len(strings.TrimLeftFunc(code, func(r rune) bool { return isWordPart(r) || r == '.' }))
		s.put(number(code[:size]), operand)
	case size > 0:
		s.word(code[:size])
	default:
		s.punctuation(c)
	}
	return code[max(size, 1):]
}

func (s *stripper) put(token string, k kind) {
	s.out, s.last = append(s.out, token...), k
}

func (s *stripper) word(word string) {
	switch word {
	case "and", "as", "assert", "await", "del", "elif", "else", "except", "for", "from", "if", "import", "in", "is",
		"not", "or", "raise", "return", "while", "with", "yield":
		s.put(word, operator)
	default:
		s.put(word, operand)
	}
}

func (s *stripper) punctuation(c byte) {
	switch c {
	case ' ', '\t', '\n', '\r', '\f', '\\', ';':
	case '(':
		if s.isCall = append(s.isCall, s.last != operator); s.last != operator {
			s.put("(", operator)
		}
	case ')', ']', '}':
		s.out = bytes.TrimSuffix(s.out, []byte(","))
		closer := string(c)
		if open := len(s.isCall) - 1; c == ')' && open >= 0 {
			if !s.isCall[open] {
				closer = ""
			}
			s.isCall = s.isCall[:open]
		}
		s.put(closer, operand)
	default:
		s.put(string(rune(c)), operator)
	}
}

// text takes the string that code starts with. Quotes within it are all spelt alike.
func (s *stripper) text(prefix, code string) string {
	if s.last == text {
		s.out = s.out[:len(s.out)-1]
	} else {
		s.textStart, s.out = len(s.out), append(s.out, `s"`...)
	}
	if strings.ContainsAny(prefix, "fFtT") {
		s.out[s.textStart] = 'f'
	}
	quote := code[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(code, triple) {
		quote = triple
	}
	for code = code[len(quote):]; code != "" && !strings.HasPrefix(code, quote); code = code[1:] {
		if code[0] == '\\' && len(code) > 1 {
			if code = code[1:]; !isQuote(code[0]) {
				s.out = append(s.out, '\\')
			}
			if escape := caselessEscape().FindString(code); escape != "" {
				s.out, code = append(s.out, strings.ToLower(escape)...), code[len(escape)-1:]
				continue
			}
		}
		if isQuote(code[0]) {
			s.out = append(s.out, '\'')
		} else if code[0] > ' ' {
			s.out = append(s.out, code[0])
		}
	}
	s.put(`"`, text)
	return strings.TrimPrefix(code, quote)
}

func number(literal string) string {
	if value, err := strconv.ParseFloat(literal, 64); err == nil && strings.Contains(literal, ".") {
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strings.ToLower(literal)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordPart(r rune) bool {
	return r >= utf8.RuneSelf || r == '_' || isDigit(byte(r)) || 'a' <= r|0x20 && r|0x20 <= 'z'
}
