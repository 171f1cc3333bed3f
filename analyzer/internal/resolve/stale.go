package resolve

import (
	"math/bits"
	"slices"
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

// A reading is what a walk has depended on, with the walks whose summaries it used.
type reading struct {
	keys [keyCount / 64]uint64
	// It has seen the changes, and the notable ones, up to these times.
	sawAll, sawNotable int32
	// exact says that it, or code that waits for it, relies on known values.
	exact bool
}

func (r *reading) restart(now int32, exact bool) {
	*r = reading{sawAll: now, sawNotable: now, exact: exact}
	r.add(anyKey)
}

func (r *reading) add(k key) { r.keys[k%keyCount/64] |= 1 << (k % 64) }

func (r *reading) include(other *reading) {
	for i, word := range other.keys {
		r.keys[i] |= word
	}
	r.sawAll, r.sawNotable = min(r.sawAll, other.sawAll), min(r.sawNotable, other.sawNotable)
}

// changeTimes holds when a cell of each key last grew.
type changeTimes [keyCount]int32

func (r *reading) missed(times *changeTimes, since int32) bool {
	for i, word := range r.keys {
		for ; word != 0; word &= word - 1 {
			if times[i*64+bits.TrailingZeros64(word)] > since {
				return true
			}
		}
	}
	return false
}

// noteChange records that what was known of a cell is no longer all.
func (w *walker) noteChange(k key) {
	w.changed[k], w.constsGrew = w.now(), true
}

// noteNotable records that a cell has a guarded name or a source that its readers have not seen.
func (w *walker) noteNotable(k key) {
	w.changedNotably[k] = w.now()
}

// stillHolds reports whether a walk has missed no notable change or, if exact, no change at all.
func (w *walker) stillHolds(r *reading, exact bool) bool {
	if r.missed(&w.changedNotably, r.sawNotable) || exact && r.missed(&w.changed, r.sawAll) {
		return false
	}
	if r.sawNotable = w.tick; exact {
		r.sawAll = w.tick
	}
	return true
}

// isMisled reports whether a value that decided what is imported, run or looked up may have changed since.
func (w *walker) isMisled() bool {
	missedChange := func(r *reading) bool { return r.missed(&w.changed, r.sawAll) }
	return w.topRelies && missedChange(&w.topRead) ||
		slices.ContainsFunc(w.pending, func(f *function) bool { return f.relies && missedChange(&f.read) })
}
