package value

import (
	"math"
	"slices"
)

// maxOptions bounds a union. Past it ordinary values become unknown; notable ones are never dropped.
const maxOptions = 24

// Options yields each value that v may be.
func (v *Value) Options(yield func(*Value) bool) {
	if v == nil || v.Kind != Union {
		yield(v)
		return
	}
	for _, option := range v.Items {
		if !yield(option) {
			return
		}
	}
}

// Map applies f to each value that v may be, and joins the results.
func (v *Value) Map(f func(*Value) *Value) *Value {
	if !v.Is(Union) {
		return f(v)
	}
	var room [maxOptions + 1]*Value
	options := room[:0]
	for i, option := range v.Items {
		// The options are distinct, so those that stay as they are need no comparing.
		if mapped := f(option); mapped == option && i < maxOptions && slices.Equal(options, v.Items[:i]) && !option.saysNothing() {
			options = append(options, option)
		} else {
			options = withOptions(options, mapped)
		}
	}
	if slices.Equal(options, v.Items) {
		return v
	}
	return v.arena.oneOf(options)
}

func withOptions(options []*Value, v *Value) []*Value {
	switch {
	case v.Is(Union):
		for _, option := range v.Items {
			options, _ = withOption(options, option)
		}
	case v != Nothing:
		options, _ = withOption(options, v)
	}
	return options
}

func (a *Arena) oneOf(options []*Value) *Value {
	switch len(options) {
	case 0:
		return Nothing
	case 1:
		return options[0]
	}
	return a.unionOf(options)
}

// Bound returns v, or an unknown value in place of none at all.
func (v *Value) Bound() *Value {
	if v == Nothing {
		return nil
	}
	return v
}

// Join returns a value that may be a or b. It returns a itself when b adds nothing.
func Join(a, b *Value) *Value {
	if a == b || b == Nothing { // the usual case, apart so that it is inlined
		return a
	}
	return join(a, b)
}

func join(a, b *Value) *Value {
	switch {
	case a == nil && b.saysNothing():
		return a
	case a == Nothing || b == nil && a.saysNothing():
		return b
	case !a.Is(Union) && !b.Is(Union):
		if same(a, b) {
			return a
		}
		return arenaOf(a, b).unionOf([]*Value{a, b})
	case !a.Is(Union) && includes(b.Items, a):
		return b
	}
	return joinUnions(a, b)
}

func joinUnions(a, b *Value) *Value {
	known, more := []*Value{a}, []*Value{b}
	if a.Is(Union) {
		known = a.Items
	}
	if b.Is(Union) {
		more = b.Items
	}
	for len(more) > 0 && includes(known, more[0]) {
		more = more[1:]
	}
	if len(more) == 0 {
		return a
	}
	var room [maxOptions + 1]*Value
	options, changed := append(room[:0], known...), false
	for _, option := range more {
		var added bool
		options, added = withOption(options, option)
		changed = changed || added
	}
	if !changed {
		return a
	}
	return arenaOf(a, b).unionOf(options)
}

// saysNothing reports whether v is of no use beside an unknown value.
func (v *Value) saysNothing() bool {
	return v == NoneValue || v == AnyNumber || v == AnyText || v == True || v == False
}

// Includes reports whether a union already has an option.
func (v *Value) Includes(option *Value) bool { return includes(v.Items, option) }

func includes(options []*Value, option *Value) bool {
	if option == nil {
		return slices.Contains(options, nil)
	}
	length := math.Float64bits(option.Num)
	for _, known := range options {
		if known == nil {
			if option.saysNothing() {
				return true
			}
		} else if known.Kind == option.Kind && math.Float64bits(known.Num) == length && same(known, option) {
			return true
		}
	}
	return false
}

// withOption adds b to a union's options. Once they are many, only what is notable in it is kept.
func withOption(options []*Value, b *Value) ([]*Value, bool) {
	if includes(options, b) {
		return options, false
	}
	isName := b.Is(Name) && b.Has(Guarded) && b.Elem == nil
	if len(options) >= maxOptions && !isName {
		if b = Opaque(b); includes(options, b) {
			return options, false
		}
	}
	if b.Is(Unknown) && b.Notable() {
		for i, option := range options {
			if option.Is(Unknown) && option.Notable() {
				options[i] = Opaque(option, b)
				return options, !same(option, options[i])
			}
		}
	}
	return append(options, b), true
}

// unionOf copies the options.
func (a *Arena) unionOf(options []*Value) *Value {
	if a == nil {
		a = arenaOf(options...)
	}
	v := a.New(Union)
	v.Items, v.Flags = a.clone(options), Exact
	for _, option := range options {
		v.addWeight(option)
		if !option.Has(Exact) {
			v.Flags &^= Exact
		}
		if option.IsMutable() {
			v.Flags |= Mutable
		}
		if option != nil {
			v.Flags |= option.Flags & Guarded
			v.Taint |= option.Taint
			v.Size = max(v.Size, option.Size)
			v.depth = max(v.depth, option.depth)
		}
	}
	return v
}

// same is an equality that may say no to large equal values, so that it is always cheap.
func same(a, b *Value) bool {
	if a == nil || b == nil || a.Kind != b.Kind {
		return a == b
	}
	budget := 256
	return sameWithin(a, b, &budget)
}

func sameWithin(a, b *Value, budget *int) bool {
	if a == b {
		return true
	}
	*budget--
	if a == nil || b == nil || *budget < 0 || a.Kind != b.Kind || a.Flags != b.Flags || a.Taint != b.Taint ||
		math.Float64bits(a.Num) != math.Float64bits(b.Num) || len(a.Items) != len(b.Items) ||
		len(a.Text) > maxPath || a.Text != b.Text || a.Ref != b.Ref {
		return false
	}
	for i, item := range a.Items {
		if !sameWithin(item, b.Items[i], budget) {
			return false
		}
	}
	return a.Elem == b.Elem || sameWithin(a.Elem, b.Elem, budget)
}

// Guards yields each guarded name and object that v is or holds.
func (v *Value) Guards(yield func(*Value) bool) { v.guards(yield) }

func (v *Value) guards(yield func(*Value) bool) bool {
	if !v.Has(Guarded) {
		return true
	}
	if v.Kind == Name || v.Kind == Object {
		return yield(v)
	}
	for _, item := range v.Items {
		if !item.guards(yield) {
			return false
		}
	}
	return v.Elem.guards(yield)
}

// Effort is roughly how many steps of a walk it takes to join v with its like.
func (v *Value) Effort() int {
	if v == nil {
		return 0
	}
	return int(v.weight) * int(v.weight) / 16
}

func (v *Value) addWeight(part *Value) {
	weight := int(v.weight) + 1
	if part.Has(Guarded) {
		weight += int(part.weight)
	}
	v.weight = uint16(min(weight, math.MaxUint16))
}

// Opaque returns an unknown value that may be or hold the guarded things in others.
func Opaque(from ...*Value) *Value {
	arena, held := arenaOf(from...), make([]*Value, 0, 4)
	for _, v := range from {
		for guarded := range v.Guards {
			if !slices.ContainsFunc(held, func(h *Value) bool { return h.Kind == guarded.Kind && h.Ref == guarded.Ref }) {
				bare := arena.New(guarded.Kind)
				bare.Flags, bare.Ref = guarded.Flags, guarded.Ref
				held = append(held, bare)
			}
		}
	}
	derived := Derived(from...)
	if len(held) == 0 {
		return derived
	}
	opaque := arena.New(Unknown)
	opaque.Flags, opaque.Taint, opaque.Elem = Guarded, derived.Taints(), arena.unionOf(held)
	opaque.weight = opaque.Elem.weight
	return opaque
}

// Hint is Opaque for things whose loss is reported already, or that are only a guess.
// The result is not notable, so it is followed only as far as that is free.
func Hint(from ...*Value) *Value {
	hint := Opaque(from...)
	if hint.Has(Guarded) {
		hint.Flags, hint.weight = 0, 0
	}
	return hint
}

// NotablePart drops from v all that is not notable.
func (v *Value) NotablePart() *Value {
	if !v.Notable() {
		return Nothing
	}
	return v.Map(func(option *Value) *Value {
		if option.Notable() {
			return option
		}
		return Nothing
	})
}

// Loosened returns what a variable that held v may hold after a loop has assigned to it.
func (v *Value) Loosened() *Value {
	if v == nil || v.Kind == Number || v.Kind == None || v.Kind == Unbound {
		return Derived(v)
	}
	return Join(v.Map(func(option *Value) *Value {
		if option.Is(Number) {
			return nil
		}
		return option
	}), nil)
}
