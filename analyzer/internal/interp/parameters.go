package interp

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// This file tells apart unknown text by what the code around it shows: whether a caller chooses it, and
// whether it has been checked. Marking every parameter's value instead would slow the whole walk.

// parameter returns the parameter that node names, if nothing is known of its value v.
func (w *walker) parameter(node syntax.Expr, v *value.Value) *syntax.Arg {
	name, isName := node.(*syntax.Name)
	if !isName || !w.unknownArguments || v != nil && (!v.Is(value.Union) || !v.Includes(nil)) {
		return nil
	}
	for _, parameter := range w.function.allParameters {
		if parameter.Arg == name.Id {
			return parameter
		}
	}
	return nil
}

// asPart returns v, the value of node, as a part of some text.
func (w *walker) asPart(node syntax.Expr, v *value.Value) *value.Value {
	parameter := w.parameter(node, v)
	if parameter == nil {
		return v
	}
	part := value.PassedText
	if isHarmlessType(parameter.Annotation) {
		part = value.HarmlessText
	}
	return v.Map(func(option *value.Value) *value.Value {
		if option == nil {
			return part
		}
		return option
	})
}

func isHarmlessType(annotation syntax.Expr) bool {
	if generic, ok := annotation.(*syntax.Subscript); ok {
		name, _ := nameOf(generic.Value)
		return name == "Literal" || name == "Optional" && isHarmlessType(generic.Slice)
	}
	name, _ := nameOf(annotation)
	return slices.Contains([]string{"int", "float", "bool", "date", "datetime", "UUID"}, name)
}

// annotatedClass returns the class from another module that a parameter's annotation names, or nil.
func (w *walker) annotatedClass(parameter *syntax.Arg) *symbol {
	switch class := parameter.Annotation.(type) {
	case *syntax.Name:
		return symbolOf(w.env.lookupIn(w.module, string(class.Id), false))
	case *syntax.Attribute:
		if owner, ok := class.Value.(*syntax.Name); ok {
			if module := symbolOf(w.env.lookupIn(w.module, string(owner.Id), false)); module != nil {
				return w.symbols.child(module, string(class.Attr))
			}
		}
	}
	return nil
}

// A membership is a test of whether an unknown variable is among known texts.
type membership struct {
	test     syntax.Expr
	variable *syntax.Name
	holdsIf  bool
}

func (w *walker) noteMembership(e *syntax.Compare, left, right *value.Value) {
	name, isName := e.Left.(*syntax.Name)
	if isName && len(e.Ops) == 1 && !left.Has(value.Exact) && !left.Notable() && right.Has(value.Exact) && !right.IsText() &&
		right.Element().Has(value.Exact) && len(right.Items) > 0 && right.Items[0].IsText() {
		w.member = membership{e, name, e.Ops[0] == ast.In}
	}
}

// assume takes a variable for harmless where the outcome of a test shows that it is one of the program's own texts.
func (w *walker) assume(m membership, test syntax.Expr, outcome bool) {
	if m.test != test || m.holdsIf != outcome {
		return
	}
	if v := w.env.variableOf(m.variable); v.scope == w.env.scope && (v.current == nil || v.current.Is(value.Unknown) || v.current.Is(value.Union) || v.current.Is(value.Text)) {
		w.trail.set(v, value.HarmlessText)
	}
}
