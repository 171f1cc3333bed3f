package library

import (
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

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
	Chdir(folder string) (previous string)                             // "" is the workspace, or a folder that is not known
	Now() int32                                                        // for cost.Cost.RestartedAt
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
