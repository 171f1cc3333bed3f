package interp_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/interp"
)

var words = facts.Vocabulary{
	Guarded: []string{"vault.wipe", "lock.bolt.pick"}, Followed: []string{"shop.buy"}, Modules: []string{"vault"},
	Reexported: []string{"cellar"}, Ubiquitous: []string{"vault"},
}

func run(t *testing.T, words facts.Vocabulary, code string) *facts.Facts {
	t.Helper()
	vocabulary, err := interp.NewVocabulary(words)
	if err != nil {
		t.Fatal(err)
	}
	doc := document.Read(document.Python, []byte(code), true)
	defer doc.Release()
	found, _ := interp.Run(doc.Units, false, interp.Options{Vocabulary: vocabulary})
	if len(found.Errors) > 0 {
		t.Fatalf("%q: %v", code, found.Errors)
	}
	return found
}

func TestVariablesHoldEveryValueThatReachesThem(t *testing.T) {
	for code, want := range map[string]string{
		"x = 'a'\nx = 'b'":                                           "b",
		"x = 'a'\nif c: x = 'b'":                                     "a b",
		"x = 'a'\nif c: x = 'b'\nelse: x = 'c'":                      "b c",
		"x = 'a'\nif c:\n x = 'b'\n raise E":                         "a",
		"x = 'a'\ntry:\n x = 'b'\n f()\n x = 'c'\nexcept E: pass":    "a b c",
		"x = 'a'\nfor i in r: x = 'b'":                               "* a b",
		"x = 'a'\ndef f(): x = 'b'\nf()":                             "a",
		"x = 'a'\nclass C: x = 'b'":                                  "a",
		"x = 'a'\n[x for x in 'bc']":                                 "a",
		"def f(p, q='b'): return p + q\nx = f('a')":                  "ab",
		"def f(*p, **k): return p[1] + k['z']\nx = f(0, 'a', z='b')": "ab",
		"x = 'a'\nexec('x = \"b\"')":                                 "a b",
		"import functools\nx = functools.partial(str.upper, 'a')()":  "A",
	} {
		var texts []string
		for _, call := range run(t, words, code+"\nprobe(x)").Calls["probe"] {
			texts = append(texts, call.Args[0].Texts...)
		}
		slices.Sort(texts)
		if got := strings.Join(slices.Compact(texts), " "); got != want {
			t.Errorf("%q leaves x as %q, want %q", code, got, want)
		}
	}
}

// In each, the walk meets the call before it learns what is called.
func TestLaterPassesFindWhatArrivedLate(t *testing.T) {
	for _, code := range []string{
		"def use(): m.wipe()\ndef put():\n global m\n m = vault",
		"class C:\n def use(self): self.m.wipe()\n def put(self): self.m = vault",
		"box = []\ndef use(): box[0].wipe()\ndef put(): box.append(vault)",
		"m = None\nwhile c:\n m.wipe()\n m = vault",
		"name = 'other'\ndef use(): getattr(vault, name)()\ndef put():\n global name\n name = 'wipe'",
	} {
		if found := run(t, words, "import vault\n"+code); len(found.Calls["vault.wipe"])+len(found.DynamicAttributes["vault"]) == 0 {
			t.Errorf("%q: the call was missed", code)
		}
	}
}

func TestModulesInsideOthersComeFromTheVocabulary(t *testing.T) {
	for code, want := range map[string]string{
		"import a\na.vault.wipe()":              "vault.wipe",
		"import a\na._vault.wipe()":             "vault.wipe",
		"import a\na.b.lock.bolt.pick()":        "lock.bolt.pick",
		"from a import shop\nshop.buy()":        "shop.buy",
		"import a\na.cellar.anything()":         "cellar.anything",
		"def f(thing): thing.vault.wipe()":      "vault.wipe",
		"import a\na.lock.other()":              "a.lock.other",
		"from a.shop import buy\nbuy()":         "a.shop.buy",
		"import a\na.Class.lock.bolt.pick()":    "a.Class.lock.bolt.pick",
		"injected.lock.bolt.pick()":             "injected.lock.bolt.pick",
		"import shutil\nshutil.os.system('ls')": "shutil.os.system",
	} {
		if got := slices.Collect(maps.Keys(run(t, words, code).Calls)); !slices.Equal(got, []string{want}) {
			t.Errorf("%q calls %q, want %q", code, got, want)
		}
	}
}

func TestOnlyListedNamesAreFollowedIntoLargeFunctions(t *testing.T) {
	large := "import a, shop\ndef f(g):\n" + strings.Repeat(" n = 1\n", 100)
	found := run(t, words, large+" g()\nf(shop.buy)\nf(shop.sell)")
	if len(found.Calls["shop.buy"]) != 1 || len(found.Calls["shop.sell"]) != 0 {
		t.Errorf("calls = %q, want shop.buy alone", slices.Collect(maps.Keys(found.Calls)))
	}
	if found := run(t, words, large+" g.wipe()\nf(a.vault)"); len(found.Calls["vault.wipe"]) != 1 {
		t.Error("a module inside another was not followed")
	}
}

func TestOnlyARealCallChangesTheFolder(t *testing.T) {
	for code, want := range map[string]string{
		"def f(p): os.chdir(p)\nf('/srv')": "/srv/x",
		"def f(): os.chdir('/srv')":        "x",
	} {
		var paths []string
		for _, files := range run(t, words, "import os\n"+code+"\nopen('x')").Files {
			paths = append(paths, files[0].Path)
		}
		if !slices.Equal(paths, []string{want}) {
			t.Errorf("%q opens %q, want %q", code, paths, want)
		}
	}
}
