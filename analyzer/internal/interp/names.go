package interp

import (
	"cmp"
	"strings"

	"github.com/gate/gate/analyzer/internal/value"
)

// Names is what a source leaves bound at its top level.
//
// Values refer to one analysis's trees and scopes, so they cannot be passed on. A source that
// continues in the same interpreter has the earlier texts walked again, silently, which a session
// does only once for each. One that imports this source as a module sees only its exports.
type Names struct {
	prior   *Names
	session *session
	texts   []string
	locals  map[string]*Names
	exports map[string]export
	all     []string // the known part of __all__
	trusted bool
	partial bool
}

// An export is the part of a module's variable that needs no tree.
type export struct {
	constant *value.Value
	guarded  []exportedName
	returned []exportedName // what calling it gives
	taint    value.Taint
}

type exportedName struct {
	name   string
	object bool
}

// Partial returns the names as they may stand if the source stopped part of the way through.
func (n *Names) Partial() *Names {
	if n == nil {
		return nil
	}
	partial := *n
	partial.partial = true
	return &partial
}

func (a *analysis) names(trusted bool) *Names {
	names := &Names{}
	if a.Prior == nil {
		names = a.exported()
	} else if names.session = a.Prior.session; names.session == nil && !trusted { // a prelude's names are shared
		names.session = new(session)
	}
	names.prior, names.locals, names.trusted = a.Prior, a.locals, trusted
	for _, unit := range a.found.Units {
		if unit.Tree != nil {
			names.texts = append(names.texts, unit.File.Text)
		}
	}
	return names
}

// exported copies every text, so that the names of a whole project do not keep its source in memory.
func (a *analysis) exported() *Names {
	names := &Names{exports: make(map[string]export, len(a.module.variables))}
	// An importer may pass what the source's own calls do not, so to it such a function stands for what it uses.
	relayed := map[*function][]exportedName{}
	for _, fact := range a.heldBack {
		if fact.name != "" && a.knowsCallers(fact.function) {
			relayed[fact.function] = append(relayed[fact.function], exportedName{name: fact.name})
		}
	}
	for _, v := range a.module.variables {
		if held := value.Join(v.current, v.shared.held); held != v.initial && held != nil {
			names.exports[strings.Clone(v.name)] = exportOf(held, relayed)
		}
	}
	if all := a.find(a.module, "__all__", keyOf("__all__")); all != nil && all.current.Is(value.List) {
		for _, item := range all.current.Items {
			if name, known := item.ExactText(); known {
				names.all = append(names.all, strings.Clone(name))
			}
		}
	}
	return names
}

func exportOf(held *value.Value, relayed map[*function][]exportedName) export {
	e := export{guarded: exportedNames(held), taint: held.Taints()}
	if held.Is(value.Number) || held.IsText() {
		e.constant = held.Detached()
		e.constant.Text = strings.Clone(held.Text)
	}
	for option := range held.Options {
		if option.Is(value.Function) {
			e.returned = append(e.returned, exportedNames(functionOf(option).returned.held)...)
			e.returned = append(e.returned, relayed[functionOf(option)]...)
			e.taint |= functionOf(option).returned.held.Taints()
		}
	}
	return e
}

func exportedNames(held *value.Value) (names []exportedName) {
	if held.Is(value.Name) {
		return []exportedName{{name: symbolOf(held).name}}
	}
	for guarded := range held.Guards {
		// A result that only went past getattr or itemgetter, as every named tuple has, would make all that importers build from it notable.
		if sym := symbolOf(guarded); !sym.model.Reflective || sym.guarded || isOption(held, guarded) {
			names = append(names, exportedName{sym.name, guarded.Kind == value.Object})
		}
	}
	return names
}

func isOption(held, wanted *value.Value) bool {
	for option := range held.Options {
		if option == wanted {
			return true
		}
	}
	return false
}

// A localModule is one that is judged as a source of its own.
type localModule struct {
	name  string
	names *Names
}

func (a *analysis) localValue(name string) *value.Value {
	names := cmp.Or(a.locals[name], a.earlierLocals[name])
	if names == nil {
		return nil
	}
	return &value.Value{Kind: value.Module, Ref: &localModule{name, names}}
}

// export gives value.Nothing for a name that a local module is not known to bind.
func (a *analysis) export(module *localModule, name string) *value.Value {
	e, ok := module.names.exports[name]
	if !ok {
		return value.Nothing
	}
	a.symbols.sawSource = a.symbols.sawSource || e.taint&^value.Passive != 0
	// The other module may change its variable, so a constant is only one of its values.
	held := value.Join(e.constant, nil)
	if guarded := a.revive(e.guarded); guarded != value.Nothing {
		held = value.Join(guarded, value.Opaque(guarded))
	}
	if returned := a.revive(e.returned); returned != value.Nothing {
		held = value.Join(held, value.Opaque(returned))
	}
	return held.Tainted(e.taint)
}

func (a *analysis) revive(names []exportedName) *value.Value {
	held := value.Nothing
	for _, exported := range names {
		if sym := a.symbols.named(exported.name, false); exported.object {
			held = value.Join(held, sym.made())
		} else {
			held = value.Join(held, sym.value())
		}
	}
	return held
}

func (e *env) attributeOfModule(owner *value.Value, attr string) *value.Value {
	local, isLocal := owner.Ref.(*localModule)
	if !isLocal {
		module, _ := owner.Ref.(*scope)
		return e.lookupIn(module, attr, true)
	}
	if submodule := e.localValue(joinModule(local.name, attr)); submodule != nil {
		return value.Join(submodule, e.export(local, attr))
	}
	return e.export(local, attr).Bound()
}

// anyExport returns a variable of a module whose name is not known.
func (a *analysis) anyExport(owner *value.Value) *value.Value {
	var held []*value.Value
	switch module := owner.Ref.(type) {
	case *localModule:
		a.steps.Spend(len(module.names.exports))
		for _, e := range module.names.exports {
			held = append(held, a.revive(e.guarded))
		}
	case *scope:
		a.steps.Spend(len(module.variables))
		for _, v := range module.variables {
			if v.current != v.initial {
				held = append(held, v.current.NotablePart())
			}
		}
		held = append(held, a.symbols.named("builtins", false).value())
	}
	return passedThrough(value.Opaque(held...))
}
