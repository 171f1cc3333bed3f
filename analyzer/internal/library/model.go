// Package library models what the functions of Python and its common packages do. A model says how a name behaves,
// never whether that is acceptable, and sees the program only through a Call.
package library

import (
	_ "embed"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/value"
)

// A Model is what the analysis knows of how a library name behaves.
type Model struct {
	Call modelFunc
	Ways cost.Ways // in which a call may leave

	SynonymOf string  // the canonical name, if this is another
	Number    float64 // the number that the name holds
	Constant  string  // the text that the name holds

	Acts       bool // its effect depends on its arguments, so it is followed when passed as a callback
	Reflective bool // it can turn a module into any of its members
	TestsType  bool // its second argument is a type
	Mapping    bool // its entries are looked up by name
	Calm       bool // no loop expects one of its members to raise
	Descriptor bool // what it makes holds a file descriptor
}

// A modelFunc does what a call does, and returns its result.
type modelFunc = func(*Call) *value.Value

// Models gives models to canonical names.
type Models map[string]*Model

// Add gives one model to several members of a module.
func (l Models) Add(module, members string, m Model) {
	for member := range strings.FieldsSeq(members) {
		l[module+"."+member] = &m
	}
}

// def is Add for a model that is only a call.
func (l Models) def(module, members string, call modelFunc) {
	l.Add(module, members, Model{Call: call})
}

//go:embed synonyms.txt
var synonyms string

// New returns every model of this package.
func New() Models {
	l := make(Models, 1024)
	l.addObjects()
	l.addText()
	l.addSequences()
	l.addArrays()
	l.addPaths()
	l.addFiles()
	l.addResources()
	for line := range strings.Lines(synonyms) {
		if names := strings.Fields(line); names[0] != "#" {
			for _, other := range names[1:] {
				l[other] = &Model{SynonymOf: names[0]}
			}
		}
	}
	return l
}

// addObjects models the functions that look at an object or pass it on.
func (l Models) addObjects() {
	l.Add("builtins", "isinstance issubclass", Model{Call: modelInert, TestsType: true})
	l.def("builtins", "bool callable dir hasattr hash help id", modelInert)
	l.def("inspect", "getdoc getfile getsource isbuiltin isclass isfunction ismodule signature", modelInert)
	l.def("builtins", "classmethod property staticmethod", modelFirst)
	l.def("functools", "cached_property", modelFirst)
	l.def("importlib", "reload", modelFirst)
	l.def("contextlib", "closing nullcontext", modelFirst)
	l.def("contextlib", "suppress", modelObject)
	l.def("typing", "cast", func(c *Call) *value.Value { return c.Arg(1, "val") })
	l.def("copy", "copy deepcopy", func(c *Call) *value.Value { return c.First().Map((*value.Value).Copy) })
	l.def("operator", "add concat", func(c *Call) *value.Value { return c.Calc.Binary(ast.Add, c.First(), c.Arg(1, "")) })
	l.Add("sys", "modules", Model{Mapping: true})
	l.Add("os", "environ", Model{Mapping: true})
	l.def("os", "getenv", func(c *Call) *value.Value { return c.Get(c.Interp.Lookup("os.environ")) })
	l.def("dotenv", "dotenv_values", standsFor("os.environ"))
}

// standsFor models a function whose result has the same members as another name.
func standsFor(name string) modelFunc {
	return func(c *Call) *value.Value { return c.Interp.Lookup(name) }
}

// Get returns mapping.get(key, default), with the default only if it says something.
func (c *Call) Get(mapping *value.Value) *value.Value {
	found, fallback := c.Interp.Item(mapping, c.Arg(0, "key")), c.Arg(1, "default")
	if fallback == nil || found != nil && !fallback.Notable() {
		return found
	}
	return value.Join(found, fallback)
}

func returning(v *value.Value) func(*Call) *value.Value {
	return func(c *Call) *value.Value { return v.Tainted(c.Derived().Taints()) }
}

// modelInert is for functions that look at their arguments and keep nothing of them.
func modelInert(*Call) *value.Value { return nil }

func modelFirst(c *Call) *value.Value { return c.First() }
