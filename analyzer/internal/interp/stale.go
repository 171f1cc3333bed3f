package interp

import (
	"math/bits"
	"slices"

	"github.com/gate/gate/analyzer/internal/value"
)

// A later pass walks a function again only if something that it read has grown since. Cells are
// told apart by a short key made from their names, which also stands for one that does not exist
// yet. Two cells with one key only cost a needless walk.
type key uint16

const (
	keyCount = 1 << 10
	// anyKey is read by every function. It stands for what is too rare to be worth telling apart.
	anyKey key = 0
)

func keyOf(name string) key {
	n := uint(len(name))
	if n == 0 {
		return anyKey
	}
	return scattered(((n*37+uint(name[0]))*37+uint(name[n/2]))*37 + uint(name[n-1]))
}

func scattered(n uint) key { return key(uint32(n) * 0x9e3779b1 >> 22) }

type keySet [keyCount / 64]uint64

func (s *keySet) add(k key) { s[k%keyCount/64] |= 1 << (k % 64) }

func (s *keySet) has(k key) bool { return s[k%keyCount/64]&(1<<(k%64)) != 0 }

// A reading is what one walk of a function, or of the top level, has depended on.
type reading struct {
	keySet
	callees []*function // whose summaries it used
	stores  []key       // of the cells in which it left a known value
	began   int32
	// relies says that a known value decided what it imports, runs or looks up.
	// relied says the same of the walk in progress alone.
	relies, relied bool
	// exact says that any change counts and not only a notable one, since it feeds code that relies.
	exact bool
}

// beginReading makes r stand for a new walk, and returns the reading that it interrupts.
func (h *heap) beginReading(r *reading) (outer *reading) {
	*r = reading{callees: r.callees[:0], stores: r.stores[:0], began: h.now(), relies: r.relies, exact: r.exact}
	r.add(anyKey)
	outer, h.reading = h.reading, r
	return outer
}

func (h *heap) endReading(outer *reading) {
	h.reading.relies, h.reading = h.reading.relies || h.reading.relied, outer
}

func (h *heap) useSummary(callee *function) {
	r := h.reading
	r.add(callee.returned.key)
	if callee.usedBy != r.began {
		callee.usedBy, r.callees = r.began, h.slabs.functionLists.Append(r.callees, callee)
	}
}

// changeTimes holds when a cell of each key last grew.
type changeTimes [keyCount]int32

func (r *reading) predates(times *changeTimes) bool {
	for i, word := range r.keySet {
		for ; word != 0; word &= word - 1 {
			if times[i*64+bits.TrailingZeros64(word)] > r.began {
				return true
			}
		}
	}
	return false
}

// noteChange records that what was known of a cell is no longer all.
func (h *heap) noteChange(k key) {
	h.changed[k], h.knownGrew = h.now(), true
}

// noteMissed records that a cell has a guarded name or a source that its readers have not seen.
func (h *heap) noteMissed(k key, notable *value.Value) {
	h.changedNotably[k], h.missed = h.now(), append(h.missed, notable)
}

// noteResult tells a function's callers how its new summary differs from one that they may have used.
func (h *heap) noteResult(f *function, before *value.Value, usedThisPass bool) {
	if value.Join(before, f.result) != before {
		h.changed[f.returned.key] = h.now()
	}
	if f.result.Notable() && !coversNotable(before, f.result) {
		if h.changedNotably[f.returned.key] = h.now(); usedThisPass {
			h.missed = append(h.missed, f.result)
		}
	}
}

// stillHolds reports whether a walk would go as it did before. It first brings the summaries that it used up to date.
func (w *walker) stillHolds(r *reading) bool {
	isCurrent := func() bool { return !r.predates(&w.heap.changedNotably) && (!r.exact || !r.predates(&w.heap.changed)) }
	if !isCurrent() {
		return false
	}
	w.steps.Spend(len(r.callees))
	for _, callee := range r.callees {
		w.summarize(callee)
	}
	return isCurrent()
}

// reliedOnStale reports whether a value that decided what is imported, run or looked up may have changed since.
// It marks as exact each walk that such a value may have come from, as a result or through a cell.
func (a *analysis) reliedOnStale() (stale bool) {
	if !a.topReading.relies && !slices.ContainsFunc(a.pending, func(f *function) bool { return f.read.relies }) {
		return false
	}
	all := []*reading{&a.topReading}
	for _, f := range a.pending {
		all = append(all, &f.read)
	}
	var decisive keySet
	var mark func(r *reading)
	mark = func(r *reading) {
		r.exact, stale = true, stale || r.predates(&a.heap.changed)
		for i, word := range r.keySet {
			decisive[i] |= word
		}
		for _, callee := range r.callees {
			if !callee.read.exact {
				mark(&callee.read)
			}
		}
	}
	for _, r := range all {
		r.exact = false
	}
	for {
		before := decisive
		for _, r := range all {
			if a.steps.Spend(1 + len(r.stores)/16); !r.exact && (r.relies || slices.ContainsFunc(r.stores, decisive.has)) {
				mark(r)
			}
		}
		if decisive == before {
			return stale
		}
	}
}
