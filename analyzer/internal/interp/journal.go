package interp

import (
	"slices"

	"github.com/gate/gate/analyzer/internal/report"
)

// A journal takes back what one source changes of a session's state. Whatever may be older than the source must be
// given to keep or put before it changes. The nil journal, which an analysis outside a session has, keeps nothing.
type journal struct {
	kept map[any]bool
	undo []func()
}

// keep saves what p points to, the first time that it is given.
func keep[T any](j *journal, p *T) {
	if j != nil {
		save(j, p)
	}
}

func save[T any](j *journal, p *T) {
	if !j.kept[p] {
		report.Put(&j.kept, any(p), true)
		before := *p
		j.undo = append(j.undo, func() { *p = before })
	}
}

// put adds a new key to a map, which it makes if need be.
func put[K comparable, V any](j *journal, table *map[K]V, key K, value V) {
	keep(j, table)
	report.Put(table, key, value)
	if j != nil {
		made := *table
		j.undo = append(j.undo, func() { delete(made, key) })
	}
}

func (j *journal) rollBack() {
	for _, undo := range slices.Backward(j.undo) {
		undo()
	}
}
