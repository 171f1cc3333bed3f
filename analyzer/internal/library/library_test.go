package library_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/value"
	"github.com/gate/gate/analyzer/shell"
)

// program stands in for the interpreter. A model that asks it for anything else panics.
type program struct {
	library.Interpreter
	accesses []string
}

func (*program) Element(of *value.Value) *value.Value { return of.Element() }
func (*program) Make(string) *value.Value             { return &value.Value{Kind: value.Object} }

func (*program) NoteCommand(*shell.Command) {}

func (p *program) AccessFile(path *value.Value, access string) value.Taint {
	p.accesses = append(p.accesses, access+" "+path.Text)
	return value.Loaded
}

var models = library.New()

// call gives a model texts, integers and lists of integers.
func call(name string, args ...any) (result *value.Value, accesses []string, found *facts.Facts) {
	doc := document.Read(document.Python, []byte("x"), true)
	defer doc.Release()
	steps, p := &budget.Steps{Limit: 1000}, new(program)
	r := &report.Reporter{Report: &report.Report{Units: doc.Units, Steps: steps, Wanted: func(string, string) bool { return true }}}
	c := &library.Call{
		At: report.Site{End: 1}, Name: name, Rest: value.Nothing, Interp: p, Calc: &value.Calculator{Budget: 1 << 20},
		Cost: &cost.Estimator{Ledger: &cost.Ledger{Steps: steps}, Report: r}, Report: r,
	}
	for _, arg := range args {
		c.Args = append(c.Args, library.Argument{Value: valueOf(arg)})
	}
	result = models[name].Call(c)
	c.Cost.EndBody(0, math.MaxInt32)
	c.Cost.Ledger.Finish(r.Report)
	return result, p.accesses, r.Finish()
}

func valueOf(arg any) *value.Value {
	switch arg := arg.(type) {
	case int:
		return value.NewInt(float64(arg))
	case []int:
		var items []*value.Value
		for _, n := range arg {
			items = append(items, valueOf(n))
		}
		return value.NewList(items, value.Frozen)
	}
	return value.NewText(value.Text, arg.(string))
}

type example struct {
	name string
	args []any
	want string
}

func TestModelsComputeText(t *testing.T) {
	for _, test := range []example{
		{"os.path.join", []any{"a", "/b", "c"}, "/b/c"},
		{"os.path.dirname", []any{"/a/b"}, "/a"},
		{"base64.b64decode", []any{"b3M="}, "os"},
		{"codecs.decode", []any{"bf", "rot13"}, "os"},
		{"builtins.bytes", []any{[]int{111, 115}}, "os"},
		{"textwrap.dedent", []any{"  a\n   b"}, "a\n b"},
	} {
		if result, _, _ := call(test.name, test.args...); !result.IsText() || result.Text != test.want {
			t.Errorf("%s%v = %+v, want %q", test.name, test.args, result, test.want)
		}
	}
}

func TestModelsNameTheFilesThatTheyTouch(t *testing.T) {
	for _, test := range []example{
		{"builtins.open", []any{"a"}, "read a"},
		{"builtins.open", []any{"a", "r+"}, "write a"},
		{"shutil.move", []any{"a", "b"}, "delete a, write b"},
		{"shutil.make_archive", []any{"a", "zip", "b"}, "write a, read b"},
		{"os.system", []any{"rm -r /a && cat ~/b"}, "delete tree /a, command ~/b"},
	} {
		if _, accesses, _ := call(test.name, test.args...); strings.Join(accesses, ", ") != test.want {
			t.Errorf("%s%v: %q, want %q", test.name, test.args, accesses, test.want)
		}
	}
}

func TestModelsCharge(t *testing.T) {
	for amount, test := range map[float64]example{
		8e6: {"numpy.zeros", []any{[]int{1000, 1000}}, "memory"},
		2e6: {"numpy.zeros", []any{[]int{1000, 1000}, "float16"}, "memory"},
		4e6: {"torch.ones", []any{1000, 1000}, "memory"},
		60:  {"time.sleep", []any{60}, "seconds"},
		1e9: {"os.ftruncate", []any{3, 1_000_000_000}, "sparse"},
	} {
		_, _, found := call(test.name, test.args...)
		if costs := found.Costs[test.want]; len(costs) != 1 || costs[0].Amount != amount {
			t.Errorf("%s%v: %+v, want %v of %s", test.name, test.args, found.Costs, amount, test.want)
		}
	}
}

func TestSynonymsLeadStraightToACanonicalName(t *testing.T) {
	var others []string
	for name, model := range models {
		if model.SynonymOf == "os" {
			others = append(others, name)
		}
		if canonical := models[model.SynonymOf]; canonical != nil && canonical.SynonymOf != "" {
			t.Errorf("%s leads to %s, which is a synonym itself", name, model.SynonymOf)
		}
	}
	if slices.Sort(others); !slices.Equal(others, []string{"nt", "posix"}) {
		t.Errorf("the synonyms of os are %q", others)
	}
}
