// Package value describes what is known of a Python value, and computes with
// that knowledge. Sizes are computed and never built. An operation whose Python
// meaning is not reproduced exactly gives a less known result, never a guess:
// known text decides what exec and getattr are taken to do.
package value

import "math"

// Kind says which fields of a Value have a meaning.
type Kind uint8

// The kinds of value.
const (
	Unknown   Kind = iota // Elem holds guarded things that it may be or contain
	Unbound               // no value at all
	Union                 // any one of Items
	None                  // None
	Number                // Num, or NaN
	Text                  // Text, with Hole for each unknown part; Num is the length, and Ref may hold its marks
	Bytes                 // as Text
	Path                  // as Text
	List                  // any sequence, set or iterator: Items if Exact, else Elem; Num is the length
	Dict                  // Items alternates keys and values if Exact; Elem is any value
	Array                 // Items is the shape and Num the size of one element
	Length                // the number of rows of the loaded data that Text names, if it is not empty
	Clock                 // the time now, plus Num seconds
	Elapsed               // the time since some start, plus Num seconds
	Name                  // something defined elsewhere; Elem is the receiver of a method
	Object                // what calling a Name made
	Function              // a local function; Elem is the receiver of a method
	Class                 // a local class
	Instance              // any instance of a local class
	Module                // a local module, or the running one
	Namespace             // the attributes of Elem, as a mapping
	Method                // the method Text of Elem
	Partial               // Elem with the keywords Items[0] and the leading arguments after it
	Code                  // compiled code whose text is Elem
)

// Flags qualify a value.
type Flags uint16

// The flags of a value.
const (
	Exact      Flags = 1 << iota // its content is known in full
	Guarded                      // it is or holds something that the policy guards
	Lazy                         // a List whose items are not in memory
	Frozen                       // a List that cannot change
	Unordered                    // a List that is a set
	Float                        // a Number that is not an integer
	Bool                         // a Number that prints as True or False
	Quoted                       // Text whose holes cannot carry the syntax of a shell or a query
	Mutable                      // a Union with an option that can change
	Descriptor                   // an Object that closes a file descriptor when it is dropped
	Passed                       // Text with a hole that a function's caller fills

	Iterator = Lazy | Frozen
)

// Taint is the set of sources that a value derives from, a bit each.
type Taint uint16

// These marks go along with a value where that is free. The other bits are the vocabulary's sources, which are followed at any cost.
const (
	Loaded  Taint = 1 << iota // read from a file
	Outside                   // from one of the vocabulary's inputs

	Passive = Loaded | Outside
)

// Hole stands for an unknown part of a text.
const Hole = "*"

// A Value never changes once made. The nil *Value is an ordinary unknown value.
type Value struct {
	Kind    Kind
	depth   uint8 // of nested containers
	Flags   Flags
	weight  uint16 // how many values a search for guarded ones visits
	Taint   Taint
	Num     float64
	Size    float64 // bytes of memory, or 0 if not known
	Text    string
	Items   []*Value
	Elem    *Value
	element *Value // remembers the join of a list's items or a dict's values
	arena   *Arena
	Ref     any // what the interpreter knows of a name, function, class or container
}

// Values without parts.
var (
	Nothing      = &Value{Kind: Unbound}
	NoneValue    = &Value{Kind: None, Flags: Exact}
	True         = &Value{Kind: Number, Flags: Exact | Bool, Num: 1}
	False        = &Value{Kind: Number, Flags: Exact | Bool}
	AnyNumber    = &Value{Kind: Number, Num: math.NaN()}
	AnyText      = &Value{Kind: Text, Text: Hole, Num: math.NaN()}
	passive      = [...]*Value{Loaded: {Taint: Loaded}, Outside: {Taint: Outside}, Passive: {Taint: Passive}}
	PassedText   = &Value{Kind: Text, Flags: Passed, Text: Hole, Num: math.NaN()}
	HarmlessText = Pattern(Text, Hole)
	AnyRows      = &Value{Kind: Length}
)

// Is reports whether v is of one kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Has reports whether v has any of the flags.
func (v *Value) Has(flags Flags) bool { return v != nil && v.Flags&flags != 0 }

// Name returns the canonical name of a Name, or of what made an Object. It is "" for any other value.
func (v *Value) Name() string {
	if !v.Is(Name) && !v.Is(Object) {
		return ""
	}
	return v.Ref.(interface{ CanonicalName() string }).CanonicalName()
}

// IsNamed reports whether v is exactly the thing with this canonical name.
func (v *Value) IsNamed(name string) bool { return v.Is(Name) && v.Name() == name }

// HoldsDescriptor reports whether v keeps a file or socket open.
func (v *Value) HoldsDescriptor() bool { return v.Has(Descriptor) }

// Taints returns the sources that v derives from.
func (v *Value) Taints() Taint {
	if v == nil {
		return 0
	}
	return v.Taint
}

// Bytes returns the memory that v is known to hold.
func (v *Value) Bytes() float64 {
	if v == nil {
		return 0
	}
	return v.Size
}

// Notable reports whether losing track of v could hide something from a policy.
func (v *Value) Notable() bool {
	return v != nil && (v.Flags&Guarded != 0 || v.Taint&^Passive != 0)
}

// IsMutable reports whether v is a container that can change.
func (v *Value) IsMutable() bool {
	return v != nil && (v.Kind == Dict || v.Kind == List && v.Flags&Frozen == 0)
}

// IsTracked reports whether v is a container with an identity under which changes can be recorded.
func (v *Value) IsTracked() bool { return v.IsMutable() && v.Ref != nil }

// ObjectBytes is Bytes for a value that is not shared with others.
func (v *Value) ObjectBytes() float64 {
	if v.Is(Number) && !v.Has(Exact) {
		return max(v.Size, NumberSize)
	}
	return v.Bytes()
}

// IsText reports whether v is text, bytes or a path.
func (v *Value) IsText() bool {
	return v != nil && (v.Kind == Text || v.Kind == Bytes || v.Kind == Path)
}

// ExactText returns the content of fully known text or bytes.
func (v *Value) ExactText() (string, bool) {
	if v.IsText() && v.Has(Exact) {
		return v.Text, true
	}
	return "", false
}

// Int returns a known integer that is small enough to count with.
func (v *Value) Int() (int, bool) {
	if v.Is(Number) && v.Flags&(Exact|Float) == Exact && math.Abs(v.Num) < 1<<31 {
		return int(v.Num), true
	}
	return 0, false
}

// Amount returns the largest number that v may be.
func (v *Value) Amount() (float64, bool) {
	return v.largest(func(option *Value) bool { return option.Kind == Number })
}

// Len returns the largest length that v may have; it is infinite for an endless iterator.
func (v *Value) Len() (float64, bool) {
	if v.Is(Array) && len(v.Items) > 0 {
		return v.Items[0].Amount()
	}
	return v.largest(func(option *Value) bool {
		return option.Kind == Text || option.Kind == Bytes || option.Kind == List || option.Kind == Dict
	})
}

// Trips returns how many passes a loop over v may make, or NaN.
func (v *Value) Trips() float64 {
	if trips, known := v.Len(); known {
		return trips
	}
	return math.NaN()
}

func (v *Value) largest(counts func(*Value) bool) (most float64, known bool) {
	for option := range v.Options {
		if option != nil && counts(option) && !math.IsNaN(option.Num) && (!known || option.Num > most) {
			most, known = option.Num, true
		}
	}
	return most, known
}

// Truth returns the truth of a known number, text or None.
func (v *Value) Truth() (truth, known bool) {
	switch {
	case !v.Has(Exact):
		return false, false
	case v.Kind == Number:
		return v.Num != 0, true
	case v.Kind == Text || v.Kind == Bytes:
		return v.Text != "", true
	}
	return false, v.Kind == None
}

// Tainted returns v with more sources.
func (v *Value) Tainted(taint Taint) *Value {
	if taint == 0 { // the usual case, apart so that it is inlined
		return v
	}
	return v.tainted(taint)
}

func (v *Value) tainted(taint Taint) *Value {
	switch {
	case taint&^v.Taints() == 0 || v == Nothing:
		return v
	case v == nil:
		return DerivedFrom(taint)
	case v.Kind == Union:
		return v.Map(func(option *Value) *Value { return option.Tainted(taint) })
	}
	tainted := v.arena.copyOf(v)
	tainted.Taint |= taint
	return tainted
}

// Untainted returns an unknown value that derives from v's other sources.
func (v *Value) Untainted(taint Taint) *Value {
	return DerivedFrom(v.Taints() &^ taint)
}

// Derived returns an unknown value that is computed from others.
func Derived(from ...*Value) *Value {
	var taint Taint
	for _, v := range from {
		taint |= v.Taints()
	}
	return DerivedFrom(taint)
}

// DerivedFrom returns an unknown value that has these sources.
func DerivedFrom(taint Taint) *Value {
	if taint <= Passive {
		return passive[taint]
	}
	return &Value{Taint: taint}
}

// BoolOf returns True or False.
func BoolOf(truth bool) *Value {
	if truth {
		return True
	}
	return False
}
