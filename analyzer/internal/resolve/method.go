package resolve

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// callMethod calls a method of a value of one of Python's own types.
func (w *walker) callMethod(c *call) *value.Value {
	receiver := w.latest(c.receiver, nil)
	switch c.method {
	case "__getattribute__", "__getattr__":
		return w.computedAttribute(c.at, receiver, c.first())
	case "__setattr__":
		w.setAttribute(c.at, receiver, c.first(), c.arg(1, ""))
		return nil
	case "__getitem__":
		return w.item(c.at, receiver, c.first())
	case "__setitem__":
		w.store(c.at, c.receiverNode(), receiver, c.first(), c.arg(1, ""))
		return nil
	}
	switch {
	case receiver.Is(value.List):
		return w.callListMethod(receiver, c)
	case receiver.Is(value.Dict) || receiver.Is(value.Namespace):
		return w.callDictMethod(receiver, c)
	case receiver.Is(value.Array):
		return w.callArrayMethod(receiver, c)
	case receiver.IsText():
		return w.callTextMethod(receiver, c).Tainted(c.derived().Taints())
	case c.method == "total_seconds" || c.method == "timestamp":
		return receiver
	}
	return c.derived()
}

func (w *walker) callTextMethod(text *value.Value, c *call) *value.Value {
	if format, known := text.ExactText(); known && c.method == "format" {
		return w.Format(format, func(name string) *value.Value {
			if _, attrs, dotted := strings.Cut(name, "."); dotted {
				w.attributePath(c.at, nil, strings.FieldsFunc(attrs, func(r rune) bool { return r == '.' || r == '[' || r == '!' }))
			}
			if position, err := strconv.Atoi(name); err == nil {
				return c.arg(position, "")
			}
			return c.arg(-1, name)
		})
	}
	if len(c.keywords) > 0 && c.method != "encode" && c.method != "decode" {
		return nil
	}
	args := c.positional()
	if encoding, ok := c.find(-1, "encoding"); ok {
		args = []*value.Value{encoding.value}
	}
	if c.method == "join" && c.first().Has(value.Lazy) && !c.first().Has(value.Exact) {
		w.materialize(c.at, c.method, c.first(), value.SlotSize) // join makes a list first
	}
	result := w.TextMethod(text, c.method, args)
	if result.Bytes() > 1.5*text.Size {
		w.allocate(c.at, c.method, result.Size)
	}
	return result
}

func (w *walker) callListMethod(list *value.Value, c *call) *value.Value {
	switch c.method {
	case "append", "add", "appendleft", "insert":
		last, _ := c.find(max(len(c.args)-1, 0), "")
		w.store(c.at, c.receiverNode(), list, nil, last.value)
		w.keep(c.at, c.receiverNode(), last.node, last.value, value.SlotSize)
	case "extend", "update", "extendleft", "__iadd__":
		w.extend(list, c)
	case "pop", "popleft", "remove", "discard", "clear":
		w.ways |= unknownCall // emptiness ends many a loop by an exception
		w.remove(list, nil)
		return list.Element().Bound()
	case "copy":
		return copyOf(list)
	case "count", "index":
		return value.AnyNumber
	default:
		if isTracked(list) {
			w.mutate(list, value.Nothing, value.Nothing)
		} else {
			w.ways |= unknownCall // a generator's send or throw
		}
		return value.Join(list.Shuffled(math.NaN()), value.Opaque(c.positional()...))
	}
	return value.NoneValue
}

func (w *walker) extend(list *value.Value, c *call) {
	more, _ := c.find(0, "")
	if name, ok := c.receiverNode().(*syntax.Name); ok && len(w.loops) > 0 && more.node != nil {
		if copies := w.copies(more.node, name); copies > 0 {
			w.addGrowth(growth{at: c.at, name: name, before: w.peek(name), factor: 1 + copies, sized: true})
			more.value = more.value.Shuffled(math.NaN())
		}
	}
	w.store(c.at, c.receiverNode(), list, nil, more.value.Element())
	if more.value.Has(value.Lazy) {
		w.allocate(c.at, c.method, tripsOver(more.value)*(value.SlotSize+objectBytes(more.value.Element())))
	}
	if count, known := more.value.Len(); known {
		w.keep(c.at, c.receiverNode(), nil, nil, max(count*value.SlotSize, w.freshBytes(more.node, more.value)))
	}
}

// copyOf returns a container with the same content and no identity yet.
func copyOf(container *value.Value) *value.Value {
	copied := *container
	copied.Ref = nil
	return &copied
}

func (w *walker) callDictMethod(dict *value.Value, c *call) *value.Value {
	switch c.method {
	case "get", "pop", "setdefault":
		fallback := c.argOr(1, "default", value.NoneValue)
		found := value.Join(w.item(c.at, dict, c.first()), fallback)
		switch c.method {
		case "setdefault":
			w.store(c.at, c.receiverNode(), dict, c.first(), fallback)
		case "pop":
			w.remove(dict, c.first())
		}
		return found
	case "update":
		for a := range c.all {
			if a.name != "" {
				w.store(c.at, c.receiverNode(), dict, value.NewText(value.Text, a.name), a.value)
			} else {
				w.update(c, dict, a.value)
			}
		}
		return value.NoneValue
	case "copy":
		return copyOf(dict)
	case "keys", "__contains__", "__len__":
		return value.AnyList(dict.Element(), math.NaN(), value.Lazy|value.Frozen)
	case "clear", "popitem":
		w.remove(dict, nil)
	}
	entries := dict
	if dict.Is(value.Namespace) {
		entries = value.AnyDict(nil, w.item(c.at, dict, nil))
	}
	switch c.method {
	case "values":
		return entries.Values()
	case "items":
		return entries.Pairs()
	}
	return value.Opaque(entries)
}

// update stores the entries of a mapping, or of a sequence of pairs.
func (w *walker) update(c *call, dict, from *value.Value) {
	if from.Is(value.Dict) && from.Has(value.Exact) {
		for entry := range slices.Chunk(from.Items, 2) {
			w.store(c.at, c.receiverNode(), dict, entry[0], entry[1])
		}
		return
	}
	w.store(c.at, c.receiverNode(), dict, nil, value.Join(value.Opaque(from), nil))
}

// callMappingMethod calls a method of os.environ or sys.modules.
func (w *walker) callMappingMethod(c *call) *value.Value {
	mapping := c.receiver
	isModules := isNamed(mapping, "sys.modules")
	switch c.method {
	case "get":
		return orDefault(w.item(c.at, mapping, c.arg(0, "key")), c.arg(1, "default"))
	case "pop", "setdefault":
		// These import nothing, but what they give is a module all the same.
		if name, known := c.first().ExactText(); isModules && known && name != "" && len(name) < maxModuleName {
			return w.moduleValue(name)
		} else if !isModules {
			return nil
		}
	case "copy":
		return mapping
	case "keys":
		return value.Derived(mapping)
	}
	if isModules {
		return value.Hint(w.named("os", false).value(), w.named("builtins", false).value())
	}
	return value.Derived(mapping)
}

// orDefault joins in a default that says something.
func orDefault(found, fallback *value.Value) *value.Value {
	if fallback == nil || found != nil && !fallback.Notable() {
		return found
	}
	return value.Join(found, fallback)
}

// callByMethodName applies what a method of this name does on nearly any object,
// and reports whether such a method is one that loops do not expect to raise.
func (w *walker) callByMethodName(c *call) (calm bool) {
	switch c.method {
	case "append", "add", "appendleft", "put", "enter_context":
		if a, ok := c.find(0, ""); ok {
			w.keep(c.at, c.receiverNode(), a.node, a.value, value.SlotSize)
		}
		return true
	case "contains", "extract", "extractall", "findall", "fullmatch", "match":
		if accessor, ok := c.receiverNode().(*syntax.Attribute); ok && accessor.Attr == "str" && c.arg(-1, "regex") != value.False { // of a pandas column
			modelPattern(w, c)
		}
	case "close", "shutdown":
		w.released |= 1<<descriptors | 1<<workers
		return true
	case "join", "wait", "communicate", "terminate", "kill":
		w.released |= 1 << workers
		return c.method == "join"
	case "pop", "popleft", "clear", "get":
		w.released |= 1 << memory
	case "unlink", "cleanup", "rmdir":
		w.released |= freesDisk
	case "extend", "update", "start", "write", "flush", "debug", "info", "warning", "error", "format", "encode",
		"digest", "hexdigest":
		return true
	}
	return false
}
