// Package slab hands out memory that a later analysis uses again, which spares the collector
// most of the work of a check and keeps that memory in the processor's caches.
package slab

const (
	// Chunks double between these sizes, so a short script stays cheap and a long one allocates seldom.
	smallestChunk, largestChunk = 8, 512
	// keptChunks bounds what one very large source leaves behind for later ones.
	keptChunks = 128
	// longestList keeps the unused end of a chunk short. Longer lists come from the heap.
	longestList = largestChunk / 4
)

// Slab hands out the elements of its chunks in turn. The zero value is ready.
type Slab[T any] struct {
	chunk  []T // the last of those in use
	used   int // elements of chunk
	chunks [][]T
	inUse  int
}

// advance moves to a chunk that has room for need elements.
func (s *Slab[T]) advance(need int) {
	for s.chunk, s.used = nil, 0; len(s.chunk) < need; s.inUse++ {
		if s.inUse == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, min(smallestChunk<<min(s.inUse, 16), largestChunk)))
		}
		s.chunk = s.chunks[s.inUse]
	}
}

// New returns a zero value.
func (s *Slab[T]) New() *T {
	if s.used == len(s.chunk) {
		s.advance(1)
	}
	s.used++
	return &s.chunk[s.used-1]
}

// take returns n zero elements with no spare capacity.
func (s *Slab[T]) take(n int) []T {
	if n > len(s.chunk)-s.used {
		s.advance(n)
	}
	s.used += n
	return s.chunk[s.used-n : s.used : s.used]
}

// Clone returns a copy of items that has no spare capacity, or nil for none.
func (s *Slab[T]) Clone(items []T) []T {
	switch {
	case len(items) == 0:
		return nil
	case len(items) > longestList:
		return append(make([]T, 0, len(items)), items...)
	}
	list := s.take(len(items))
	if len(items) == 1 { // the usual case, for which a call costs more than the copy
		list[0] = items[0]
	} else {
		copy(list, items)
	}
	return list
}

// Append is the built-in append, but a short list that is full moves within the slab.
func (s *Slab[T]) Append(list []T, item T) []T {
	if size := max(2*len(list), 4); len(list) == cap(list) && size <= longestList {
		list = append(s.take(size)[:0], list...)
	}
	return append(list, item)
}

// Poison is for tests. If it is set, Reset gives it each chunk, a slice, to fill with nonsense, and uses none again.
// A pointer that outlives its slab then shows at once.
var Poison func(chunk any)

// Reset takes back all that was handed out.
func (s *Slab[T]) Reset() {
	for i := 0; Poison != nil && i < len(s.chunks); i++ {
		Poison(s.chunks[i])
	}
	if Poison != nil || len(s.chunks) > keptChunks {
		*s = Slab[T]{}
	}
	for _, full := range s.chunks[:max(s.inUse-1, 0)] {
		clear(full)
	}
	clear(s.chunk[:s.used])
	*s = Slab[T]{chunks: s.chunks}
}

// Reset resets several slabs.
func Reset(slabs ...interface{ Reset() }) {
	for _, s := range slabs {
		s.Reset()
	}
}

// Emptied returns a list for the next analysis to fill, which keeps nothing of this one alive.
func Emptied[S ~[]T, T any](list S) S {
	if cap(list) > 4*largestChunk {
		return nil
	}
	clear(list[:cap(list)])
	return list[:0]
}
