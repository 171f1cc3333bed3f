package interp

import (
	"math"
	"slices"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A loop is one that the walk is inside.
type loop struct {
	cost.Loop
	outer    *loop
	mark     int
	assigned []assignment
	counter  *syntax.Name // of a loop over a known range
	middle   *value.Value // the counter's mean
	deadline float64      // seconds after which the clock ends it
}

// An assignment is a variable that a loop's body binds.
type assignment struct {
	variable *variable
	before   *value.Value
	times    int
}

// beginLoop makes all that the body assigns less known, so that one walk stands for every pass.
func (w *walker) beginLoop(header report.Site, body []syntax.Stmt) *loop {
	l := w.slabs.loops.New()
	l.Header, l.Began, l.mark, l.outer, w.loop = header, w.heap.now(), w.trail.mark(), w.loop, l
	w.env.assignedIn(body, func(name *syntax.Name) {
		v := w.env.declare(w.env.scope, w.env.mangle(name.Id))
		if v.loosenedAt == l.Began {
			l.assigned[v.slot].times++
			return
		}
		v.loosenedAt, v.slot = l.Began, len(l.assigned)
		l.assigned = w.slabs.assignments.Append(l.assigned, assignment{v, value.Join(v.current, v.shared.held), 1})
		if v.scope.owner == w.env.owner {
			w.trail.set(v, v.current.Loosened())
		}
	})
	w.cost.Begin(&l.Loop)
	return l
}

// endLoop leaves the innermost loop, whose trip count may be NaN or infinite. It returns what the body does.
func (w *walker) endLoop(trips float64) cost.Effects {
	body := w.cost.End(trips)
	w.trail.mayHaveStopped(w.loop.mark)
	w.loop = w.loop.outer
	return body
}

// assignment returns how the innermost loop assigns to a variable.
func (w *walker) assignment(v *variable) assignment {
	w.steps.Spend(len(w.loop.assigned) / 16)
	if i := slices.IndexFunc(w.loop.assigned, func(a assignment) bool { return a.variable == v }); i >= 0 {
		return w.loop.assigned[i]
	}
	return assignment{}
}

// beforeLoop returns what a variable held when the innermost loop began, or what an attribute holds.
func (w *walker) beforeLoop(e syntax.Expr) *value.Value {
	if name, ok := e.(*syntax.Name); ok {
		return w.assignment(w.env.variableOf(name)).before
	}
	return w.eval(e)
}

// walkLoopBody walks a body that may run no times at all.
func (w *walker) walkLoopBody(body []syntax.Stmt) {
	dead, handlers := w.dead, w.handlers
	w.handlers = nil
	w.block(body)
	w.dead, w.handlers = dead, handlers
}

func (w *walker) forStatement(s *syntax.For) {
	over := w.exprAs(s.Iter, useValue)
	if w.unrollFor(s, over) {
		return
	}
	average := w.averageTrips(s.Iter, over)
	l := w.beginLoop(w.report.SiteUpTo(s, s.Iter), s.Body)
	if counter, ok := s.Target.(*syntax.Name); ok && over.IsRange() {
		l.counter, l.middle = counter, over.Middle()
	}
	w.assign(s.Target, w.loopVariable(s, over))
	w.walkLoopBody(s.Body)
	trips := over.Trips()
	if trips > 0 && w.cost.Ways&cost.Continues == 0 && w.cost.Released&cost.Memory == 0 && cost.FeedsItself(s) {
		trips = math.Inf(1)
	}
	body := w.endLoop(trips)
	if math.IsInf(trips, 1) {
		w.noteEndless(l, body, nil)
	} else if body.Ways&cost.CutsShort == 0 {
		w.cost.Charge(cost.Cost{Resource: cost.Steps, At: l.Header, Name: "loop", Amount: average, Averaged: true})
	}
	w.loopElse(s.Orelse)
}

// averageTrips returns the mean length of a range such as range(i + 1, n) over the loop that counts i, or 0.
func (w *walker) averageTrips(iter syntax.Expr, over *value.Value) float64 {
	call, isCall := iter.(*syntax.Call)
	if !isCall || syntax.VariableName(call.Func) != "range" || !w.cost.InLoop() || !math.IsNaN(over.Trips()) {
		return 0
	}
	outer := w.loop
	if outer.counter == nil || slices.ContainsFunc(call.Args, func(bound syntax.Expr) bool { return !w.env.watch(bound, new([]watch)) }) {
		return 0
	}
	counter, muted := w.env.variableOf(outer.counter), w.report.Muted
	held := counter.current
	counter.current, w.report.Muted = outer.middle, true
	average, _ := w.eval(call).Len()
	counter.current, w.report.Muted = held, muted
	return average
}

// maxSweep is the longest range whose last number is taken as a size that the loop will reach.
const maxSweep = 64

// loopVariable gives a short range that nothing breaks out of as its largest number, known roughly.
func (w *walker) loopVariable(s *syntax.For, over *value.Value) *value.Value {
	if over.IsRange() && over.Num <= maxSweep && !w.mayJump(s.Body) {
		return over.Peak()
	}
	return w.element(s.Iter, over)
}

func (w *walker) mayJump(body []syntax.Stmt) bool {
	w.steps.Spend(len(body))
	return slices.ContainsFunc(body, func(s syntax.Stmt) bool {
		switch s.(type) {
		case *syntax.Assign, *syntax.AugAssign, *syntax.AnnAssign, *syntax.ExprStmt, *syntax.Delete:
			return false
		}
		return true
	})
}

func (w *walker) loopElse(body []syntax.Stmt) {
	if len(body) > 0 {
		w.maybe(func() { w.block(body) })
	}
}

// unrollFor follows a loop that builds known text piece by piece.
func (w *walker) unrollFor(s *syntax.For, over *value.Value) bool {
	if len(s.Body) != 1 || len(s.Orelse) > 0 || w.spare <= 0 {
		return false
	}
	var target, source syntax.Expr
	switch step := s.Body[0].(type) {
	case *syntax.AugAssign:
		target, source = step.Target, step.Value
	case *syntax.Assign:
		target, source = step.Targets[0], step.Value
	}
	name, isName := target.(*syntax.Name)
	uses := false
	if isName {
		syntax.NamesIn(s.Target, func(item *syntax.Name) { uses = cost.Mentions(&w.steps, source, item) || uses })
	}
	if !uses {
		return false
	}
	if built := w.env.Peek(name); !built.Has(value.Guarded) && (!built.IsText() || !built.Has(value.Exact)) {
		return false
	}
	items, known := w.calc.Items(over, value.MaxUnrolled)
	if !known || w.cost.Copies(source, name) > 1 {
		return false
	}
	began := w.steps.Used
	for _, item := range items {
		w.assign(s.Target, item)
		w.statement(s.Body[0])
	}
	w.spare -= w.steps.Used - began
	return len(items) > 0
}
