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
