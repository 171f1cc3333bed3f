package interp

import (
	"slices"
	"strconv"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

type codeKey struct {
	text       string
	expression bool
}

func modelExec(c *call) *value.Value {
	code, given := c.Find(0, "source")
	if !given && len(c.Keywords) > 0 {
		code = c.Keywords[0]
	}
	namespace := c.ArgOr(1, "globals", value.NoneValue)
	if c.Name == "cProfile.run" || c.Name == "profile.run" {
		namespace = value.NoneValue // their second argument is a file
	}
	return c.evaluate(code.Value, c.Name == "builtins.eval", namespace, c.ArgOr(2, "locals", value.NoneValue))
}

// modelCompile analyses the text at once, since a code object can be run in ways that are not followed.
func modelCompile(c *call) *value.Value {
	text := c.Arg(0, "source")
	mode, _ := c.Arg(2, "mode").ExactText()
	costs := c.Cost.Mark()
	c.evaluate(text, mode == "eval", value.NoneValue)
	c.Cost.Drop(costs)
	code := value.Wrap(value.Code, text)
	code.Ref = c.At // what it does is reported here, wherever it is run
	return code
}

func modelTimeit(c *call) *value.Value {
	costs := c.Cost.Mark()
	for _, code := range []*value.Value{c.ArgOr(1, "setup", value.NoneValue), c.ArgOr(0, "stmt", value.NoneValue)} {
		switch {
		case code.Is(value.None):
		case code.Is(value.Function) || code.Is(value.Name) || code.Is(value.Partial) || code.Is(value.Method):
			c.w.callWith(c.At, code)
		default:
			c.evaluate(code, false, value.NoneValue)
		}
	}
	c.Cost.MarkConditional(costs)
	return nil
}

// evaluate walks each text that code may be, in the caller's scope or in the namespaces given.
func (c *call) evaluate(code *value.Value, expression bool, namespaces ...*value.Value) *value.Value {
	result, known, compiled := value.Nothing, true, false
	for option := range code.Options {
		at, isCompiled := refOf(option).(report.Site)
		if isCompiled {
			option, compiled = option.Elem, true
		}
		if !isCompiled || len(c.w.history) > 0 {
			at = c.At
		}
		for text := range option.Options {
			tree := c.w.parse(text, expression && !compiled)
			if known = known && tree != nil; tree != nil {
				result = value.Join(result, c.w.runCode(at, tree, namespaces))
			}
		}
	}
	known = known && c.w.known(code.Map(codeText), func(string) {})
	if !known {
		c.Cost.NeedsValues = true
		c.Cost.Ways |= cost.UnknownCall
		result = value.Join(result, c.Derived())
	}
	if !compiled || !code.Is(value.Code) { // compile has reported it
		if place, ok := c.Report.Admit("evaluations", c.Name, c.At, strconv.FormatBool(known)); ok {
			report.Add(&c.Report.Facts.Evaluations, c.Name, facts.Evaluation{At: place, Name: c.Name, Known: known})
		}
	}
	return result.Bound()
}

func codeText(v *value.Value) *value.Value {
	if v.Is(value.Code) {
		return v.Elem
	}
	return v
}

// parse returns nil for code that is not known, does not parse, or is past the budget.
func (a *analysis) parse(code *value.Value, expression bool) *syntax.Tree {
	text, known := code.ExactText()
	if !known || a.depth >= maxDepth || a.nesting >= maxNesting || !a.calc.Spend(len(text)) {
		return nil
	}
	if code.Kind == value.Bytes {
		file, err := source.Decode(text)
		if err != nil {
			return nil
		}
		text = file.Text
	}
	key := codeKey{text, expression}
	tree, tried := a.parsed[key]
	if !tried {
		parse := syntax.ParseCode
		if expression {
			parse = syntax.ParseExpression
		}
		if parsed, err := parse(text); err == nil {
			tree = parsed
		}
		report.Put(&a.parsed, key, tree)
	}
	return tree
}

// runCode walks a tree as code that may not bind what it seems to: exec cannot change a function's locals.
func (w *walker) runCode(at report.Site, tree *syntax.Tree, namespaces []*value.Value) (result *value.Value) {
	from, outer := w.report.Origin, w.env
	w.report.Origin, w.env.className = report.Origin{Pinned: true, Pin: at}, ""
	w.depth++
	w.env.scope = w.env.scopeOf(namespaces)
	f := w.fork()
	a := f.enter(value.True)
	if only, ok := soleExpression(tree); ok {
		result = w.expr(only)
	} else {
		w.block(tree.Body)
	}
	w.dead = f.wasDead
	f.leave(a)
	f.arms++
	f.merge()
	if w.env.scope != outer.scope && w.env.scope != outer.scope.top() {
		for _, v := range w.env.scope.variables {
			for _, namespace := range namespaces {
				if held := value.Join(v.current, v.shared.held); held != v.initial && namespace.IsTracked() {
					w.heap.mutate(namespace, nil, held)
				}
			}
		}
	}
	w.depth--
	w.report.Origin, w.env = from, outer
	return result
}

func soleExpression(tree *syntax.Tree) (syntax.Expr, bool) {
	if len(tree.Body) == 1 {
		if s, ok := tree.Body[0].(*syntax.ExprStmt); ok {
			return s.Value, true
		}
	}
	return nil, false
}

// scopeOf returns the scope in which code runs that is given these globals and locals.
func (e *env) scopeOf(namespaces []*value.Value) *scope {
	isOwn := func(v *value.Value) bool { return v.Is(value.Namespace) && v.Elem.Is(value.Module) }
	if !slices.ContainsFunc(namespaces, func(v *value.Value) bool { return !v.Is(value.None) && !isOwn(v) }) {
		if isOwn(namespaces[0]) {
			return e.scope.top()
		}
		return e.scope
	}
	s := e.newScope(moduleScope, nil)
	s.owner = e.owner
	if namespaces[0].Is(value.None) || isOwn(namespaces[0]) {
		s = e.newScope(comprehensionScope, e.scope)
	}
	for _, namespace := range namespaces {
		e.fill(s, namespace)
	}
	return s
}

func (e *env) fill(s *scope, namespace *value.Value) {
	if namespace.Is(value.Namespace) && namespace.Elem.Is(value.Name) {
		s.top().stars = append(s.top().stars, namespace.Elem)
		return
	}
	if !namespace.Is(value.Dict) {
		e.heap.grow(&s.top().extra, value.Opaque(namespace).NotablePart())
		return
	}
	for entry := range slices.Chunk(namespace.Items, 2) {
		if name, known := entry[0].ExactText(); known && namespace.Has(value.Exact) {
			e.declare(s, name).current = entry[1]
		} else {
			e.heap.grow(&s.top().extra, entry[1].NotablePart())
		}
	}
}
