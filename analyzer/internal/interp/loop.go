package interp

import (
	"math"
	"slices"

	"github.com/go-python/gpython/ast"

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
	if over.IsRange() && over.Num <= maxSweep {
		if w.steps.Spend(len(s.Body)); !slices.ContainsFunc(s.Body, mayJump) {
			return over.Peak()
		}
	}
	return w.element(s.Iter, over)
}

func mayJump(s syntax.Stmt) bool {
	switch s.(type) {
	case *syntax.Assign, *syntax.AugAssign, *syntax.AnnAssign, *syntax.ExprStmt, *syntax.Delete:
		return false
	}
	return true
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

func (w *walker) whileStatement(s *syntax.While) {
	counted := w.counter(s)
	l := w.beginLoop(w.report.SiteUpTo(s, s.Test), s.Body)
	w.deadline = 0
	holds, _ := w.expr(s.Test).Truth()
	deadline := w.deadline
	if both, ok := s.Test.(*syntax.BoolOp); ok && both.Op == ast.And {
		deadline = 0 // the other condition may end it sooner
	}
	w.cost.Effects = cost.Effects{NeedsValues: w.cost.NeedsValues} // the test's own calls are no way out of the body
	var watched []watch
	steady := holds && w.env.watch(s.Test, &watched)
	w.walkLoopBody(s.Body)
	w.cost.BoundedBy(s.Test)

	trips := math.NaN()
	if counted.variable != nil && w.assignment(counted.variable).times == 1 && w.cost.Ways&cost.Continues == 0 {
		trips = counted.trips
		watched = append(counted.watched, watch{variable: counted.variable})
	}
	body := w.endLoop(trips)
	if steady && body.Count == 1 {
		deadline = l.deadline
	} else if body.Count > 0 {
		deadline = 0
	}
	if deadline > 0 {
		w.cost.Lasts(&l.Loop, deadline)
	}
	if steady || math.IsInf(trips, 1) {
		w.noteEndless(l, body, watched)
	}
	w.loopElse(s.Orelse)
}

// A watch is a variable that must keep its value for a loop to be endless.
type watch struct {
	variable *variable
	held     *value.Value
	outer    bool
}

// watch reports whether expr is made of constants and plain variables alone, and lists the variables.
func (e *env) watch(expr syntax.Expr, watched *[]watch) bool {
	plain := true
	syntax.Walk(expr, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Name:
			v := e.variableOf(n)
			*watched = append(*watched, watch{v, v.current, v.scope.owner != e.owner})
		case *syntax.BoolOp, *syntax.Compare, *syntax.BinOp, *syntax.UnaryOp, *syntax.Num, *syntax.Str, *syntax.NameConstant:
		default:
			plain = false
		}
		return plain
	})
	return plain
}

// A counter is the variable of a loop such as "while i < n: ... i += 1".
type counter struct {
	variable *variable
	trips    float64
	watched  []watch
}

func (w *walker) counter(s *syntax.While) (c counter) {
	test, ok := s.Test.(*syntax.Compare)
	if !ok || len(test.Ops) != 1 {
		return c
	}
	name, ok := test.Left.(*syntax.Name)
	if !ok || !w.env.watch(test.Comparators[0], &c.watched) {
		return c
	}
	w.cost.NeedsValues = true
	step := w.stepOf(s.Body, name, &c.watched)
	start, limit := w.expr(name), w.expr(test.Comparators[0])
	if holds, _ := value.Compare(test.Ops[0], start, limit).Truth(); !holds || test.Ops[0] == ast.Eq || step == 0 || !start.Is(value.Number) {
		return c
	}
	moves := false
	for _, bound := range c.watched {
		w.env.assignedIn(s.Body, func(target *syntax.Name) { moves = moves || w.env.mangle(target.Id) == bound.variable.name })
	}
	if !moves {
		c.variable, c.trips = w.env.variableOf(name), cost.CountedTrips(test.Ops[0], start.Num, limit.Num, step)
	}
	return c
}

// stepOf returns the whole number that every pass adds to a variable, or 0.
func (w *walker) stepOf(body []syntax.Stmt, name *syntax.Name, watched *[]watch) float64 {
	for _, s := range body {
		change, ok := s.(*syntax.AugAssign)
		if !ok || !syntax.IsVariable(change.Target, name) || change.Op != ast.Add && change.Op != ast.Sub || !w.env.watch(change.Value, watched) {
			continue
		}
		if step := w.binary(change, change.Op, value.False, w.expr(change.Value)); step.Is(value.Number) && step.Has(value.Exact) && !step.Has(value.Float) {
			return step.Num
		}
	}
	return 0
}

// A endlessLoop is one that its own condition never ends.
type endlessLoop struct {
	header  report.Site
	wayOut  string
	watched []watch
}

func (w *walker) noteEndless(l *loop, body cost.Effects, watched []watch) {
	wayOut := "none"
	switch {
	case body.Ways&cost.Leaves != 0:
		wayOut = "statement"
		w.yieldsForever = w.yieldsForever || body.Ways&cost.Leaves == cost.Yields && len(watched) == 0 && w.catching == 0 &&
			body.Ways&cost.UnknownCall == 0 && w.cost.Conditional == 0 && w.result == value.Nothing
	case w.catching&catchesInterrupt != 0, w.catching&catchesErrors != 0 && body.Ways&(cost.UnknownCall|cost.Fallible) != 0:
		wayOut = "exception"
	case body.Ways&cost.UnknownCall != 0:
		wayOut = "call"
	}
	if w.report.Wants("loops", wayOut) {
		w.endless = append(w.endless, endlessLoop{l.Header, wayOut, watched})
	}
}

// reportEndless waits for the end of the source, since any function may change what a loop tests.
func (a *analysis) reportEndless() {
	for _, l := range a.endless {
		changes := slices.ContainsFunc(l.watched, func(seen watch) bool {
			v := seen.variable
			return v.shared.held != value.Nothing || seen.outer && value.Join(seen.held, v.ever.held) != seen.held
		})
		if !changes {
			a.top.report.Use(&a.found.Facts.Loops, "loops", l.wayOut, l.header, "loop")
		}
	}
}
