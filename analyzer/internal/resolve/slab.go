package resolve

import (
	"sync"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

const (
	chunkSize = 128
	// These bound what one very large source leaves behind for later ones.
	keptChunks, keptEntries = 256, 2048
)

// A slab hands out zero values from chunks that later analyses use again.
type slab[T any] struct {
	chunks []*[chunkSize]T
	used   int
}

func (s *slab[T]) next() *T {
	chunk := s.used / chunkSize
	if chunk == len(s.chunks) {
		s.chunks = append(s.chunks, new([chunkSize]T))
	}
	s.used++
	return &s.chunks[chunk][(s.used-1)%chunkSize]
}

func (s *slab[T]) reset() {
	for _, chunk := range s.chunks {
		count := min(s.used, chunkSize)
		clear(chunk[:count])
		s.used -= count
	}
	if len(s.chunks) > keptChunks {
		s.chunks = nil
	}
}

// storage holds what an analysis makes most of, and passes it on to the next.
// Nothing that outlives the analysis may point into it.
type storage struct {
	slabs struct {
		variables  slab[variable]
		functions  slab[function]
		scopes     slab[scope]
		symbols    slab[symbol]
		containers slab[container]
		cells      slab[cell]
		values     slab[value.Value]
	}

	symbols   map[symbolKey]*symbol
	functions map[*syntax.Arguments]*function
	heap      map[syntax.Node]*container // by where they were made

	changed, changedNotably changeTimes
	recent                  [keyCount]*variable // the last that was found under each key

	log      []change
	outcomes []change       // a stack, of the forks that the walk is inside
	passed   []*value.Value // a stack, of the arguments of the functions being called
	calls    []*call        // free ones
}

var storages = sync.Pool{New: func() any { return new(storage) }}

func (s *storage) release() {
	s.slabs.variables.reset()
	s.slabs.functions.reset()
	s.slabs.scopes.reset()
	s.slabs.symbols.reset()
	s.slabs.cells.reset()
	s.slabs.containers.reset()
	s.slabs.values.reset()
	s.symbols, s.functions, s.heap = emptiedMap(s.symbols), emptiedMap(s.functions), emptiedMap(s.heap)
	s.log, s.outcomes, s.passed = emptied(s.log), emptied(s.outcomes), emptied(s.passed)
	if len(s.calls) > keptEntries {
		s.calls = nil
	}
	clear(s.recent[:])
	clear(s.changed[:])
	clear(s.changedNotably[:])
	storages.Put(s)
}

func emptied[T any](list []T) []T {
	if cap(list) > keptEntries {
		return nil
	}
	clear(list[:cap(list)])
	return list[:0]
}

func emptiedMap[K comparable, V any](table map[K]V) map[K]V {
	if len(table) > keptEntries {
		return nil
	}
	clear(table)
	return table
}

// text returns a text that the source spells out.
func (w *walker) text(kind value.Kind, text string) *value.Value {
	return w.slabs.values.next().SetText(kind, text)
}
