package interp

import (
	"cmp"
	"math"

	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

func (w *walker) comprehension(e *syntax.Comp) *value.Value {
	over := w.expr(e.Generators[0].Iter)
	outer := w.env.scope
	w.env.scope = w.newScope(comprehensionScope, outer)
	result := w.unrollComprehension(e, over)
	if result == nil {
		result = w.generate(e, over)
	}
	w.env.scope = outer
	return result
}

// unrollComprehension computes a short comprehension item by item, for as long as each is known.
func (w *walker) unrollComprehension(e *syntax.Comp, over *value.Value) *value.Value {
	if _, spreads := e.Elt.(*syntax.Starred); spreads || len(e.Generators) > 1 || e.Kind == syntax.SetComp ||
		e.Kind == syntax.DictComp || w.spare <= 0 || over.IsRange() && !mayGiveText(e.Elt) {
		return nil
	}
	inputs, known := w.calc.Items(over, value.MaxUnrolled)
	if !known || len(inputs) == 0 {
		return nil
	}
	began, costs, mark := w.steps.Used, w.cost.Mark(), w.trail.mark()
	var items []*value.Value
	for i := 0; known && i < len(inputs); i++ {
		w.assign(e.Generators[0].Target, inputs[i])
		kept := true
		for _, condition := range e.Generators[0].Ifs {
			truth, decided := w.expr(condition).Truth()
			kept, known = kept && truth, known && decided
		}
		if item := w.expr(e.Elt); kept {
			items, known = append(items, item), known && (item.Has(value.Exact) || item.Is(value.Name))
		}
		known = known && w.steps.Used-began < w.spare
	}
	w.spare -= w.steps.Used - began
	w.trail.mayHaveStopped(mark)
	if !known {
		w.cost.Drop(costs)
		return nil
	}
	if e.Kind == syntax.GeneratorExp {
		return value.NewList(items, value.Lazy|value.Frozen)
	}
	return value.NewList(items, 0)
}

func mayGiveText(e syntax.Expr) bool {
	switch e.(type) {
	case *syntax.Call, *syntax.Subscript:
		return true
	}
	return false
}

// generate walks a comprehension once, as nested loops.
func (w *walker) generate(e *syntax.Comp, over *value.Value) *value.Value {
	at := w.report.Site(e)
	trips := make([]float64, len(e.Generators))
	length, filtered, perRow := 1.0, -1, over.Rows()
	if perRow == nil && over.Taints()&value.Loaded != 0 {
		perRow = library.RowsOf(e.Generators[0].Iter)
	}
	for i, clause := range e.Generators {
		if i > 0 {
			over = w.expr(clause.Iter)
		}
		w.beginLoop(at, nil)
		trips[i] = over.Trips()
		length *= trips[i]
		w.assign(clause.Target, w.element(clause.Iter, over))
		for _, condition := range clause.Ifs {
			w.expr(condition)
			w.noteTest(condition)
			length = math.NaN()
			if filtered < 0 {
				filtered = w.cost.Mark()
			}
		}
	}
	item, other := w.expr(e.Elt), w.expr(e.Value)
	each := w.cost.FreshBytes(e.Elt, item) + w.cost.FreshBytes(e.Value, other)
	if e.Kind != syntax.GeneratorExp {
		w.cost.KeepDescriptors(at, cmp.Or(other, item), 1)
	}
	if filtered >= 0 {
		w.cost.MarkConditional(filtered)
	}
	for i := len(trips) - 1; i >= 0; i-- {
		if e.Kind == syntax.GeneratorExp {
			trips[i] = math.NaN() // whatever consumes it may stop early
		}
		w.endLoop(trips[i])
	}
	if perRow != nil && (value.NewArray([]*value.Value{perRow, item.Rows()}, 0).IsSquare() || pairsUp(e)) && e.Kind == syntax.ListComp {
		w.report.Square(at, "a comprehension")
	}
	if len(trips) > 1 || filtered >= 0 {
		perRow = nil
	}
	return w.comprehended(e, item, other, perRow, length, each)
}

// pairsUp reports whether a comprehension builds a list for each item, from all the same items.
func pairsUp(e *syntax.Comp) bool {
	name, isName := e.Generators[0].Iter.(*syntax.Name)
	row, isRow := e.Elt.(*syntax.Comp)
	return isName && isRow && row.Kind == syntax.ListComp && syntax.IsVariable(row.Generators[0].Iter, name) && len(row.Generators[0].Ifs) == 0
}

func (w *walker) comprehended(e *syntax.Comp, item, other, rows *value.Value, length, each float64) *value.Value {
	var result *value.Value
	slot := float64(value.SlotSize)
	switch {
	case e.Kind == syntax.GeneratorExp:
		return value.AnyList(item, length, value.Lazy|value.Frozen)
	case e.Kind == syntax.DictComp && e.Value == nil:
		return value.AnyDict(item.Element(), item.Contents())
	case e.Kind == syntax.DictComp:
		result, slot = value.AnyDict(item, other), value.EntrySize
	case e.Kind == syntax.SetComp:
		result, slot = value.AnyList(item, math.NaN(), 0), value.EntrySize
	case rows != nil:
		result = value.RowsList(item, rows, 0)
	default:
		result = value.AnyList(item, length, 0)
	}
	if _, distinct := e.Elt.(*syntax.Name); length > 0 && (distinct || e.Kind == syntax.ListComp) {
		result.Size = length * (slot + each)
		w.cost.Allocate(w.report.Site(e), "comprehension", result.Size)
	}
	return result
}
