package syntax

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/internal/source"
)

var (
	edits = flag.Int("edits", 10_000, "how many edited texts each seeded test tries")
	seed  = flag.Uint64("seed", 1, "the seed of the edits")
)

var insertions = append(strings.Fields(`( ) [ ] { } , : ; . ... -> = += := ! ~ | + - * ** / @ == != < <> \ # ' " """ f" f' t" b' rf" {{ }}
	a _ match case type lazy print 0 1 1.5 1j 0x 1_ "s" b"s" f"{a}" t"{a}" é $ ?`),
	append(keywordNames[:], "\n", "\n ", "\n    ", "\t", "\f", " ", "\\\n")...)

func tokensOf(text string) (tokens []token, err *Error) {
	l := &lexer{src: text}
	err = source.Attempt(func() {
		for len(l.tokens) == 0 || l.tokens[len(l.tokens)-1].kind != tEOF {
			l.scan()
		}
	})
	return l.tokens, err
}

// editOneToken deletes, repeats, replaces or moves one token, or inserts one.
func editOneToken(random *rand.Rand, text string) string {
	tokens, _ := tokensOf(text)
	i := random.IntN(len(tokens))
	before, this, after := text[:tokens[i].start], text[tokens[i].start:tokens[i].end], text[tokens[i].end:]
	other, space := insertions[random.IntN(len(insertions))], pick(random.IntN(3) == 0, "", " ")
	switch random.IntN(6) {
	case 0:
		return before + after
	case 1:
		return before + this + space + this + after
	case 2:
		if i+1 < len(tokens) && tokens[i+1].start >= tokens[i].end {
			next := tokens[i+1]
			return before + text[next.start:next.end] + text[tokens[i].end:next.start] + this + text[next.end:]
		}
	case 3:
		return before + other + space + this + after
	}
	return before + other + after
}

// shortStatements cuts texts into their top-level statements, and keeps those that are quick to compare.
func shortStatements(t *testing.T, texts []string) []string {
	t.Helper()
	var statements []string
	for _, text := range texts {
		tree, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		previous := 0
		for _, statement := range tree.Body {
			if _, end := Span(statement); end-previous < 1000 {
				statements = append(statements, strings.TrimLeft(text[previous:end], "; \n")+"\n")
			}
			_, previous = Span(statement)
		}
	}
	return statements
}

// isAmbiguous recognises the refusals of text that the supported versions read differently.
func isAmbiguous(err *Error) bool { return strings.HasPrefix(err.Message, "Python versions disagree") }

func compareEdited(t *testing.T, python string, texts []string) {
	t.Helper()
	accepted, ambiguous := 0, 0
	for i, want := range askCPython(t, python, "text", texts) {
		tree, err := Parse(texts[i])
		switch {
		case err == nil:
			accepted++
			if diff := difference(normalForm(texts[i], tree, true), want.Tree); diff != "" {
				t.Errorf("%q:%s", texts[i], diff)
			}
		case want.Tree != "" && isAmbiguous(err):
			ambiguous++
		case want.Tree != "":
			t.Errorf("%q: CPython accepts this, but: %v", texts[i], err)
		}
	}
	t.Logf("%d texts: %d accepted, %d refused as ambiguous", len(texts), accepted, ambiguous)
	if accepted == 0 || accepted == len(texts) {
		t.Error("the edits test only one side")
	}
}

func TestOneTokenEdits(t *testing.T) {
	python, random := python315(t), rand.New(rand.NewPCG(*seed, 0))
	var library []string
	for i, path := range standardLibrary(t, python) {
		if file, err := source.Decode(string(readFile(t, path))); err == nil && i%4 == int(*seed%4) {
			library = append(library, file.Text)
		}
	}
	var texts []string
	for _, statements := range [][]string{shortStatements(t, library), shortStatements(t, syntaxFixtures(t, 15))} {
		for range *edits / 2 {
			texts = append(texts, editOneToken(random, statements[random.IntN(len(statements))]))
		}
	}
	compareEdited(t, python, texts)
}

// trickyTexts strings together the pieces on which the versions' tokenizers are most likely to part.
func trickyTexts(random *rand.Rand) []string {
	inString := strings.Split(`{|}|{a}|{b:|{c!r|{d=|{{|}}|{e}|:|'|"|'''|"""|\|\\|\N{DIGIT ONE}|\N|#|g|{f'|{'|'}|{h:{i}|(|)| |`+"\n", "|")
	inLayout := []string{"if a:\n", "def b():\n", "c\n", "d\n", " ", " ", "  ", "\t", "\f", "\\\n", "\n", "# e\n", "else:\n", "(", ")"}
	draw := func(pieces []string) string {
		var text strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	var texts []string
	for range *edits / 2 {
		quote := []string{`"`, `'`, `"""`}[random.IntN(3)]
		texts = append(texts, pick(random.IntN(4) == 0, "rf", "f")+quote+draw(inString)+quote+"\n", "if z:\n y\n"+draw(inLayout))
	}
	return texts
}

func TestTrickyTexts(t *testing.T) {
	compareEdited(t, python315(t), trickyTexts(rand.New(rand.NewPCG(*seed, 1))))
}

// namesByBlock lists each name with the number of blocks around it, as oracle.py does.
func namesByBlock(tree *Tree) []string {
	var names []string
	var visit func(n Node, depth string)
	visit = func(n Node, depth string) {
		if _, ok := n.(Stmt); ok {
			depth += ">"
		}
		if name, ok := n.(*Name); ok {
			names = append(names, depth+string(name.Id))
		}
		Children(n, func(child Node) { visit(child, depth) })
	}
	for _, statement := range tree.Body {
		visit(statement, "")
	}
	slices.Sort(names)
	return names
}

func TestNoVersionSeesOtherCode(t *testing.T) {
	pythons := filepath.SplitList(os.Getenv("GATE_TEST_PYTHONS"))
	if len(pythons) == 0 {
		t.Skip("needs Python 3.8 to 3.15: set GATE_TEST_PYTHONS")
	}
	var texts []string
	var seen [][]string
	known := []string{`f"{a:{b}{{c}}}"`, "def f(a):\n  pass\n\\\n  a\n"}
	for _, text := range slices.Concat(known, trickyTexts(rand.New(rand.NewPCG(*seed, 2))), syntaxFixtures(t, 15)) {
		if tree, err := Parse(text); err == nil {
			texts, seen = append(texts, text), append(seen, namesByBlock(tree))
		}
	}
	for _, python := range pythons {
		compared := 0
		for i, want := range askCPython(t, python, "text", texts) {
			if want.Tree == "" {
				continue
			}
			if compared++; !slices.Equal(seen[i], want.Names) {
				t.Errorf("%q: gate sees %v, %s sees %v", texts[i], seen[i], python, want.Names)
			}
		}
		if compared < len(texts)/2 {
			t.Errorf("%s accepts only %d of %d texts", python, compared, len(texts))
		}
	}
}
