package library

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// CallMethod calls a method of a value of one of Python's own types.
func CallMethod(c *Call, receiver *value.Value) *value.Value {
	switch {
	case receiver.Is(value.List):
		return callListMethod(c, receiver)
	case receiver.Is(value.Dict) || receiver.Is(value.Namespace):
		return callDictMethod(c, receiver)
	case receiver.Is(value.Array):
		return callArrayMethod(c, receiver)
	case receiver.IsText():
		return callTextMethod(c, receiver).Tainted(c.Derived().Taints())
	case c.Method == "total_seconds" || c.Method == "timestamp" || c.Method == "date":
		return receiver
	case c.Method == "isoformat" || c.Method == "strftime" && c.First().Has(value.Exact):
		return value.HarmlessText
	}
	return c.Derived()
}

func callTextMethod(c *Call, text *value.Value) *value.Value {
	if format, known := text.ExactText(); known && c.Method == "format" {
		return c.Calc.Format(format, func(name string) *value.Value {
			if _, attrs, dotted := strings.Cut(name, "."); dotted {
				c.Interp.Attribute(nil, strings.FieldsFunc(attrs, func(r rune) bool { return r == '.' || r == '[' || r == '!' })...)
			}
			if position, err := strconv.Atoi(name); err == nil {
				return c.Arg(position, "")
			}
			return c.Arg(-1, name)
		})
	}
	if len(c.Keywords) > 0 && c.Method != "encode" && c.Method != "decode" {
		return nil
	}
	args := c.Positional()
	if encoding, ok := c.Find(-1, "encoding"); ok {
		args = []*value.Value{encoding.Value}
	}
	if c.Method == "join" && c.First().Has(value.Lazy) && !c.First().Has(value.Exact) {
		materialize(c, c.Method, c.First(), value.SlotSize) // join makes a list first
	}
	result := c.Calc.TextMethod(text, c.Method, args)
	if result.Bytes() > 1.5*text.Size {
		c.Cost.Allocate(c.At, c.Method, result.Size)
	}
	return result
}

func callListMethod(c *Call, list *value.Value) *value.Value {
	switch c.Method {
	case "append", "add", "appendleft", "insert":
		last, _ := c.Find(max(len(c.Args)-1, 0), "")
		c.Interp.Store(list, nil, last.Value)
		c.Cost.Keep(c.At, c.ReceiverNode(), last.Node, last.Value, value.SlotSize)
	case "extend", "update", "extendleft", "__iadd__":
		extend(c, list)
	case "pop", "popleft", "remove", "discard", "clear":
		c.Cost.Ways |= cost.UnknownCall // emptiness ends many a loop by an exception
		c.Interp.Remove(list, nil)
		return list.Element().Bound()
	case "copy":
		return list.Copy()
	case "count", "index":
		return value.AnyNumber
	default:
		if list.IsTracked() {
			c.Interp.Store(list, value.Nothing, value.Nothing)
		} else {
			c.Cost.Ways |= cost.UnknownCall // a generator's send or throw
		}
		return value.Join(list.Shuffled(math.NaN()), value.Opaque(c.Positional()...))
	}
	return value.NoneValue
}

func extend(c *Call, list *value.Value) {
	more, _ := c.Find(0, "")
	if name, ok := c.ReceiverNode().(*syntax.Name); ok && c.Cost.NoteExtension(c.At, name, more.Node) {
		more.Value = more.Value.Shuffled(math.NaN())
	}
	c.Interp.Store(list, nil, more.Value.Element())
	if more.Value.Has(value.Lazy) {
		c.Cost.Allocate(c.At, c.Method, more.Value.Trips()*(value.SlotSize+more.Value.Element().ObjectBytes()))
	}
	if count, known := more.Value.Len(); known {
		c.Cost.Keep(c.At, c.ReceiverNode(), nil, nil, max(count*value.SlotSize, c.Cost.FreshBytes(more.Node, more.Value)))
	}
}

func callDictMethod(c *Call, dict *value.Value) *value.Value {
	switch c.Method {
	case "get", "pop", "setdefault":
		fallback := c.ArgOr(1, "default", value.NoneValue)
		found := value.Join(c.Interp.Item(dict, c.First()), fallback)
		switch c.Method {
		case "setdefault":
			c.Interp.Store(dict, c.First(), fallback)
		case "pop":
			c.Interp.Remove(dict, c.First())
		}
		return found
	case "update":
		for a := range c.All {
			if a.Name != "" {
				c.Interp.Store(dict, value.NewText(value.Text, a.Name), a.Value)
			} else {
				update(c, dict, a.Value)
			}
		}
		return value.NoneValue
	case "copy":
		return dict.Copy()
	case "keys", "__contains__", "__len__":
		return value.AnyList(dict.Element(), math.NaN(), value.Lazy|value.Frozen)
	case "clear", "popitem":
		c.Interp.Remove(dict, nil)
	}
	entries := dict
	if dict.Is(value.Namespace) {
		entries = value.AnyDict(nil, c.Interp.Item(dict, nil))
	}
	switch c.Method {
	case "values":
		return entries.Values()
	case "items":
		return entries.Pairs()
	}
	return value.Opaque(entries)
}

// update stores the entries of a mapping, or of a sequence of pairs.
func update(c *Call, dict, from *value.Value) {
	if from.Is(value.Dict) && from.Has(value.Exact) {
		for entry := range slices.Chunk(from.Items, 2) {
			c.Interp.Store(dict, entry[0], entry[1])
		}
		return
	}
	c.Interp.Store(dict, nil, value.Join(value.Opaque(from), nil))
}

// CallByMethodName applies what a method of this name does on nearly any object,
// and reports whether such a method is one that loops do not expect to raise.
func CallByMethodName(c *Call) (calm bool) {
	switch c.Method {
	case "append", "add", "appendleft", "put", "enter_context":
		if a, ok := c.Find(0, ""); ok {
			c.Cost.Keep(c.At, c.ReceiverNode(), a.Node, a.Value, value.SlotSize)
		}
		return true
	case "contains", "extract", "extractall", "findall", "fullmatch", "match":
		if accessor, ok := c.ReceiverNode().(*syntax.Attribute); ok && accessor.Attr == "str" && c.Arg(-1, "regex") != value.False { // of a pandas column
			modelPattern(c)
		}
	case "startswith": // of a variable's name, which picks a family of them
		if c.Receiver.Notable() && c.First().IsText() {
			if environment := c.Interp.Lookup("os.environ"); c.Receiver.Taints()&environment.Taints() != 0 {
				c.Interp.Item(environment, c.Calc.Concat(c.First(), nil))
			}
		}
	case "close", "shutdown":
		c.Cost.Released |= cost.Descriptors | cost.Workers
		return true
	case "join", "wait", "communicate", "terminate", "kill":
		c.Cost.Released |= cost.Workers
		return c.Method == "join"
	case "pop", "popleft", "clear", "get":
		c.Cost.Released |= cost.Memory
	case "unlink", "cleanup", "rmdir":
		c.Cost.Released |= cost.Disk
	case "extend", "update", "start", "write", "flush", "debug", "info", "warning", "error", "format", "encode",
		"digest", "hexdigest":
		return true
	}
	return false
}

// Shortens reports whether an attribute of loaded data gives something short, however long the data.
func Shortens(attr string) bool {
	switch attr {
	case "classes_", "columns", "corr", "describe", "dtypes", "groupby", "head", "keys", "nlargest", "sample", "tail",
		"unique", "value_counts":
		return true
	}
	return false
}

// PassesConnection reports whether a method of a connection gives another.
func PassesConnection(method string) bool {
	switch method {
	case "accept", "client", "cursor", "dup", "makefile", "open", "open_sftp", "resource", "socket", "ws_connect":
		return true
	}
	return false
}
