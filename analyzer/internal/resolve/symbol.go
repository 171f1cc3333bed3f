package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/value"
)

// maxSymbolLength keeps a long chain of attributes from making ever longer names.
const maxSymbolLength = 200

// symbolSteps is the price of a new name, which is kept to the end of the analysis.
const symbolSteps = 12

// A symbol is a canonical name that is defined outside the source.
type symbol struct {
	symbolKey
	role
	name          string
	model         *model
	followed      bool // its value is guarded
	followsObject bool // its object has guarded methods
	usage
}

// usage is the part of a symbol that belongs to one analysis.
type usage struct {
	self   *value.Value // nil until the analysis meets it
	object *value.Value
	patch  *cell    // what the program has assigned to it
	keys   []string // the wanted keys that its references go under
}

type symbolKey struct {
	parent  *symbol
	attr    string
	member  bool // of an object that parent made
	assumed bool // nothing binds the root
}

func symbolOf(v *value.Value) *symbol {
	if v == nil {
		return nil
	}
	sym, _ := v.Ref.(*symbol)
	return sym
}

// isNamed reports whether v is exactly the thing with this canonical name.
func isNamed(v *value.Value, name string) bool {
	return v.Is(value.Name) && symbolOf(v).name == name
}

// named returns the symbol for a dotted name.
func (w *walker) named(dotted string, assumed bool) *symbol {
	var sym *symbol
	for part := range strings.SplitSeq(dotted, ".") {
		sym = w.symbol(symbolKey{parent: sym, attr: part, assumed: assumed})
	}
	return sym
}

func (w *walker) child(parent *symbol, attr string) *symbol {
	return w.symbol(symbolKey{parent: parent, attr: attr, assumed: parent.assumed})
}

func (w *walker) memberOf(maker *symbol, attr string) *symbol {
	return w.symbol(symbolKey{parent: maker, attr: attr, member: true, assumed: maker.assumed})
}

func (w *walker) symbol(key symbolKey) *symbol {
	recent := &w.symbols.recent[keyOf(key.attr)]
	if *recent == nil || (*recent).symbolKey != key {
		if *recent = w.symbols.byKey[key]; *recent == nil {
			*recent = w.addSymbol(key)
		}
	}
	if (*recent).self == nil {
		w.meet(*recent)
	}
	return *recent
}

func (w *walker) addSymbol(key symbolKey) *symbol {
	var name string
	switch {
	case key.parent == nil:
		name = strings.Clone(key.attr)
	case len(key.parent.name) > maxSymbolLength:
		return key.parent
	default:
		name = key.parent.name + "." + key.attr
	}
	key.attr = name[len(name)-len(key.attr):] // the table outlives the source
	var sym *symbol
	m := cmp.Or(w.library[name], &unmodelled)
	if canonical := canonicalName(key, name, m); canonical != name {
		sym = w.named(canonical, key.assumed)
	} else {
		sym = w.newSymbol(key, name, m)
	}
	put(&w.symbols.byKey, key, sym)
	w.symbols.bytes += symbolBytes + len(name)
	return sym
}

func (w *walker) newSymbol(key symbolKey, name string, m *model) *symbol {
	sym := w.symbols.slab.New()
	sym.symbolKey, sym.name, sym.model = key, name, m
	if key.parent == nil || key.parent.hasGuarded {
		sym.role = w.Vocabulary.roles[name]
	}
	// Only the names that the policy lists are followed at any cost; there is no end to those below them.
	sym.followed = sym.guarded || sym.module || sym.model.reflective
	sym.followsObject = sym.sink || sym.hasGuarded && isCapitalized(key.attr)
	if above := key.parent; above != nil {
		sym.guarded = sym.guarded || above.guarded
		sym.sink = sym.sink || above.sink
		sym.taint |= above.taint
	}
	return sym
}

// meet readies a symbol that this analysis has not used yet.
func (w *walker) meet(sym *symbol) {
	if sym.parent != nil && sym.parent.self == nil {
		w.meet(sym.parent)
	}
	w.spend(symbolSteps)
	w.symbols.met = append(w.symbols.met, sym)
	sym.self = w.valueOf(value.Name, sym)
	if sym.self.Taint = sym.taint; sym.followed {
		sym.self.Flags = value.Guarded
	}
	w.sawSink, w.sawSource = w.sawSink || sym.sink, w.sawSource || sym.taint != 0
	if sym.parent != nil && !sym.member {
		sym.keys = sym.parent.keys
	}
	if w.Wanted("references", sym.name) {
		sym.keys = append(slices.Clip(sym.keys), sym.name)
	}
}

// value returns what reading the name gives.
func (sym *symbol) value() *value.Value {
	if sym.patch != nil {
		return value.Join(sym.self, sym.patch.held)
	}
	return sym.self
}

// made returns the object that calling the name gives.
func (sym *symbol) made() *value.Value {
	if sym.object == nil {
		sym.object = &value.Value{Kind: value.Object, Ref: sym}
		if sym.followsObject {
			sym.object.Flags = value.Guarded
		}
	}
	return sym.object
}

// isKnown reports whether the policy or the analysis has heard of the name.
func (sym *symbol) isKnown() bool {
	return sym.role != role{} || sym.model.call != nil
}

func isCapitalized(name string) bool {
	name = strings.TrimLeft(name, "_")
	return name != "" && 'A' <= name[0] && name[0] <= 'Z'
}
