// Package slab hands out memory that a later analysis uses again, which spares the collector
// most of the work of a check and keeps that memory in the processor's caches.
package slab

// Chunks double between these sizes, so a short script stays cheap and a long one allocates seldom.
const (
	smallestChunk = 8
	LargestChunk  = 8192
)

// Slab hands out the elements of a chunk. Only the newest chunk is reused, so the collector can
// take the others as soon as nothing points into them. The zero value is ready.
type Slab[T any] struct {
	chunk []T
	used  int
}

func (s *Slab[T]) grow(need int) {
	s.chunk = make([]T, max(need, smallestChunk, min(2*len(s.chunk), LargestChunk)))
	s.used = 0
}

// New returns a zero value.
func (s *Slab[T]) New() *T {
	if s.used == len(s.chunk) {
		s.grow(1)
	}
	s.used++
	return &s.chunk[s.used-1]
}

// Clone returns a copy of items that has no spare capacity, or nil for none.
func (s *Slab[T]) Clone(items []T) []T {
	switch {
	case len(items) == 0:
		return nil
	case len(items) > LargestChunk:
		return append(make([]T, 0, len(items)), items...)
	case len(items) > len(s.chunk)-s.used:
		s.grow(len(items))
	}
	end := s.used + len(items)
	list := s.chunk[s.used:end:end]
	for i := 0; i < len(items); i++ { // most lists are too short for copy to pay
		list[i] = items[i]
	}
	s.used = end
	return list
}

// Reset takes back all that was handed out.
func (s *Slab[T]) Reset() {
	clear(s.chunk[:s.used])
	s.used = 0
}
