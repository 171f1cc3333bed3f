package analyzer_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/slab"
)

// poison overwrites all that v holds directly, exported or not.
func poison(v reflect.Value) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			poison(v.Field(i))
		}
	case v.Kind() == reflect.String:
		v.SetString("poisoned")
	case v.CanInt():
		v.SetInt(-99)
	case v.CanUint():
		v.SetUint(99)
	case v.CanFloat():
		v.SetFloat(-99)
	default:
		v.SetZero()
	}
}

// results uses all that an analysis leaves behind, after its slabs were reset.
func results(t *testing.T, opts analyzer.Options, code string) string {
	first := analyze(code, opts)
	opts.Prior = first.Names
	opts.Local = func(string, facts.Place) *analyzer.Names { return first.Names }
	second := analyze("from earlier import *\nimport earlier\nprobe(earlier.x, earlier.f(), name, n)\n"+code, opts)
	text, err := json.Marshal([]any{first.Facts, first.Text, first.Line(0, 2), first.Comments("want"), second.Facts})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestNoResultPointsIntoASlab(t *testing.T) {
	cases := []string{"import vault\nx = 'a' + 'b'\nn = 40 * 2\nname = vault.wipe\ndef f(): return vault\n"}
	files, _ := filepath.Glob("../testdata/rules/*.py")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, strings.Split(string(text), "\n# --- ")...)
	}
	opts, expected := options(t), make([]string, len(cases))
	for i := range cases {
		if i > 0 {
			cases[i] = "# " + cases[i]
		}
		expected[i] = results(t, opts, cases[i])
	}
	chunks := 0
	slab.Poison = func(chunk any) {
		chunks++
		for _, element := range reflect.ValueOf(chunk).Seq2() {
			poison(element)
		}
	}
	defer func() { slab.Poison = nil }()
	for i, code := range cases {
		if got := results(t, opts, code); got != expected[i] {
			t.Fatalf("poison changes the results for\n%s\nfrom %s\nto   %s", code, expected[i], got)
		}
	}
	if len(cases) < 500 || chunks < len(cases) {
		t.Errorf("only %d chunks were poisoned in %d cases", chunks, len(cases))
	}
}
