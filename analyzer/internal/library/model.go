// Package library models what the functions of Python and its common packages do. A model says how a name behaves,
// never whether that is acceptable, and sees the program only through a Call.
package library

import (
	_ "embed"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
	"github.com/gate/gate/analyzer/shell"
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
	Inspects   bool // it only looks at its arguments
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
	l.addCommands()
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
	l.Add("builtins", "bool callable dir hasattr hash help id", Model{Call: modelInert, Inspects: true})
	l.Add("inspect", "getdoc getfile getsource isbuiltin isclass isfunction ismodule signature", Model{Call: modelInert, Inspects: true})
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
	if key, known := c.Arg(0, "key").ExactText(); known {
		if given, ok := c.Find(1, "default"); ok {
			c.Interp.NoteDefault(key, given)
		}
	}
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

// A Call is one call with its arguments evaluated, and all that a model may use. It is valid until the model returns.
type Call struct {
	At       report.Site
	Node     *syntax.Call // nil for a call that the source does not spell out
	Chained  bool         // its result is at once the receiver of a method
	Name     string       // of the callee, or of the method where the callee is unknown
	Method   string
	Receiver *value.Value
	Args     []Argument
	Keywords []Argument
	Rest     *value.Value // what * and ** may pass besides; value.Nothing without them

	Interp Interpreter
	Calc   *value.Calculator
	Cost   *cost.Estimator
	Report *report.Reporter
}

// An Argument has a Name if it is a keyword, and a Node if the source spells it out.
type Argument struct {
	Name  string
	Node  syntax.Expr
	Value *value.Value
	// Absent is set by pathArgument for one that the call does not pass.
	Absent bool
}

// Interpreter is what a model may ask of the program. What it does is reported at the call.
type Interpreter interface {
	Lookup(name string) *value.Value                                   // the value of a canonical name
	Make(name string) *value.Value                                     // the object that calling a canonical name gives
	Attribute(owner *value.Value, path ...string) *value.Value         // owner.a.b
	Element(of *value.Value) *value.Value                              // anything that iterating may give
	Item(holder, key *value.Value) *value.Value                        // holder[key]
	Store(receiver, key, item *value.Value)                            // receiver[key] = item
	Remove(holder, key *value.Value)                                   // del holder[key]
	MixInto(variable syntax.Expr, more *value.Value)                   // the variable now also holds something notable
	Apply(function *value.Value, args ...*value.Value) *value.Value    // a call that may happen any number of times
	HandOver(v *value.Value) *value.Value                              // unknown code may change or call v
	CallUnknown() *value.Value                                         // make this call as if it had no model
	AccessFile(path *value.Value, access string) (content value.Taint) // record an access
	NoteCommand(command *shell.Command)                                // record a program that is started
	NoteDefault(key string, given Argument)                            // record the value that stands in for a missing entry
	Folder() string                                                    // the current one; "" is where the program started
	Chdir(folder string)
	Now() int32 // for cost.Cost.RestartedAt
}

// Find returns the argument at a position or under a keyword; a position of -1 is keyword-only.
func (c *Call) Find(position int, keyword string) (Argument, bool) {
	if 0 <= position && position < len(c.Args) {
		return c.Args[position], true
	}
	for _, k := range c.Keywords {
		if k.Name == keyword {
			return k, true
		}
	}
	return Argument{Value: c.Rest}, c.Rest != value.Nothing
}

// Arg returns an argument's value, or nil if it is absent or unknown.
func (c *Call) Arg(position int, keyword string) *value.Value {
	return c.ArgOr(position, keyword, nil)
}

// ArgOr is Arg with a value for an argument that is absent.
func (c *Call) ArgOr(position int, keyword string, absent *value.Value) *value.Value {
	if a, ok := c.Find(position, keyword); ok {
		return a.Value
	}
	return absent
}

// First returns the first positional argument.
func (c *Call) First() *value.Value { return c.Arg(0, "") }

// Positional returns the positional arguments, with a last one for whatever * may pass.
func (c *Call) Positional() []*value.Value {
	values := make([]*value.Value, len(c.Args), len(c.Args)+1)
	for i, a := range c.Args {
		values[i] = a.Value
	}
	if c.Rest != value.Nothing {
		values = append(values, value.Opaque(c.Rest))
	}
	return values
}

// All yields every argument.
func (c *Call) All(yield func(Argument) bool) {
	for _, a := range c.Args {
		if !yield(a) {
			return
		}
	}
	for _, k := range c.Keywords {
		if !yield(k) {
			return
		}
	}
	if c.Rest != value.Nothing {
		yield(Argument{Value: c.Rest})
	}
}

// Taint returns the sources of the arguments.
func (c *Call) Taint() value.Taint {
	taint := c.Rest.Taints()
	for i := range c.Args {
		taint |= c.Args[i].Value.Taints()
	}
	for i := range c.Keywords {
		taint |= c.Keywords[i].Value.Taints()
	}
	return taint
}

// Derived returns an unknown result that depends on the receiver and the arguments.
func (c *Call) Derived() *value.Value {
	return value.DerivedFrom(c.Receiver.Taints() | c.Taint())
}

// ReceiverNode returns the expression before the dot of a method call, or nil.
func (c *Call) ReceiverNode() syntax.Expr {
	if c.Node != nil {
		if attribute, ok := c.Node.Func.(*syntax.Attribute); ok {
			return attribute.Value
		}
	}
	return nil
}

func (c *Call) charge(resource cost.Resource, amount float64) {
	c.Cost.Charge(cost.Cost{Resource: resource, At: c.At, Name: c.Name, Amount: amount})
}

func (c *Call) allocate(bytes float64) { c.Cost.Allocate(c.At, c.Name, bytes) }
