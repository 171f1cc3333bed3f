package resolve

import (
	"math"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

func (w *walker) whileStatement(s *syntax.While) {
	counted := w.counter(s)
	l := w.beginLoop(w.siteUpTo(s, s.Test), s.Body)
	w.deadline = 0
	holds, _ := w.expr(s.Test).Truth()
	deadline := w.deadline
	if both, ok := s.Test.(*syntax.BoolOp); ok && both.Op == ast.And {
		deadline = 0 // the other condition may end it sooner
	}
	w.effects = effects{curious: w.curious} // the test's own calls are no way out of the body
	var watched []watch
	steady := holds && w.watch(s.Test, &watched)
	w.walkLoopBody(s.Body)
	l.growths = slices.DeleteFunc(l.growths, func(g growth) bool { return w.tests(s.Test, g.name) })

	trips := math.NaN()
	if counted.variable != nil && w.assignment(l, counted.variable).times == 1 && w.ways&continues == 0 {
		trips = counted.trips
		watched = append(counted.watched, watch{variable: counted.variable})
	}
	body := w.endLoop(l, trips)
	if steady && body.count == 1 {
		deadline = l.deadline
	} else if body.count > 0 {
		deadline = 0
	}
	if deadline > 0 {
		// The waits inside the loop are part of its time.
		w.costs = append(w.costs[:l.costs], slices.DeleteFunc(w.costs[l.costs:], func(c cost) bool { return c.resource == seconds })...)
		w.charge(cost{resource: seconds, at: l.header, name: "while", amount: deadline})
	}
	if steady || math.IsInf(trips, 1) {
		w.spin(l, body, watched)
	}
	w.loopElse(s.Orelse)
}

// tests reports whether a loop's condition looks at a variable, and so bounds it.
func (w *walker) tests(condition, name syntax.Expr) (found bool) {
	syntax.Walk(condition, func(n syntax.Node) bool {
		w.spend(1)
		if e, ok := n.(syntax.Expr); ok && isVariable(e, name) {
			found = true
		}
		return !found
	})
	return found
}

// A watch is a variable that must keep its value for a loop to be endless.
type watch struct {
	variable *variable
	held     *value.Value
	outer    bool
}

// watch reports whether e is made of constants and plain variables alone, and lists the variables.
func (w *walker) watch(e syntax.Expr, watched *[]watch) bool {
	plain := true
	syntax.Walk(e, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Name:
			v := w.variableOf(n)
			*watched = append(*watched, watch{v, v.current, v.scope.owner != w.owner})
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
	if !ok || !w.watch(test.Comparators[0], &c.watched) {
		return c
	}
	w.curious = true
	step := w.stepOf(s.Body, name, &c.watched)
	start, limit := w.expr(name), w.expr(test.Comparators[0])
	if holds, _ := value.Compare(test.Ops[0], start, limit).Truth(); !holds || step == 0 || !start.Is(value.Number) {
		return c
	}
	for _, bound := range c.watched {
		moves := false
		w.assignedIn(s.Body, func(id syntax.Identifier) { moves = moves || w.mangle(id) == bound.variable.name })
		if moves {
			return c
		}
	}
	trips := (limit.Num - start.Num) / step
	switch op := test.Ops[0]; {
	case op == ast.Eq:
		return c
	case op == ast.NotEq && trips != math.Trunc(trips), (op == ast.Lt || op == ast.LtE) && step < 0,
		(op == ast.Gt || op == ast.GtE) && step > 0, trips < 0:
		trips = math.Inf(1)
	}
	c.variable, c.trips = w.variableOf(name), math.Ceil(trips)
	return c
}

// stepOf returns the whole number that every pass adds to a variable, or 0.
func (w *walker) stepOf(body []syntax.Stmt, name *syntax.Name, watched *[]watch) float64 {
	for _, s := range body {
		change, ok := s.(*syntax.AugAssign)
		if !ok || !isVariable(change.Target, name) || change.Op != ast.Add && change.Op != ast.Sub || !w.watch(change.Value, watched) {
			continue
		}
		if step := w.binary(change, change.Op, value.False, w.expr(change.Value)); step.Is(value.Number) && step.Has(value.Exact) && !step.Has(value.Float) {
			return step.Num
		}
	}
	return 0
}

// variableName returns "x" or "self.x" for such an expression, and "" for any other.
func variableName(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		return string(e.Id)
	case *syntax.Attribute:
		if owner, ok := e.Value.(*syntax.Name); ok {
			return string(owner.Id + "." + e.Attr)
		}
	}
	return ""
}

// isVariable reports whether e is the same as name, which has a variableName.
func isVariable(e, name syntax.Expr) bool {
	if attribute, ok := name.(*syntax.Attribute); ok {
		other, isAttribute := e.(*syntax.Attribute)
		return isAttribute && other.Attr == attribute.Attr && isVariable(other.Value, attribute.Value)
	}
	other, isName := e.(*syntax.Name)
	return isName && string(other.Id) == variableName(name)
}

// A spinningLoop is one that its own condition never ends.
type spinningLoop struct {
	header  site
	wayOut  string
	watched []watch
}

func (w *walker) spin(l *loop, body effects, watched []watch) {
	wayOut := "none"
	switch {
	case body.ways&leaves != 0:
		wayOut = "statement"
		w.yieldsForever = w.yieldsForever || body.ways&leaves == yields && len(watched) == 0 && l.catching == 0 &&
			body.ways&unknownCall == 0 && w.conditional == 0 && w.result == value.Nothing
	case l.catching&catchesInterrupt != 0, l.catching&catchesErrors != 0 && body.ways&(unknownCall|fallible) != 0:
		wayOut = "exception"
	case body.ways&unknownCall != 0:
		wayOut = "call"
	}
	if !w.muted && w.wants("loops", wayOut) {
		w.spinning = append(w.spinning, spinningLoop{l.header, wayOut, watched})
	}
}

// reportSpinning waits for the end of the source, since any function may change what a loop tests.
func (w *walker) reportSpinning() {
	for _, l := range w.spinning {
		changes := slices.ContainsFunc(l.watched, func(seen watch) bool {
			v := seen.variable
			return v.shared.held != value.Nothing || seen.outer && value.Join(seen.held, v.ever.held) != seen.held
		})
		if !changes {
			w.reportKeyed(&w.facts.Loops, "loops", l.wayOut, l.header, "loop")
		}
	}
}
