package interp

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// attribute returns owner.attr.
func (w *walker) attribute(at report.Site, owner *value.Value, attr string) *value.Value {
	if !owner.Is(value.Class) || attr != "__subclasses__" { // a program's own subclasses are no way out
		w.report.Attribute(at, attr)
	}
	found := owner.Map(func(option *value.Value) *value.Value { return w.attributeOf(at, option, attr) })
	return value.Join(found, w.heap.recall(w.heap.stored, attr)).Bound()
}

func (w *walker) attributeOf(at report.Site, owner *value.Value, attr string) *value.Value {
	if owner == nil {
		return w.attributeOfUnknown(nil, attr)
	}
	if owner.Kind == value.Function {
		functionOf(owner).anyCaller = true
	}
	if strings.HasPrefix(attr, "__") {
		if special := specialAttribute(owner, attr); special != value.Nothing {
			return special
		}
	}
	switch owner.Kind {
	case value.Name:
		return w.attributeOfName(at, owner, attr)
	case value.Object:
		if library.IsFile(owner) && attr == "name" {
			return owner.Elem
		}
		return bound(w.symbols.memberOf(symbolOf(owner), attr), owner)
	case value.Instance, value.Class:
		return w.attributeOfClass(at, owner, attr)
	case value.Module:
		return w.env.attributeOfModule(owner, attr)
	case value.Path:
		if found := library.AttributeOfPath(owner, attr); found != value.Nothing {
			return found
		}
		return bound(w.symbols.memberOf(w.symbols.named("pathlib.Path", false), attr), owner)
	case value.Array:
		return library.AttributeOfArray(owner, attr)
	case value.Text, value.Bytes, value.List, value.Dict, value.Namespace, value.Clock, value.Elapsed:
		return value.MethodOf(owner, attr)
	case value.Number:
		if attr == "total_seconds" { // of a timedelta
			return value.MethodOf(owner, attr)
		}
		return value.Derived(owner)
	case value.None:
		return value.Nothing
	default:
		return w.attributeOfUnknown(owner, attr)
	}
}

// bound returns a method together with its receiver, if that has anything to tell.
func bound(sym *symbol, receiver *value.Value) *value.Value {
	if receiver.Kind == value.Object && receiver == symbolOf(receiver).object {
		return sym.value()
	}
	return &value.Value{Kind: value.Name, Ref: sym, Flags: sym.self.Flags, Taint: sym.taint | receiver.Taint, Elem: receiver}
}

// specialAttribute gives value.Nothing for an attribute that is not special.
func specialAttribute(owner *value.Value, attr string) *value.Value {
	switch attr {
	case "__dict__":
		return value.Wrap(value.Namespace, owner)
	case "__getattribute__", "__getattr__", "__getitem__", "__setattr__", "__setitem__":
		if sym := symbolOf(owner); owner.Kind != value.Name || !isBuiltinType(sym) {
			return value.MethodOf(owner, attr)
		}
	case "__call__", "__func__", "__wrapped__":
		if owner.Kind != value.Instance {
			return owner
		}
	case "__self__":
		if sym := symbolOf(owner); owner.Kind == value.Name && sym.parent != nil && owner.Elem == nil {
			return sym.parent.value()
		}
	case "__class__":
		if owner.Kind == value.Instance {
			return classOf(owner).value
		}
		return nil
	case "__name__", "__qualname__", "__doc__", "__file__", "__module__", "__version__":
		return nil
	}
	return value.Nothing
}

func (w *walker) attributeOfName(at report.Site, owner *value.Value, attr string) *value.Value {
	parent := symbolOf(owner)
	sym := w.symbols.child(parent, attr)
	if constant := sym.model.Constant; constant != "" && sym.patch == nil {
		return value.NewText(value.Text, constant)
	}
	if sym.model.Number != 0 {
		return value.NewInt(sym.model.Number)
	}
	if sym.parent == nil && !sym.assumed && sym.name != parent.name && slices.Contains(w.Vocabulary.reexported, strings.TrimPrefix(attr, "_")) {
		w.reportImport(at, sym.name, nil)
	}
	return sym.value().Tainted(owner.Taint)
}

func (a *analysis) attributeOfUnknown(owner *value.Value, attr string) *value.Value {
	found := value.Derived(owner)
	switch module := strings.TrimPrefix(attr, "_"); {
	case slices.Contains(a.Vocabulary.ubiquitous, module):
		// Nothing else with these names has guarded members, so the guess costs nothing when wrong.
		return value.Hint(found, a.symbols.named(module, false).value())
	case library.Shortens(attr):
		return found.Untainted(value.Loaded)
	case !owner.Is(value.Unknown):
		return found
	}
	for held := range owner.Elem.Guards {
		sym := a.symbols.child(symbolOf(held), attr)
		if held.Kind == value.Object {
			sym = a.symbols.memberOf(symbolOf(held), attr)
		}
		if sym.isKnown() {
			found = value.Join(found, sym.value())
		}
	}
	if owner.Elem != nil && found == nil {
		return value.Hint(owner.Elem) // as the values of a dict do
	}
	return found
}

// known calls f with each text that name may be, and reports whether those are all.
// What it returns is relied on, so a later change to a variable or container must be seen.
func (w *walker) known(name *value.Value, f func(text string)) bool {
	all := true
	for option := range name.Options {
		if text, ok := option.ExactText(); ok {
			f(text)
		} else if !option.Is(value.None) {
			all = false
		}
	}
	if all && w.invoking.spellsOut(name) {
		return true
	}
	w.heap.reading.relied = w.heap.reading.relied || all
	w.cost.NeedsValues = w.cost.NeedsValues || !all
	return all && (w.heap.pass < maxPasses || !w.heap.knownGrew)
}

// computedAttribute returns getattr(owner, name).
func (w *walker) computedAttribute(at report.Site, owner, name *value.Value) *value.Value {
	relied := w.heap.reading.relied
	found := value.Nothing
	all := w.known(name, func(attr string) { found = value.Join(found, w.attribute(at, owner, attr)) })
	if !hasModule(owner) {
		w.heap.reading.relied = relied
	}
	if all {
		return found.Bound()
	}
	for option := range owner.Options {
		found = value.Join(found, w.anyAttribute(at, option))
	}
	return found.Bound()
}

func hasModule(v *value.Value) bool {
	for guarded := range v.Guards {
		if symbolOf(guarded).module {
			return true
		}
	}
	return false
}

// anyAttribute returns an attribute of owner whose name is not known.
func (w *walker) anyAttribute(at report.Site, owner *value.Value) *value.Value {
	switch {
	case owner.Is(value.Name):
		w.reportUse(&w.report.Facts.DynamicAttributes, "dynamic_attributes", at, symbolOf(owner).name)
		if module := symbolOf(owner).mayBe; w.Vocabulary.roles[module].module {
			w.reportUse(&w.report.Facts.DynamicAttributes, "dynamic_attributes", at, module)
		}
	case owner.Is(value.Unknown):
		for held := range owner.Guards {
			w.anyAttribute(at, held)
		}
	case owner.Is(value.Module):
		return w.anyExport(owner)
	case owner.Is(value.Instance) || owner.Is(value.Class):
		w.steps.Spend(len(classOf(owner).scope.variables) / 8)
		return classOf(owner).anyAttribute()
	}
	return value.Derived(owner)
}

func (w *walker) setAttribute(at report.Site, owner, name, held *value.Value) {
	attr, known := name.ExactText()
	w.storeAttribute(at, owner, attr, known, held)
}

func (w *walker) storeAttribute(at report.Site, owner *value.Value, attr string, known bool, held *value.Value) {
	for option := range owner.Options {
		switch {
		case option.Is(value.Module) && option.Ref == any(w.module):
			if known {
				w.heap.grow(&w.env.declare(w.module, attr).shared, held)
			} else {
				w.heap.grow(&w.module.extra, held.Loosened())
			}
		case !known:
			w.escape(at, held)
		case option.Is(value.Instance) || option.Is(value.Class):
			w.heap.grow(&w.heap.attributeCell(classOf(option), attr).cell, held)
			if !held.Is(value.Object) {
				w.heap.remember(&w.heap.stored, attr, held)
			}
		case option.Is(value.Name):
			w.env.patch(w.symbols.child(symbolOf(option), attr), held)
		default:
			w.heap.remember(&w.heap.stored, attr, held)
		}
	}
}

// patch records an assignment to a name of another module, which may then be either thing.
func (e *env) patch(sym *symbol, held *value.Value) {
	if sym.patch == nil {
		keep(e.heap.journal, &sym.patch)
		sym.patch = new(lateCell(anyKey))
	}
	e.heap.grow(sym.patch, value.Join(held.NotablePart(), nil))
	if sym.parent != nil && sym.parent.name == "builtins" {
		e.heap.grow(&e.declare(e.module, sym.attr).shared, sym.patch.held)
	}
}

// deleteAttribute uncovers the built-ins that the module's own names may have hidden.
func (a *analysis) deleteAttribute(owner, name *value.Value) {
	if !owner.Is(value.Module) || owner.Ref != any(a.module) {
		return
	}
	attr, known := name.ExactText()
	a.steps.Spend(len(a.module.variables))
	for _, v := range a.module.variables {
		if !known || v.name == attr {
			a.heap.grow(&v.shared, v.initial)
		}
	}
}

func (w *walker) subscript(e *syntax.Subscript) *value.Value {
	holder := w.exprAs(e.Value, useItem)
	w.cost.Ways |= cost.Fallible
	bounds, isSlice := e.Slice.(*syntax.Slice)
	if !isSlice {
		key, relied := w.expr(e.Slice), w.heap.reading.relied
		if view := library.WithNewAxes(holder, e.Slice); view != nil {
			return view
		}
		found := w.item(w.report.SiteOf(e.Pos), holder, key)
		w.heap.reading.relied = relied || w.heap.reading.relied && !syntax.IsLiteral(e.Slice)
		return found
	}
	bound := func(e syntax.Expr) *value.Value {
		if e == nil {
			return value.NoneValue
		}
		return w.expr(e)
	}
	lower, upper, step := bound(bounds.Lower), bound(bounds.Upper), bound(bounds.Step)
	return holder.Map(func(v *value.Value) *value.Value {
		if v.Is(value.Unknown) {
			return v
		}
		return w.calc.Slice(v, lower, upper, step).Tainted(v.Taints())
	})
}

// item returns holder[key].
func (w *walker) item(at report.Site, holder, key *value.Value) *value.Value {
	found := value.Nothing
	for option := range holder.Options {
		found = value.Join(found, w.itemOf(at, option, key))
	}
	return found.Bound().Tainted(key.Taints())
}

func (w *walker) itemOf(at report.Site, holder, key *value.Value) *value.Value {
	if holder == nil {
		return nil
	}
	switch holder.Kind {
	case value.Dict:
		return key.Map(func(k *value.Value) *value.Value {
			found, _ := holder.Lookup(k)
			return found
		})
	case value.List, value.Text, value.Bytes:
		return key.Map(func(k *value.Value) *value.Value { return w.calc.Index(holder, k) }).Tainted(holder.OwnTaint())
	case value.Namespace:
		return w.computedAttribute(at, holder.Elem, key)
	case value.Name:
		return w.entryOf(at, holder, key)
	case value.Instance:
		return w.callMethodOf(nil, holder, "__getitem__")
	case value.Unknown:
		return holder
	case value.Object:
		return w.element(nil, holder)
	default:
		return value.Derived(holder)
	}
}

// entryOf returns one entry of a mapping that another module owns.
func (w *walker) entryOf(at report.Site, mapping, key *value.Value) *value.Value {
	sym := symbolOf(mapping)
	if w.report.Wants("lookups", sym.name) {
		argument := w.describe(at, nil, key)
		if place, ok := w.report.Admit("lookups", sym.name, at, digest(argument)); ok {
			report.Add(&w.report.Facts.Lookups, sym.name, facts.Lookup{At: place, Name: sym.name, Key: argument})
		}
	}
	switch sym.name {
	case "sys.modules":
		return w.importByName(at, sym.name, key, false)
	case "builtins": // __builtins__ is a dict outside the main module
		return w.computedAttribute(at, mapping, key)
	case "os.environ":
		// One variable is not the whole environment.
		w.cost.NeedsValues = true
		if name, _ := key.ExactText(); name == "HOME" || name == "USERPROFILE" {
			return value.Pattern(value.Text, "~")
		}
		return nil
	}
	return value.Derived(mapping)
}

// store puts item into whatever holder may be. node is the expression that gave holder.
func (w *walker) store(at report.Site, node syntax.Expr, holder, key, item *value.Value) {
	for option := range holder.Options {
		if sym := symbolOf(option); sym != nil && sym.sink {
			w.reportFlows(at, sym.name, key.Taints()|item.Taints()) // as with a session's headers
		}
		switch {
		case option.IsTracked():
			w.heap.mutate(option, key, item)
		case option.Is(value.Namespace):
			w.setAttribute(at, option.Elem, key, item)
		case item.Has(value.Guarded):
			w.escape(at, item)
			w.env.mixInto(node, value.Opaque(item))
		}
	}
	if taint := value.Derived(key, item); taint.Notable() {
		w.env.mixInto(node, taint)
	}
}
