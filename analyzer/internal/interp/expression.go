package interp

import (
	"slices"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// How a reference is used; see facts.Reference.
const (
	useValue  = "value"
	useCall   = "call"
	useItem   = "item"
	useAlias  = "alias"
	useType   = "type"
	useImport = "import"

	useInspection = "inspection"
)

// expr walks an expression, which may be nil, and returns what is known of its value.
func (w *walker) expr(e syntax.Expr) *value.Value {
	return w.exprAs(e, useValue)
}

func (w *walker) exprAs(e syntax.Expr, use string) *value.Value {
	if e == nil {
		return nil
	}
	if tuple, ok := e.(*syntax.Tuple); ok && use == useType {
		w.annotation(tuple)
		return nil
	}
	v := w.eval(e)
	if v.Is(value.Union) {
		for _, option := range v.Items {
			w.noteUse(e, option, use)
		}
	} else if v != nil {
		w.noteUse(e, v, use)
	}
	return v
}

func (w *walker) noteUse(e syntax.Expr, v *value.Value, use string) {
	if v.Is(value.Function) && use != useAlias {
		functionOf(v).anyCaller = true
	} else if v.Is(value.Name) && symbolOf(v).keys != nil && namesResult(e, w.returnedArgument) {
		w.refer(w.report.Site(e), v, use)
	}
}

// namesResult reports whether an expression that was just walked is a reference to what it gives.
func namesResult(e syntax.Expr, returnedArgument bool) bool {
	switch e.(type) {
	case *syntax.Name, *syntax.Attribute, *syntax.Subscript:
		return true
	case *syntax.Call:
		return !returnedArgument
	}
	return false
}

// eval is expr without recording a reference to the result.
func (w *walker) eval(e syntax.Expr) *value.Value {
	w.steps.Spend(1)
	var v *value.Value
	if name, ok := e.(*syntax.Name); ok {
		if name.Id == "__builtins__" {
			w.report.Attribute(w.report.Site(e), string(name.Id))
		}
		if local := w.recent[keyOf(string(name.Id))]; local != nil && local.scope == w.env.scope && local.scope.kind == functionScope && local.name == string(name.Id) {
			v = w.env.read(local) // what lookupIn comes to for most names
		} else {
			v = w.env.lookupIn(w.env.scope, w.env.mangle(name.Id), true)
		}
	} else {
		w.nesting++
		v = w.evalNode(e)
		w.nesting--
	}
	if v == nil || v == value.Nothing {
		return nil
	}
	w.steps.Spend(v.Effort())
	if v.Has(value.Mutable) || v.IsMutable() {
		return w.heap.latest(v, e)
	}
	return v
}

func (w *walker) evalNode(e syntax.Expr) *value.Value {
	switch e := e.(type) {
	case *syntax.Attribute:
		owner := w.eval(e.Value)
		if e.Attr == "shape" && owner.Taints()&^value.Outside == value.Loaded && !owner.Is(value.Array) {
			return value.NewList([]*value.Value{library.RowsOf(e.Value), nil}, value.Frozen)
		}
		return w.attribute(w.report.SiteOf(e.Pos), owner, w.env.mangle(e.Attr))
	case *syntax.Call:
		return w.callExpression(e)
	case *syntax.Str:
		w.steps.Spend(len(e.S) / 64)
		text := w.calc.Text(value.Text, string(e.S))
		w.noteLabelled(e, text)
		return text
	case *syntax.Bytes:
		return w.calc.Text(value.Bytes, string(e.S))
	case *syntax.Num:
		return number(&w.calc, e)
	case *syntax.NameConstant:
		if e.Value == py.None {
			return value.NoneValue
		}
		return value.BoolOf(e.Value == py.True)
	case *syntax.Compare:
		return w.compare(e)
	case *syntax.BinOp:
		left, right := w.expr(e.Left), w.expr(e.Right)
		if left.Is(value.Text) && (e.Op == ast.Add || e.Op == ast.Modulo) {
			right = w.asPart(e.Right, right)
		}
		return w.binary(e, e.Op, left, right)
	case *syntax.UnaryOp:
		return w.expr(e.Operand).Map(func(v *value.Value) *value.Value { return value.Unary(e.Op, v) })
	case *syntax.BoolOp:
		return w.firstOf(e)
	case *syntax.IfExp:
		return w.choice(e)
	case *syntax.Subscript:
		return w.subscript(e)
	case *syntax.Tuple:
		return w.sequence(e.Elts, value.Frozen)
	case *syntax.List:
		return w.sequence(e.Elts, 0)
	case *syntax.Set:
		return w.sequence(e.Elts, value.Unordered)
	case *syntax.Dict:
		return w.dict(e)
	case *syntax.JoinedStr:
		return w.formatted(e)
	case *syntax.Comp:
		return w.comprehension(e)
	case *syntax.Lambda:
		return w.define(e, e.Args, nil).value
	case *syntax.NamedExpr:
		return w.walrus(e)
	case *syntax.Await:
		w.cost.Ways |= cost.UnknownCall // the task may be cancelled here
		w.awaited = e.Value
		return w.eval(e.Value)
	case *syntax.Yield:
		w.yield(w.expr(e.Value))
	case *syntax.YieldFrom:
		w.yield(w.element(e, w.expr(e.Value)))
	case *syntax.Starred:
		return w.element(e, w.expr(e.Value))
	default:
		syntax.Children(e, func(child syntax.Node) {
			if inner, ok := child.(syntax.Expr); ok {
				w.escape(w.report.Site(inner), w.expr(inner))
			}
		})
	}
	return nil
}

func (w *walker) yield(v *value.Value) {
	w.yielded = value.Join(w.yielded, v)
	w.cost.Exit(cost.Yields)
}

func (w *walker) walrus(e *syntax.NamedExpr) *value.Value {
	held := w.exprAs(e.Value, useAlias)
	s := w.env.scope
	for s.kind == comprehensionScope {
		s = s.parent
	}
	v := w.env.declare(s, w.env.mangle(e.Target.Id))
	if s != w.env.scope || w.typeUse {
		w.env.write(v, value.Join(v.current, held)) // it may not have run
	} else {
		w.env.write(v, held)
	}
	return held
}

func number(calc *value.Calculator, e *syntax.Num) *value.Value {
	switch e.Kind {
	case syntax.Int:
		if n, fits := e.Int64(); fits {
			return calc.Int(float64(n))
		}
		return value.NewInt(e.Float64())
	case syntax.Float:
		return calc.Float(e.Float64())
	default:
		return value.AnyNumber
	}
}

func (w *walker) binary(node syntax.Node, op ast.OperatorNumber, left, right *value.Value) *value.Value {
	if op == syntax.MatMult {
		return w.cost.MatrixProduct(&w.calc, w.report.Site(node), "@", left, right)
	}
	if op == ast.Mult && (left.Is(value.List) || left.IsText()) || op == ast.Pow {
		w.cost.NeedsValues = true
	}
	result := w.calc.Binary(op, left, right)
	// Adding a little to something large is not a second cause.
	if size := result.Bytes(); size > 1.5*max(left.Bytes(), right.Bytes()) {
		w.cost.Allocate(w.report.Site(node), "operator", size)
	}
	if result.IsSquare() && !left.IsSquare() && !right.IsSquare() {
		w.report.Square(w.report.Site(node), "broadcasting")
	}
	if op == ast.Mult && result.Rows() != nil && result.Element().Is(value.List) {
		result.Items = nil // rows that are one and the same list make no square
	}
	return result
}

func (w *walker) compare(e *syntax.Compare) *value.Value {
	left := w.expr(e.Left)
	var outcome *value.Value
	for i, operand := range e.Comparators {
		use := useValue
		if e.Ops[i] == ast.In || e.Ops[i] == ast.NotIn {
			use = useItem
		}
		var right *value.Value
		if i == 0 {
			if left != nil || !syntax.IsLiteral(operand) || len(e.Ops) > 1 {
				right = w.exprAs(operand, use)
			}
			if text, isText := operand.(*syntax.Str); isText && (e.Ops[i] == ast.Eq || e.Ops[i] == ast.NotEq) {
				w.noteCompared(e.Left, text)
			}
			if use == useItem {
				w.noteMembership(e, left, right)
			}
			outcome = value.Compare(e.Ops[i], left, right)
		} else {
			w.maybe(func() { right = w.exprAs(operand, use) })
			outcome = nil
		}
		if seconds, ok := value.Deadline(left, right); ok {
			w.deadline = seconds
		}
		left = right
	}
	return outcome
}

// firstOf walks the operands of "and" or "or".
func (w *walker) firstOf(e *syntax.BoolOp) *value.Value {
	first := w.expr(e.Values[0])
	result := first
	mark, costs := w.trail.mark(), w.cost.Mark()
	for _, operand := range e.Values[1:] {
		result = value.Join(result, w.expr(operand))
	}
	w.cost.MarkConditional(costs)
	w.trail.mayHaveStopped(mark)
	if truth, known := first.Truth(); known && truth == (e.Op == ast.Or) && first.Is(value.Number) && !result.Notable() {
		return first
	}
	return result
}

// choice takes a chain of conditional expressions in one loop, so that a long one stays linear.
func (w *walker) choice(e *syntax.IfExp) *value.Value {
	result, costs, decided := value.Nothing, w.cost.Mark(), false
	var last syntax.Expr = e
	for ok := true; ok; e, ok = last.(*syntax.IfExp) {
		truth, known := w.optional(e.Test, false).Truth()
		if m := w.member; m.test == e.Test && m.holdsIf && syntax.IsVariable(e.Body, m.variable) && w.expr(e.Body) == nil {
			result = value.Join(result, value.HarmlessText)
		} else {
			result = value.Join(result, w.optional(e.Body, decided || known && !truth))
		}
		last, decided = e.Orelse, decided || truth
	}
	result = value.Join(result, w.optional(last, decided))
	w.cost.MarkConditional(costs)
	return result
}

// optional walks an expression that may not run. As with a branch, one that cannot run loses only its costs and numbers.
func (w *walker) optional(e syntax.Expr, never bool) *value.Value {
	mark, costs := w.trail.mark(), w.cost.Mark()
	v := w.expr(e)
	w.trail.mayHaveStopped(mark)
	if never {
		if w.cost.Drop(costs); v.Is(value.Number) {
			return value.Nothing
		}
	}
	return v
}

func (w *walker) sequence(elements []syntax.Expr, flags value.Flags) *value.Value {
	items := slices.Grow(make([]*value.Value, 0, 8), len(elements))
	lead, rest, restLength, held := value.Nothing, value.Nothing, 0.0, 0.0
	for _, element := range elements {
		star, isStar := element.(*syntax.Starred)
		if !isStar {
			items = append(items, w.expr(element))
			held += w.cost.FreshBytes(element, items[len(items)-1])
			continue
		}
		spread := w.expr(star.Value)
		if known, ok := w.calc.Items(spread, value.MaxUnrolled); ok {
			items = append(items, known...)
			continue
		}
		whole := w.cost.Materialize(w.report.Site(star), "*", spread, w.element(nil, spread), value.SlotSize)
		if len(items) == 0 && rest == value.Nothing { // what comes first names a command's program
			lead = whole.Elem
		}
		rest, restLength = value.Join(rest, whole.Elem), restLength+whole.Num
	}
	list := w.calc.List(items, flags)
	if rest != value.Nothing {
		list = value.AnyList(value.Join(value.Join(lead, list.Element()), rest), list.Num+restLength, flags)
	}
	list.Size += held
	return list
}

func (w *walker) dict(e *syntax.Dict) *value.Value {
	entries := make([]*value.Value, 0, 2*len(e.Keys))
	held := 0.0
	for i, key := range e.Keys {
		if key != nil {
			entries = append(entries, w.expr(key), w.expr(e.Values[i]))
			held += w.cost.FreshBytes(e.Values[i], entries[len(entries)-1])
			if name, isText := key.(*syntax.Str); isText {
				w.noteConstant(facts.Constant{Name: string(name.S), Form: "entry"}, e.Values[i], entries[len(entries)-1])
			}
		} else if other := w.expr(e.Values[i]); other.Is(value.Dict) && len(other.Items) <= value.MaxUnrolled {
			entries = slices.Concat(entries, other.Items)
			if !other.Has(value.Exact) {
				entries = append(entries, nil, other.Items[1])
			}
		} else {
			var keys *value.Value
			if other.IsNamed("os.environ") {
				keys = value.Derived(other)
			}
			entries = append(entries, keys, w.item(w.report.Site(e.Values[i]), other, nil).Tainted(other.Taints()))
		}
	}
	dict := w.calc.Dict(entries)
	dict.Size += held
	return dict
}

func (w *walker) formatted(e *syntax.JoinedStr) *value.Value {
	parts, largest := make([]*value.Value, len(e.Values)), 0.0
	for i, part := range e.Values {
		field, ok := part.(*syntax.FormattedValue)
		if !ok {
			parts[i] = w.eval(part)
			continue
		}
		v, spec := w.expr(field.Value), ""
		if !e.Template {
			v = w.asPart(field.Value, v)
		}
		largest = max(largest, v.Bytes())
		if field.FormatSpec != nil {
			if spec, ok = w.formatted(field.FormatSpec).ExactText(); !ok {
				spec = value.Hole
			}
		}
		if field.Debug {
			spec = value.Hole // versions of Python print {x=} differently
		}
		if parts[i] = value.Field(v, field.Conversion, spec); e.Template {
			parts[i] = v
		}
	}
	if e.Template {
		return value.Opaque(parts...)
	}
	text := w.calc.Concat(parts...)
	if text.Bytes() > 1.5*largest {
		w.cost.Allocate(w.report.Site(e), "f-string", text.Bytes())
	}
	return text
}

// element returns anything that iterating over v may give.
func (w *walker) element(node syntax.Node, v *value.Value) *value.Value {
	return v.Map(func(option *value.Value) *value.Value {
		switch {
		case option.Is(value.Object) && symbolOf(option).sink:
			return option // a pair of streams, or a connection and its address
		case option.Is(value.Instance):
			return w.callMethodOf(node, option, "__iter__").Element()
		}
		return option.Element()
	}).Bound()
}
