// Package slab hands out memory that a later analysis uses again, which spares the collector
// most of the work of a check and keeps that memory in the processor's caches.
package slab

const (
	// Chunks double between these sizes, so a short script stays cheap and a long one allocates seldom.
	smallestChunk, largestChunk = 8, 512
	// keptChunks bounds what one very large source leaves behind for later ones.
	keptChunks = 128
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

// Clone returns a copy of items that has no spare capacity, or nil for none.
func (s *Slab[T]) Clone(items []T) []T {
	switch {
	case len(items) == 0:
		return nil
	case len(items) > largestChunk/4:
		return append(make([]T, 0, len(items)), items...)
	case len(items) > len(s.chunk)-s.used:
		s.advance(len(items))
	}
	end := s.used + len(items)
	list := s.chunk[s.used:end:end]
	if len(items) == 1 { // the usual case, for which a call costs more than the copy
		list[0] = items[0]
	} else {
		copy(list, items)
	}
	s.used = end
	return list
}

// Append is the built-in append, but a short list that is full moves within the slab.
func (s *Slab[T]) Append(list []T, item T) []T {
	if size := max(2*len(list), 4); len(list) == cap(list) && size <= largestChunk/4 {
		if size > len(s.chunk)-s.used {
			s.advance(size)
		}
		list = append(s.chunk[s.used:s.used:s.used+size], list...)
		s.used += size
	}
	return append(list, item)
}

// Reset takes back all that was handed out.
func (s *Slab[T]) Reset() {
	if len(s.chunks) > keptChunks {
		*s = Slab[T]{}
	}
	for _, full := range s.chunks[:max(s.inUse-1, 0)] {
		clear(full)
	}
	clear(s.chunk[:s.used])
	*s = Slab[T]{chunks: s.chunks}
}
