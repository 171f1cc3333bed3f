package interp

import (
	"math"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/library"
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

func modelGlobals(c *call) *value.Value {
	return value.Wrap(value.Namespace, c.w.ownModule())
}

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
	return c.w.deeper(func() *value.Value { return inner.invoke(partial.Elem) })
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
