package policy

// quickCovers returns reads.covers with a quick way to say no. The analysis asks about every name in a source,
// and nearly all are unwanted. With a map or a search instead, the standard library takes 3 to 4% longer to check.
func quickCovers(reads Reads) func(kind, key string) bool {
	marked := new(sketches) // each kind that is read whole, and each key of the others
	for _, read := range reads {
		if read.Keys == nil {
			marked.add(kindSketch(read.Kind))
		}
		for _, key := range read.Keys {
			marked.add(kindSketch(read.Kind) + keySketch(key))
		}
	}
	return func(kind, key string) bool {
		whole := kindSketch(kind)
		return (marked.has(whole) || marked.has(whole+keySketch(key))) && reads.covers(kind, key)
	}
}

const sketchCount = 1 << 14

// sketches is a Bloom filter with one cheap hash. A false "yes" costs only the exact test.
type sketches [sketchCount / 64]uint64

func (s *sketches) add(bit uint) { s[bit%sketchCount/64] |= 1 << (bit % 64) }

func (s *sketches) has(bit uint) bool { return s[bit%sketchCount/64]&(1<<(bit%64)) != 0 }

func kindSketch(kind string) uint { return uint(len(kind))<<8 + uint(kind[0]) }

func keySketch(key string) uint {
	n := uint(len(key))
	if n == 0 {
		return 0
	}
	return ((n*37+uint(key[0]))*37+uint(key[n/2]))*37 + uint(key[n-1])
}
