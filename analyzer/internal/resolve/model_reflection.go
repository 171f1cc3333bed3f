package resolve

import (
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/value"
)

// addReflection models the functions that reach things by name or call other functions.
func (l library) addReflection() {
	reflective := func(call func(*walker, *call) *value.Value) model {
		return model{call: call, acts: true, reflective: true}
	}
	l.add("builtins", "getattr", reflective(modelGetattr))
	l.add("inspect", "getattr_static", reflective(modelGetattr))
	l.add("inspect", "getmembers getmembers_static", reflective(modelGetmembers))
	l.add("builtins", "vars", reflective(modelVars))
	l.add("builtins", "globals", reflective(modelGlobals))
	l.add("builtins", "locals", reflective(modelVars))
	l.add("builtins", "setattr", reflective(modelSetattr))
	l.def("builtins", "delattr", func(w *walker, c *call) *value.Value {
		w.deleteAttribute(c.first(), c.arg(1, ""))
		return nil
	})
	l.add("operator", "attrgetter itemgetter methodcaller", reflective(modelGetter))
	l.add("operator", "getitem", reflective(func(w *walker, c *call) *value.Value { return w.item(c.at, c.first(), c.arg(1, "")) }))
	l.add("operator", "call", reflective(modelCall))
	l.def("operator", "add concat", func(w *walker, c *call) *value.Value { return w.Binary(ast.Add, c.first(), c.arg(1, "")) })
	l.def("functools", "partial partialmethod", modelPartial)
	l.def("functools", "reduce", modelReduce)

	l.add("builtins", "__import__", reflective(modelDunderImport))
	l.add("importlib", "import_module", reflective(modelImportModule))
	l.add("pkgutil", "resolve_name", reflective(modelLocate))
	l.add("pydoc", "locate", reflective(modelLocate))
	l.def("importlib.util", "find_spec", modelFindSpec)
	l.def("importlib.util", "module_from_spec", modelModuleFromSpec)
	l.def("importlib", "reload", modelFirst)
	l.add("sys", "modules", model{mapping: true})
	l.add("os", "environ", model{mapping: true})
	l.def("os", "getenv", func(w *walker, c *call) *value.Value {
		return orDefault(w.item(c.at, w.named("os.environ", false).value(), c.arg(0, "key")), c.arg(1, "default"))
	})
	l.def("dotenv", "dotenv_values", func(w *walker, _ *call) *value.Value { return w.named("os.environ", false).value() })

	l.def("builtins", "super", modelSuper)
	l.add("builtins", "isinstance issubclass", model{call: modelInert, testsType: true})
	l.def("builtins", "bool callable dir hasattr hash help id", modelInert)
	l.def("builtins", "type", modelType)
	l.def("inspect", "getdoc getfile getsource isbuiltin isclass isfunction ismodule signature", modelInert)
	l.add("builtins", "staticmethod", model{call: modelFirst, binding: bindsNothing})
	l.add("builtins", "classmethod", model{call: modelFirst, binding: bindsClass})
	l.add("builtins", "property", model{call: modelFirst, binding: bindsProperty})
	l.add("functools", "cached_property", model{call: modelFirst, binding: bindsProperty})
	l.def("copy", "copy deepcopy", func(_ *walker, c *call) *value.Value {
		return c.first().Map(func(v *value.Value) *value.Value {
			if v.IsMutable() {
				return copyOf(v)
			}
			return v
		})
	})
	l.def("typing", "cast", func(_ *walker, c *call) *value.Value { return c.arg(1, "val") })
	l.def("contextlib", "suppress", modelObject)
	l.def("contextlib", "closing nullcontext", modelFirst)
}

func modelGetattr(w *walker, c *call) *value.Value {
	found := w.computedAttribute(c.at, c.first(), c.arg(1, "attr"))
	if fallback, ok := c.find(2, "default"); ok {
		return value.Join(found, fallback.value)
	}
	return found
}

func modelGetmembers(w *walker, c *call) *value.Value {
	return value.AnyDict(nil, w.computedAttribute(c.at, c.first(), nil)).Pairs()
}

func modelSetattr(w *walker, c *call) *value.Value {
	w.setAttribute(c.at, c.first(), c.arg(1, ""), c.arg(2, ""))
	return nil
}

func modelGlobals(w *walker, _ *call) *value.Value {
	return value.Wrap(value.Namespace, w.ownModule())
}

func modelVars(w *walker, c *call) *value.Value {
	if owner, given := c.find(0, ""); given {
		return owner.value.Map(func(v *value.Value) *value.Value {
			if v == nil {
				return nil
			}
			return value.Wrap(value.Namespace, v)
		})
	}
	if w.scope.kind == moduleScope {
		return modelGlobals(w, c)
	}
	w.spend(len(w.scope.variables))
	w.reflects = true
	entries := []*value.Value{nil, nil}
	for _, v := range w.scope.variables {
		entries = append(entries, value.NewText(value.Text, v.name), w.read(v).Bound())
	}
	return value.NewDict(entries)
}

func modelType(w *walker, c *call) *value.Value {
	if c.first().Is(value.Instance) {
		return classOf(c.first()).value
	}
	if members := c.arg(2, ""); members.Has(value.Guarded) {
		w.escape(c.at, members)
		return value.Opaque(members)
	}
	return nil
}

// modelGetter makes a function of one object. The Partial's Text says what it does with it.
func modelGetter(_ *walker, c *call) *value.Value {
	getter := value.Wrap(value.Partial, nil, c.positional()...)
	getter.Text = c.name
	return getter
}

func modelPartial(w *walker, c *call) *value.Value {
	args := c.positional()
	if len(args) == 0 {
		return nil
	}
	var keywords []*value.Value
	for _, k := range c.keywords {
		keywords = append(keywords, w.Text(value.Text, k.name), k.value)
	}
	function := args[0]
	args[0] = value.NewDict(keywords)
	return value.Wrap(value.Partial, function, args...)
}

func (w *walker) callPartial(partial *value.Value, c *call) *value.Value {
	if partial.Text != "" {
		return w.callGetter(partial, c)
	}
	inner := w.newCall(c.at, partial.Items[1:]...)
	defer w.free(inner)
	inner.args, inner.keywords, inner.rest = append(inner.args, c.args...), append(inner.keywords, c.keywords...), c.rest
	if keywords := partial.Items[0]; !w.spreadKeywords(inner, keywords) {
		inner.rest = value.Join(inner.rest, value.Opaque(keywords))
	}
	return w.deeper(func() *value.Value { return w.invoke(partial.Elem, inner) })
}

func (w *walker) callGetter(getter *value.Value, c *call) *value.Value {
	owner := c.first()
	if len(getter.Items) == 0 {
		return nil
	}
	if getter.Text == "operator.methodcaller" {
		callee := w.computedAttribute(c.at, owner, getter.Items[0])
		w.refer(c.at, callee, useCall)
		return w.callWith(c.at, callee, getter.Items[1:]...)
	}
	found := make([]*value.Value, len(getter.Items))
	for i, key := range getter.Items {
		if path, known := key.ExactText(); getter.Text == "operator.itemgetter" {
			found[i] = w.item(c.at, owner, key)
		} else if known && strings.Contains(path, ".") {
			found[i] = w.attributePath(c.at, owner, strings.Split(path, "."))
		} else {
			found[i] = w.computedAttribute(c.at, owner, key)
		}
		if len(found) > 1 {
			w.refer(c.at, found[i], useValue)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return value.NewList(found, value.Frozen)
}

func modelCall(w *walker, c *call) *value.Value {
	args := c.positional()
	if len(args) == 0 {
		return nil
	}
	return w.callWith(c.at, args[0], args[1:]...)
}

func modelReduce(w *walker, c *call) *value.Value {
	function, over := c.first(), c.arg(1, "")
	start, hasStart := c.find(2, "initial")
	items, known := w.Items(over, maxUnrolled)
	if hasStart {
		items = slices.Concat([]*value.Value{start.value}, items)
	}
	if !known || len(items) == 0 || w.spare <= 0 {
		element := w.element(nil, over)
		once := w.callWith(c.at, function, value.Join(start.value, element).Loosened(), element)
		return value.Join(once.NotablePart(), c.derived())
	}
	result := items[0]
	for _, item := range items[1:] {
		result = w.callWith(c.at, function, result, item)
	}
	return result
}
