package resolve

import (
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/internal/value"
)

// A model is what the analysis knows of how a library name behaves. None says whether that is acceptable.
type model struct {
	call  func(*walker, *call) *value.Value
	ways  ways
	taint value.Taint // of the result

	synonymOf string  // the canonical name, if this is another
	number    float64 // the number that the name holds
	constant  string  // the text that the name holds
	binding   binding // what it makes of a method that it decorates

	acts       bool // its effect depends on its arguments, so it is followed when passed as a callback
	reflective bool // it can turn a module into any of its members
	testsType  bool // its second argument is a type
	mapping    bool // its entries are looked up by name
	calm       bool // no loop expects one of its members to raise
	descriptor bool // what it makes holds a file descriptor
}

// A library gives models to names.
type library map[string]*model

// unmodelled is the model of every other name.
var unmodelled model

// add gives one model to several members of a module.
func (l library) add(module, members string, m model) {
	for member := range strings.FieldsSeq(members) {
		l[module+"."+member] = &m
	}
}

// def is add for a model that is only a call.
func (l library) def(module, members string, call func(*walker, *call) *value.Value) {
	l.add(module, members, model{call: call})
}

var models = sync.OnceValue(func() library {
	l := make(library, 1024)
	l.addReflection()
	l.addCode()
	l.addText()
	l.addSequences()
	l.addArrays()
	l.addPaths()
	l.addFiles()
	l.addResources()
	l.addSynonyms()
	return l
})

func returning(v *value.Value) func(*walker, *call) *value.Value {
	return func(_ *walker, c *call) *value.Value { return v.Tainted(c.derived().Taints()) }
}

// modelInert is for functions that look at their arguments and keep nothing of them.
func modelInert(_ *walker, _ *call) *value.Value { return nil }

func modelFirst(_ *walker, c *call) *value.Value { return c.first() }

// isBuiltinType reports whether a name's methods may be called with the receiver as first argument.
func isBuiltinType(sym *symbol) bool {
	switch sym.name {
	case "builtins.bytes", "builtins.dict", "builtins.list", "builtins.object", "builtins.str", "builtins.type",
		"types.ModuleType":
		return true
	}
	return false
}
