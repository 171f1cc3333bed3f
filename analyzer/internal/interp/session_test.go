package interp

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
)

func stepOptions(t *testing.T) Options {
	t.Helper()
	vocabulary, err := NewVocabulary(facts.Vocabulary{
		Guarded: []string{"builtins.eval", "builtins.exec", "builtins.__import__", "ctypes", "os.environ", "os.kill", "os.system", "subprocess"},
		Modules: []string{"builtins", "os", "sys"}, Reexported: []string{"os"}, Ubiquitous: []string{"os"},
		Sources: map[string][]string{"environment": {"os.environ"}}, Sinks: []string{"requests.post", "socket.socket"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return Options{Vocabulary: vocabulary, KeepNames: true}
}

// step returns a source's facts as JSON, and its names.
func step(t *testing.T, opts Options, prior *Names, code string, trusted bool) (string, *Names) {
	t.Helper()
	doc := document.Read(document.Python, []byte(code), true)
	defer doc.Release()
	opts.Prior = prior
	found, names := Run(doc.Units, trusted, opts)
	text, err := json.Marshal(found)
	if err != nil {
		t.Fatal(err)
	}
	return string(text), names
}

// withoutSession returns names from which the next source must walk the whole history.
func withoutSession(names *Names) *Names {
	if names == nil {
		return nil
	}
	plain := *names
	plain.session = nil
	return &plain
}

// These share a few names, so that any of them can follow any other.
var tangledSteps = []string{
	"import os, requests", "x = os.system", "x = 'a'", "y = x", "x += 'b'", "del x", "x('ls')", "probe(x, y, items, table)",
	"items = []", "items.append(x)", "items[0]('ls')", "table = {'k': items}", "table['j'] = os.environ", "eval(x)", "exec('y = x')",
	"def f(p=x):\n global y\n y = p\n return items", "f(os)", "f()[0]()", "def g():\n def inner(q=y): return q\n return inner",
	"g()()(1)", "class C:\n a = x\n def m(self, v): self.v = v", "c = C()", "c.m(os.kill)", "c.v(1); C.a(2)", "class D(C): pass",
	"c.m = x", "[c.m for _ in items]", "def make():\n class K(C): k = y\n return K", "make()().k()", "for i in items:\n y = x\n x = os.system", "from os import *",
	"system('ls')", "os.getcwd = x", "os.getcwd()", "import builtins; builtins.len = x", "len(y)", "requests.post(u, table)",
	"os.chdir('/etc')", "open('passwd')", "globals()[input()] = os", "h = lambda: x\nx = y\nh()()", "try: x = os\nexcept E as y: y.kill",
}

func fixtureSteps(t *testing.T) (steps []string) {
	t.Helper()
	files, _ := filepath.Glob("../../../testdata/rules/*.py")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, each := range strings.Split(string(text), "\n# --- ")[1:] {
			steps = append(steps, "# "+each)
		}
	}
	if len(steps) < 500 {
		t.Fatalf("only %d fixtures were found", len(steps))
	}
	return steps
}

func TestASessionFindsWhatTheWholeHistoryDoes(t *testing.T) {
	opts, random := stepOptions(t), rand.New(rand.NewPCG(1, 2))
	for _, steps := range [][]string{tangledSteps, fixtureSteps(t)} {
		for range 20 {
			var names *Names
			var history []string
			for range 20 {
				code, prior := steps[random.IntN(len(steps))], names
				if random.IntN(8) == 0 {
					_, prior = step(t, opts, prior, "x = __input__()", true)
				}
				history = append(history, code)
				got, after := step(t, opts, prior, code, false)
				if want, _ := step(t, opts, withoutSession(prior), code, false); got != want {
					t.Fatalf("after %q (-whole history +session):\n%s", history, cmp.Diff(want, got))
				}
				switch random.IntN(5) {
				case 0: // it is denied
				case 1:
					names = after.Partial()
				default:
					names = after
				}
			}
		}
	}
}

// A change that nothing gave to the journal would let a denied step decide the verdicts of later ones.
func TestAStepLeavesNoTraceInItsSession(t *testing.T) {
	opts, random := stepOptions(t), rand.New(rand.NewPCG(3, 4))
	try := func(history, steps []string) {
		var names *Names
		for _, code := range append(slices.Clip(history), "", "") {
			_, names = step(t, opts, names, code, false)
		}
		step(t, opts, names, "", false)
		before := stateOf(names.session.analysis)
		for _, code := range steps {
			step(t, opts, names, code, false)
			if after := stateOf(names.session.analysis); !slices.Equal(before, after) {
				t.Fatalf("%q changed the session:\n%s", code, cmp.Diff(before, after))
			}
		}
	}
	for i := range tangledSteps {
		try(tangledSteps[:i], tangledSteps)
	}
	fixtures := fixtureSteps(t)
	random.Shuffle(len(fixtures), func(i, j int) { fixtures[i], fixtures[j] = fixtures[j], fixtures[i] })
	for steps := range slices.Chunk(fixtures[:300], 10) {
		try(steps, steps)
	}
}

// scratch names the fields that are caches, or that matter only to a function of the source itself.
var scratch = []string{"stamp", "slot", "element", "arena", "object", "anyCaller", "model", "node", "parameters", "maker"}

// stateOf lists every field that can be reached from what a session keeps.
func stateOf(a *analysis) (lines []string) {
	seen := map[uintptr]bool{}
	var visit func(name string, v reflect.Value)
	visit = func(name string, v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			lines = append(lines, fmt.Sprintf("%s %x", name, v.Pointer()))
			if !v.IsNil() && !seen[v.Pointer()] {
				seen[v.Pointer()] = true
				visit(name, v.Elem())
			}
		case reflect.Interface:
			visit(name, v.Elem())
		case reflect.Struct:
			for i := range v.NumField() {
				if field := v.Type().Field(i).Name; !slices.Contains(scratch, field) {
					visit(v.Type().Name()+"."+field, v.Field(i))
				}
			}
		case reflect.Slice:
			for i := range v.Len() {
				visit(name, v.Index(i))
			}
		case reflect.Map:
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(keyText(a), keyText(b)) })
			for _, key := range keys {
				visit(name+" "+keyText(key), v.MapIndex(key))
			}
		default:
			lines = append(lines, fmt.Sprint(name, " ", v))
		}
	}
	for _, root := range []any{a.module, a.functions, a.classes, a.heap.containers, a.heap.stored, a.heap.returned, a.symbols.met} {
		visit("", reflect.ValueOf(root))
	}
	return lines
}

func keyText(key reflect.Value) string {
	switch key.Kind() {
	case reflect.Interface:
		return keyText(key.Elem())
	case reflect.Pointer:
		return fmt.Sprintf("%x", key.Pointer())
	}
	return key.String()
}

func TestASessionAbsorbsEachStepOnce(t *testing.T) {
	opts := stepOptions(t)
	var names *Names
	var kept *analysis
	for i := range 20 {
		if i == 5 {
			kept = names.session.analysis
		}
		_, withInputs := step(t, opts, names, "x = __input__()", true)
		step(t, opts, withInputs, "denied = x", false)
		_, names = step(t, opts, names, "total = x + 1", false)
	}
	if kept == nil || names.session.analysis != kept || len(kept.history) != 19 {
		t.Error("the analysis was started afresh")
	}
}
