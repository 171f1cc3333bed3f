package resolve

import (
	"slices"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// addCode models the functions that run text as code.
func (l library) addCode() {
	l.add("builtins", "exec eval", model{call: modelExec, acts: true})
	l.add("builtins", "compile", model{call: modelCompile, acts: true})
	l.add("timeit", "Timer repeat timeit", model{call: modelTimeit, acts: true})
	for _, module := range []string{"cProfile", "pdb", "profile"} {
		l.add(module, "run runctx runeval", model{call: modelExec, acts: true})
	}
}

type codeKey struct {
	text       string
	expression bool
}

func modelExec(w *walker, c *call) *value.Value {
	code, given := c.find(0, "source")
	if !given && len(c.keywords) > 0 {
		code = c.keywords[0]
	}
	namespace := c.argOr(1, "globals", value.NoneValue)
	if c.name == "cProfile.run" || c.name == "profile.run" {
		namespace = value.NoneValue // their second argument is a file
	}
	return w.evaluate(c, code.value, c.name == "builtins.eval", namespace, c.argOr(2, "locals", value.NoneValue))
}

// modelCompile analyses the text at once, since a code object can be run in ways that are not followed.
func modelCompile(w *walker, c *call) *value.Value {
	text := c.arg(0, "source")
	mode, _ := c.arg(2, "mode").ExactText()
	costs := len(w.costs)
	w.evaluate(c, text, mode == "eval", value.NoneValue)
	w.costs = w.costs[:costs]
	code := value.Wrap(value.Code, text)
	code.Ref = c.at // what it does is reported here, wherever it is run
	return code
}

func modelTimeit(w *walker, c *call) *value.Value {
	costs := len(w.costs)
	for _, code := range []*value.Value{c.argOr(1, "setup", value.NoneValue), c.argOr(0, "stmt", value.NoneValue)} {
		switch {
		case code.Is(value.None):
		case code.Is(value.Function) || code.Is(value.Name) || code.Is(value.Partial) || code.Is(value.Method):
			w.callWith(c.at, code)
		default:
			w.evaluate(c, code, false, value.NoneValue)
		}
	}
	w.markConditional(costs)
	return nil
}

// evaluate walks each text that code may be, in the caller's scope or in the namespaces given.
func (w *walker) evaluate(c *call, code *value.Value, expression bool, namespaces ...*value.Value) *value.Value {
	result, known, compiled := value.Nothing, true, false
	for option := range code.Options {
		at, isCompiled := refOf(option).(site)
		if isCompiled {
			option, compiled = option.Elem, true
		}
		if !isCompiled || len(w.history) > 0 {
			at = c.at
		}
		for text := range option.Options {
			tree := w.parse(text, expression && !compiled)
			if known = known && tree != nil; tree != nil {
				result = value.Join(result, w.runCode(at, tree, namespaces))
			}
		}
	}
	known = known && w.known(code.Map(codeText), func(string) {})
	if !known {
		w.curious = true
		w.ways |= unknownCall
		result = value.Join(result, c.derived())
	}
	if !compiled || !code.Is(value.Code) { // compile has reported it
		if place, ok := w.admit("evaluations", c.name, c.at, digest(facts.Argument{Known: known})); ok {
			add(&w.facts.Evaluations, c.name, facts.Evaluation{At: place, Name: c.name, Known: known})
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
func (w *walker) parse(code *value.Value, expression bool) *syntax.Tree {
	text, known := code.ExactText()
	if !known || w.depth >= maxDepth || w.nesting >= maxNesting || !w.Spend(len(text)) {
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
	tree, tried := w.parsed[key]
	if !tried {
		parse := syntax.ParseCode
		if expression {
			parse = syntax.ParseExpression
		}
		if parsed, err := parse(text); err == nil {
			tree = parsed
		}
		put(&w.parsed, key, tree)
	}
	return tree
}

// runCode walks a tree as code that may not bind what it seems to: exec cannot change a function's locals.
func (w *walker) runCode(at site, tree *syntax.Tree, namespaces []*value.Value) (result *value.Value) {
	from, scope, className := w.origin, w.scope, w.className
	w.origin, w.className = origin{pinned: true, pin: at}, ""
	w.depth++
	w.scope = w.scopeOf(namespaces)
	f := w.fork()
	a := w.enter(&f, value.True)
	if only, ok := soleExpression(tree); ok {
		result = w.expr(only)
	} else {
		w.block(tree.Body)
	}
	w.dead = f.wasDead
	w.leave(&f, a)
	f.arms++
	w.merge(&f)
	if w.scope != scope && w.scope != scope.top() {
		for _, v := range w.scope.variables {
			for _, namespace := range namespaces {
				if held := value.Join(v.current, v.shared.held); held != v.initial && isTracked(namespace) {
					w.mutate(namespace, nil, held)
				}
			}
		}
	}
	w.depth--
	w.origin, w.scope, w.className = from, scope, className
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
func (w *walker) scopeOf(namespaces []*value.Value) *scope {
	isOwn := func(v *value.Value) bool { return v.Is(value.Namespace) && v.Elem.Is(value.Module) }
	if !slices.ContainsFunc(namespaces, func(v *value.Value) bool { return !v.Is(value.None) && !isOwn(v) }) {
		if isOwn(namespaces[0]) {
			return w.scope.top()
		}
		return w.scope
	}
	s := w.newScope(moduleScope, nil)
	s.owner = w.owner
	if namespaces[0].Is(value.None) || isOwn(namespaces[0]) {
		s = w.newScope(comprehensionScope, w.scope)
	}
	for _, namespace := range namespaces {
		w.fill(s, namespace)
	}
	return s
}

func (w *walker) fill(s *scope, namespace *value.Value) {
	if namespace.Is(value.Namespace) && namespace.Elem.Is(value.Name) {
		s.top().stars = append(s.top().stars, namespace.Elem)
		return
	}
	if !namespace.Is(value.Dict) {
		w.grow(&s.top().extra, value.Opaque(namespace).NotablePart())
		return
	}
	for entry := range slices.Chunk(namespace.Items, 2) {
		if name, known := entry[0].ExactText(); known && namespace.Has(value.Exact) {
			w.declare(s, name).current = entry[1]
		} else {
			w.grow(&s.top().extra, entry[1].NotablePart())
		}
	}
}
