package resolve

import (
	"sync"

	"github.com/gate/gate/analyzer/internal/value"
)

const (
	chunkSize = 128
	// keptChunks bounds what one very large source leaves behind for later ones.
	keptChunks = 256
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

// storage holds what an analysis makes most of. Nothing that outlives the analysis may point into it.
type storage struct {
	variables slab[variable]
	functions slab[function]
	scopes    slab[scope]
	symbols   slab[symbol]
	literals  slab[value.Value]
}

var storages = sync.Pool{New: func() any { return new(storage) }}

func (s *storage) release() {
	s.variables.reset()
	s.functions.reset()
	s.scopes.reset()
	s.symbols.reset()
	s.literals.reset()
	storages.Put(s)
}

// text returns a text that the source spells out.
func (w *walker) text(kind value.Kind, text string) *value.Value {
	return w.storage.literals.next().SetText(kind, text)
}
