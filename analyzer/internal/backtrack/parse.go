package backtrack

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxNesting = 100
	// manyTimes is the least bound at which {m,n} is as bad as an unbounded repetition.
	manyTimes = 20
)

type parser struct {
	rest    string
	verbose bool
	nesting int
	atomic  int // how many enclosing groups never give back what they matched
	failed  bool
	states  []state
}

// A fragment is a part of a pattern: the states that it can begin and end in.
type fragment struct {
	first, last []int
	optional    bool
}

func (p *parser) take(prefix string) bool {
	var found bool
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) takeRune() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	p.failed = p.failed || size == 0
	return r
}

func (p *parser) skipPast(end string) {
	var found bool
	_, p.rest, found = strings.Cut(p.rest, end)
	p.failed = p.failed || !found && end != "\n"
}

func (p *parser) link(from, to []int) {
	for _, s := range from {
		p.states[s].next = append(p.states[s].next, to...)
	}
}

// alternatives = sequence {"|" sequence}
func (p *parser) alternatives() fragment {
	whole := p.sequence()
	for p.take("|") {
		other := p.sequence()
		whole = fragment{slices.Concat(whole.first, other.first), slices.Concat(whole.last, other.last), whole.optional || other.optional}
	}
	return whole
}

// sequence = {atom [repetition]}
func (p *parser) sequence() fragment {
	whole := fragment{optional: true}
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' && !p.failed {
		next := p.repeated()
		p.link(whole.last, next.first)
		if whole.optional {
			whole.first = slices.Concat(whole.first, next.first)
		}
		if !next.optional {
			whole.last = nil
		}
		whole.last, whole.optional = slices.Concat(whole.last, next.last), whole.optional && next.optional
	}
	return whole
}

func (p *parser) repeated() fragment {
	begin := p.rest
	f := p.atom()
	if p.verbose {
		p.rest = strings.TrimLeft(p.rest, " \t\r\n")
	}
	least, most, repeats := p.repetition()
	if !repeats {
		return f
	}
	if least == most && most >= manyTimes && strings.ContainsAny(begin[:len(begin)-len(p.rest)], "*+") {
		least = 1 // as in (.*a){25}, whose degree is too high to matter
	}
	possessive := !p.take("?") && p.take("+")
	switch {
	case most >= manyTimes && least != most && !possessive && p.atomic == 0:
		p.link(f.last, f.first)
	case least > 1 && len(p.states) < maxStates/2:
		// A second copy keeps (\d{3})+ from looking like (\d)+ beside another \d.
		rest := p.rest
		p.rest = begin
		again := p.atom()
		p.rest = rest
		p.link(f.last, again.first)
		f.last = again.last
	}
	f.optional = f.optional || least == 0
	return f
}

// repetition = "*" | "+" | "?" | "{" [least] ["," [most]] "}"
func (p *parser) repetition() (least, most int, repeats bool) {
	switch {
	case p.take("*"):
		return 0, manyTimes, true
	case p.take("+"):
		return 1, manyTimes, true
	case p.take("?"):
		return 0, 1, true
	}
	bounds, rest, closed := strings.Cut(p.rest[:min(len(p.rest), 24)], "}")
	bounds, opened := strings.CutPrefix(bounds, "{")
	if !opened || !closed || bounds == "" || strings.Trim(bounds, "0123456789,") != "" {
		return 0, 0, false
	}
	p.rest = p.rest[min(len(p.rest), 24)-len(rest):]
	lower, upper, ranged := strings.Cut(bounds, ",")
	least, _ = strconv.Atoi(lower)
	most, err := strconv.Atoi(upper)
	switch {
	case !ranged:
		most = least
	case err != nil:
		most = least + manyTimes
	}
	return least, most, true
}

func (p *parser) atom() fragment {
	var reads charset
	switch r := p.takeRune(); {
	case r == '(':
		return p.group()
	case p.verbose && strings.ContainsRune(" \t\r\n", r):
		return fragment{optional: true}
	case r == '#' && p.verbose:
		p.skipPast("\n")
		return fragment{optional: true}
	case r == '[':
		reads = p.class()
	case r == '.':
		reads = span('\n', '\n').inverse()
	case r == '^' || r == '$': // a boundary or a back-reference rules out most ambiguity, so it reads nothing in common
	case r == '\\' && strings.IndexAny(p.rest, "AbBZz123456789") == 0:
		p.takeRune()
	case r == '\\':
		reads, _ = p.escape()
	default:
		reads = span(r, r)
	}
	return p.newState(reads)
}

func (p *parser) newState(reads charset) fragment {
	p.failed = p.failed || len(p.states) >= maxStates
	p.states = append(p.states, state{reads: reads})
	only := []int{len(p.states) - 1}
	return fragment{first: only, last: only}
}

func (p *parser) group() fragment {
	if p.nesting++; p.nesting > maxNesting {
		p.failed = true
	}
	atomic, looks := p.atomic, false
	switch {
	case p.take("?#"), p.take("?P="):
		p.skipPast(")")
		p.nesting--
		return fragment{optional: true}
	case p.take("?="), p.take("?!"), p.take("?<="), p.take("?<!"):
		looks = true
	case p.take("?P<"):
		p.skipPast(">")
	case p.take("?("):
		p.skipPast(")")
	case p.take("?>"):
		p.atomic++
	case p.take("?"):
		flags := p.rest[:len(p.rest)-len(strings.TrimLeft(p.rest, "aiLmsux-"))]
		p.verbose = p.verbose || strings.Contains(flags, "x")
		p.rest = strings.TrimPrefix(p.rest[len(flags):], ":")
	}
	f := p.alternatives()
	p.failed = !p.take(")") || p.failed
	p.atomic = atomic
	p.nesting--
	if looks {
		return p.newState(charset{}) // as a boundary
	}
	return f
}

func (p *parser) class() (set charset) {
	negated := p.take("^")
	for first := true; !p.failed && (first || !p.take("]")); first = false {
		item, low := p.classItem()
		if low >= 0 && !strings.HasPrefix(p.rest, "-]") && p.take("-") {
			_, high := p.classItem()
			item = span(low, high)
		}
		set = set.union(item)
	}
	if negated {
		return set.inverse()
	}
	return set
}

// classItem also returns the character, or -1 for a set such as \d.
func (p *parser) classItem() (charset, rune) {
	r := p.takeRune()
	if r == '\\' {
		return p.escape()
	}
	return span(r, r), r
}

func (p *parser) escape() (charset, rune) {
	r := p.takeRune()
	var set charset
	switch r {
	case 'd', 'D':
		set = span('0', '9')
	case 's', 'S':
		set = span('\t', '\r').union(span(' ', ' '))
	case 'w', 'W':
		set = span('0', '9').union(span('a', 'z')).union(span('A', 'Z')).union(span('_', '_'))
		set.wideWord = true
	default:
		r = p.escapedRune(r)
		return span(r, r), r
	}
	if r < 'a' {
		set = set.inverse()
	}
	return set, -1
}

func (p *parser) escapedRune(r rune) rune {
	if !strings.ContainsRune("afnrtvxuU", r) {
		return r
	}
	decoded, _, rest, err := strconv.UnquoteChar(`\`+string(r)+p.rest[:min(len(p.rest), 8)], 0)
	p.failed = p.failed || err != nil
	p.rest = p.rest[min(len(p.rest), 8)-len(rest):]
	return decoded
}
