package resolve

import "math/bits"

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
	asOf int32 // when the earliest of them began
}

func (r *reading) restart(now int32) {
	*r = reading{asOf: now}
	r.add(anyKey)
}

func (r *reading) add(k key) { r.keys[k%keyCount/64] |= 1 << (k % 64) }

func (r *reading) include(other *reading) {
	for i, word := range other.keys {
		r.keys[i] |= word
	}
	r.asOf = min(r.asOf, other.asOf)
}

// changeTimes holds when a cell of each key last grew.
type changeTimes [keyCount]int32

func (times *changeTimes) outdates(r *reading) bool {
	for i, word := range r.keys {
		for ; word != 0; word &= word - 1 {
			if times[i*64+bits.TrailingZeros64(word)] > r.asOf {
				return true
			}
		}
	}
	return false
}

func (w *walker) noteChange(k key, notable bool) {
	w.changed[k] = w.now()
	if notable {
		w.changedNotably[k] = w.changed[k]
	}
}

// isStale reports whether walking a function again could give new facts.
func (w *walker) isStale(f *function) bool {
	return w.changedNotably.outdates(&f.read) || f.relies && w.changed.outdates(&f.read)
}
