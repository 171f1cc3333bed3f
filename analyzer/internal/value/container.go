package value

import (
	"math"
	"slices"
)

// What CPython spends on containers, in bytes.
const (
	SlotSize   = 8  // a reference in a list or tuple
	EntrySize  = 48 // an entry of a set or dict, with the table's spare room
	NumberSize = 32 // an int or float that is not shared
)

// MaxUnrolled is the most items that are walked or passed one by one.
const MaxUnrolled = 256

// Bounds on containers whose items are known one by one.
const (
	maxItems        = 4096
	maxGuardedItems = 64
	maxDepth        = 6
	maxWeight       = 64
)

// NewList returns a sequence of known items.
func NewList(items []*Value, flags Flags) *Value { return arenaOf(items...).List(items, flags) }

// List is NewList in an arena.
func (a *Arena) List(items []*Value, flags Flags) *Value {
	list := a.New(List)
	list.Flags, list.Items, list.Num = flags|Exact, a.clone(items), float64(len(items))
	list.Size = list.Num * SlotSize
	list.hold(items...)
	if list.tooLarge() {
		return list.Shuffled(list.Num)
	}
	return list
}

// NewDict returns a dict of known entries, given as keys and values in turn. It takes over the slice.
func NewDict(entries []*Value) *Value { return arenaOf(entries...).Dict(entries) }

// Dict is NewDict in an arena.
func (a *Arena) Dict(entries []*Value) *Value {
	dict := a.New(Dict)
	dict.Flags, dict.Items, dict.Num = Exact, entries, math.NaN()
	dict.Size = float64(len(entries)/2) * EntrySize
	dict.hold(entries...)
	if dict.tooLarge() {
		return AnyDict(dict.Element(), dict.AnyValue())
	}
	return dict
}

// AnyList returns a sequence of length copies of something; the length may be NaN.
func AnyList(element *Value, length float64, flags Flags) *Value {
	return arenaOf(element).AnyList(element, length, flags)
}

// AnyList is the function of that name in an arena.
func (a *Arena) AnyList(element *Value, length float64, flags Flags) *Value {
	list := a.New(List)
	list.Flags, list.Elem, list.Num = flags&^(Exact|Guarded), shallow(element), length
	list.hold(list.Elem)
	list.Size = 0
	if flags&Lazy == 0 && length > 0 {
		list.Size = length * SlotSize
	}
	return list
}

// Endless returns an iterator that never ends.
func Endless(element *Value) *Value { return AnyList(element, math.Inf(1), Iterator) }

// Copy returns a container with the same content and no identity yet, and any other value as it is.
func (v *Value) Copy() *Value {
	if !v.IsMutable() {
		return v
	}
	copied := *v
	copied.Ref = nil
	return &copied
}

// AnyDict returns a dict of unknown size.
func AnyDict(key, item *Value) *Value { return arenaOf(key, item).AnyDict(key, item) }

// AnyDict is the function of that name in an arena.
func (a *Arena) AnyDict(key, item *Value) *Value {
	dict := a.New(Dict)
	dict.Items, dict.Num = a.clone([]*Value{shallow(key), shallow(item)}), math.NaN()
	dict.hold(dict.Items...)
	dict.Size = 0
	return dict
}

// Wrap returns a value of a kind that only refers to others.
func Wrap(kind Kind, elem *Value, items ...*Value) *Value {
	v := arenaOf(elem).New(kind)
	v.Elem, v.Items = shallow(elem), items[:min(len(items), maxGuardedItems)]
	for i, item := range v.Items {
		v.Items[i] = shallow(item)
	}
	v.hold(v.Elem)
	v.hold(v.Items...)
	return v
}

// MethodOf returns a method of a value of one of Python's own types.
func MethodOf(receiver *Value, name string) *Value {
	m := Wrap(Method, receiver)
	m.Text = name
	return m
}

func shallow(v *Value) *Value {
	if v != nil && (v.depth >= maxDepth || v.weight > maxWeight) {
		return Opaque(v)
	}
	return v.Bound()
}

func (v *Value) hold(items ...*Value) {
	for _, item := range items {
		if item != nil {
			if item.Has(Guarded) {
				v.Flags |= Guarded
				v.addWeight(item)
			}
			v.Taint |= item.Taint
			v.depth = max(v.depth, item.depth+1)
		}
	}
}

func (v *Value) tooLarge() bool {
	return len(v.Items) > maxItems || v.depth > maxDepth || v.weight > maxWeight || v.Notable() && len(v.Items) > maxGuardedItems
}

// Shuffled returns a sequence of v's elements in an unknown order.
func (v *Value) Shuffled(length float64) *Value {
	var flags Flags
	if v.Is(List) {
		flags = v.Flags & (Lazy | Frozen)
	}
	return AnyList(v.Element(), length, flags).Tainted(v.Taints())
}

// Element returns anything that iterating over v may give.
func (v *Value) Element() *Value {
	switch {
	case v == nil:
		return nil
	case v.Kind == Union:
		return v.Map((*Value).Element)
	case v.Kind == List && v.Has(Exact):
		if v.element == nil {
			v.element = v.joinEvery(0, 1)
		}
		return v.element.Tainted(v.OwnTaint())
	case v.Kind == List:
		return v.Elem.Tainted(v.Taint)
	case v.Kind == Dict:
		return v.joinEvery(0, 2)
	case v.Kind == Unknown:
		return v
	}
	return Derived(v)
}

// Contents returns the items of a sequence or the values of a dict.
func (v *Value) Contents() *Value {
	return v.Map(func(option *Value) *Value {
		if option.Is(Dict) {
			return option.AnyValue()
		}
		return option.Element()
	})
}

// OwnTaint is the taint that a container has beyond that of its items.
func (v *Value) OwnTaint() Taint {
	if v.Taint == 0 || len(v.Items) > maxGuardedItems {
		return v.Taint
	}
	return v.Taint &^ Derived(v.Items...).Taints()
}

// joinEvery stops comparing once a union is full, so that long tables stay cheap.
func (v *Value) joinEvery(first, step int) *Value {
	items := v.Items
	if !v.Notable() {
		items = items[:min(len(items), (maxOptions+1)*step)]
	}
	var room [maxOptions + 1]*Value
	options := room[:0]
	for i := first; i < len(items); i += step {
		switch {
		case i < maxOptions*step || items[i].Notable():
			options = withOptions(options, items[i])
		case i < (maxOptions+1)*step:
			options = withOptions(options, nil)
		}
	}
	return v.arena.oneOf(options)
}

// Values returns the values of a Dict.
func (v *Value) Values() *Value { return AnyList(v.AnyValue(), math.NaN(), Lazy) }

// AnyValue returns any of the values of a Dict.
func (v *Value) AnyValue() *Value {
	if v.element == nil {
		v.element = v.joinEvery(1, 2)
	}
	return v.element.Tainted(v.OwnTaint())
}

// Pairs returns the items of a Dict.
func (v *Value) Pairs() *Value {
	pair := NewList([]*Value{v.Element(), v.AnyValue()}, Frozen)
	return AnyList(pair, math.NaN(), Lazy)
}

// Lookup returns what a Dict may hold under key, and whether it certainly holds that.
func (v *Value) Lookup(key *Value) (found *Value, certain bool) {
	if !v.Has(Exact) || !isScalar(key) || len(v.Items) > 2*maxGuardedItems {
		return v.AnyValue(), false
	}
	found = Nothing
	for i := len(v.Items) - 2; i >= 0; i -= 2 {
		switch candidate := v.Items[i]; {
		case candidate.Is(Unknown) && candidate.Notable() && same(candidate, v.Items[i+1]): // one entry of a source is not the whole
			found = Join(found, nil)
		case !isScalar(candidate):
			found = Join(found, v.Items[i+1])
		case candidate.Kind == key.Kind && candidate.Text == key.Text && candidate.Num == key.Num:
			return Join(found, v.Items[i+1]), true
		}
	}
	return found, false
}

func isScalar(v *Value) bool {
	return v.Has(Exact) && len(v.Text) <= maxPath && (v.Kind == Number || v.Kind == Text || v.Kind == Bytes || v.Kind == None)
}

// Items returns what iterating over v gives, if each item is known and there are at most limit.
func (c *Calculator) Items(v *Value, limit int) ([]*Value, bool) {
	if v.IsRange() && v.Num <= float64(limit) && c.Spend(int(v.Num)*valueCost) {
		return v.rangeItems(), true
	}
	if !v.Has(Exact) || v.Has(Unordered) || v.Num > float64(limit) || !c.Spend(len(v.Text)*valueCost+len(v.Items)) {
		return nil, false
	}
	var items []*Value
	switch v.Kind {
	case List:
		return v.Items, true
	case Bytes:
		for i := range len(v.Text) {
			items = append(items, NewInt(float64(v.Text[i])))
		}
	case Text:
		characters, ok := runes(v.Text)
		for _, character := range characters {
			items = append(items, NewText(Text, string(character)))
		}
		return items, ok
	default:
		return nil, false
	}
	return items, true
}

// Index returns v[index] for a sequence.
func (c *Calculator) Index(v, index *Value) *Value {
	if i, ok := index.Int(); ok && v.Has(Exact) {
		if i < 0 {
			i += int(v.Num)
		}
		switch {
		case i < 0 || i >= int(v.Num):
		case v.Kind == List:
			return v.Items[i]
		case v.Kind == Bytes:
			return NewInt(float64(v.Text[i]))
		default:
			return c.Slice(v, NewInt(float64(i)), NewInt(float64(i+1)), NoneValue)
		}
	}
	return v.Element().Bound()
}

// Slice returns v[lower:upper:step] for a sequence. An absent bound is None.
func (c *Calculator) Slice(v, lower, upper, step *Value) *Value {
	if v.Has(Exact) && c.Spend(len(v.Text)+len(v.Items)) {
		switch v.Kind {
		case List:
			if items, ok := slice(v.Items, lower, upper, step); ok {
				return NewList(items, v.Flags&Frozen)
			}
		case Bytes:
			if data, ok := slice([]byte(v.Text), lower, upper, step); ok {
				return NewText(Bytes, string(data))
			}
		case Text:
			characters, valid := runes(v.Text)
			if characters, ok := slice(characters, lower, upper, step); ok && valid {
				return NewText(Text, string(characters))
			}
		default:
		}
	}
	if v.Is(List) {
		return v.Shuffled(math.NaN())
	}
	if v.IsText() && v.Elem != nil { // a part of known text repeated, as in ("?, " * n)[:-2]
		return Pattern(v.Kind, Hole).Tainted(v.Taint)
	}
	return Derived(v)
}

func slice[T any](all []T, lower, upper, step *Value) ([]T, bool) {
	stride, ok := 1, true
	if !step.Is(None) {
		stride, ok = step.Int()
	}
	first, last := 0, len(all)
	if stride < 0 {
		first, last = -1, len(all)-1
	}
	bound := func(v *Value, absent int) int {
		if v.Is(None) {
			return absent
		}
		i, known := v.Int()
		ok = ok && known
		if i < 0 {
			i += len(all)
		}
		return min(max(i, first), last)
	}
	var picked []T
	if stride > 0 {
		for i, end := bound(lower, first), bound(upper, last); i < end; i += stride {
			picked = append(picked, all[i])
		}
	} else if stride < 0 {
		for i, end := bound(lower, last), bound(upper, first); i > end; i += stride {
			picked = append(picked, all[i])
		}
	}
	return picked, ok && stride != 0
}

func (c *Calculator) concatLists(a, b *Value) *Value {
	if a.Has(Exact) && b.Has(Exact) && len(a.Items)+len(b.Items) <= maxGuardedItems {
		return NewList(slices.Concat(a.Items, b.Items), a.Flags&Frozen)
	}
	return AnyList(Join(a.Element(), b.Element()), a.Num+b.Num, a.Flags&Frozen)
}

// NewRange returns range(start, stop, step).
func NewRange(start, stop, step *Value) *Value {
	if stop.Is(Length) {
		return RowsList(AnyNumber, stop, Iterator)
	}
	first, hasFirst := start.Amount()
	last, hasLast := stop.Amount()
	stride, hasStride := step.Amount()
	if !hasFirst || !hasLast || !hasStride || stride == 0 {
		return AnyList(AnyNumber, math.NaN(), Iterator)
	}
	numbers := AnyList(AnyNumber, max(math.Ceil((min(last, math.MaxFloat64)-first)/stride), 0), Iterator)
	if isScalar(start) && isScalar(stop) && isScalar(step) {
		numbers.Items = []*Value{start, step}
	}
	return numbers
}

// IsRange reports whether v is a range whose every number is known.
func (v *Value) IsRange() bool {
	return v.Is(List) && !v.Has(Exact) && len(v.Items) == 2
}

// Peak returns the largest number of a range, as one that is not exact.
func (v *Value) Peak() *Value {
	first := v.Items[0].Num
	return &Value{Kind: Number, Num: max(first, first+(v.Num-1)*v.Items[1].Num)}
}

// Middle returns the mean of a range's numbers, as one that is not exact.
func (v *Value) Middle() *Value {
	return &Value{Kind: Number, Num: v.Items[0].Num + (v.Num-1)/2*v.Items[1].Num}
}

func (v *Value) rangeItems() []*Value {
	items := make([]*Value, int(v.Num))
	for i := range items {
		items[i] = NewInt(v.Items[0].Num + float64(i)*v.Items[1].Num)
	}
	return items
}
