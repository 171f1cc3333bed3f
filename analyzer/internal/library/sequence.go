package library

import (
	"math"
	"slices"
	"strconv"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// addSequences models the functions that make and consume sequences.
func (l Models) addSequences() {
	l.def("builtins", "range", modelRange)
	l.def("builtins", "len", modelLen)
	l.def("builtins", "list tuple sorted set frozenset", modelCollect)
	l.def("builtins", "dict", modelDict)
	l.def("builtins", "dict.fromkeys", func(c *Call) *value.Value {
		return value.AnyDict(materialize(c, c.Name, c.First(), value.EntrySize).Elem, c.ArgOr(1, "", value.NoneValue))
	})
	l.def("builtins", "reversed", modelReversed)
	l.def("builtins", "iter", modelIter)
	l.Add("builtins", "next", Model{Call: modelNext, Ways: cost.UnknownCall})
	l.def("builtins", "enumerate", modelEnumerate)
	l.def("builtins", "zip", modelZip)
	l.def("builtins", "filter", modelFilter)
	l.def("builtins", "sum min max", modelAggregate)
	l.def("builtins", "any all", modelInert)
	l.def("random", "choice", func(c *Call) *value.Value { return c.Interp.Element(c.First()) })
	l.def("random", "choices sample", modelSample)
	l.def("random", "shuffle", func(c *Call) *value.Value { return c.Interp.HandOver(c.First()).Bound() })
	l.def("tqdm", "tqdm auto.tqdm notebook.tqdm", modelFirst)
	l.def("tqdm", "trange", modelRange)
	l.def("itertools", "count", func(*Call) *value.Value { return value.Endless(value.AnyNumber) })
	l.def("itertools", "cycle", func(c *Call) *value.Value { return value.Endless(c.Interp.Element(c.First())) })
	l.def("itertools", "repeat", modelRepeat)
	l.def("itertools", "product permutations combinations combinations_with_replacement", modelCombinatorics)
	l.def("collections", "deque", modelDeque)
	l.def("collections.deque", "append appendleft", func(c *Call) *value.Value {
		c.Interp.Store(c.Receiver, nil, c.First())
		return nil
	})
	l.def("array", "array", modelTypedArray)
}

func modelRange(c *Call) *value.Value {
	start, stop := value.False, c.First()
	if second, given := c.Find(1, ""); given {
		start, stop = stop, second.Value
	}
	c.Cost.NeedsValues = c.Cost.NeedsValues || stop == nil
	return value.NewRange(start, stop, c.ArgOr(2, "", value.True))
}

func modelLen(c *Call) *value.Value {
	of := c.First()
	if length, known := of.Len(); known && !of.Is(value.Union) {
		return value.NewInt(length)
	}
	if rows := of.Rows(); rows != nil {
		return rows
	}
	if measured, _ := c.Find(0, ""); of.Taints()&value.Loaded != 0 {
		return RowsOf(measured.Node)
	}
	return value.AnyNumber
}

// RowsOf returns the length of the loaded data in a variable. That of any other expression is like no other.
func RowsOf(data syntax.Expr) *value.Value {
	name := syntax.VariableName(data)
	if name == "" && data != nil {
		start, _ := syntax.Span(data)
		name = strconv.Itoa(start)
	}
	return &value.Value{Kind: value.Length, Text: name}
}

func modelCollect(c *Call) *value.Value {
	over, given := c.Find(0, "iterable")
	var flags value.Flags
	if c.Name == "builtins.tuple" || c.Name == "builtins.frozenset" {
		flags = value.Frozen
	}
	if !given {
		return value.NewList(nil, flags|value.Unordered)
	}
	if key := c.Arg(-1, "key"); key != nil {
		c.Interp.Apply(key, c.Interp.Element(over.Value))
	}
	isSet := c.Name == "builtins.set" || c.Name == "builtins.frozenset"
	if over.Value.Has(value.Exact) && !isSet && c.Name != "builtins.sorted" {
		if items, known := c.Calc.Items(over.Value, value.MaxUnrolled); known {
			return value.NewList(items, flags)
		}
	}
	if isSet && !over.Value.IsRange() {
		// Equal items count once, so nothing is known of the length.
		element := c.Interp.Element(over.Value)
		if !element.Has(value.Guarded) {
			element = element.Untainted(value.Loaded)
		}
		return value.AnyList(element, math.NaN(), flags)
	}
	slot := float64(value.SlotSize)
	if isSet {
		slot = value.EntrySize
	}
	return materialize(c, c.Name, over.Value, slot)
}

// modelDeque takes a deque as a list, unless it has a bound and so keeps nothing for long.
func modelDeque(c *Call) *value.Value {
	if !c.ArgOr(1, "maxlen", value.NoneValue).Is(value.None) {
		return modelObject(c).Tainted(c.Taint())
	}
	return materialize(c, c.Name, c.ArgOr(0, "iterable", value.NewList(nil, 0)), value.SlotSize)
}

func modelDict(c *Call) *value.Value {
	var entries []*value.Value
	if from, given := c.Find(0, ""); given {
		switch {
		case len(c.Keywords) == 0 && (from.Value.Is(value.Namespace) || from.Value.IsNamed("os.environ") || from.Value.IsNamed("sys.modules")):
			return from.Value
		case from.Value.Is(value.Dict) && from.Value.Has(value.Exact):
			entries = slices.Clone(from.Value.Items)
		case from.Value.Is(value.List):
			materialize(c, c.Name, from.Value, value.EntrySize)
			pair := from.Value.Element().Bound()
			entries = append(entries, value.Join(c.Interp.Item(pair, value.False), nil), c.Interp.Item(pair, value.True))
		default:
			entries = append(entries, nil, value.Join(from.Value.Contents(), value.Derived(from.Value)))
		}
	}
	for _, k := range c.Keywords {
		entries = append(entries, value.NewText(value.Text, k.Name), k.Value)
	}
	return value.NewDict(entries)
}

func modelReversed(c *Call) *value.Value {
	if items, known := c.Calc.Items(c.First(), value.MaxUnrolled); known && c.First().Has(value.Exact) {
		items = slices.Clone(items)
		slices.Reverse(items)
		return value.NewList(items, value.Iterator)
	}
	return value.AnyList(c.Interp.Element(c.First()), c.First().Trips(), value.Iterator)
}

func modelIter(c *Call) *value.Value {
	if len(c.Args) < 2 {
		return value.AnyList(c.Interp.Element(c.First()), math.NaN(), value.Iterator)
	}
	if sentinel, known := c.Args[1].Value.Int(); known && sentinel != 0 && c.First().IsNamed("builtins.int") {
		return value.Endless(value.False)
	}
	return value.AnyList(c.Interp.Apply(c.First()), math.NaN(), value.Iterator)
}

func modelNext(c *Call) *value.Value {
	return value.Join(c.Interp.Element(c.First()), c.ArgOr(1, "", value.Nothing))
}

func modelEnumerate(c *Call) *value.Value {
	over := c.First()
	first, hasFirst := c.ArgOr(1, "start", value.False).Int()
	if over.Is(value.Text) || over.Is(value.Bytes) {
		if items, known := c.Calc.Items(over, value.MaxUnrolled); known && hasFirst {
			for i, item := range items {
				items[i] = value.NewList([]*value.Value{value.NewInt(float64(first + i)), item}, value.Frozen)
			}
			return value.NewList(items, value.Iterator)
		}
	}
	pair := value.NewList([]*value.Value{value.AnyNumber, c.Interp.Element(over)}, value.Frozen)
	return value.AnyList(pair, over.Trips(), value.Iterator)
}

func modelZip(c *Call) *value.Value {
	if c.Rest != value.Nothing {
		return value.Opaque(c.Positional()...)
	}
	elements, length := c.Positional(), math.Inf(1)
	for i, over := range elements {
		elements[i], length = c.Interp.Element(over), min(length, over.Trips())
	}
	if len(elements) == 0 {
		length = 0
	}
	return value.AnyList(value.NewList(elements, value.Frozen), length, value.Iterator)
}

func modelFilter(c *Call) *value.Value {
	element := c.Interp.Element(c.Arg(1, ""))
	c.Interp.Apply(c.First(), element)
	return value.AnyList(element, math.NaN(), value.Iterator)
}

func modelAggregate(c *Call) *value.Value {
	over := c.First()
	if key := c.Arg(-1, "key"); key != nil {
		c.Interp.Apply(key, c.Interp.Element(over))
	}
	if len(c.Args) == 2 && c.Name != "builtins.sum" {
		a, b := over, c.Args[1].Value
		if a.Is(value.Number) && b.Is(value.Number) && a.Has(value.Exact) && b.Has(value.Exact) && len(c.Keywords) == 0 {
			if a.Num < b.Num == (c.Name == "builtins.max") {
				return b
			}
			return a
		}
	}
	if over.Has(value.Lazy) {
		c.charge(cost.Steps, over.Trips())
	}
	return value.Opaque(c.Positional()...)
}

// amountOf returns the largest number that v may be, or NaN.
func amountOf(v *value.Value) float64 {
	if amount, known := v.Amount(); known {
		return amount
	}
	return math.NaN()
}

func modelSample(c *Call) *value.Value {
	position := 1
	if c.Name == "random.choices" {
		position = -1
	}
	sample := value.AnyList(c.Interp.Element(c.First()), amountOf(c.Arg(position, "k")), 0)
	c.allocate(sample.Size)
	return sample
}

func modelRepeat(c *Call) *value.Value {
	times, given := c.Find(1, "times")
	if !given {
		return value.Endless(c.First())
	}
	return value.AnyList(c.First(), amountOf(times.Value), value.Iterator)
}

// tupleSize is what CPython spends on a tuple before its items.
const tupleSize = 40

func modelCombinatorics(c *Call) *value.Value {
	n, element := c.First().Trips(), c.Interp.Element(c.First())
	width, known := c.ArgOr(1, "r", value.NewInt(n)).Amount()
	var count float64
	switch c.Name {
	case "itertools.product":
		width, known = c.ArgOr(-1, "repeat", value.True).Amount()
		count = 1
		for _, over := range c.Positional() {
			count, element = count*math.Pow(over.Trips(), width), value.Join(element, c.Interp.Element(over))
		}
		width *= float64(len(c.Args))
	case "itertools.permutations":
		count = math.Exp(logFactorial(n) - logFactorial(n-width))
	case "itertools.combinations_with_replacement":
		n += width - 1
		fallthrough
	default:
		count = math.Exp(logFactorial(n) - logFactorial(n-width) - logFactorial(width))
	}
	if !known {
		count = math.NaN()
	}
	c.Cost.NeedsValues = true
	item := value.AnyList(element, width, value.Frozen)
	item.Size += tupleSize
	return value.AnyList(item, min(math.Round(count), math.MaxFloat64), value.Iterator)
}

// modelTypedArray takes an array.array as bytes, so that repeating it is sized rightly.
func modelTypedArray(c *Call) *value.Value {
	code, _ := c.First().ExactText()
	width := map[string]float64{"b": 1, "B": 1, "h": 2, "H": 2, "i": 4, "I": 4, "f": 4, "l": 8, "L": 8, "q": 8, "Q": 8, "d": 8}[code]
	array := value.SizedText(value.Bytes, max(width, 1)*c.Arg(1, "").Trips())
	c.allocate(array.Size)
	return array.Tainted(c.Taint())
}

func materialize(c *Call, name string, over *value.Value, slot float64) *value.Value {
	return c.Cost.Materialize(c.At, name, over, c.Interp.Element(over), slot)
}
