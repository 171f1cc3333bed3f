package interp

import (
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/internal/cost"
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

func (a *analysis) newScope(kind scopeKind, parent *scope) *scope {
	s := a.slabs.scopes.New()
	s.kind, s.parent, s.owner, s.extra, s.variables = kind, parent, s, emptyCell(anyKey), s.first[:0]
	if kind == classScope || kind == comprehensionScope {
		s.owner = parent.owner
	}
	return s
}

// find returns a scope's variable of a name, whose key is k, or nil.
// The caller may change it.
func (a *analysis) find(s *scope, name string, k key) *variable {
	v := a.search(s, name, k)
	if v != nil {
		keep(a.heap.journal, v)
	}
	return v
}

func (a *analysis) search(s *scope, name string, k key) *variable {
	if s.sketch[k/64%4]&(1<<(k%64)) == 0 {
		return nil
	}
	recent := &a.recent[k%keyCount]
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

func (a *analysis) insert(s *scope, v *variable) {
	keep(a.heap.journal, s)
	s.sketch[v.shared.key/64%4] |= 1 << (v.shared.key % 64)
	s.variables = a.slabs.variableLists.Append(s.variables, v)
	if s.index != nil {
		put(a.heap.journal, &s.index, v.name, v)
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

func (a *analysis) builtin(name string) *value.Value {
	switch {
	case name == "__builtins__":
		return a.symbols.named("builtins", false).value()
	case name == "__name__":
		return value.NewText(value.Text, mainModule)
	case isBuiltin(name):
		return a.symbols.child(a.symbols.builtins, name).value()
	}
	return value.Nothing
}

var builtinNames = sync.OnceValue(func() map[string]bool {
	names := make(map[string]bool, 160)
	for name := range strings.FieldsSeq(`
		__build_class__ __debug__ __import__ abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable
		chr classmethod compile complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float
		format frozendict frozenset getattr globals hasattr hash help hex id input int isinstance issubclass iter len
		license list locals map max memoryview min next object oct open ord pow print property quit range repr reversed
		round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis NotImplemented
		ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
		BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
		ConnectionResetError DeprecationWarning EOFError EncodingWarning EnvironmentError Exception ExceptionGroup
		FileExistsError FileNotFoundError FloatingPointError FutureWarning GeneratorExit IOError ImportError
		ImportWarning IndentationError IndexError InterruptedError IsADirectoryError KeyError KeyboardInterrupt
		LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError
		OverflowError PendingDeprecationWarning PermissionError ProcessLookupError PythonFinalizationError
		RecursionError ReferenceError ResourceWarning RuntimeError RuntimeWarning StopAsyncIteration StopIteration
		SyntaxError SyntaxWarning SystemError SystemExit TabError TimeoutError TypeError UnboundLocalError
		UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning UserWarning ValueError
		Warning ZeroDivisionError`) {
		names[name] = true
	}
	return names
})

func isBuiltin(name string) bool {
	return builtinNames()[name]
}

// An env resolves, reads and binds names as one body of code sees them.
type env struct {
	*analysis
	scope     *scope
	owner     *scope // of the function, or the module
	className string // for mangling
	cost      *cost.Estimator
}

// restart unbinds a scope's own variables before its code is walked again.
func (e *env) restart(s *scope) {
	e.steps.Spend(len(s.variables))
	keep(e.heap.journal, s)
	s.stars = nil
	for _, v := range s.variables {
		if v.scope == s {
			keep(e.heap.journal, v)
			v.current = v.initial
		}
	}
}

// rewind gives the top level's variables what they held before the source, for another pass over it.
func (e *env) rewind() {
	e.steps.Spend(len(e.module.variables))
	for _, c := range slices.Backward(e.trail.log) {
		if c.variable.scope == e.module {
			c.variable.current = c.before
		}
	}
	e.trail.forget(0)
	e.module.stars = e.start.stars
	for _, v := range e.module.variables {
		if builtin := e.builtin(v.name); builtin != v.initial { // the last pass has patched it
			keep(e.heap.journal, v)
			if v.current == v.initial {
				v.current = builtin
			}
			v.initial = builtin
		}
	}
}

// declare returns the variable of a name in one scope, making it if need be.
func (e *env) declare(s *scope, name string) *variable {
	k := keyOf(name)
	if v := e.find(s, name, k); v != nil {
		return v
	}
	initial := value.Nothing
	switch {
	case s.kind == moduleScope:
		initial = e.builtin(name)
	case s.kind == classScope && e.cost.Conditional > 0:
		initial = e.lookupIn(s.parent, name, false).NotablePart()
	}
	v := e.slabs.variables.New()
	v.name, v.scope, v.initial, v.current, v.ever = name, s, initial, initial, emptyCell(k)
	v.shared, e.recent[k%keyCount] = v.ever, v
	e.insert(s, v)
	return v
}

func (e *env) mangle(name syntax.Identifier) string {
	if len(name) < 2 || name[1] != '_' {
		return string(name)
	}
	return syntax.Mangle(e.className, string(name))
}

// resolveName returns the variable that a name refers to, as seen from a scope.
// A function's locals are declared as the walk meets them, so one that is read
// before any assignment, which Python refuses, is taken for the outer name.
func (e *env) resolveName(s *scope, name string, innermost bool) *variable {
	for k := keyOf(name); ; s, innermost = s.parent, false {
		if s.kind == classScope && !innermost {
			continue
		}
		if v := e.find(s, name, k); v != nil && (s.kind != classScope || v.current != value.Nothing) {
			return v
		}
		if s.kind == moduleScope {
			return e.declare(s, name)
		}
	}
}

func (e *env) variableOf(name *syntax.Name) *variable {
	return e.resolveName(e.scope, e.mangle(name.Id), true)
}

func (e *env) lookupIn(s *scope, name string, innermost bool) *value.Value {
	v := e.resolveName(s, name, innermost)
	held := e.read(v)
	if v.scope.kind != moduleScope {
		return held.Bound()
	}
	if held == value.Nothing {
		held = e.undefined(v.scope, name)
	}
	keep(e.heap.journal, &v.scope.extra)
	return value.Join(held, v.scope.extra.get())
}

// undefined returns what a name may be that the source never binds.
func (e *env) undefined(module *scope, name string) *value.Value {
	if len(name) > 4 && name[:2] == "__" {
		return nil
	}
	found := e.starred(module, name)
	if found == value.Nothing {
		for _, star := range module.stars {
			if sym := symbolOf(star); sym != nil && !sym.guarded {
				found = value.Join(found, e.symbols.child(sym, name).value())
			}
		}
		found = value.Join(found, e.symbols.named(name, true).value())
	}
	return found
}

// starred returns what the star imports are known to bind to a name.
func (e *env) starred(module *scope, name string) *value.Value {
	found := value.Nothing
	e.steps.Spend(len(module.stars))
	for _, star := range module.stars {
		if local, ok := star.Ref.(*localModule); ok {
			found = value.Join(found, e.export(local, name))
		} else if sym := e.symbols.child(symbolOf(star), name); sym.isKnown() && (!symbolOf(star).guarded || !isBuiltin(name)) {
			found = value.Join(found, sym.value())
		}
	}
	return found
}

func (e *env) read(v *variable) *value.Value {
	v.readAt = e.heap.tick
	e.heap.reading.add(v.shared.key)
	held := value.Join(v.current, v.shared.get())
	if v.scope.owner != e.owner {
		held = value.Join(held, v.ever.get())
	}
	if v.scope.stars != nil && v.current == v.initial && v.initial != value.Nothing {
		held = value.Join(held, e.starred(v.scope, v.name))
	}
	return held
}

func (e *env) bind(name syntax.Identifier, held *value.Value) *variable {
	v := e.declare(e.scope, e.mangle(name))
	e.write(v, held)
	return v
}

func (e *env) write(v *variable, held *value.Value) {
	keep(e.heap.journal, v)
	if v.scope.owner != e.owner {
		e.heap.grow(&v.shared, held.Loosened())
		return
	}
	if v.readAt >= e.cost.LoopsBegan() && v.scope.kind != comprehensionScope {
		// The next pass of the loop reads this where the walk has already been.
		e.heap.grow(&v.shared, held.NotablePart())
		if v.loosenedAt < e.cost.LoopsBegan() {
			e.heap.grow(&v.shared, nil)
		}
	}
	if v.scope.captured && e.inherited(v) && !e.replaying(v) && v.current != v.initial {
		v.ever.held = value.Join(v.ever.held, v.current) // capture has left it out, since every read saw it anyway
	}
	v.writtenAt = e.heap.tick
	e.trail.set(v, held)
	if v.scope.captured && !e.replaying(v) && e.heap.grow(&v.ever, held) {
		e.epoch++
	}
}

// capture notes that a function defined in a scope may outlive this point of it.
func (e *env) capture(s *scope) {
	for ; s != nil && !s.captured; s = s.parent {
		keep(e.heap.journal, s)
		s.captured = true
		for _, v := range s.variables {
			if v.scope == s && !e.inherited(v) && v.current != v.initial && !e.replaying(v) {
				e.heap.grow(&v.ever, v.current)
			}
		}
	}
}

// share makes names in the current scope stand for variables of an outer one.
func (e *env) share(names []syntax.Identifier, global bool) {
	if e.scope.kind == moduleScope {
		return
	}
	for _, id := range names {
		name := e.mangle(id)
		if e.find(e.scope, name, keyOf(name)) != nil {
			continue
		}
		outer := e.scope.top()
		if !global {
			outer = e.resolveName(e.scope.parent, name, false).scope
			if outer.kind == moduleScope {
				outer = e.scope.parent.owner
			}
		}
		e.insert(e.scope, e.declare(outer, name))
	}
}

// mixInto notes that the variable or attribute at the root of node now also holds something notable.
func (e *env) mixInto(node syntax.Expr, more *value.Value) {
	for {
		switch n := node.(type) {
		case *syntax.Subscript:
			node = n.Value
		case *syntax.Attribute:
			if owner, ok := n.Value.(*syntax.Name); ok && e.mixIntoInstance(owner, n.Attr, more) {
				return
			}
			node = n.Value
		case *syntax.Name:
			v := e.variableOf(n)
			if !v.current.Is(value.Name) && !v.current.Is(value.Instance) {
				e.write(v, value.Join(v.current.Tainted(more.Taints()), more))
			}
			return
		default:
			return
		}
	}
}

func (e *env) mixIntoInstance(owner *syntax.Name, attr syntax.Identifier, more *value.Value) bool {
	held := e.lookupIn(e.scope, e.mangle(owner.Id), true)
	if held.Is(value.Instance) {
		e.heap.grow(&e.heap.attributeCell(classOf(held), e.mangle(attr)).cell, more)
	}
	return held.Is(value.Instance)
}

// assignedIn names the variables that statements plainly assign. Other bindings,
// such as a walrus, are noticed by write.
func (e *env) assignedIn(body []syntax.Stmt, found func(*syntax.Name)) {
	e.steps.Spend(len(body))
	for _, s := range body {
		switch s := s.(type) {
		case *syntax.Assign:
			for _, target := range s.Targets {
				syntax.NamesIn(target, found)
			}
		case *syntax.AugAssign:
			syntax.NamesIn(s.Target, found)
		case *syntax.AnnAssign:
			syntax.NamesIn(s.Target, found)
		case *syntax.Global:
			e.share(s.Names, true)
		case *syntax.Nonlocal:
			e.share(s.Names, false)
		case *syntax.If:
			e.assignedIn(s.Body, found)
			e.assignedIn(s.Orelse, found)
		case *syntax.While:
			e.assignedIn(s.Body, found)
			e.assignedIn(s.Orelse, found)
		case *syntax.For:
			syntax.NamesIn(s.Target, found)
			e.assignedIn(s.Body, found)
			e.assignedIn(s.Orelse, found)
		case *syntax.With:
			for _, item := range s.Items {
				syntax.NamesIn(item.OptionalVars, found)
			}
			e.assignedIn(s.Body, found)
		case *syntax.Try:
			e.assignedIn(s.Body, found)
			for _, handler := range s.Handlers {
				e.assignedIn(handler.Body, found)
			}
			e.assignedIn(s.Orelse, found)
			e.assignedIn(s.Finalbody, found)
		}
	}
}

// Peek is part of cost.Variables.
func (e *env) Peek(name *syntax.Name) *value.Value { return e.variableOf(name).current }

// WrittenAt is part of cost.Variables.
func (e *env) WrittenAt(name *syntax.Name) int32 { return e.variableOf(name).writtenAt }

// bytesHeld returns the memory that the scope's variables hold, but for one.
func (e *env) bytesHeld(except *syntax.Name) (bytes float64) {
	e.steps.Spend(len(e.scope.variables))
	counted := map[*value.Value]bool{}
	for _, v := range e.scope.variables {
		if held := v.current; held.Bytes() >= cost.MemoryFloor && !held.Is(value.Union) && !counted[held] && v.name != string(except.Id) {
			counted[held] = true
			bytes += held.Size
		}
	}
	return bytes
}
