package resolve

import (
	"math/bits"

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

// A reading is what one walk of a function, or of the top level, has depended on.
type reading struct {
	keys    [keyCount / 64]uint64
	callees []*function // whose summaries it used
	began   int32
	// relies says that a known value decided what it imports, runs or looks up.
	relies bool
	// exact says that it, or a caller, relies, so that any change counts and not only a notable one.
	exact bool
	// visit is the last search of isMisled that came by.
	visit int32
}

func (r *reading) restart(now int32, exact bool) {
	*r = reading{callees: r.callees[:0], began: now, relies: r.relies, exact: exact}
	r.add(anyKey)
}

func (r *reading) add(k key) { r.keys[k%keyCount/64] |= 1 << (k % 64) }

func (r *reading) use(callee *function) {
	r.add(callee.returned.key)
	if callee.usedBy != r.began {
		callee.usedBy, r.callees = r.began, append(r.callees, callee)
	}
}

// changeTimes holds when a cell of each key last grew.
type changeTimes [keyCount]int32

func (r *reading) missed(times *changeTimes) bool {
	for i, word := range r.keys {
		for ; word != 0; word &= word - 1 {
			if times[i*64+bits.TrailingZeros64(word)] > r.began {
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

// noteResult tells a function's callers how its new summary differs from one that they may have used.
func (w *walker) noteResult(f *function, before *value.Value, usedThisPass bool) {
	if value.Join(before, f.result) != before {
		w.changed[f.returned.key] = w.now()
	}
	if f.result.Notable() && !coversNotable(before, f.result) {
		if w.noteNotable(f.returned.key); usedThisPass {
			w.lost = append(w.lost, f.result)
		}
	}
}

// stillHolds reports whether a walk would go as it did before. It first brings the summaries that it used up to date.
func (w *walker) stillHolds(r *reading) bool {
	isCurrent := func() bool { return !r.missed(&w.changedNotably) && (!r.exact || !r.missed(&w.changed)) }
	if !isCurrent() {
		return false
	}
	outer := w.reading
	w.reading = r
	w.spend(len(r.callees))
	for _, callee := range r.callees {
		w.summarize(callee)
	}
	w.reading = outer
	return isCurrent()
}

// isMisled reports whether a value that decided what is imported, run or looked up may have changed since.
func (w *walker) isMisled() bool {
	var open []*reading
	visit := w.now()
	reach := func(r *reading, counts bool) {
		if counts && r.visit != visit {
			r.visit, open = visit, append(open, r)
		}
	}
	reach(&w.top, w.top.relies)
	for _, f := range w.pending {
		reach(&f.read, f.read.relies)
	}
	for i := 0; i < len(open); i++ {
		if open[i].missed(&w.changed) {
			return true
		}
		for _, callee := range open[i].callees {
			reach(&callee.read, true)
		}
	}
	return false
}
