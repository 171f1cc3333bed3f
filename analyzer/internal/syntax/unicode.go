package syntax

import (
	_ "embed"
	"fmt"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/runenames"
)

// unicodeData holds what Go's libraries lack: the characters of identifiers,
// name aliases, and what is newer than Go's version of Unicode.
// Each line is a table's name, a code point and a value.
//
//go:embed unicode.txt
var unicodeData string

func eachEntry(table string, visit func(code rune, value string)) {
	for line := range strings.Lines(unicodeData) {
		if entry, ok := strings.CutPrefix(line, table); ok {
			code, value, _ := strings.Cut(strings.TrimSpace(entry), " ")
			visit(parseCode(code), value)
		}
	}
}

// parseCode returns -1 for what is not a hexadecimal code point.
func parseCode(hex string) rune {
	code, err := strconv.ParseUint(hex, 16, 21)
	if err != nil {
		return -1
	}
	return rune(code)
}

type runeRange struct{ first, last rune }

func rangeTable(table string) func() []runeRange {
	return sync.OnceValue(func() (ranges []runeRange) {
		eachEntry(table, func(first rune, last string) { ranges = append(ranges, runeRange{first, parseCode(last)}) })
		return ranges
	})
}

var nameStarts, nameContinuations = rangeTable("start"), rangeTable("continue")

func inRanges(ranges []runeRange, r rune) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].last >= r })
	return i < len(ranges) && ranges[i].first <= r
}

func isNameCharacter(r rune, first bool) bool {
	return inRanges(nameStarts(), r) || !first && inRanges(nameContinuations(), r)
}

var newDecompositions = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	eachEntry("decompose", func(code rune, value string) {
		var parts []rune
		for part := range strings.FieldsSeq(value) {
			parts = append(parts, parseCode(part))
		}
		pairs = append(pairs, string(code), string(parts))
	})
	return strings.NewReplacer(pairs...)
})

// normalizeName returns the NFKC form of the identifier at start.
func normalizeName(name string, start int) string {
	normal := norm.NFKC.String(newDecompositions().Replace(name))
	// x/text breaks a run of more than 30 combining marks with a joiner, and
	// Python does not, so two spellings of one name would look different.
	if strings.Count(normal, norm.GraphemeJoiner) != strings.Count(name, norm.GraphemeJoiner) {
		failLimit(start, start+len(name), "combining marks in a name are stacked", 30)
	}
	if normal == "None" || normal == "True" || normal == "False" {
		fail(start, start+len(name), "this name is another spelling of %s, which cannot be a name", normal)
	}
	return normal
}

// characterNamed resolves the name in a \N{...} escape.
func characterNamed(name string) (rune, bool) {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return 0, false
	}
	name = strings.ToUpper(name)
	if dash := strings.LastIndexByte(name, '-'); dash >= 0 {
		code := parseCode(name[dash+1:])
		if inRanges(numberedNames()[name[:dash]], code) && name[dash+1:] == fmt.Sprintf("%04X", code) {
			return code, true
		}
	}
	names := characterNames
	if strings.HasPrefix(name, hangulPrefix) {
		names = hangulNames
	}
	code, ok := names()[name]
	return code, ok
}

// numberedNames has the ranges whose names are a prefix and the code point, as in CJK UNIFIED IDEOGRAPH-4E00.
var numberedNames = sync.OnceValue(func() map[string][]runeRange {
	ranges := map[string][]runeRange{}
	eachEntry("numbered", func(first rune, value string) {
		last, prefix, _ := strings.Cut(value, " ")
		ranges[prefix] = append(ranges[prefix], runeRange{first, parseCode(last)})
	})
	return ranges
})

var characterNames = sync.OnceValue(func() map[string]rune {
	names := make(map[string]rune, 40_000)
	// Outside these ranges, characters are numbered, Hangul or unassigned.
	for _, named := range []runeRange{{0, 0x33ff}, {0x4dc0, 0x4dff}, {0xa000, 0xabff}, {0xd7b0, 0xd7ff}, {0xfb00, 0x1ffff}, {0xe0000, 0xe01ef}} {
		for code := named.first; code <= named.last; code++ {
			if name := runenames.Name(code); name != "" && name[0] != '<' {
				names[name] = code
			}
		}
	}
	eachEntry("name", func(code rune, name string) { names[name] = code })
	return names
})

const hangulPrefix = "HANGUL SYLLABLE "

// hangulNames spells each syllable from its three parts, as the Unicode Standard defines.
var hangulNames = sync.OnceValue(func() map[string]rune {
	names := map[string]rune{}
	code := rune(0xac00)
	for lead := range strings.SplitSeq("G,GG,N,D,DD,R,M,B,BB,S,SS,,J,JJ,C,K,T,P,H", ",") {
		for vowel := range strings.SplitSeq("A,AE,YA,YAE,EO,E,YEO,YE,O,WA,WAE,OE,YO,U,WEO,WE,WI,YU,EU,YI,I", ",") {
			for tail := range strings.SplitSeq(",G,GG,GS,N,NJ,NH,D,L,LG,LM,LB,LS,LT,LP,LH,M,B,BS,S,SS,NG,J,C,K,T,P,H", ",") {
				names[hangulPrefix+lead+vowel+tail] = code
				code++
			}
		}
	}
	return names
})
