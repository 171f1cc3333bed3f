// Package backtrack finds regular expressions that make a backtracking matcher,
// such as Python's re, take exponential time.
//
// That happens exactly when the pattern's automaton can go from a state back to
// itself along two different paths that read the same text. The automaton here
// has one state for each character class in the pattern, and keeps an edge twice
// when two repetitions both supply it, as in (a+)+.
package backtrack

import "strings"

// maxStates bounds the automaton, whose pairs of states are searched.
const maxStates = 200

// pairCost is the price of visiting one pair of edges, in the caller's budget.
const pairCost = 4

// IsExponential reports whether a pattern in Python's syntax can backtrack exponentially.
// It gives up, reporting false, on a pattern that is invalid or too large, or when spend refuses.
func IsExponential(pattern string, verbose bool, spend func(int) bool) bool {
	if !strings.Contains(pattern, ")*") && !strings.Contains(pattern, ")+") && !strings.Contains(pattern, "){") {
		return false
	}
	p := &parser{rest: pattern, verbose: verbose}
	p.alternatives()
	if p.failed || p.rest != "" {
		return false
	}
	for state := range p.states {
		if found, refused := p.hasTwoCycles(state, spend); found || refused {
			return found
		}
	}
	return false
}

type state struct {
	reads charset
	next  []int
}

// pair is two walks through the automaton that have read the same text.
type pair struct {
	a, b     int
	diverged bool
}

func (p *parser) hasTwoCycles(origin int, spend func(int) bool) (found, refused bool) {
	start := pair{origin, origin, false}
	seen := map[pair]bool{start: true}
	for queue := []pair{start}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		if !spend(pairCost * len(p.states[from.a].next) * len(p.states[from.b].next)) {
			return false, true
		}
		for i, a := range p.states[from.a].next {
			for j, b := range p.states[from.b].next {
				to := pair{min(a, b), max(a, b), from.diverged || i != j}
				if !p.states[a].reads.overlaps(p.states[b].reads) || seen[to] {
					continue
				}
				if to == (pair{origin, origin, true}) {
					return true, false
				}
				seen[to] = true
				queue = append(queue, to)
			}
		}
	}
	return false, false
}

// A charset has a bit for each ASCII character, and two for all the others.
type charset struct {
	ascii              [2]uint64
	wideWord, wideRest bool
}

func (s charset) overlaps(t charset) bool {
	return s.ascii[0]&t.ascii[0] != 0 || s.ascii[1]&t.ascii[1] != 0 || s.wideWord && t.wideWord || s.wideRest && t.wideRest
}

func (s charset) union(t charset) charset {
	return charset{[2]uint64{s.ascii[0] | t.ascii[0], s.ascii[1] | t.ascii[1]}, s.wideWord || t.wideWord, s.wideRest || t.wideRest}
}

func (s charset) inverse() charset {
	return charset{[2]uint64{^s.ascii[0], ^s.ascii[1]}, !s.wideWord, !s.wideRest}
}

// span returns the characters from first to last. Single wide characters are taken to overlap nothing.
func span(first, last rune) (s charset) {
	for r := first; r <= min(last, 127); r++ {
		s.ascii[r/64] |= 1 << (r % 64)
	}
	s.wideWord = last > 127 && last > first
	return s
}
