package interp

import (
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxAncestors bounds the local classes that one class inherits from.
const maxAncestors = 32

// A class is one class statement. All its instances are taken as one.
type class struct {
	scope           *scope
	value, instance *value.Value
	lineage         []*class  // itself, then its local ancestors
	foreign         []*symbol // its ancestors from other modules
	// attributes is shared with the first base, so that each sees what the other's methods store.
	attributes map[string]*attributeCell
}

type attributeCell struct {
	cell
	// The last that was read from it, and the same or an unknown value.
	from, orUnknown *value.Value
}

func classOf(v *value.Value) *class {
	c, _ := v.Ref.(*class)
	return c
}

func (c *class) owner(b binding) *value.Value {
	if b == bindsClass {
		return c.value
	}
	return c.instance
}

func (h *heap) attributeCell(c *class, name string) *attributeCell {
	found := c.attributes[name]
	if found == nil {
		found = h.slabs.cells.New()
		found.cell = cell{held: value.Nothing, key: keyOf(name), uncertain: true}
		put(h.journal, &c.attributes, name, found)
	}
	keep(h.journal, found)
	return found
}

// anyAttribute returns an attribute whose name is not known.
func (c *class) anyAttribute() *value.Value {
	var notable []*value.Value
	for _, v := range c.scope.variables {
		if v.current.Notable() {
			notable = append(notable, v.current)
		}
	}
	return value.Opaque(notable...)
}

func (w *walker) classStatement(s *syntax.ClassDef) {
	decorators := w.decorators(s.DecoratorList)
	w.typeParameters(s.TypeParams)
	c := w.classes[s]
	if c == nil {
		c = &class{scope: w.newScope(classScope, w.env.scope)}
		c.scope.class = c
		c.value, c.instance = w.calc.Referring(value.Class, c), w.calc.Referring(value.Instance, c)
		put(w.heap.journal, &w.classes, s, c)
	}
	keep(w.heap.journal, c)
	keep(w.heap.journal, c.scope)
	w.inherit(c, s)
	outer, conditional := w.env, w.cost.Conditional
	c.scope.parent, c.scope.owner = outer.scope, outer.scope.owner
	w.env.scope, w.env.className, w.cost.Conditional = c.scope, string(s.Name), 0
	w.env.restart(c.scope)
	w.block(s.Body)
	w.env, w.cost.Conditional = outer, conditional
	for _, v := range c.scope.variables {
		w.heap.remember(&w.heap.stored, v.name, v.current)
		if v.current.Notable() {
			w.heap.grow(&v.ever, v.current) // it may be new to what read it through the class on an earlier pass
		}
	}
	w.env.bind(s.Name, w.decorate(s.DecoratorList, decorators, c.value))
}

func (w *walker) inherit(c *class, s *syntax.ClassDef) {
	header := w.newCall(w.report.Site(s))
	defer w.calls.put(header)
	// Deriving from a class uses it as a type; making an instance calls it.
	typeUse := w.typeUse
	w.typeUse = true
	header.arguments(s.Bases, s.Keywords, nil)
	w.typeUse = typeUse
	c.lineage, c.foreign = []*class{c}, nil
	for _, a := range header.Args {
		for base := range a.Value.Options {
			switch {
			case base.Is(value.Name):
				c.foreign = append(c.foreign, symbolOf(base))
			case base.Is(value.Class) && classOf(base) != c:
				c.lineage = append(c.lineage, classOf(base).lineage...)
				c.foreign = append(c.foreign, classOf(base).foreign...)
			}
			c.lineage, c.foreign = c.lineage[:min(len(c.lineage), maxAncestors)], c.foreign[:min(len(c.foreign), maxAncestors)]
		}
	}
	for _, k := range header.Keywords {
		w.escape(w.report.SiteOr(k.Node, header.At), k.Value)
	}
	switch {
	case c.attributes != nil:
	case len(c.lineage) > 1:
		c.attributes = c.lineage[1].attributes
	default:
		c.attributes = map[string]*attributeCell{}
	}
}

// attributeOfClass returns an attribute of a local class or its instance.
func (w *walker) attributeOfClass(at report.Site, owner *value.Value, attr string) *value.Value {
	c := classOf(owner)
	k := keyOf(attr)
	w.heap.reading.add(k)
	lineage := c.lineage
	if owner.Text == viaSuper {
		lineage = lineage[1:]
	}
	defined := value.Nothing
	for _, ancestor := range lineage {
		if v := w.find(ancestor.scope, attr, k); v != nil && v.current != value.Nothing {
			v.ever.read, v.ever.uncertain = true, true
			defined = v.current.Map(func(member *value.Value) *value.Value { return w.bindMember(at, owner, member) })
			break
		}
	}
	if defined.Is(value.Function) {
		if stored := c.attributes[attr]; stored != nil {
			keep(w.heap.journal, stored)
			stored.uncertain = false
			return value.Join(defined, stored.get())
		}
		return defined
	}
	assigned := w.heap.attributeCell(c, attr)
	stored := assigned.get()
	if defined == value.Nothing {
		for _, sym := range c.foreign {
			if sym.guarded || sym.hasGuarded {
				stored = value.Join(stored, w.symbols.memberOf(sym, attr).value())
			}
		}
	}
	// Other modules and unknown code can set attributes too, so none is known for certain.
	known, unknown := value.Join(defined, stored), w.attributeOfUnknown(value.Derived(owner), attr)
	if unknown != nil {
		return value.Join(known, unknown)
	}
	if assigned.from != known {
		assigned.from, assigned.orUnknown = known, value.Join(known, nil)
	}
	return assigned.orUnknown
}

// viaSuper marks the instance that super() returns.
const viaSuper = "super"

func (w *walker) bindMember(at report.Site, owner, member *value.Value) *value.Value {
	if !member.Is(value.Function) {
		return member
	}
	f := functionOf(member)
	if f.binding == bindsNothing || f.binding != bindsClass && owner.Kind == value.Class {
		return member
	}
	if receiver := classOf(owner).owner(f.binding); f.bound == nil || f.bound.Elem != receiver {
		keep(w.heap.journal, f)
		f.bound = w.calc.Referring(value.Function, f)
		f.bound.Elem = receiver
	}
	switch {
	case f.binding != bindsProperty:
		return f.bound
	case w.depth >= maxDepth:
		return nil
	}
	return w.callWith(at, f.bound)
}

func (c *call) construct(callee *value.Value) *value.Value {
	made := classOf(callee)
	instance := made.instance
	initializer := c.w.attributeOfClass(c.At, made.instance, "__init__")
	if initializer.Is(value.Function) {
		c.invokeOne(initializer, false)
	} else {
		instance = instance.Tainted(c.CallUnknown().Taints())
	}
	for _, sym := range made.foreign {
		if sym.guarded {
			c.w.refer(c.At, sym.value(), useCall)
		}
		if sym.guarded && sym.model.Call != nil {
			c.Name = sym.name
			sym.model.Call(&c.Call)
		}
	}
	return instance
}

// callMethodOf calls a special method that a local class defines.
func (w *walker) callMethodOf(node syntax.Node, instance *value.Value, name string) *value.Value {
	at := w.report.SiteOr(node, report.Site{})
	if m := w.attributeOfClass(at, instance, name); m.Is(value.Function) && w.depth < maxDepth {
		return value.Join(w.callWith(at, m, nil), value.Derived(instance))
	}
	return value.Derived(instance)
}

func modelSuper(c *call) *value.Value {
	if c.w.function == nil || c.w.function.class == nil {
		return nil
	}
	return &value.Value{Kind: value.Instance, Ref: c.w.function.class, Text: viaSuper}
}
