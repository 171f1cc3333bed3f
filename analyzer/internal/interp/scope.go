package interp

import (
	"strings"
	"sync"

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

func (s *scope) mayHave(k key) bool { return s.sketch[k/64%4]&(1<<(k%64)) != 0 }

// find returns a scope's variable of a name, whose key is k, or nil.
func (a *analysis) find(s *scope, name string, k key) *variable {
	if !s.mayHave(k) {
		return nil
	}
	return a.search(s, name, k)
}

func (a *analysis) search(s *scope, name string, k key) *variable {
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
	s.sketch[v.shared.key/64%4] |= 1 << (v.shared.key % 64)
	s.variables = a.slabs.variableLists.Append(s.variables, v)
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
