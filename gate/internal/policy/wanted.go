package policy

// wantedKind is a Read with a quick way to say no. The analysis asks about every name in a
// source, and nearly all are unwanted. A map would do, but takes longer to build than a short
// source takes to check.
type wantedKind struct {
	Read
	sketches [sketchCount / 64]uint64 // a bit for the sketch of each key
}

const sketchCount = 4096

func sketch(key string) uint {
	n := uint(len(key))
	if n == 0 {
		return 0
	}
	return (((n*37+uint(key[0]))*37+uint(key[n/2]))*37 + uint(key[n-1])) % sketchCount
}

func newWantedKind(read Read) wantedKind {
	w := wantedKind{Read: read}
	for _, key := range read.Keys {
		bit := sketch(key)
		w.sketches[bit/64] |= 1 << (bit % 64)
	}
	return w
}

func (w *wantedKind) mayCover(key string) bool {
	bit := sketch(key)
	return w.Keys == nil || w.sketches[bit/64]&(1<<(bit%64)) != 0
}
