package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxSymbolLength keeps a long chain of attributes from making ever longer names.
const maxSymbolLength = 200

// symbolSteps is the price of a new name, which is kept to the end of the analysis.
const symbolSteps = 12

// The memory of one symbol beside its name, and of all that are kept.
const symbolBytes, keptSymbolBytes = 200, 2 << 20

// A symbol is a canonical name that is defined outside the source.
type symbol struct {
	symbolKey
	role
	name          string
	model         *library.Model
	mayBe         string // the module of the vocabulary that it may be, going by its last name
	followsObject bool   // its object has guarded methods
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
	parent    *symbol
	attr      string
	member    bool // of an object that parent made
	submodule bool // an import has shown that it is not an attribute that stands for another module
	assumed   bool // nothing binds the root
}

func symbolOf(v *value.Value) *symbol {
	sym, _ := refOf(v).(*symbol)
	return sym
}

// CanonicalName lets a value tell its name.
func (sym *symbol) CanonicalName() string { return sym.name }

// A symbolTable keeps its names for later analyses with the same vocabulary, since most programs use the same few.
type symbolTable struct {
	vocabulary *Vocabulary
	models     library.Models
	slab       slab.Slab[symbol]
	byKey      map[symbolKey]*symbol
	recent     [keyCount]*symbol
	bytes      int
	met        []*symbol // by this analysis
	meetings
}

// meetings is the part of a symbolTable that belongs to one analysis.
type meetings struct {
	steps              *budget.Steps
	values             *value.Arena
	wanted             func(kind, key string) bool
	builtins           *symbol
	sawSink, sawSource bool
}

func (t *symbolTable) reset() {
	for _, sym := range t.met {
		sym.usage = usage{}
	}
	t.met, t.meetings = t.met[:0], meetings{}
	if t.bytes > keptSymbolBytes {
		*t = symbolTable{}
	}
}

// named returns the symbol for a dotted name.
func (t *symbolTable) named(dotted string, assumed bool) *symbol {
	var sym *symbol
	for part := range strings.SplitSeq(dotted, ".") {
		sym = t.symbol(symbolKey{parent: sym, attr: part, assumed: assumed})
	}
	return sym
}

func (t *symbolTable) child(parent *symbol, attr string) *symbol {
	return t.symbol(symbolKey{parent: parent, attr: attr, assumed: parent.assumed})
}

func (t *symbolTable) memberOf(maker *symbol, attr string) *symbol {
	return t.symbol(symbolKey{parent: maker, attr: attr, member: true, assumed: maker.assumed})
}

func (t *symbolTable) symbol(key symbolKey) *symbol {
	recent := &t.recent[keyOf(key.attr)]
	if *recent == nil || (*recent).symbolKey != key {
		if *recent = t.byKey[key]; *recent == nil {
			*recent = t.addSymbol(key)
		}
	}
	if (*recent).self == nil {
		t.meet(*recent)
	}
	return *recent
}

func (t *symbolTable) addSymbol(key symbolKey) *symbol {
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
	m, module := t.modelOf(name), t.moduleBehind(key)
	if canonical := cmp.Or(m.SynonymOf, t.canonicalName(key, name, module)); canonical != name {
		sym = t.named(canonical, key.assumed)
	} else {
		sym = t.newSymbol(key, name, m)
		sym.mayBe = module
	}
	report.Put(&t.byKey, key, sym)
	t.bytes += symbolBytes + len(name)
	return sym
}

var unmodelled library.Model

func (t *symbolTable) modelOf(name string) *library.Model { return cmp.Or(t.models[name], &unmodelled) }

// lists reports whether the vocabulary has a name, one below it, or a synonym of either.
func (t *symbolTable) lists(name string) bool {
	return t.vocabulary.roles[cmp.Or(t.modelOf(name).SynonymOf, name)] != role{}
}

// canonicalName returns the one name by which facts know a thing that has no synonym.
//
// Modules keep what they import as attributes, so pdb.signal.pthread_kill is signal.pthread_kill. But scipy.signal is
// a module of its own, so unless the vocabulary says that a module is reexported, only a listed member gives it away.
func (t *symbolTable) canonicalName(key symbolKey, name, module string) string {
	switch {
	case key.parent == nil && key.assumed:
		return cmp.Or(t.modelOf("?"+name).SynonymOf, name)
	case key.parent == nil:
	case key.parent.mayBe != "" && t.lists(key.parent.mayBe+"."+key.attr) && !t.lists(name):
		return key.parent.mayBe + "." + key.attr
	case module != "" && slices.Contains(t.vocabulary.reexported, module):
		return module
	}
	return name
}

// moduleBehind returns the module of the vocabulary that an attribute is named after, as random._os is after os.
func (t *symbolTable) moduleBehind(key symbolKey) string {
	if key.parent == nil || key.member || key.submodule || isCapitalized(key.parent.attr) || key.parent.attr == key.attr {
		return ""
	}
	module := t.vocabulary.modules[key.attr]
	if key.assumed && !key.parent.isKnown() && !slices.Contains(t.vocabulary.ubiquitous, module) {
		return "" // its owner is most likely a harness's object
	}
	return module
}

// module is named for a name that an import statement spells out.
func (t *symbolTable) module(dotted string) *symbol {
	sym := t.named(dotted, false)
	if sym.mayBe == "" || t.lists(sym.name) {
		return sym
	}
	return t.symbol(symbolKey{parent: sym.parent, attr: sym.attr, submodule: true})
}

func (t *symbolTable) newSymbol(key symbolKey, name string, m *library.Model) *symbol {
	sym := t.slab.New()
	sym.symbolKey, sym.name, sym.model = key, name, m
	if key.parent == nil || key.parent.hasGuarded {
		sym.role = t.vocabulary.roles[name]
	}
	// Only the names that the policy lists are followed at any cost; there is no end to those below them.
	sym.followed = sym.followed || sym.guarded || sym.module || sym.model.Reflective
	sym.followsObject = sym.sink || sym.hasGuarded && isCapitalized(key.attr)
	if above := key.parent; above != nil {
		sym.guarded = sym.guarded || above.guarded
		sym.sink = sym.sink || above.sink
		sym.taint |= above.taint
	}
	return sym
}

// meet readies a symbol that this analysis has not used yet.
func (t *symbolTable) meet(sym *symbol) {
	if sym.parent != nil && sym.parent.self == nil {
		t.meet(sym.parent)
	}
	t.steps.Spend(symbolSteps)
	t.met = append(t.met, sym)
	sym.self = t.values.Referring(value.Name, sym)
	if sym.self.Taint = sym.taint; sym.followed || sym.mayBe != "" && t.vocabulary.roles[sym.mayBe].module {
		sym.self.Flags = value.Guarded
	}
	t.sawSink, t.sawSource = t.sawSink || sym.sink, t.sawSource || sym.taint&^value.Passive != 0
	if sym.parent != nil && !sym.member {
		sym.keys = sym.parent.keys
	}
	if t.wanted("references", sym.name) {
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
		if sym.model.Descriptor {
			sym.object.Flags |= value.Descriptor
		}
	}
	return sym.object
}

// isKnown reports whether the policy or the analysis has heard of the name.
func (sym *symbol) isKnown() bool {
	return sym.role != role{} || sym.model.Call != nil
}

func isCapitalized(name string) bool {
	name = strings.TrimLeft(name, "_")
	return name != "" && 'A' <= name[0] && name[0] <= 'Z'
}
