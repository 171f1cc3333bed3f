package syntax

import (
	"strings"
	"testing"
)

func addSeeds(f *testing.F) {
	f.Helper()
	for _, text := range syntaxFixtures(f, 15) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			f.Add(paragraph)
		}
	}
	for _, c := range refusals {
		f.Add(strings.Replace(c.text, "»", "", 1))
	}
}

func checkError(t *testing.T, text string, err *Error) {
	t.Helper()
	if err.Start < 0 || err.Start > err.End || err.End > len(text) || err.Message == "" || strings.ContainsAny(err.Message, "\x1b\r\n") {
		t.Fatalf("bad error %+v for %d bytes", *err, len(text))
	}
}

func FuzzLexer(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\x00", "") // refused before the lexer starts
		tokens, err := tokensOf(text)
		if err != nil {
			checkError(t, text, err)
		}
		var previous int32
		for _, token := range tokens {
			if token.kind == tEOF || token.kind == tDedent {
				continue
			}
			if token.start < previous || token.end < token.start || int(token.end) > len(text) {
				t.Fatalf("token %+v follows offset %d", token, previous)
			}
			previous = token.end
		}
	})
}

func FuzzParser(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (*Tree, *Error){Parse, parseExpression} {
			tree, err := parse(text)
			if err != nil {
				checkError(t, text, err)
				continue
			}
			for _, statement := range tree.Body {
				Walk(statement, func(n Node) bool {
					if start, end := Span(n); start < 0 || start > end || end > len(text) {
						t.Fatalf("%T spans %d to %d of %d bytes", n, start, end, len(text))
					}
					return true
				})
			}
			normalForm(text, tree, true) // computes every constant
		}
	})
}
