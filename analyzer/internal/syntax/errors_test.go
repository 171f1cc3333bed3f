package syntax

import (
	"strings"
	"testing"
)

// Each text is refused at the place marked », with a message that holds the given words.
var refusals = []struct{ text, message string }{
	{`»print "hello"`, "Python 2; write print(...)"},
	{"if a:\n    »print a, b", "Python 2; write print(...)"},
	{`»exec "code"`, "Python 2; write exec(...)"},
	{"a »<> b", "Python 2; write '!='"},
	{"raise A», 'b'", "Python 2"},
	{"a = »10L", "Python 2"},
	{"a = »0777", "write 0o"},
	{"a = »`b`", "repr"},
	{"»>>> import os", ">>> prompt"},
	{"a = 1\n  »>>> print('it", ">>> prompt"},
	{"print(»“hello”)", "curly quote"},
	{"a = b»’s", "curly quote"},
	{"»```python\na = 1\n```", "Markdown code fence"},
	{"a = 1\n»```", "Markdown code fence"},
	{"»!pip install a", "only in a notebook"},
	{"»%matplotlib inline", "only in a notebook"},
	{"»pip install a", "shell command"},
	{"»<<<<<<< HEAD", "merge conflict"},
	{"a»\u00a0= 1", "non-breaking space"},
	{"a = 1\n»\ufeffb = 2", "byte order mark"},
	{"a = 1 »− 2", "MINUS SIGN"},
	{"a»\u200b = 1", "non-printable character U+200B"},
	{"a = '»\x00'", "NUL"},
	{"a = »$b", "invalid character '$'"},
	{"a = »(1,\n2", "'(' was never closed"},
	{"a = [1»)", "expected ']'"},
	{"a = 1»)", "unmatched ')'"},
	{"a = »'b\nc'", "unterminated string"},
	{`a = »"""b`, "unterminated triple-quoted string"},
	{"a = 1 »\\ \nb", "after the backslash"},
	{"a = 1 »\\\n", "another line"},
	{"a = »1b", "invalid number '1b'"},
	{"»1__0", "invalid number"},
	{"»" + strings.Repeat("1", 4301), "4300 digits"},
	{"if a»\n    b", "expected ':', found the end of the line"},
	{"if a »= 1: pass", "write '=='"},
	{"if a:\n»b", "expected an indented block after 'if'"},
	{"def f():»", "expected an indented block after 'def'"},
	{"a\n»  b", "unexpected indent"},
	{"if a:\n    b\n»  c", "does not match any outer"},
	{"if a:\n\tb\n»        c", "tabs and spaces"},
	{"if a: b\nelse »if c: d", "elif"},
	{"»else: a", "does not continue"},
	{"try: a\n»b", "expected 'except' or 'finally'"},
	{"try: a\nexcept A: b\n»except* B: c", "both"},
	{"try: a\nexcept »A, B as c: d", "parentheses"},
	{"f(a »b)", "expected ',' or ')', found 'b'"},
	{"f(a=1, »b)", "positional argument"},
	{"f(**a, »*b)", "must come before"},
	{"f(»a.b=1)", "plain name"},
	{"f(»class=1)", "the keyword 'class'"},
	{"f(a, »b for b in c)", "own parentheses"},
	{"def f(a=1, »b): pass", "without a default"},
	{"def f(»*): pass", "bare '*'"},
	{"def f(**a, »b): pass", "no parameter can follow"},
	{"def f(»/): pass", "'/'"},
	{"def »(a): pass", "expected a name"},
	{"»f() = 1", "cannot assign to a function call"},
	{"a, »1 = b", "cannot assign to a literal"},
	{"»a, b += 1", "cannot update a tuple"},
	{"»(a).b: int", "cannot annotate"},
	{"del »f()", "cannot delete"},
	{"(»a.b := 1)", "plain name"},
	{"a = b if c»", "expected 'else'"},
	{"a = 1 +»", "expected an expression"},
	{"a == »not b", "needs parentheses"},
	{"(»*a)", "needs a comma"},
	{"{**»a or b}", "needs parentheses"},
	{"{a: 1, b»}", "expected ':'"},
	{"with (a as b »c): pass", "expected ',' or ')'"},
	{"import a »from b", "from module import name"},
	{"from a import b,»", "expected a name"},
	{"»lazy from __future__ import annotations", "cannot be lazy"},
	{"match a:\n  case »1 + 2: pass", "complex number"},
	{"match a:\n  case A(b=1, »c): pass", "positional pattern"},
	{"match a:\n  case b as »_: pass", "a name to bind"},
	{"match a:\n  »b", "expected 'case'"},
	{`"C:»\Users"`, "Windows path"},
	{`"»\N{NO SUCH NAME}"`, "no Unicode character is named"},
	{`"»\U00110000"`, "U+10FFFF"},
	{`b"»é"`, "ASCII"},
	{`"a" »b"b"`, "cannot be joined"},
	{`t"a" »"b"`, "t-string"},
	{`f"{»}"`, "expected an expression"},
	{`f"a»}"`, "single '}'"},
	{`f"{a!»x}"`, "'s', 'r' or 'a'"},
	{`f"{»lambda a: 1}"`, "needs parentheses"},
	{`f"{a:{b:{c:»{d}}}}"`, "nested too deeply"},
	{`f"{a:{b:»{c=!r}}}"`, "nested this deeply"},
	{"»Ｎone", "another spelling of None"},
	{"from __future__ import barry_as_FLUFL\na »!= b", "'<>'"},
	{`f"{a:{b}»{{c}}}"`, "versions disagree"},
	{"from __future__ import »braces", "no feature"},
	{"if a:\n  b\n»\\\nc", "versions disagree"},
	{"def f(a):\n  pass\n»\\\n  a", "versions disagree"},
}

func TestRefusalsNamePlaceAndCause(t *testing.T) {
	for _, c := range refusals {
		text := strings.Replace(c.text, "»", "", 1)
		_, err := Parse(text)
		switch {
		case err == nil:
			t.Errorf("%q was accepted", text)
		case err.Start != strings.Index(c.text, "»") || !strings.Contains(err.Message, c.message) || err.Limit:
			t.Errorf("%.80q: got %.80q: %v; want %q", c.text, text[:err.Start]+"»"+text[err.Start:], err, c.message)
		}
	}
}

func TestCPythonRefusesTheSame(t *testing.T) {
	var texts []string
	for _, c := range refusals {
		texts = append(texts, strings.Replace(c.text, "»", "", 1))
	}
	for i, want := range askCPython(t, python315(t), "text", texts) {
		if ambiguous := refusals[i].message == "versions disagree"; (want.Tree != "") != ambiguous {
			t.Errorf("%q: CPython reads %q", texts[i], want.Tree)
		}
	}
}

func parseExpression(text string) (*Tree, *Error) { return Code{text, true}.Parse() }

func TestParseExpression(t *testing.T) {
	for text, want := range map[string]bool{
		"a": true, " \ta, b": true, "\n(a +\r\nb)\n\n": true, "a # b": true,
		"": false, "a = 1": false, "a; b": false, "a\nb": false, "*a, b": false, "\n a": false, "yield": false,
	} {
		if tree, err := parseExpression(text); (err == nil) != want || want && len(tree.Body) != 1 {
			t.Errorf("%q: got error %v, want accepted = %t", text, err, want)
		}
	}
}

func TestParseCodeEndsCommentsAtCarriageReturns(t *testing.T) {
	tree, err := Code{Text: "# a\rb\r\nc"}.Parse()
	if err != nil || len(tree.Body) != 2 || len(tree.Comments) != 1 {
		t.Fatalf("got %+v, %v", tree, err)
	}
}

func TestMangle(t *testing.T) {
	for _, c := range [][3]string{
		{"A", "__b", "_A__b"}, {"__A", "__b_", "_A__b_"}, {"A", "__b__", "__b__"}, {"A", "_b", "_b"},
		{"", "__b", "__b"}, {"__", "__b", "__b"}, {"A", "__b.c", "__b.c"},
	} {
		if got := Mangle(c[0], c[1]); got != c[2] {
			t.Errorf("Mangle(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
