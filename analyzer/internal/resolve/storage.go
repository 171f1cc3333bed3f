package resolve

import (
	"sync"

	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// keptEntries bounds what one very large source leaves behind for later ones.
const keptEntries = 2048

// storage holds what an analysis makes most of, and passes it on to the next.
// No fact or other result may point into it.
type storage struct {
	slabs struct {
		variables  slab.Slab[variable]
		functions  slab.Slab[function]
		scopes     slab.Slab[scope]
		costs      slab.Slab[cost]
		containers slab.Slab[container]
		cells      slab.Slab[attributeCell]
		loops      slab.Slab[loop]

		variableLists slab.Slab[*variable]
		functionLists slab.Slab[*function]
		loopLists     slab.Slab[*loop]
		assignments   slab.Slab[assignment]
		keys          slab.Slab[key]
	}
	values value.Arena

	symbols   symbolTable
	functions map[*syntax.Arguments]*function
	classes   map[*syntax.ClassDef]*class
	heap      map[syntax.Node]*container // by where they were made
	seen      map[factKey]struct{}

	changed, changedNotably changeTimes
	recent                  [keyCount]*variable // the last that was found under each key

	pending  []*function // those of the source, in order
	costs    []cost
	log      []change
	outcomes []change       // a stack, of the forks that the walk is inside
	passed   []*value.Value // a stack, of the arguments of the functions being called
	calls    []*call        // free ones
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

func (w *walker) release() {
	w.reset()
	w.analysis = analysis{}
	walkers.Put(w)
}

func (s *storage) reset() {
	all := &s.slabs
	for _, each := range [...]interface{ Reset() }{
		&all.variables, &all.functions, &all.scopes, &all.costs, &all.containers, &all.cells, &all.loops,
		&all.variableLists, &all.functionLists, &all.loopLists, &all.assignments, &all.keys, &s.values,
	} {
		each.Reset()
	}
	s.symbols.reset()
	s.functions, s.heap = emptiedMap(s.functions), emptiedMap(s.heap)
	s.classes, s.seen, s.pending = emptiedMap(s.classes), emptiedMap(s.seen), emptied(s.pending)
	s.costs, s.log, s.outcomes, s.passed = emptied(s.costs), emptied(s.log), emptied(s.outcomes), nil
	if len(s.calls) > keptEntries {
		s.calls = nil
	}
	clear(s.recent[:])
	clear(s.changed[:])
	clear(s.changedNotably[:])
}

// emptied is for a list that never holds a zero entry, so that the first shows how much of it was used.
func emptied[T comparable](list []T) []T {
	if cap(list) > keptEntries {
		return nil
	}
	var zero T
	for i, all := 0, list[:cap(list)]; i < len(all) && all[i] != zero; i++ {
		all[i] = zero
	}
	return list[:0]
}

func emptiedMap[K comparable, V any](table map[K]V) map[K]V {
	if len(table) > keptEntries/8 { // clearing takes as long as the largest use did
		return nil
	}
	clear(table)
	return table
}

func (w *walker) valueOf(kind value.Kind, ref any) *value.Value {
	v := w.New(kind)
	v.Ref = ref
	return v
}
