package value

import "strings"

// marks tells apart the first 32 stars of text that is known in part, a bit for each. It is the Ref of such text,
// unless every star is a hole of the kind that the Quoted flag gives.
type marks struct {
	literal  uint32 // the text's own
	harmless uint32 // a number, a quoted word, or the program's own text repeated
}

func marksOf(v *Value) marks {
	if m, ok := v.Ref.(marks); ok && !v.Has(Exact) {
		return m
	}
	switch {
	case v.Has(Exact):
		return marks{literal: ^uint32(0)}
	case v.Has(Quoted):
		return marks{harmless: ^uint32(0)}
	}
	return marks{}
}

// A pattern puts together text that is known in part.
type pattern struct {
	strings.Builder
	marks
	stars uint
}

func (p *pattern) add(part *Value) {
	if !part.IsText() {
		part = AnyText
	}
	m := marksOf(part)
	if !part.Has(Exact) && part.Text == Hole && strings.HasSuffix(p.String(), Hole) {
		// The two stars become one, which is as unknown as either.
		last := uint32(1) << (p.stars - 1)
		wasOpen := (p.literal|p.harmless)&last == 0
		if p.literal, p.harmless = p.literal&^last, p.harmless&^last; !wasOpen && m.harmless&1 != 0 {
			p.harmless |= last
		}
		return
	}
	count := uint(strings.Count(part.Text, Hole))
	own := uint32(1)<<count - 1
	p.literal |= m.literal & own << p.stars
	p.harmless |= m.harmless & own << p.stars
	p.stars += count
	p.WriteString(part.Text)
}

// Spelt returns a text with open for each hole that may hold anything, and harmless for each other hole.
func (v *Value) Spelt(open, harmless string) string {
	if v.Has(Exact) {
		return v.Text
	}
	var text strings.Builder
	m := marksOf(v)
	for rest := v.Text; ; m.literal, m.harmless = m.literal>>1, m.harmless>>1 {
		before, after, found := strings.Cut(rest, Hole)
		switch text.WriteString(before); {
		case !found:
			return text.String()
		case m.literal&1 != 0:
			text.WriteString(Hole)
		case m.harmless&1 != 0:
			text.WriteString(harmless)
		default:
			text.WriteString(open)
		}
		rest = after
	}
}

// isHarmless reports whether v is made only of the program's own text, numbers and quoted words.
func (v *Value) isHarmless() bool {
	for option := range v.Options {
		if !option.IsText() || !option.Has(Exact|Quoted) {
			return false
		}
	}
	return true
}

// hasKnownPart reports whether v may be text that has both holes and something else.
func (v *Value) hasKnownPart() bool {
	for option := range v.Options {
		if option.Is(Text) && !option.Has(Exact) && option.Text != Hole {
			return true
		}
	}
	return false
}
