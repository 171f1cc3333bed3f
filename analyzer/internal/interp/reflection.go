package interp

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// addReflection models the functions that reach things by name, call other functions or run text as code.
// They are part of the language, and need more of the interpreter than a library.Call shows.
func addReflection(l library.Models) {
	add := func(m library.Model, module, members string, model func(*call) *value.Value) {
		m.Call = func(c *library.Call) *value.Value { return model(c.Interp.(*call)) }
		l.Add(module, members, m)
	}
	plain, acts, reflective := library.Model{}, library.Model{Acts: true}, library.Model{Acts: true, Reflective: true}
	add(reflective, "builtins", "getattr", modelGetattr)
	add(reflective, "inspect", "getattr_static", modelGetattr)
	add(reflective, "inspect", "getmembers getmembers_static", modelGetmembers)
	add(reflective, "builtins", "vars locals", modelVars)
	add(reflective, "builtins", "globals", modelGlobals)
	add(reflective, "builtins", "setattr", func(c *call) *value.Value {
		c.w.setAttribute(c.At, c.First(), c.Arg(1, ""), c.Arg(2, ""))
		return nil
	})
	add(plain, "builtins", "delattr", func(c *call) *value.Value {
		c.w.deleteAttribute(c.First(), c.Arg(1, ""))
		return nil
	})
	add(reflective, "operator", "attrgetter itemgetter methodcaller", modelGetter)
	add(reflective, "operator", "getitem", func(c *call) *value.Value { return c.Item(c.First(), c.Arg(1, "")) })
	add(reflective, "operator", "call", modelCall)
	add(plain, "functools", "partial partialmethod", modelPartial)
	add(plain, "functools", "reduce", modelReduce)
	add(plain, "builtins", "map", modelMap)
	add(plain, "builtins", "super", modelSuper)
	add(plain, "builtins", "type", modelType)

	add(reflective, "builtins", "__import__", modelDunderImport)
	add(reflective, "importlib", "import_module", modelImportModule)
	add(reflective, "pkgutil", "resolve_name", modelLocate)
	add(reflective, "pydoc", "locate", modelLocate)
	add(plain, "importlib.util", "find_spec", modelFindSpec)
	add(plain, "importlib.util", "module_from_spec", modelModuleFromSpec)

	add(acts, "builtins", "exec eval", modelExec)
	add(acts, "builtins", "compile", modelCompile)
	add(acts, "timeit", "Timer repeat timeit", modelTimeit)
	for _, module := range []string{"cProfile", "pdb", "profile"} {
		add(acts, module, "run runctx runeval", modelExec)
	}
}

func modelGetattr(c *call) *value.Value {
	found := c.w.computedAttribute(c.At, c.First(), c.Arg(1, "attr"))
	if fallback, ok := c.Find(2, "default"); ok {
		return value.Join(found, fallback.Value)
	}
	return found
}

func modelGetmembers(c *call) *value.Value {
	return value.AnyDict(nil, c.w.computedAttribute(c.At, c.First(), nil)).Pairs()
}

func modelGlobals(c *call) *value.Value { return value.Wrap(value.Namespace, c.w.env.ownModule()) }

func modelVars(c *call) *value.Value {
	if owner, given := c.Find(0, ""); given {
		return owner.Value.Map(func(v *value.Value) *value.Value {
			if v == nil {
				return nil
			}
			return value.Wrap(value.Namespace, v)
		})
	}
	if c.w.env.scope.kind == moduleScope {
		return modelGlobals(c)
	}
	c.w.steps.Spend(len(c.w.env.scope.variables))
	c.w.reachesOwnNames = true
	entries := []*value.Value{nil, nil}
	for _, v := range c.w.env.scope.variables {
		entries = append(entries, value.NewText(value.Text, v.name), c.w.env.read(v).Bound())
	}
	return value.NewDict(entries)
}

func modelType(c *call) *value.Value {
	if c.First().Is(value.Instance) {
		return classOf(c.First()).value
	}
	if members := c.Arg(2, ""); members.Has(value.Guarded) {
		c.w.escape(c.At, members)
		return value.Opaque(members)
	}
	return nil
}

// modelGetter makes a function of one object. The Partial's Text says what it does with it.
func modelGetter(c *call) *value.Value {
	getter := value.Wrap(value.Partial, nil, c.Positional()...)
	getter.Text = c.Name
	return getter
}

func modelPartial(c *call) *value.Value {
	args := c.Positional()
	if len(args) == 0 {
		return nil
	}
	var keywords []*value.Value
	for _, k := range c.Keywords {
		keywords = append(keywords, c.Calc.Text(value.Text, k.Name), k.Value)
	}
	function := args[0]
	args[0] = value.NewDict(keywords)
	return value.Wrap(value.Partial, function, args...)
}

func (c *call) callPartial(partial *value.Value) *value.Value {
	if partial.Text != "" {
		return c.callGetter(partial)
	}
	inner := c.w.newCall(c.At, partial.Items[1:]...)
	defer c.w.calls.put(inner)
	inner.Args, inner.Keywords, inner.Rest = append(inner.Args, c.Args...), append(inner.Keywords, c.Keywords...), c.Rest
	if keywords := partial.Items[0]; !inner.spreadKeywords(keywords) {
		inner.Rest = value.Join(inner.Rest, value.Opaque(keywords))
	}
	return inner.invokeDeeper(partial.Elem)
}

func (c *call) callGetter(getter *value.Value) *value.Value {
	owner := c.First()
	if len(getter.Items) == 0 {
		return nil
	}
	if getter.Text == "operator.methodcaller" {
		callee := c.w.computedAttribute(c.At, owner, getter.Items[0])
		c.w.refer(c.At, callee, useCall)
		return c.w.callWith(c.At, callee, getter.Items[1:]...)
	}
	found := make([]*value.Value, len(getter.Items))
	for i, key := range getter.Items {
		if path, known := key.ExactText(); getter.Text == "operator.itemgetter" {
			found[i] = c.Item(owner, key)
		} else if known && strings.Contains(path, ".") {
			found[i] = c.Attribute(owner, strings.Split(path, ".")...)
		} else {
			found[i] = c.w.computedAttribute(c.At, owner, key)
		}
		if len(found) > 1 {
			c.w.refer(c.At, found[i], useValue)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return value.NewList(found, value.Frozen)
}

func modelCall(c *call) *value.Value {
	args := c.Positional()
	if len(args) == 0 {
		return nil
	}
	return c.w.callWith(c.At, args[0], args[1:]...)
}

func modelReduce(c *call) *value.Value {
	function, over := c.First(), c.Arg(1, "")
	start, hasStart := c.Find(2, "initial")
	items, known := c.Calc.Items(over, value.MaxUnrolled)
	if hasStart {
		items = slices.Concat([]*value.Value{start.Value}, items)
	}
	if !known || len(items) == 0 || c.w.spare <= 0 {
		element := c.Element(over)
		once := c.w.callWith(c.At, function, value.Join(start.Value, element).Loosened(), element)
		return value.Join(once.NotablePart(), c.Derived())
	}
	result := items[0]
	for _, item := range items[1:] {
		result = c.w.callWith(c.At, function, result, item)
	}
	return result
}

func modelMap(c *call) *value.Value {
	args := c.Positional()
	if len(args) < 2 {
		return nil
	}
	if len(args) == 2 && args[1].Has(value.Exact) && c.w.spare > 0 {
		if items, known := c.Calc.Items(args[1], value.MaxUnrolled); known && len(items) > 0 {
			results := make([]*value.Value, len(items))
			for i, item := range items {
				results[i] = c.Apply(args[0], item)
			}
			c.w.spare -= len(items)
			return value.NewList(results, value.Iterator)
		}
	}
	length := math.Inf(1)
	for i, over := range args[1:] {
		args[1+i], length = c.Element(over), min(length, over.Trips())
	}
	result := c.Apply(args[0], args[1:]...)
	c.w.refer(c.At, result, useValue)
	return value.AnyList(result, length, value.Iterator)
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
	if c.Node != nil && c.w.dropped == syntax.Expr(c.Node) { // it only checks the syntax
		c.Cost.Ways |= cost.Fallible
		return nil
	}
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
	key := syntax.Code{Text: text, Expression: expression}
	if _, tried := a.parsed[key]; !tried {
		tree, _ := key.Parse()
		report.Put(&a.parsed, key, tree)
	}
	return a.parsed[key]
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
