package resolve

import (
	"math"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A cell holds all that was ever stored in one place, in whatever order.
type cell struct {
	held *value.Value
	key  key
	read bool
	// uncertain says that whoever reads it allows for other values too.
	uncertain bool
}

// maxCellOptions is how many ordinary values a cell tells apart.
const maxCellOptions = 6

func emptyCell(k key) cell { return cell{held: value.Nothing, key: k} }

// lateCell is for a place that earlier reads took to be empty for want of a cell.
func lateCell(k key) cell { return cell{held: value.Nothing, key: k, read: true} }

// get leaves it to the caller to add the cell's key to what the walk has read.
func (c *cell) get() *value.Value {
	c.read = true
	return c.held
}

// grow adds to a cell, and reports whether that changed what an earlier read gave.
func (w *walker) grow(c *cell, more *value.Value) bool {
	before := c.held
	w.spend(before.Effort() / 4)
	if before.Is(value.Union) && len(before.Items) >= maxCellOptions && !before.Includes(more) {
		more = value.Join(more.NotablePart(), nil)
	}
	if !c.uncertain && more != value.Nothing && !more.Notable() && !isOpen(more) {
		w.reading.stores = w.slabs.keys.Append(w.reading.stores, c.key)
	}
	if c.held = value.Join(before, more); c.held == before || !c.read {
		return false
	}
	if more.Notable() && !coversNotable(before, more) {
		w.lose(c.key, more)
	}
	if !isOpen(before) && !c.uncertain {
		w.noteChange(c.key)
		if w.pass > 1 {
			c.held = value.Join(c.held, nil) // or a counter would grow on every pass
		}
	}
	return true
}

func isOpen(v *value.Value) bool {
	for option := range v.Options {
		if option == nil {
			return true
		}
	}
	return false
}

// coversNotable reports whether known already has every source and guarded thing of more.
func coversNotable(known, more *value.Value) bool {
	if more.Taints()&^known.Taints()&^value.Loaded != 0 {
		return false
	}
	for wanted := range more.Guards {
		found := false
		for guarded := range known.Guards {
			found = found || guarded.Kind == wanted.Kind && guarded.Ref == wanted.Ref
		}
		if !found {
			return false
		}
	}
	return true
}

// A container is what the program has put into a list, set or dict after making it.
type container struct {
	maker       syntax.Node
	changed     bool
	keys, items cell
	// The last view that was asked for.
	from, view *value.Value
}

// isTracked reports whether v is a container with an identity under which changes can be recorded.
func isTracked(v *value.Value) bool {
	return v.IsMutable() && v.Ref != nil
}

// latest returns v with the changes made to it. A new container takes the node that made it as its identity.
func (w *walker) latest(v *value.Value, maker syntax.Node) *value.Value {
	if v.Has(value.Mutable) {
		for _, option := range v.Items {
			if option.IsMutable() && w.latest(option, maker) != option {
				return v.Map(func(option *value.Value) *value.Value { return w.latest(option, maker) })
			}
		}
		return v
	}
	if !v.IsMutable() {
		return v
	}
	if v.Ref == nil {
		if maker == nil {
			return v
		}
		v.Ref = w.containerMadeBy(maker)
	}
	changed := containerOf(v)
	if w.reading.add(changed.items.key); !changed.changed || v == changed.view {
		return v
	}
	if changed.from != v {
		var view *value.Value
		if v.Kind == value.Dict {
			view = w.AnyDict(value.Join(v.Element(), changed.keys.get()), value.Join(v.AnyValue(), changed.items.get()))
		} else {
			view = w.AnyList(value.Join(v.Element(), changed.items.get()), math.NaN(), 0)
		}
		view.Ref = v.Ref
		view.Taint |= v.Taint
		changed.from, changed.view = v, view
	}
	return changed.view
}

func containerOf(v *value.Value) *container {
	c, _ := v.Ref.(*container)
	return c
}

func (w *walker) containerMadeBy(maker syntax.Node) *container {
	c := w.heap[maker]
	if c == nil {
		start, _ := syntax.Span(maker)
		c = w.slabs.containers.New()
		c.maker, c.keys, c.items = maker, lateCell(scattered(uint(start))), lateCell(scattered(uint(start)))
		put(&w.heap, maker, c)
	}
	return c
}

// mutate records that key and item may now be in a container.
func (w *walker) mutate(v, key, item *value.Value) {
	changed := containerOf(v)
	if !changed.changed {
		changed.changed = true
		w.noteChange(changed.items.key)
	}
	if keysGrew := w.grow(&changed.keys, key); w.grow(&changed.items, item) || keysGrew {
		changed.from, changed.view = nil, nil
	}
}

// store puts item into whatever holder may be. node is the expression that gave holder.
func (w *walker) store(at site, node syntax.Expr, holder, key, item *value.Value) {
	for option := range holder.Options {
		if sym := symbolOf(option); sym != nil && sym.sink {
			w.reportFlows(at, sym.name, key.Taints()|item.Taints()) // as with a session's headers
		}
		switch {
		case isTracked(option):
			w.mutate(option, key, item)
		case option.Is(value.Namespace):
			w.setAttribute(at, option.Elem, key, item)
		case item.Has(value.Guarded):
			w.escape(at, item)
			w.mixInto(node, value.Opaque(item))
		}
	}
	if taint := value.Derived(key, item); taint.Notable() {
		w.mixInto(node, taint)
	}
}

// mixInto notes that the variable or attribute at the root of node now also holds something notable.
func (w *walker) mixInto(node syntax.Expr, more *value.Value) {
	for {
		switch n := node.(type) {
		case *syntax.Subscript:
			node = n.Value
		case *syntax.Attribute:
			if owner, ok := n.Value.(*syntax.Name); ok && w.mixIntoInstance(owner, n.Attr, more) {
				return
			}
			node = n.Value
		case *syntax.Name:
			v := w.variableOf(n)
			if !v.current.Is(value.Name) && !v.current.Is(value.Instance) {
				w.write(v, value.Join(v.current.Tainted(more.Taints()), more))
			}
			return
		default:
			return
		}
	}
}

func (w *walker) mixIntoInstance(owner *syntax.Name, attr syntax.Identifier, more *value.Value) bool {
	held := w.lookupIn(w.scope, w.mangle(owner.Id), true)
	if held.Is(value.Instance) {
		w.grow(&w.attributeCell(classOf(held), w.mangle(attr)).cell, more)
	}
	return held.Is(value.Instance)
}

// fields keeps guarded values under the names of the attributes that give them, so that they
// are found again even where the owner cannot be followed.
type fields = map[string]*cell

func (w *walker) remember(table *fields, attr string, v *value.Value) {
	if !v.Has(value.Guarded) {
		return
	}
	field := (*table)[attr]
	if field == nil {
		field = new(lateCell(keyOf(attr)))
		put(table, attr, field)
	}
	w.grow(field, v.NotablePart())
}

func (w *walker) recall(table fields, attr string) *value.Value {
	if w.reading.add(keyOf(attr)); table == nil {
		return value.Nothing
	}
	if field := table[attr]; field != nil {
		return field.held
	}
	return value.Nothing
}

func put[K comparable, V any](table *map[K]V, key K, v V) {
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = v
}
