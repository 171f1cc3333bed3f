package resolve

import (
	"math"
	"slices"
	"strconv"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

const iterator = value.Lazy | value.Frozen

// addSequences models the functions that make and consume sequences.
func (l library) addSequences() {
	l.def("builtins", "range", modelRange)
	l.def("builtins", "len", modelLen)
	l.def("builtins", "list tuple sorted set frozenset", modelCollect)
	l.def("builtins", "dict", modelDict)
	l.def("builtins", "dict.fromkeys", func(w *walker, c *call) *value.Value {
		return value.AnyDict(w.materialize(c.at, c.name, c.first(), value.EntrySize).Elem, c.argOr(1, "", value.NoneValue))
	})
	l.def("builtins", "reversed", modelReversed)
	l.def("builtins", "iter", modelIter)
	l.add("builtins", "next", model{call: modelNext, ways: unknownCall})
	l.def("builtins", "enumerate", modelEnumerate)
	l.def("builtins", "zip", modelZip)
	l.def("builtins", "map", modelMap)
	l.def("builtins", "filter", modelFilter)
	l.def("builtins", "sum min max", modelAggregate)
	l.def("builtins", "any all", modelInert)
	l.def("random", "choice", func(w *walker, c *call) *value.Value { return w.element(nil, c.first()) })
	l.def("random", "choices sample", modelSample)
	l.def("random", "shuffle", func(w *walker, c *call) *value.Value { return w.handOver(c, c.first()).Bound() })
	l.def("tqdm", "tqdm auto.tqdm notebook.tqdm", modelFirst)
	l.def("tqdm", "trange", modelRange)
	l.def("itertools", "count", func(*walker, *call) *value.Value { return endless(value.AnyNumber) })
	l.def("itertools", "cycle", func(w *walker, c *call) *value.Value { return endless(w.element(nil, c.first())) })
	l.def("itertools", "repeat", modelRepeat)
	l.def("itertools", "product permutations combinations combinations_with_replacement", modelCombinatorics)
	l.def("collections", "deque", modelDeque)
	l.def("collections.deque", "append appendleft", func(w *walker, c *call) *value.Value {
		w.store(c.at, c.receiverNode(), c.receiver, nil, c.first())
		return nil
	})
	l.def("array", "array", modelTypedArray)
}

func modelRange(w *walker, c *call) *value.Value {
	start, stop := value.False, c.first()
	if second, given := c.find(1, ""); given {
		start, stop = stop, second.value
	}
	w.curious = w.curious || stop == nil
	return value.NewRange(start, stop, c.argOr(2, "", value.True))
}

func modelLen(_ *walker, c *call) *value.Value {
	of := c.first()
	if length, known := of.Len(); known && !of.Is(value.Union) {
		return value.NewInt(length)
	}
	if rows := of.Rows(); rows != nil {
		return rows
	}
	if measured, _ := c.find(0, ""); of.Taints()&value.Loaded != 0 {
		return rowsOf(measured.node)
	}
	return value.AnyNumber
}

// rowsOf returns the length of the loaded data in a variable. That of any other expression is like no other.
func rowsOf(data syntax.Expr) *value.Value {
	name := variableName(data)
	if name == "" && data != nil {
		start, _ := syntax.Span(data)
		name = strconv.Itoa(start)
	}
	return &value.Value{Kind: value.Length, Text: name}
}

// materialize charges for holding all of a sequence in memory, and returns it as a list.
func (w *walker) materialize(at site, name string, over *value.Value, slot float64) *value.Value {
	element, length := w.element(nil, over), tripsOver(over)
	list := value.AnyList(element, length, 0).Tainted(over.Taints())
	if over.Has(value.Lazy) && length > 0 {
		list.Size = length * (slot + objectBytes(element))
		w.allocate(at, name, list.Size)
		w.keepDescriptors(at, element, length)
	}
	return list
}

func modelCollect(w *walker, c *call) *value.Value {
	over, given := c.find(0, "iterable")
	var flags value.Flags
	if c.name == "builtins.tuple" || c.name == "builtins.frozenset" {
		flags = value.Frozen
	}
	if !given {
		return value.NewList(nil, flags|value.Unordered)
	}
	if key := c.arg(-1, "key"); key != nil {
		w.callEach(c, key, w.element(nil, over.value))
	}
	isSet := c.name == "builtins.set" || c.name == "builtins.frozenset"
	if over.value.Has(value.Exact) && !isSet && c.name != "builtins.sorted" {
		if items, known := w.Items(over.value, maxUnrolled); known {
			return value.NewList(items, flags)
		}
	}
	if isSet && !over.value.IsRange() {
		// Equal items count once, so nothing is known of the length.
		element := w.element(nil, over.value)
		if !element.Has(value.Guarded) {
			element = element.Untainted(value.Loaded)
		}
		return value.AnyList(element, math.NaN(), flags)
	}
	slot := float64(value.SlotSize)
	if isSet {
		slot = value.EntrySize
	}
	return w.materialize(c.at, c.name, over.value, slot)
}

// modelDeque takes a deque as a list, unless it has a bound and so keeps nothing for long.
func modelDeque(w *walker, c *call) *value.Value {
	if !c.argOr(1, "maxlen", value.NoneValue).Is(value.None) {
		return modelObject(w, c).Tainted(c.taint())
	}
	return w.materialize(c.at, c.name, c.argOr(0, "iterable", value.NewList(nil, 0)), value.SlotSize)
}

// callEach calls a function that a library applies to each item. Its costs are not multiplied.
func (w *walker) callEach(c *call, function *value.Value, args ...*value.Value) *value.Value {
	costs, before := len(w.costs), w.exits
	result := w.callWith(c.at, function, args...)
	w.markConditional(costs)
	w.exits = before
	return result
}

func modelDict(w *walker, c *call) *value.Value {
	var entries []*value.Value
	if from, given := c.find(0, ""); given {
		sym := symbolOf(from.value)
		switch {
		case len(c.keywords) == 0 && (from.value.Is(value.Namespace) || sym != nil && sym.model.mapping):
			return from.value
		case from.value.Is(value.Dict) && from.value.Has(value.Exact):
			entries = slices.Clone(from.value.Items)
		case from.value.Is(value.List):
			w.materialize(c.at, c.name, from.value, value.EntrySize)
			pair := from.value.Element().Bound()
			entries = append(entries, value.Join(w.item(c.at, pair, value.False), nil), w.item(c.at, pair, value.True))
		default:
			entries = append(entries, nil, value.Join(contents(from.value), value.Derived(from.value)))
		}
	}
	for _, k := range c.keywords {
		entries = append(entries, value.NewText(value.Text, k.name), k.value)
	}
	return value.NewDict(entries)
}

func modelReversed(w *walker, c *call) *value.Value {
	if items, known := w.Items(c.first(), maxUnrolled); known && c.first().Has(value.Exact) {
		items = slices.Clone(items)
		slices.Reverse(items)
		return value.NewList(items, iterator)
	}
	return value.AnyList(w.element(nil, c.first()), tripsOver(c.first()), iterator)
}

func modelIter(w *walker, c *call) *value.Value {
	if len(c.args) < 2 {
		return value.AnyList(w.element(nil, c.first()), math.NaN(), iterator)
	}
	if sentinel, known := c.args[1].value.Int(); known && sentinel != 0 && isNamed(c.first(), "builtins.int") {
		return endless(value.False)
	}
	return value.AnyList(w.callEach(c, c.first()), math.NaN(), iterator)
}

func modelNext(w *walker, c *call) *value.Value {
	return value.Join(w.element(nil, c.first()), c.argOr(1, "", value.Nothing))
}

func modelEnumerate(w *walker, c *call) *value.Value {
	over := c.first()
	first, hasFirst := c.argOr(1, "start", value.False).Int()
	if over.Is(value.Text) || over.Is(value.Bytes) {
		if items, known := w.Items(over, maxUnrolled); known && hasFirst {
			for i, item := range items {
				items[i] = value.NewList([]*value.Value{value.NewInt(float64(first + i)), item}, value.Frozen)
			}
			return value.NewList(items, iterator)
		}
	}
	pair := value.NewList([]*value.Value{value.AnyNumber, w.element(nil, over)}, value.Frozen)
	return value.AnyList(pair, tripsOver(over), iterator)
}

func modelZip(w *walker, c *call) *value.Value {
	if c.rest != value.Nothing {
		return value.Opaque(c.positional()...)
	}
	elements, length := c.positional(), math.Inf(1)
	for i, over := range elements {
		elements[i], length = w.element(nil, over), min(length, tripsOver(over))
	}
	if len(elements) == 0 {
		length = 0
	}
	return value.AnyList(value.NewList(elements, value.Frozen), length, iterator)
}

func modelMap(w *walker, c *call) *value.Value {
	args := c.positional()
	if len(args) < 2 {
		return nil
	}
	if len(args) == 2 && args[1].Has(value.Exact) && w.spare > 0 {
		if items, known := w.Items(args[1], maxUnrolled); known && len(items) > 0 {
			results := make([]*value.Value, len(items))
			for i, item := range items {
				results[i] = w.callEach(c, args[0], item)
			}
			w.spare -= len(items)
			return value.NewList(results, iterator)
		}
	}
	length := math.Inf(1)
	for i, over := range args[1:] {
		args[1+i], length = w.element(nil, over), min(length, tripsOver(over))
	}
	result := w.callEach(c, args[0], args[1:]...)
	w.refer(c.at, result, useValue)
	return value.AnyList(result, length, iterator)
}

func modelFilter(w *walker, c *call) *value.Value {
	element := w.element(nil, c.arg(1, ""))
	w.callEach(c, c.first(), element)
	return value.AnyList(element, math.NaN(), iterator)
}

func modelAggregate(w *walker, c *call) *value.Value {
	over := c.first()
	if key := c.arg(-1, "key"); key != nil {
		w.callEach(c, key, w.element(nil, over))
	}
	if len(c.args) == 2 && c.name != "builtins.sum" {
		a, b := over, c.args[1].value
		if a.Is(value.Number) && b.Is(value.Number) && a.Has(value.Exact) && b.Has(value.Exact) && len(c.keywords) == 0 {
			if a.Num < b.Num == (c.name == "builtins.max") {
				return b
			}
			return a
		}
	}
	if over.Has(value.Lazy) {
		w.charge(cost{resource: steps, at: c.at, name: c.name, amount: tripsOver(over)})
	}
	return value.Opaque(c.positional()...)
}

// amountOf returns the largest number that v may be, or NaN.
func amountOf(v *value.Value) float64 {
	if amount, known := v.Amount(); known {
		return amount
	}
	return math.NaN()
}

func modelSample(w *walker, c *call) *value.Value {
	position := 1
	if c.name == "random.choices" {
		position = -1
	}
	sample := value.AnyList(w.element(nil, c.first()), amountOf(c.arg(position, "k")), 0)
	w.allocate(c.at, c.name, sample.Size)
	return sample
}

func modelRepeat(_ *walker, c *call) *value.Value {
	times, given := c.find(1, "times")
	if !given {
		return endless(c.first())
	}
	return value.AnyList(c.first(), amountOf(times.value), iterator)
}

// tupleSize is what CPython spends on a tuple before its items.
const tupleSize = 40

func modelCombinatorics(w *walker, c *call) *value.Value {
	n, element := tripsOver(c.first()), w.element(nil, c.first())
	width, known := c.argOr(1, "r", value.NewInt(n)).Amount()
	var count float64
	switch c.name {
	case "itertools.product":
		width, known = c.argOr(-1, "repeat", value.True).Amount()
		count = 1
		for _, over := range c.positional() {
			count, element = count*math.Pow(tripsOver(over), width), value.Join(element, w.element(nil, over))
		}
		width *= float64(len(c.args))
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
	w.curious = true
	item := value.AnyList(element, width, value.Frozen)
	item.Size += tupleSize
	return value.AnyList(item, min(math.Round(count), math.MaxFloat64), iterator)
}

// modelTypedArray takes an array.array as bytes, so that repeating it is sized rightly.
func modelTypedArray(w *walker, c *call) *value.Value {
	code, _ := c.first().ExactText()
	width := map[string]float64{"b": 1, "B": 1, "h": 2, "H": 2, "i": 4, "I": 4, "f": 4, "l": 8, "L": 8, "q": 8, "Q": 8, "d": 8}[code]
	array := value.SizedText(value.Bytes, max(width, 1)*tripsOver(c.arg(1, "")))
	w.allocate(c.at, c.name, array.Size)
	return array.Tainted(c.taint())
}
