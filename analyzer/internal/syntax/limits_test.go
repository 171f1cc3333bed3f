package syntax

import (
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/internal/source"
)

func nested(open, inner, closer string, n int) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(closer, n)
}

func nestedBlocks(n int) string {
	var text strings.Builder
	for i := range min(n, 1000) {
		text.WriteString(strings.Repeat(" ", i) + "if a:\n")
	}
	return text.String() + strings.Repeat(" ", min(n, 1000)) + "b\n"
}

// Each shape is accepted at the given depth, and refused as past a limit at a million.
var shapes = []struct {
	name  string
	depth int
	text  func(n int) string
}{
	{"parentheses", maxBrackets, func(n int) string { return nested("(", "a", ")", n) }},
	{"lists", maxBrackets, func(n int) string { return nested("[", "", "]", n) }},
	{"f-strings", maxFStrings, func(n int) string { return nested(`f"{`, "a", `}"`, n) }},
	{"blocks", maxBlocks, nestedBlocks},
	{"signs", maxDepth, func(n int) string { return nested("-", "a", "", n) }},
	{"not", maxDepth, func(n int) string { return nested("not ", "a", "", n) }},
	{"powers", maxDepth, func(n int) string { return nested("a**", "a", "", n) }},
	{"lambdas", maxDepth, func(n int) string { return nested("lambda:", "a", "", n) }},
	{"defaults", maxDepth, func(n int) string { return nested("lambda a=", "a", ":a", n) }},
	{"conditions", maxDepth, func(n int) string { return nested("a if a else ", "a", "", n) }},
	{"sum", maxHeight - 2, func(n int) string { return nested("", "a", "+a", n) }},
	{"attributes", maxHeight - 2, func(n int) string { return nested("", "a", ".a", n) }},
	{"calls", maxHeight - 2, func(n int) string { return nested("", "a", "()", n) }},
	{"elif", maxHeight - 3, func(n int) string { return nested("", "if a:a\n", "elif a:a\n", n) }},
	{"chains in chains", maxHeight - 100, func(n int) string { return nested("(", "a", strings.Repeat("+a", n/100)+")", 100) }},
}

func TestLimits(t *testing.T) {
	for _, shape := range shapes {
		if _, err := Parse(shape.text(shape.depth)); err != nil {
			t.Errorf("%s at %d: %v", shape.name, shape.depth, err)
		}
		for _, depth := range []int{shape.depth + 101, 1_000_000} {
			if _, err := Parse(shape.text(depth)); err == nil || !err.Limit {
				t.Errorf("%s at %d: got %v, want a limit", shape.name, depth, err)
			}
		}
	}
	for name, text := range map[string]string{
		"size":  strings.Repeat("\n", source.MaxSize+1),
		"marks": "a" + strings.Repeat("\u0301", 40),
	} {
		if _, err := Parse(text); err == nil || !err.Limit {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func TestLimitsAreNoLowerThanCPythons(t *testing.T) {
	var texts []string
	for _, shape := range shapes {
		texts = append(texts, shape.text(shape.depth+1))
	}
	for i, want := range askCPython(t, python315(t), "compile", texts) {
		if want.Tree != "" {
			t.Errorf("CPython accepts %s deeper than %d", shapes[i].name, shapes[i].depth)
		}
	}
}

// A line longer than a batch of tokens must read like a short one, where the parser looks ahead or goes back too.
func TestLongLines(t *testing.T) {
	items := strings.Repeat("a, ", 3*batchSize)
	for _, text := range []string{
		"[" + items + "]", "with (" + items + ") as b: pass", "with (" + items + "): pass",
		"match " + items + ":\n case _: pass", "match(" + items + ")", `f"{` + items + `}"`, "f(" + items + "b=1)",
	} {
		tree, err := Parse(text)
		if err != nil {
			t.Fatalf("%.20s: %v", text, err)
		}
		if got := strings.Count(strings.Join(namesByBlock(tree), ""), ">a"); got != 3*batchSize {
			t.Errorf("%.20s: found %d names", text, got)
		}
	}
}

func TestReleaseLeavesNothingBehind(t *testing.T) {
	texts := syntaxFixtures(t, 15)
	var first []string
	for round := range 3 {
		for i, text := range texts {
			if _, err := Parse(text + "\nf(a, [b, c"); err == nil {
				t.Fatal("accepted an open bracket")
			}
			arena := NewArena()
			tree, _ := arena.Parse(text, Options{})
			if form := normalForm(text, tree, true); round == 0 {
				first = append(first, form)
			} else if diff := difference(form, first[i]); diff != "" {
				t.Errorf("in reused memory:%s", diff)
			}
			arena.Release()
		}
	}
}
