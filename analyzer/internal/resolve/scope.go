package resolve

import (
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

type scopeKind uint8

const (
	moduleScope scopeKind = iota
	functionScope
	classScope
	comprehensionScope
)

// indexFrom is how many variables a scope holds before a map beats a search.
const indexFrom = 96

// A scope belongs to a piece of source, not to one execution of it.
type scope struct {
	kind   scopeKind
	parent *scope
	owner  *scope // the function or module that runs it

	variables []*variable
	first     [8]*variable // the start of variables
	index     map[string]*variable
	sketch    [4]uint64 // a bit for the key of each variable, which spares most searches for one that is not here

	class    *class         // of a class scope
	captured bool           // a function defined here may read the variables later
	stars    []*value.Value // modules imported with *
	extra    cell           // what was stored under names that are not known
}

type variable struct {
	name    string
	scope   *scope
	initial *value.Value // what it gives while unassigned
	current *value.Value
	ever    cell // all that it has held since its scope was captured
	shared  cell // all that other functions, or later passes of a loop, give it

	readAt, writtenAt, loosenedAt int32

	// Scratch space of gather.
	stamp int32
	slot  int
}

func (w *walker) newScope(kind scopeKind, parent *scope) *scope {
	s := w.slabs.scopes.New()
	s.kind, s.parent, s.owner, s.extra, s.variables = kind, parent, s, emptyCell(anyKey), s.first[:0]
	if kind == classScope || kind == comprehensionScope {
		s.owner = parent.owner
	}
	return s
}

func (s *scope) mayHave(k key) bool { return s.sketch[k/64%4]&(1<<(k%64)) != 0 }

// find returns a scope's variable of a name, whose key is k, or nil.
func (w *walker) find(s *scope, name string, k key) *variable {
	if !s.mayHave(k) {
		return nil
	}
	return w.search(s, name, k)
}

func (w *walker) search(s *scope, name string, k key) *variable {
	recent := &w.recent[k%keyCount]
	if v := *recent; v != nil && v.scope == s && v.name == name {
		return v
	}
	if s.index != nil {
		*recent = s.index[name]
		return *recent
	}
	for _, v := range s.variables {
		if v.shared.key == k && v.name == name {
			*recent = v
			return v
		}
	}
	return nil
}

func (w *walker) insert(s *scope, v *variable) {
	s.sketch[v.shared.key/64%4] |= 1 << (v.shared.key % 64)
	s.variables = w.slabs.variableLists.Append(s.variables, v)
	if s.index != nil {
		s.index[v.name] = v
	} else if len(s.variables) > indexFrom {
		s.index = make(map[string]*variable, 2*indexFrom)
		for _, known := range s.variables {
			s.index[known.name] = known
		}
	}
}

func (s *scope) top() *scope {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// restart unbinds a scope's own variables before its code is walked again.
func (w *walker) restart(s *scope) {
	w.spend(len(s.variables))
	s.stars = nil
	for _, v := range s.variables {
		if v.scope == s {
			if s.kind == moduleScope {
				v.initial = w.builtin(v.name)
			}
			v.current = v.initial
		}
	}
}

// declare returns the variable of a name in one scope, making it if need be.
func (w *walker) declare(s *scope, name string) *variable {
	k := keyOf(name)
	if v := w.find(s, name, k); v != nil {
		return v
	}
	initial := value.Nothing
	switch {
	case s.kind == moduleScope:
		initial = w.builtin(name)
	case s.kind == classScope && w.conditional > 0:
		initial = w.lookupIn(s.parent, name, false).NotablePart()
	}
	v := w.slabs.variables.New()
	v.name, v.scope, v.initial, v.current, v.ever = name, s, initial, initial, emptyCell(k)
	v.shared, w.recent[k%keyCount] = v.ever, v
	w.insert(s, v)
	return v
}

func (w *walker) builtin(name string) *value.Value {
	switch {
	case name == "__builtins__":
		return w.named("builtins", false).value()
	case name == "__name__":
		return value.NewText(value.Text, mainModule)
	case isBuiltin(name):
		return w.child(w.builtins, name).value()
	}
	return value.Nothing
}

func (w *walker) mangle(name syntax.Identifier) string {
	if len(name) < 2 || name[1] != '_' {
		return string(name)
	}
	return syntax.Mangle(w.className, string(name))
}

// resolveName returns the variable that a name refers to, as seen from a scope.
// A function's locals are declared as the walk meets them, so one that is read
// before any assignment, which Python refuses, is taken for the outer name.
func (w *walker) resolveName(s *scope, name string, innermost bool) *variable {
	for k := keyOf(name); ; s, innermost = s.parent, false {
		if s.kind == classScope && !innermost {
			continue
		}
		if v := w.find(s, name, k); v != nil && (s.kind != classScope || v.current != value.Nothing) {
			return v
		}
		if s.kind == moduleScope {
			return w.declare(s, name)
		}
	}
}

func (w *walker) variableOf(name *syntax.Name) *variable {
	return w.resolveName(w.scope, w.mangle(name.Id), true)
}

func (w *walker) lookupIn(s *scope, name string, innermost bool) *value.Value {
	v := w.resolveName(s, name, innermost)
	held := w.read(v)
	if v.scope.kind != moduleScope {
		return held.Bound()
	}
	if held == value.Nothing {
		held = w.undefined(v.scope, name)
	}
	return value.Join(held, v.scope.extra.get())
}

// undefined returns what a name may be that the source never binds.
func (w *walker) undefined(module *scope, name string) *value.Value {
	if len(name) > 4 && name[:2] == "__" {
		return nil
	}
	found := w.starred(module, name)
	if found == value.Nothing {
		for _, star := range module.stars {
			if sym := symbolOf(star); sym != nil && !sym.guarded {
				found = value.Join(found, w.child(sym, name).value())
			}
		}
		found = value.Join(found, w.named(name, true).value())
	}
	return found
}

// starred returns what the star imports are known to bind to a name.
func (w *walker) starred(module *scope, name string) *value.Value {
	found := value.Nothing
	w.spend(len(module.stars))
	for _, star := range module.stars {
		if local, ok := star.Ref.(*localModule); ok {
			found = value.Join(found, w.export(local, name))
		} else if sym := w.child(symbolOf(star), name); sym.isKnown() && (!symbolOf(star).guarded || !isBuiltin(name)) {
			found = value.Join(found, sym.value())
		}
	}
	return found
}

func (w *walker) read(v *variable) *value.Value {
	v.readAt = w.tick
	w.reading.add(v.shared.key)
	held := value.Join(v.current, v.shared.get())
	if v.scope.owner != w.owner {
		held = value.Join(held, v.ever.get())
	}
	if v.scope.stars != nil && v.current == v.initial && v.initial != value.Nothing {
		held = value.Join(held, w.starred(v.scope, v.name))
	}
	return held
}

func (w *walker) bind(name syntax.Identifier, held *value.Value) *variable {
	v := w.declare(w.scope, w.mangle(name))
	w.write(v, held)
	return v
}

func (w *walker) write(v *variable, held *value.Value) {
	if v.scope.owner != w.owner {
		w.grow(&v.shared, held.Loosened())
		return
	}
	if len(w.loops) > 0 && v.readAt >= w.loops[0].began && v.scope.kind != comprehensionScope {
		// The next pass of the loop reads this where the walk has already been.
		w.grow(&v.shared, held.NotablePart())
		if v.loosenedAt < w.loops[0].began {
			w.grow(&v.shared, nil)
		}
	}
	v.writtenAt = w.tick
	w.set(v, held)
	if v.scope.captured && !w.replaying(v) && w.grow(&v.ever, held) {
		w.epoch++
	}
}

// capture notes that a function defined in a scope may outlive this point of it.
func (w *walker) capture(s *scope) {
	for ; s != nil && !s.captured; s = s.parent {
		s.captured = true
		for _, v := range s.variables {
			if v.scope == s && v.current != v.initial && !w.replaying(v) {
				w.grow(&v.ever, v.current)
			}
		}
	}
}

// share makes names in the current scope stand for variables of an outer one.
func (w *walker) share(names []syntax.Identifier, global bool) {
	if w.scope.kind == moduleScope {
		return
	}
	for _, id := range names {
		name := w.mangle(id)
		if w.find(w.scope, name, keyOf(name)) != nil {
			continue
		}
		outer := w.scope.top()
		if !global {
			outer = w.resolveName(w.scope.parent, name, false).scope
			if outer.kind == moduleScope {
				outer = w.scope.parent.owner
			}
		}
		w.insert(w.scope, w.declare(outer, name))
	}
}
