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
	result := Nothing
	for _, option := range v.Items {
		result = Join(result, f(option))
	}
	return result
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
	switch {
	case a == b || b == Nothing:
		return a
	case a == Nothing:
		return b
	case b.Is(Union):
		for _, option := range b.Items {
			a = Join(a, option)
		}
		return a
	case !a.Is(Union):
		if same(a, b) {
			return a
		}
		return unionOf([]*Value{a, b})
	case a.includes(b):
		return a
	case b.Is(Unknown) && b.Notable():
		return a.absorb(b)
	case len(a.Items) < maxOptions || b == nil || b.Kind == Name && b.Has(Guarded) && b.Elem == nil:
		return unionOf(append(slices.Clip(a.Items), b))
	}
	return a.absorb(b)
}

func (v *Value) includes(option *Value) bool {
	return slices.ContainsFunc(v.Items, func(known *Value) bool { return same(known, option) })
}

// absorb adds what is notable in b to a union, which keeps all such unknown values as one.
func (v *Value) absorb(b *Value) *Value {
	rest := Opaque(b)
	for i, option := range v.Items {
		if option.Is(Unknown) && option.Notable() && rest.Notable() {
			if rest = Opaque(option, rest); same(option, rest) {
				return v
			}
			return unionOf(slices.Replace(slices.Clone(v.Items), i, i+1, rest))
		}
	}
	if v.includes(rest) {
		return v
	}
	return unionOf(append(slices.Clip(v.Items), rest))
}

func unionOf(options []*Value) *Value {
	union := &Value{Kind: Union, Items: options, Flags: Exact}
	for _, option := range options {
		union.addWeight(option)
		if !option.Has(Exact) {
			union.Flags &^= Exact
		}
		if option != nil {
			union.Flags |= option.Flags & Guarded
			union.Taint |= option.Taint
			union.Size = max(union.Size, option.Size)
			union.depth = max(union.depth, option.depth)
		}
	}
	return union
}

// same is an equality that may say no to large equal values, so that it is always cheap.
func same(a, b *Value) bool {
	budget := 256
	return sameWithin(a, b, &budget)
}

func sameWithin(a, b *Value, budget *int) bool {
	if a == b {
		return true
	}
	*budget--
	if a == nil || b == nil || *budget < 0 || a.Kind != b.Kind || a.Flags != b.Flags || a.Taint != b.Taint ||
		a.Ref != b.Ref || len(a.Items) != len(b.Items) || len(a.Text) > maxPath || a.Text != b.Text ||
		math.Float64bits(a.Num) != math.Float64bits(b.Num) {
		return false
	}
	for i, item := range a.Items {
		if !sameWithin(item, b.Items[i], budget) {
			return false
		}
	}
	return sameWithin(a.Elem, b.Elem, budget)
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
	v.weight = uint16(min(weight, math.MaxUint16)) //nolint:gosec // bounded by min
}

// Opaque returns an unknown value that may be or hold the guarded things in others.
func Opaque(from ...*Value) *Value {
	var held []*Value
	for _, v := range from {
		for guarded := range v.Guards {
			if !slices.ContainsFunc(held, func(h *Value) bool { return h.Kind == guarded.Kind && h.Ref == guarded.Ref }) {
				held = append(held, &Value{Kind: guarded.Kind, Flags: guarded.Flags, Ref: guarded.Ref})
			}
		}
	}
	derived := Derived(from...)
	if held == nil {
		return derived
	}
	opaque := &Value{Flags: Guarded, Taint: derived.Taints(), Elem: unionOf(held)}
	opaque.weight = opaque.Elem.weight
	return opaque
}

// NotablePart drops from v all that is not notable.
func (v *Value) NotablePart() *Value {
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
