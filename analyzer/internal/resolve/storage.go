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
// Nothing that outlives the analysis may point into it.
type storage struct {
	slabs struct {
		variables  slab.Slab[variable]
		functions  slab.Slab[function]
		scopes     slab.Slab[scope]
		symbols    slab.Slab[symbol]
		costs      slab.Slab[cost]
		containers slab.Slab[container]
		cells      slab.Slab[cell]
		loops      slab.Slab[loop]
	}
	values value.Arena

	symbols   map[symbolKey]*symbol
	functions map[*syntax.Arguments]*function
	heap      map[syntax.Node]*container // by where they were made

	changed, changedNotably changeTimes
	recent                  [keyCount]*variable // the last that was found under each key
	recentSymbols           [keyCount]*symbol

	costs    []cost
	log      []change
	outcomes []change       // a stack, of the forks that the walk is inside
	passed   []*value.Value // a stack, of the arguments of the functions being called
	calls    []*call        // free ones
}

var storages = sync.Pool{New: func() any { return new(storage) }}

func (s *storage) release() {
	s.slabs.variables.Reset()
	s.slabs.functions.Reset()
	s.slabs.scopes.Reset()
	s.slabs.symbols.Reset()
	s.slabs.cells.Reset()
	s.slabs.loops.Reset()
	s.slabs.costs.Reset()
	s.slabs.containers.Reset()
	s.values.Reset()
	s.symbols, s.functions, s.heap = emptiedMap(s.symbols), emptiedMap(s.functions), emptiedMap(s.heap)
	s.costs, s.log, s.outcomes, s.passed = emptied(s.costs), emptied(s.log), emptied(s.outcomes), nil
	if len(s.calls) > keptEntries {
		s.calls = nil
	}
	clear(s.recent[:])
	clear(s.recentSymbols[:])
	clear(s.changed[:])
	clear(s.changedNotably[:])
	storages.Put(s)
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
