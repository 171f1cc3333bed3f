package analyzer_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
)

// options guards made-up names, which shows that none is built into the analysis.
func options(t testing.TB) analyzer.Options {
	t.Helper()
	vocabulary, err := analyzer.NewVocabulary(facts.Vocabulary{
		Guarded: []string{"vault.wipe"},
		Modules: []string{"vault"},
		Paths:   map[string][]string{"ledger": {"/srv/ledger/**", "!**/*.txt"}},
		Sources: map[string][]string{"ledger": {"vault.entries"}},
		Sinks:   []string{"courier.send"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return analyzer.Options{Vocabulary: vocabulary, KeepNames: true}
}

func analyze(code string, opts analyzer.Options) *analyzer.Analysis {
	return analyzer.Analyze(analyzer.Source{Bytes: []byte(code)}, opts)
}

func wipeLines(a *analyzer.Analysis) []int {
	var lines []int
	for _, call := range a.Facts.Calls["vault.wipe"] {
		lines = append(lines, call.At.Line)
	}
	return lines
}

func TestTheVocabularySteersFlowsAndEscapes(t *testing.T) {
	found := analyze(`import courier, vault
courier.send(open("/srv/ledger/../ledger/2.db").read())
courier.send(open("/srv/ledger/notes.txt").read())
courier.send([e for e in vault.entries])
unknown(vault, courier)
`, options(t)).Facts
	var lines []int
	for _, flow := range found.Flows["ledger"] {
		lines = append(lines, flow.At.Line)
	}
	if diff := cmp.Diff([]int{2, 4}, lines); diff != "" {
		t.Errorf("lines of flows: %s", diff)
	}
	if got := slices.Sorted(maps.Keys(found.Escapes)); !slices.Equal(got, []string{"vault"}) {
		t.Errorf("escapes = %q, want only vault", got)
	}
	if files := found.Files["ledger"]; len(files) != 1 || files[0].Path != "/srv/ledger/2.db" {
		t.Errorf("labelled files = %+v", files)
	}
}

// Analyses pass their table of names on to the next.
func TestAnAnalysisOwesNothingToEarlierOnes(t *testing.T) {
	const code = "import courier, vault\ncourier.greet()\nunknown(vault)\ncourier.send(vault.entries)\n"
	expected := analyze(code, options(t)).Facts
	usual := options(t)
	wantsNothing := usual
	wantsNothing.Wanted = func(string, string) bool { return false }
	for name, earlier := range map[string]func(){
		"a patch":            func() { analyze("import courier, vault\ncourier.greet = vault.wipe\ncourier.greet()\n", usual) },
		"other wanted facts": func() { analyze(code, wantsNothing) },
	} {
		earlier()
		if diff := cmp.Diff(expected, analyze(code, usual).Facts); diff != "" {
			t.Errorf("after %s: %s", name, diff)
		}
	}
	if found := analyze(code, analyzer.Options{}).Facts; len(found.Escapes)+len(found.Flows) > 0 {
		t.Errorf("the earlier vocabulary still holds: %v, %v", found.Escapes, found.Flows)
	}
}

func TestABadGlobIsRefused(t *testing.T) {
	_, err := analyzer.NewVocabulary(facts.Vocabulary{Paths: map[string][]string{"x": {"/a/[b"}}})
	if err == nil || !strings.Contains(err.Error(), "/a/[b") {
		t.Errorf("err = %v, want one that names the glob", err)
	}
}

func TestReferencesAreKeyedUnderEachParent(t *testing.T) {
	found := analyze("from a.b import c as d\nd.e(1)\n", options(t)).Facts
	want := []facts.Reference{{At: facts.Place{Line: 2, Column: 1, EndLine: 2, EndColumn: 7}, Name: "a.b.c.e", Use: "call"}}
	for _, key := range []string{"a", "a.b", "a.b.c", "a.b.c.e"} {
		if diff := cmp.Diff(want, found.References[key]); diff != "" {
			t.Errorf("references[%s]: %s", key, diff)
		}
	}
}

func TestUnwantedFactsAreLeftOut(t *testing.T) {
	opts := options(t)
	opts.Wanted = func(kind, key string) bool { return kind == "calls" && key == "vault.wipe" }
	found := analyze("import vault\nvault.wipe()\nvault.other()\n", opts).Facts
	if len(found.Calls) != 1 || len(found.Calls["vault.wipe"]) != 1 || len(found.References)+len(found.Imports) != 0 {
		t.Errorf("facts = %+v", found)
	}
}

func TestLaterSourcesSeeEarlierNames(t *testing.T) {
	for name, test := range map[string]struct {
		earlier          string
		trusted, partial bool
		code             string
		want             []int
	}{
		"alias":                       {earlier: "import vault as v", code: "\nv.wipe()", want: []int{2}},
		"known text":                  {earlier: "import vault\nn = 'wi'", code: "getattr(vault, n + 'pe')()", want: []int{1}},
		"function, at its call":       {earlier: "def f(m):\n m.wipe()", code: "import vault\n\n\nf(vault)", want: []int{4}},
		"rebound":                     {earlier: "import vault as v\nv = 1", code: "v.wipe()"},
		"rebound if it got that far":  {earlier: "import vault as v\nv = 1", partial: true, code: "v.wipe()", want: []int{1}},
		"a prelude's function":        {earlier: "import vault\ndef f():\n vault.wipe()", trusted: true, code: "f()"},
		"what a prelude's call gives": {earlier: "import vault\ndef f():\n return vault", trusted: true, code: "f().wipe()", want: []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			opts := options(t)
			opts.Prior = analyzer.Analyze(analyzer.Source{Bytes: []byte(test.earlier), Trusted: test.trusted}, opts).Names
			if test.partial {
				opts.Prior = opts.Prior.Partial()
			}
			if diff := cmp.Diff(test.want, wipeLines(analyze(test.code, opts))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLocalModulesLendTheirNames(t *testing.T) {
	opts := options(t)
	helper := analyze("import vault as v\nboth = [v]\ndef get():\n return v\n", opts).Names
	opts.Local = func(module string, _ facts.Place) *analyzer.Names {
		if module == "helper" {
			return helper
		}
		return nil
	}
	code := "import helper\nhelper.v.wipe()\nhelper.get().wipe()\nhelper.both[0].wipe()\nhelper.other.wipe()\n"
	if diff := cmp.Diff([]int{2, 3, 4}, wipeLines(analyze(code, opts))); diff != "" {
		t.Error(diff)
	}
}

func repeated(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

// Each of these would take exponential time or space if it were followed in full.
func TestBudgetsNeverHideAGuardedName(t *testing.T) {
	for name, code := range map[string]string{
		"calls that double": "def f0(m): m.wipe()\n" +
			repeated(60, func(i int) string { return fmt.Sprintf("def f%d(m): f%d(m); f%[2]d(m)\n", i+1, i) }) + "f60(vault)",
		"lists that double": "x = vault\n" + strings.Repeat("x = [x, x]\n", 200) + "x" + strings.Repeat("[0]", 200) + ".wipe()",
		"text that doubles": "s = 'ab'\n" + strings.Repeat("s = s + s\n", 200) + "getattr(vault, s)",
		"many options":      repeated(200, func(i int) string { return fmt.Sprintf("if a: m = %d\n", i) }) + "if a: m = vault\nm.wipe()",
		"a long relay":      "while a:\n" + repeated(30, func(i int) string { return fmt.Sprintf(" m%d = m%d\n", i, i+1) }) + " m30 = vault\n m0.wipe()",
	} {
		t.Run(name, func(t *testing.T) {
			found := analyze("import vault\n"+code+"\n", options(t)).Facts
			if len(found.Calls["vault.wipe"])+len(found.Escapes["vault"])+len(found.DynamicAttributes["vault"]) == 0 {
				t.Errorf("vault is neither followed nor reported as lost; errors: %+v", found.Errors)
			}
		})
	}
}

func TestTangledCodeIsRefused(t *testing.T) {
	code := "try:\n" + repeated(3000, func(i int) string { return fmt.Sprintf(" v%d = 1\n", i) }) + strings.Repeat("except E: pass\n", 3000)
	if errors := analyze(code, options(t)).Facts.Errors; len(errors["limit"]) != 1 {
		t.Errorf("errors = %+v, want one limit", errors)
	}
}

func TestACancelledAnalysisIsNoPass(t *testing.T) {
	cancel := make(chan struct{})
	close(cancel)
	opts := options(t)
	opts.Cancel = cancel
	if errors := analyze("x = 1\n", opts).Facts.Errors; len(errors["limit"]) != 1 {
		t.Errorf("errors = %+v, want one limit", errors)
	}
}
