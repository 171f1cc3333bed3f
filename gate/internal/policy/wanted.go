package policy

// wanted is Reads with a quick way to say no. The analysis asks about every name in a source,
// and nearly all are unwanted. A map would do, but takes longer to build than a short source
// takes to check.
type wanted struct {
	reads    Reads
	sketches [sketchCount / 64]uint64 // a bit for each kind that is read whole, and for each key of the others
}

const sketchCount = 1 << 14

func sketch(text string) uint {
	n := uint(len(text))
	if n == 0 {
		return 0
	}
	return ((n*37+uint(text[0]))*37+uint(text[n/2]))*37 + uint(text[n-1])
}

func newWanted(reads Reads) *wanted {
	w := &wanted{reads: reads}
	for _, read := range reads {
		if read.Keys == nil {
			w.mark(sketch(read.Kind))
		}
		for _, key := range read.Keys {
			w.mark(sketch(read.Kind) + sketch(key))
		}
	}
	return w
}

func (w *wanted) mark(bit uint) { w.sketches[bit%sketchCount/64] |= 1 << (bit % 64) }

func (w *wanted) isMarked(bit uint) bool { return w.sketches[bit%sketchCount/64]&(1<<(bit%64)) != 0 }

func (w *wanted) covers(kind, key string) bool {
	whole := sketch(kind)
	return (w.isMarked(whole) || w.isMarked(whole+sketch(key))) && w.reads.covers(kind, key)
}
