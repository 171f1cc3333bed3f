package interp

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// The heap holds what outlasts one walk of one body, in cells.
type heap struct {
	slabs      heapSlabs
	journal    *journal
	containers map[syntax.Node]*container // by where they were made
	growth
}

type heapSlabs struct {
	containers    slab.Slab[container]
	cells         slab.Slab[attributeCell]
	keys          slab.Slab[key]
	functionLists slab.Slab[*function]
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
	keep(h.journal, c)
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

// isOpen reports whether v may be an unknown value.
func isOpen(v *value.Value) bool { return v == nil || v.Is(value.Union) && v.Includes(nil) }

// coversNotable reports whether known already has every source and guarded thing of more.
func coversNotable(known, more *value.Value) bool {
	if more.Taints()&^known.Taints()&^value.Passive != 0 {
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
		keep(h.journal, &v.Ref)
		v.Ref = h.containerMadeBy(maker)
	}
	changed := containerOf(v)
	keep(h.journal, changed)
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
		put(h.journal, &h.containers, maker, c)
	}
	return c
}

// mutate records that key and item may now be in a container.
func (h *heap) mutate(v, key, item *value.Value) {
	changed := containerOf(v)
	keep(h.journal, changed)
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
		put(h.journal, table, attr, field)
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

// A later pass walks a function again only if something that it read has grown since. Cells are
// told apart by a short key made from their names, which also stands for one that does not exist
// yet. Two cells with one key only cost a needless walk.
type key uint16

const (
	keyCount = 1 << 10
	// anyKey is read by every function. It stands for what is too rare to be worth telling apart.
	anyKey key = 0
)

func keyOf(name string) key {
	n := uint(len(name))
	if n == 0 {
		return anyKey
	}
	return scattered(((n*37+uint(name[0]))*37+uint(name[n/2]))*37 + uint(name[n-1]))
}

func scattered(n uint) key { return key(uint32(n) * 0x9e3779b1 >> 22) }

type keySet [keyCount / 64]uint64

func (s *keySet) add(k key) { s[k%keyCount/64] |= 1 << (k % 64) }

func (s *keySet) has(k key) bool { return s[k%keyCount/64]&(1<<(k%64)) != 0 }

// A reading is what one walk of a function, or of the top level, has depended on.
type reading struct {
	keySet
	callees []*function // whose summaries it used
	stores  []key       // of the cells in which it left a known value
	began   int32
	// relies says that a known value decided what it imports, runs or looks up.
	// relied says the same of the walk in progress alone.
	relies, relied bool
	// exact says that any change counts and not only a notable one, since it feeds code that relies.
	exact bool
}

// beginReading makes r stand for a new walk, and returns the reading that it interrupts.
func (h *heap) beginReading(r *reading) (outer *reading) {
	*r = reading{callees: r.callees[:0], stores: r.stores[:0], began: h.now(), relies: r.relies, exact: r.exact}
	r.add(anyKey)
	outer, h.reading = h.reading, r
	return outer
}

func (h *heap) endReading(outer *reading) {
	h.reading.relies, h.reading = h.reading.relies || h.reading.relied, outer
}

func (h *heap) useSummary(callee *function) {
	r := h.reading
	r.add(callee.returned.key)
	if callee.usedBy != r.began {
		callee.usedBy, r.callees = r.began, h.slabs.functionLists.Append(r.callees, callee)
	}
}

// changeTimes holds when a cell of each key last grew.
type changeTimes [keyCount]int32

func (r *reading) predates(times *changeTimes) bool {
	for i, word := range r.keySet {
		for ; word != 0; word &= word - 1 {
			if times[i*64+bits.TrailingZeros64(word)] > r.began {
				return true
			}
		}
	}
	return false
}

// noteChange records that what was known of a cell is no longer all.
func (h *heap) noteChange(k key) {
	h.changed[k], h.knownGrew = h.now(), true
}

// noteMissed records that a cell has a guarded name or a source that its readers have not seen.
func (h *heap) noteMissed(k key, notable *value.Value) {
	h.changedNotably[k], h.missed = h.now(), append(h.missed, notable)
}

// noteResult tells a function's callers how its new summary differs from one that they may have used.
func (h *heap) noteResult(f *function, before *value.Value, usedThisPass bool) {
	if value.Join(before, f.result) != before {
		h.changed[f.returned.key] = h.now()
	}
	if f.result.Notable() && !coversNotable(before, f.result) {
		if h.changedNotably[f.returned.key] = h.now(); usedThisPass {
			h.missed = append(h.missed, f.result)
		}
	}
}

// stillHolds reports whether a walk would go as it did before. It first brings the summaries that it used up to date.
func (w *walker) stillHolds(r *reading) bool {
	isCurrent := func() bool { return !r.predates(&w.heap.changedNotably) && (!r.exact || !r.predates(&w.heap.changed)) }
	if !isCurrent() {
		return false
	}
	w.steps.Spend(len(r.callees))
	for _, callee := range r.callees {
		w.summarize(callee)
	}
	return isCurrent()
}

// reliedOnStale reports whether a value that decided what is imported, run or looked up may have changed since.
// It marks as exact each walk that such a value may have come from, as a result or through a cell.
func (a *analysis) reliedOnStale() (stale bool) {
	if !a.topReading.relies && !slices.ContainsFunc(a.pending, func(f *function) bool { return f.read.relies }) {
		return false
	}
	all := []*reading{&a.topReading}
	for _, f := range a.pending {
		all = append(all, &f.read)
	}
	var decisive keySet
	var mark func(r *reading)
	mark = func(r *reading) {
		r.exact, stale = true, stale || r.predates(&a.heap.changed)
		for i, word := range r.keySet {
			decisive[i] |= word
		}
		for _, callee := range r.callees {
			if !callee.read.exact {
				mark(&callee.read)
			}
		}
	}
	for _, r := range all {
		r.exact = false
	}
	for {
		before := decisive
		for _, r := range all {
			if a.steps.Spend(1 + len(r.stores)/16); !r.exact && (r.relies || slices.ContainsFunc(r.stores, decisive.has)) {
				mark(r)
			}
		}
		if decisive == before {
			return stale
		}
	}
}
