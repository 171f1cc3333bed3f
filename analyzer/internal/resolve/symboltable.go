package resolve

import "github.com/gate/gate/analyzer/internal/slab"

// The memory of one symbol beside its name, and of all that are kept.
const symbolBytes, keptSymbolBytes = 200, 2 << 20

// A symbolTable keeps its names for later analyses with the same vocabulary, since most programs use the same few.
type symbolTable struct {
	vocabulary *Vocabulary
	slab       slab.Slab[symbol]
	byKey      map[symbolKey]*symbol
	recent     [keyCount]*symbol
	met        []*symbol // by this analysis
	bytes      int
}

func (t *symbolTable) prepare(vocabulary *Vocabulary) {
	if t.vocabulary != vocabulary {
		*t = symbolTable{vocabulary: vocabulary}
	}
}

func (t *symbolTable) reset() {
	for _, sym := range t.met {
		sym.usage = usage{}
	}
	if t.met = t.met[:0]; t.bytes > keptSymbolBytes {
		*t = symbolTable{}
	}
}
