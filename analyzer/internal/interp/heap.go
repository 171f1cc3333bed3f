package interp

import (
	"math"

	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// The heap holds what outlasts one walk of one body, in cells.
type heap struct {
	slabs struct {
		containers    slab.Slab[container]
		cells         slab.Slab[attributeCell]
		keys          slab.Slab[key]
		functionLists slab.Slab[*function]
	}
	containers map[syntax.Node]*container // by where they were made
	growth
}

// growth is the part of a heap that belongs to one analysis.
type growth struct {
	steps            *budget.Steps
	values           *value.Arena
	stored, returned fields // in attributes, and by methods

	pass                    int
	tick                    int32    // orders reads, writes and loops
	reading                 *reading // of the top level, or of the innermost function being summarised
	changed, changedNotably changeTimes
	missed                  []*value.Value // notable values that reached a cell on this pass after it was read
	knownGrew               bool           // the same happened to any other value
}

func (h *heap) now() int32 {
	h.tick++
	return h.tick
}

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
func (h *heap) grow(c *cell, more *value.Value) bool {
	before := c.held
	h.steps.Spend(before.Effort() / 4)
	if before.Is(value.Union) && len(before.Items) >= maxCellOptions && !before.Includes(more) {
		more = value.Join(more.NotablePart(), nil)
	}
	if !c.uncertain && more != value.Nothing && !more.Notable() && !isOpen(more) {
		h.reading.stores = h.slabs.keys.Append(h.reading.stores, c.key)
	}
	if c.held = value.Join(before, more); c.held == before || !c.read {
		return false
	}
	if more.Notable() && !coversNotable(before, more) {
		h.noteMissed(c.key, more)
	}
	if !isOpen(before) && !c.uncertain {
		h.noteChange(c.key)
		if h.pass > 1 {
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

// latest returns v with the changes made to it. A new container takes the node that made it as its identity.
func (h *heap) latest(v *value.Value, maker syntax.Node) *value.Value {
	if v.Has(value.Mutable) {
		for _, option := range v.Items {
			if option.IsMutable() && h.latest(option, maker) != option {
				return v.Map(func(option *value.Value) *value.Value { return h.latest(option, maker) })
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
		v.Ref = h.containerMadeBy(maker)
	}
	changed := containerOf(v)
	if h.reading.add(changed.items.key); !changed.changed || v == changed.view {
		return v
	}
	if changed.from != v {
		var view *value.Value
		if v.Kind == value.Dict {
			view = h.values.AnyDict(value.Join(v.Element(), changed.keys.get()), value.Join(v.AnyValue(), changed.items.get()))
		} else {
			view = h.values.AnyList(value.Join(v.Element(), changed.items.get()), math.NaN(), 0)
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

func (h *heap) containerMadeBy(maker syntax.Node) *container {
	c := h.containers[maker]
	if c == nil {
		start, _ := syntax.Span(maker)
		c = h.slabs.containers.New()
		c.maker, c.keys, c.items = maker, lateCell(scattered(uint(start))), lateCell(scattered(uint(start)))
		report.Put(&h.containers, maker, c)
	}
	return c
}

// mutate records that key and item may now be in a container.
func (h *heap) mutate(v, key, item *value.Value) {
	changed := containerOf(v)
	if !changed.changed {
		changed.changed = true
		h.noteChange(changed.items.key)
	}
	if keysGrew := h.grow(&changed.keys, key); h.grow(&changed.items, item) || keysGrew {
		changed.from, changed.view = nil, nil
	}
}

// fields keeps guarded values under the names of the attributes that give them, so that they
// are found again even where the owner cannot be followed.
type fields = map[string]*cell

func (h *heap) remember(table *fields, attr string, v *value.Value) {
	if !v.Has(value.Guarded) {
		return
	}
	field := (*table)[attr]
	if field == nil {
		field = new(lateCell(keyOf(attr)))
		report.Put(table, attr, field)
	}
	h.grow(field, v.NotablePart())
}

func (h *heap) recall(table fields, attr string) *value.Value {
	if h.reading.add(keyOf(attr)); table == nil {
		return value.Nothing
	}
	if field := table[attr]; field != nil {
		return field.held
	}
	return value.Nothing
}
