package resolve

import (
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// callUnknown makes a call that the analysis cannot see into.
func (w *walker) callUnknown(c *call) *value.Value {
	if w.ways |= fallible; !w.callByMethodName(c) {
		w.ways |= unknownCall
	}
	passed := c.taint()
	result := value.DerivedFrom(c.receiver.Taints() | passed | w.guessFileAccess(c))
	if shortens(c.method) {
		result = result.Untainted(value.Loaded)
	}
	for a := range c.all {
		if a.value == nil || a.value.IsText() || isPatched(c, a) {
			continue
		}
		for option := range a.value.Options {
			result = value.Join(result, w.handOver(c, option))
		}
		if a.value.Has(value.Guarded) {
			if !w.callsBack(a.value) {
				w.escape(w.siteOr(a.node, c.at), a.value)
			}
			result = value.Join(result, passedThrough(a.value))
			if a.name != "" && !a.value.Is(value.Object) {
				w.remember(&w.stored, a.name, a.value)
			}
		}
	}
	if passed&^value.Loaded != 0 && c.method != "" {
		w.mixInto(c.receiverNode(), value.DerivedFrom(passed))
	}
	return result
}

// isPatched reports whether a is the module in a test's call such as patch.object(os, "getcwd").
func isPatched(c *call, a argument) bool {
	return a.value.Is(value.Name) && a.value == c.first() && c.arg(1, "attribute").Has(value.Exact) &&
		(c.method == "setattr" || c.method == "delattr" || strings.HasSuffix(c.name, "patch.object"))
}

// passedThrough returns the modules and connections in v, which an unknown call may hand back.
func passedThrough(v *value.Value) *value.Value {
	kept := value.Nothing
	for guarded := range v.Guards {
		if sym := symbolOf(guarded); guarded.Kind == value.Name && sym.module || guarded.Kind == value.Object && sym.sink {
			kept = value.Join(kept, guarded)
		}
	}
	return value.Hint(kept)
}

// handOver gives one argument to unknown code, and returns what may come back through it.
func (w *walker) handOver(c *call, v *value.Value) *value.Value {
	switch {
	case isTracked(v) && !isDisplay(c, v):
		w.mutate(v, nil, nil)
	case w.callsBack(v):
		return w.callBack(c, v)
	}
	return value.Nothing
}

func (w *walker) callsBack(v *value.Value) bool {
	return w.depth < maxDepth &&
		(v.Is(value.Function) || v.Is(value.Partial) || v.Is(value.Name) && (symbolOf(v).sink || symbolOf(v).model.acts))
}

// isDisplay reports whether a container is written out as an argument, so that nothing else can see it change.
func isDisplay(c *call, v *value.Value) bool {
	for a := range c.all {
		if a.node != nil && containerOf(v).maker == syntax.Node(a.node) {
			return true
		}
	}
	return false
}

// callBack assumes that unknown code calls a function with the other arguments, as executors and threads do.
func (w *walker) callBack(c *call, function *value.Value) *value.Value {
	inner := w.newCall(c.at)
	defer w.free(inner)
	inner.rest = nil
	for a := range c.all {
		if a.value != function && (a.value.Notable() || !function.Is(value.Function)) {
			inner.rest = value.Join(inner.rest, value.Join(a.value, contents(a.value)).Map(notCallable))
		}
	}
	if function.Is(value.Function) && !inner.rest.Notable() && w.function != nil && w.step == functionOf(function).step {
		return value.Nothing // it is walked on its own in any case
	}
	costs, before := len(w.costs), w.effects
	result := w.deeper(func() *value.Value { return w.invoke(function, inner) }).NotablePart()
	w.markConditional(costs)
	w.exits = before.exits
	if function.Is(value.Function) && hasModule(result) {
		w.escape(c.at, result)
		return value.Join(result, passedThrough(result))
	}
	return result
}

func notCallable(v *value.Value) *value.Value {
	if v.Is(value.Function) || v.Is(value.Partial) || v.Is(value.Name) && symbolOf(v).taint == 0 && !symbolOf(v).module {
		return value.Nothing
	}
	return v
}

// escape reports the guarded names in values that the analysis loses sight of.
func (w *walker) escape(at site, values ...*value.Value) {
	for _, v := range values {
		for guarded := range v.Guards {
			if sym := symbolOf(guarded); guarded.Kind == value.Name && (!sym.assumed || sym.parent != nil) {
				w.reportUse(&w.facts.Escapes, "escapes", at, sym.name)
				if sym.module {
					w.escaped = value.Join(w.escaped, guarded)
				}
			}
		}
	}
}
