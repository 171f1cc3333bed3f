package value

import (
	"math"

	"github.com/go-python/gpython/ast"
)

// exactInts is where float64 stops holding every integer.
const exactInts = 1 << 53

// bitsPerByte allows for CPython's keeping 30 bits in every four bytes.
const bitsPerByte = 7.5

// smallInts spares most numbers an allocation. An arena has its own, through which what is made of them finds it.
var smallInts = smallIntsOf(nil)

func smallIntsOf(a *Arena) *[17]Value {
	ints := new([17]Value)
	for n := range ints {
		ints[n] = Value{Kind: Number, Flags: Exact, Num: float64(n), arena: a}
	}
	return ints
}

// NewInt returns an integer; one past 2**53 is known only roughly.
func NewInt(n float64) *Value { return (*Arena)(nil).Int(n) }

// Int is NewInt in an arena.
func (a *Arena) Int(n float64) *Value {
	switch {
	case math.IsNaN(n):
		return AnyNumber
	case 0 <= n && n < float64(len(smallInts)):
		if a == nil {
			return &smallInts[int(n)]
		} else if a.smallInts == nil {
			a.smallInts = smallIntsOf(a)
		}
		return &a.smallInts[int(n)]
	case math.Abs(n) < exactInts:
		v := a.New(Number)
		v.Flags, v.Num = Exact, n
		return v
	}
	return HugeInt(math.Log2(min(math.Abs(n), math.MaxFloat64)), n < 0)
}

// HugeInt returns an integer known by its number of bits.
func HugeInt(bits float64, negative bool) *Value {
	huge := &Value{Kind: Number, Num: math.Exp2(bits), Size: bits / bitsPerByte}
	if negative {
		huge.Num = -huge.Num
	}
	return huge
}

// Float returns a float.
func (a *Arena) Float(n float64) *Value {
	if math.IsNaN(n) {
		return AnyNumber
	}
	v := a.New(Number)
	v.Flags, v.Num = Exact|Float, n
	return v
}

func (v *Value) bits() float64 {
	if v.Size > 0 {
		return v.Size * bitsPerByte
	}
	return math.Log2(max(math.Abs(v.Num), 1))
}

// Unary applies a unary operator.
func Unary(op ast.UnaryOpNumber, v *Value) *Value {
	if truth, known := v.Truth(); op == ast.Not && known && !v.Is(Union) {
		return BoolOf(!truth)
	}
	switch {
	case op == ast.Not:
		return nil
	case !v.Is(Number):
		return Derived(v)
	case op == ast.USub:
		return arithmetic(ast.Sub, False, v)
	case op == ast.Invert:
		return arithmetic(ast.Sub, NewInt(-1), v)
	}
	return arithmetic(ast.Add, False, v)
}

func arithmetic(op ast.OperatorNumber, a, b *Value) *Value {
	x, y := a.Num, b.Num
	if math.IsNaN(x) || math.IsNaN(y) {
		return AnyNumber
	}
	exact := a.Has(Exact) && b.Has(Exact)
	integers := !a.Has(Float) && !b.Has(Float)
	if huge := hugeResult(op, a, b); integers && huge != nil {
		return huge
	}
	var n float64
	switch op {
	case ast.Add:
		n = x + y
	case ast.Sub:
		n = x - y
	case ast.Mult:
		n = x * y
	case ast.Div:
		n, integers = x/y, false
	case ast.FloorDiv:
		n, exact = math.Floor(x/y), exact && integers && math.Abs(x) < 1<<48
	case ast.Pow:
		// Only small powers of integers are rounded as Python rounds them.
		n, integers = math.Pow(x, y), integers && y >= 0
		exact = exact && integers
	case ast.LShift:
		n = x * math.Exp2(y)
	case ast.RShift:
		n = math.Floor(x / math.Exp2(min(y, 1000)))
	default:
		return bitwise(op, a, b, exact && integers)
	}
	var result *Value
	switch {
	case y == 0 && (op == ast.Div || op == ast.FloorDiv):
		return AnyNumber
	case integers:
		result = arenaOf(a, b).Int(n)
	default:
		result = arenaOf(a, b).Float(n)
	}
	if !exact && result.Has(Exact) {
		return &Value{Kind: Number, Flags: result.Flags &^ Exact, Num: n}
	}
	return result
}

// hugeResult sizes the integer results that float64 cannot hold.
func hugeResult(op ast.OperatorNumber, a, b *Value) *Value {
	var bits float64
	switch op {
	case ast.Pow:
		bits = a.bits() * b.Num
	case ast.LShift:
		bits = (a.bits() + b.Num) * min(math.Abs(a.Num), 1)
	case ast.Mult:
		bits = (a.bits() + b.bits()) * min(math.Abs(a.Num), math.Abs(b.Num), 1)
	default:
	}
	if bits > 1000 {
		return HugeInt(bits, op != ast.Pow && a.Num < 0 != (b.Num < 0))
	}
	return nil
}

func bitwise(op ast.OperatorNumber, a, b *Value, exact bool) *Value {
	if !exact {
		return AnyNumber
	}
	x, y := int64(a.Num), int64(b.Num)
	switch {
	case op == ast.Modulo && y != 0:
		return NewInt(float64((x%y + y) % y))
	case a.Has(Bool) && b.Has(Bool):
		return AnyNumber
	case op == ast.BitAnd:
		return NewInt(float64(x & y))
	case op == ast.BitOr:
		return NewInt(float64(x | y))
	case op == ast.BitXor:
		return NewInt(float64(x ^ y))
	}
	return AnyNumber
}

// Compare returns the outcome of comparing two known numbers or texts, or nil.
func Compare(op ast.CmpOp, a, b *Value) *Value {
	if !isScalar(a) || !isScalar(b) || a.Kind != b.Kind {
		return nil
	}
	equal := a.Num == b.Num && a.Text == b.Text
	switch {
	case op == ast.Eq || op == ast.NotEq:
		return BoolOf(equal == (op == ast.Eq))
	case a.Kind != Number:
		return nil
	case op == ast.Lt || op == ast.GtE:
		return BoolOf(a.Num < b.Num == (op == ast.Lt))
	case op == ast.Gt || op == ast.LtE:
		return BoolOf(a.Num > b.Num == (op == ast.Gt))
	}
	return nil
}

// Deadline returns the seconds after which comparing two readings of the clock changes its outcome.
func Deadline(a, b *Value) (float64, bool) {
	if b.Is(Elapsed) {
		a, b = b, a
	}
	if a.Is(Clock) && b.Is(Clock) || a.Is(Elapsed) && b.Is(Number) && !math.IsNaN(b.Num) {
		return math.Abs(b.Num - a.Num), true
	}
	return 0, false
}

func clockArithmetic(op ast.OperatorNumber, a, b *Value) *Value {
	if op == ast.Add && a.Kind == Number {
		a, b = b, a
	}
	switch {
	case op == ast.Sub && a.Kind == Clock && b.Kind == Clock:
		return &Value{Kind: Elapsed, Num: a.Num - b.Num}
	case b.Kind != Number || math.IsNaN(b.Num):
		return nil
	case op == ast.Add:
		return &Value{Kind: a.Kind, Num: a.Num + b.Num}
	case op == ast.Sub:
		return &Value{Kind: a.Kind, Num: a.Num - b.Num}
	}
	return nil
}
