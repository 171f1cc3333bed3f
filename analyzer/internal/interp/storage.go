package interp

import (
	"sync"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// storage holds what an analysis makes most of, and passes it on to the next.
// No fact or other result may point into it.
type storage struct {
	slabs struct {
		variables     slab.Slab[variable]
		functions     slab.Slab[function]
		scopes        slab.Slab[scope]
		costs         slab.Slab[cost.Cost]
		loops         slab.Slab[loop]
		variableLists slab.Slab[*variable]
		assignments   slab.Slab[assignment]
	}
	values  value.Arena
	symbols symbolTable
	heap    heap
	trail   trail
	ledger  cost.Ledger

	functions map[*syntax.Arguments]*function
	classes   map[*syntax.ClassDef]*class
	recent    [keyCount]*variable // the last that was found under each key
	pending   []*function         // those of the source, in order
	passed    []*value.Value      // a stack, of the arguments of the functions being called
	calls     freeList[call]
	walkers   freeList[walker]
}

var storages = sync.Pool{New: func() any { return new(storage) }}

func (s *storage) lendTo(a *analysis) {
	if s.symbols.vocabulary != a.Vocabulary {
		s.symbols = symbolTable{vocabulary: a.Vocabulary, models: models()}
	}
	s.symbols.meetings = meetings{steps: &a.steps, values: &s.values, wanted: a.Wanted}
	s.heap.steps, s.heap.values, s.heap.tick = &a.steps, &s.values, 1
	s.trail.steps, s.trail.heap, s.ledger.Steps = &a.steps, &s.heap, &a.steps
}

func (s *storage) release() {
	all, h := &s.slabs, &s.heap
	slab.Reset(&all.variables, &all.functions, &all.scopes, &all.costs, &all.loops, &all.variableLists, &all.assignments,
		&h.slabs.containers, &h.slabs.cells, &h.slabs.keys, &h.slabs.functionLists, &s.values)
	s.symbols.reset()
	h.growth = growth{}
	s.functions, s.classes, h.containers = emptiedMap(s.functions), emptiedMap(s.classes), emptiedMap(h.containers)
	s.trail = trail{log: slab.Emptied(s.trail.log), outcomes: slab.Emptied(s.trail.outcomes)}
	s.pending, s.passed, s.walkers, s.calls = slab.Emptied(s.pending), nil, nil, nil
	clear(s.recent[:])
	storages.Put(s)
}

func emptiedMap[K comparable, V any](table map[K]V) map[K]V {
	if len(table) > 256 { // clearing takes as long as the largest use did
		return nil
	}
	clear(table)
	return table
}

// A freeList holds things that are done with, to be filled in anew.
type freeList[T any] []*T

func (l *freeList[T]) get() (free *T) {
	if len(*l) == 0 {
		return new(T)
	}
	free, *l = (*l)[len(*l)-1], (*l)[:len(*l)-1]
	return free
}

func (l *freeList[T]) put(free *T) { *l = append(*l, free) }
