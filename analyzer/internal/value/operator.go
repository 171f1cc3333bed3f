package value

import (
	"math"
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"
)

// valueCost is the budget's price for making one Value, in bytes.
const valueCost = 96

// maxShape is the longest repetition of a list whose items are kept one by one, as for the shape [n] * 2.
const maxShape = 8

// A Calculator computes known values under a budget of bytes. Once that is
// spent, results are merely less known.
type Calculator struct {
	*Arena
	Budget int
}

// Spend takes bytes from the budget, if they are there.
func (c *Calculator) Spend(bytes int) bool {
	if bytes > c.Budget {
		return false
	}
	c.Budget -= bytes
	return true
}

// Cross applies f to each pair of values that a and b may be.
func (c *Calculator) Cross(a, b *Value, f func(a, b *Value) *Value) *Value {
	if !a.Is(Union) && !b.Is(Union) {
		return f(a, b)
	}
	if pairs := a.count() * b.count(); pairs > 2*maxOptions || !c.Spend(pairs*valueCost) {
		return Opaque(a, b)
	}
	var room [maxOptions + 1]*Value
	options := room[:0]
	for x := range a.Options {
		for y := range b.Options {
			options = withOptions(options, f(x, y))
		}
	}
	return c.oneOf(options)
}

func (v *Value) count() int {
	if v.Is(Union) {
		return len(v.Items)
	}
	return 1
}

// Binary applies a binary operator.
func (c *Calculator) Binary(op ast.OperatorNumber, a, b *Value) *Value {
	if a == nil && b == nil {
		return nil
	}
	return c.Cross(a, b, func(x, y *Value) *Value {
		return c.binary(op, x, y).Tainted(x.Taints() | y.Taints())
	})
}

func (c *Calculator) binary(op ast.OperatorNumber, a, b *Value) *Value {
	switch {
	case a.Is(Number) && b.Is(Number):
		return arithmetic(op, a, b)
	case op == ast.Div && (a.Is(Path) || b.IsText()):
		return c.JoinPath(Path, a, b)
	case op == ast.Modulo && a.IsText():
		return c.percent(a, b)
	case op == ast.Add && (a.IsText() || b.IsText()):
		return c.Concat(a, b)
	case op == ast.Add && a.Is(List) && b.Is(List):
		return c.concatLists(a, b)
	case op == ast.Mult && (a.IsText() || a.Is(List)):
		return c.repeat(a, b)
	case op == ast.Mult && (b.IsText() || b.Is(List)):
		return c.repeat(b, a)
	case a.Has(Guarded) || b.Has(Guarded):
		return merged(a, b)
	case op == ast.Add && isWords(a) && (b == nil || b.Is(Unknown) || b.Is(Name)):
		return AnyList(Join(a.Element(), nil), math.NaN(), a.Flags&Frozen)
	case a == nil || b == nil:
		return nil
	case a.Kind == Clock || a.Kind == Elapsed || b.Kind == Clock:
		return clockArithmetic(op, a, b)
	case a.Kind == Array && b.Kind == Array:
		return broadcast(a, b)
	case a.Kind == Array && b.Kind == Number:
		return a
	case b.Kind == Array && a.Kind == Number:
		return b
	case a.Kind == Length && b.Kind == Number && (op == ast.Add || op == ast.Sub):
		return a
	}
	return nil
}

// isWords reports whether v may be the start of a command, as in ["git", "push"] + options.
func isWords(v *Value) bool {
	return v.Is(List) && (slices.ContainsFunc(v.Items[:min(len(v.Items), 2)], (*Value).IsText) || v.Elem.Is(Union))
}

// merged stands for any operator on containers, such as | on dicts or + with an unknown list.
func merged(a, b *Value) *Value {
	return Join(a, b).Map(func(v *Value) *Value {
		switch {
		case v.Is(List):
			return v.Shuffled(math.NaN())
		case v.Is(Dict):
			return AnyDict(v.Element(), v.AnyValue())
		}
		return Opaque(v)
	})
}

func (c *Calculator) repeat(v, times *Value) *Value {
	count := math.NaN()
	if times.Is(Number) {
		count = max(times.Num, 0)
	}
	length := v.Num * count
	if n, ok := times.Int(); ok && v.Kind == List && v.Has(Exact) && 0 < n && length <= maxShape {
		return NewList(slices.Repeat(v.Items, n), v.Flags&Frozen)
	}
	if v.Kind == List {
		repeated := AnyList(v.Element(), length, v.Flags&Frozen)
		if times.Is(Length) {
			repeated.Items = []*Value{times}
		}
		return repeated
	}
	if n, ok := times.Int(); ok && v.Has(Exact) && length <= maxPath && c.Spend(max(n, 0)*len(v.Text)) {
		return NewText(v.Kind, strings.Repeat(v.Text, max(n, 0)))
	}
	return copiesOf(v, length)
}

// RowsList returns a list as long as some loaded data.
func RowsList(element, rows *Value, flags Flags) *Value {
	list := AnyList(element, math.NaN(), flags)
	list.Items = []*Value{rows}
	return list
}

// NewArray returns a dense array. An unknown extent is nil.
func NewArray(shape []*Value, itemSize float64) *Value {
	array := &Value{Kind: Array, Num: itemSize, Size: itemSize}
	for _, extent := range shape {
		n, known := extent.Amount()
		array.Size *= max(n, 0)
		if extent = extent.asRows(); known {
			extent = NewInt(n)
		}
		array.Items = append(array.Items, extent)
	}
	if math.IsNaN(array.Size) {
		array.Size = 0
	}
	return array
}

func broadcast(a, b *Value) *Value {
	if len(a.Items) < len(b.Items) {
		a, b = b, a
	}
	shape := slices.Clone(a.Items)
	for i, extent := range b.Items {
		at := len(shape) - len(b.Items) + i
		if n, known := shape[at].Int(); known && n == 1 {
			shape[at] = extent
		}
	}
	return NewArray(shape, max(a.Num, b.Num))
}

// IsSquare reports whether v is an array with two extents as long as the same loaded data.
func (v *Value) IsSquare() bool {
	if !v.Is(Array) {
		return false
	}
	for i, a := range v.Items {
		for _, b := range v.Items[:i] {
			if a.Is(Length) && b.Is(Length) && (a.Text == b.Text || a == AnyRows || b == AnyRows) {
				return true
			}
		}
	}
	return false
}

// asRows returns the length of loaded data that v may be, or nil.
func (v *Value) asRows() *Value {
	for option := range v.Options {
		if option.Is(Length) {
			return option
		}
	}
	return nil
}

// Rows returns the length of a list that is as long as some loaded data, or nil.
func (v *Value) Rows() *Value {
	if v.Is(List) && !v.Has(Exact) && len(v.Items) == 1 {
		return v.Items[0]
	}
	return nil
}
