package interp

import (
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

var models = sync.OnceValue(func() library.Models {
	l := library.New()
	addReflection(l)
	return l
})

// These methods make a call a library.Interpreter.

func (c *call) Lookup(name string) *value.Value            { return c.w.symbols.named(name, false).value() }
func (c *call) Make(name string) *value.Value              { return c.w.symbols.named(name, false).made() }
func (c *call) Element(of *value.Value) *value.Value       { return c.w.element(nil, of) }
func (c *call) Item(holder, key *value.Value) *value.Value { return c.w.item(c.At, holder, key) }
func (c *call) Store(receiver, key, item *value.Value) {
	c.w.store(c.At, c.ReceiverNode(), receiver, key, item)
}
func (c *call) Remove(holder, key *value.Value)          { c.w.remove(holder, key) }
func (c *call) MixInto(v syntax.Expr, more *value.Value) { c.w.env.mixInto(v, more) }
func (c *call) Now() int32                               { return c.w.heap.now() }

func (c *call) Folder() string      { return c.w.cwd }
func (c *call) Chdir(folder string) { c.w.cwd = folder }

func (c *call) Attribute(owner *value.Value, path ...string) *value.Value {
	c.w.steps.Spend(len(path))
	for _, attr := range path {
		owner = c.w.attribute(c.At, owner, attr)
	}
	return owner
}

// Apply calls a function that a library applies to each item. Its costs are not multiplied.
func (c *call) Apply(function *value.Value, args ...*value.Value) *value.Value {
	costs, before := c.Cost.Mark(), c.Cost.Exits
	result := c.w.callWith(c.At, function, args...)
	c.Cost.MarkConditional(costs)
	c.Cost.Exits = before
	return result
}

// CallUnknown makes a call that the analysis cannot see into.
func (c *call) CallUnknown() *value.Value {
	if c.Cost.Ways |= cost.Fallible; !library.CallByMethodName(&c.Call) {
		c.Cost.Ways |= cost.UnknownCall
	}
	if len(c.Keywords) > 0 && c.Arg(-1, "type").IsNamed("builtins.int") && strings.HasSuffix(c.Name, "get") { // of a web request's arguments
		return value.AnyNumber.Tainted(c.Receiver.Taints())
	}
	passed, owner := c.Taint(), symbolOf(c.Receiver)
	result := value.DerivedFrom(c.Receiver.Taints() | passed | library.GuessFileAccess(&c.Call, owner != nil && owner.sink))
	if library.Shortens(c.Method) {
		result = result.Untainted(value.Loaded)
	}
	for a := range c.All {
		if a.Value == nil || a.Value.IsText() || isPatched(c, a) {
			continue
		}
		for option := range a.Value.Options {
			result = value.Join(result, c.HandOver(option))
		}
		if a.Value.Has(value.Guarded) {
			if !c.callsBack(a.Value) {
				c.w.escape(c.Report.SiteOr(a.Node, c.At), a.Value)
			}
			result = value.Join(result, passedThrough(a.Value))
			if a.Name != "" && !a.Value.Is(value.Object) {
				c.w.heap.remember(&c.w.heap.stored, a.Name, a.Value)
			}
		}
	}
	if passed&^value.Passive != 0 && c.Method != "" {
		c.w.env.mixInto(c.ReceiverNode(), value.DerivedFrom(passed))
	}
	return result
}

// isPatched reports whether a is the module in a test's call such as patch.object(os, "getcwd").
func isPatched(c *call, a library.Argument) bool {
	return a.Value.Is(value.Name) && a.Value == c.First() && c.Arg(1, "attribute").Has(value.Exact) &&
		(c.Method == "setattr" || c.Method == "delattr" || strings.HasSuffix(c.Name, "patch.object"))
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

// HandOver gives one argument to unknown code, and returns what may come back through it.
func (c *call) HandOver(v *value.Value) *value.Value {
	switch {
	case v.IsTracked() && !isDisplay(c, v):
		c.w.heap.mutate(v, nil, nil)
	case c.callsBack(v):
		return c.callBack(v)
	}
	return value.Nothing
}

func (c *call) callsBack(v *value.Value) bool {
	return c.w.depth < maxDepth &&
		(v.Is(value.Function) || v.Is(value.Partial) || v.Is(value.Name) && (symbolOf(v).sink || symbolOf(v).model.Acts))
}

// isDisplay reports whether a container is written out as an argument, so that nothing else can see it change.
func isDisplay(c *call, v *value.Value) bool {
	for a := range c.All {
		if a.Node != nil && containerOf(v).maker == syntax.Node(a.Node) {
			return true
		}
	}
	return false
}

// callBack assumes that unknown code calls a function with the other arguments, as executors and threads do.
func (c *call) callBack(function *value.Value) *value.Value {
	inner := c.w.newCall(c.At)
	defer c.w.calls.put(inner)
	inner.Rest = nil
	for a := range c.All {
		if a.Value != function && (a.Value.Notable() || !function.Is(value.Function)) {
			inner.Rest = value.Join(inner.Rest, value.Join(a.Value, a.Value.Contents()).Map(notCallable))
		}
	}
	if function.Is(value.Function) && !inner.Rest.Notable() && c.w.function != nil && c.w.step == functionOf(function).step {
		return value.Nothing // it is walked on its own in any case
	}
	costs, before := c.Cost.Mark(), c.Cost.Exits
	result := inner.invokeDeeper(function).NotablePart()
	c.Cost.MarkConditional(costs)
	c.Cost.Exits = before
	if function.Is(value.Function) && hasModule(result) {
		c.w.escape(c.At, result)
		return value.Join(result, passedThrough(result))
	}
	return result
}

func notCallable(v *value.Value) *value.Value {
	if v.Is(value.Function) || v.Is(value.Partial) || v.Is(value.Name) && symbolOf(v).taint&^value.Passive == 0 && !symbolOf(v).module {
		return value.Nothing
	}
	return v
}

// escape reports the guarded names in values that the analysis loses sight of.
func (w *walker) escape(at report.Site, values ...*value.Value) {
	for _, v := range values {
		for guarded := range v.Guards {
			if sym := symbolOf(guarded); guarded.Kind == value.Name && (!sym.assumed || sym.parent != nil) {
				w.reportUse(&w.report.Facts.Escapes, "escapes", at, sym.name)
				if sym.module {
					w.escaped = value.Join(w.escaped, guarded)
				}
			}
		}
	}
}
