package resolve

import (
	"math"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxUnrolled is the most items that are walked or passed one by one.
const maxUnrolled = 256

type ways uint16

// The ways in which control may leave a stretch of code.
const (
	breaks ways = 1 << iota
	continues
	returns
	raises
	yields
	quits // ends the program
	asserts
	calleeRaises
	unknownCall
	fallible // an operation that programs expect to raise, such as indexing

	cutsShort = breaks | returns | yields | quits
	leaves    = cutsShort | raises | asserts | calleeRaises
)

type exits struct {
	ways  ways
	count int // of the statements that leave
}

func (w *walker) exit(way ways) {
	w.ways |= way
	w.count++
}

// A loop is one that the walk is inside.
type loop struct {
	header      site
	began       int32
	mark, costs int
	outer       effects
	assigned    []assignment
	growths     []growth
	deadline    float64 // seconds after which the clock ends it
	deepens     bool    // a path gets longer on each pass
	catching    uint8
	conditional int
}

// An assignment is a variable that a loop's body binds.
type assignment struct {
	variable *variable
	before   *value.Value
	times    int
}

// beginLoop makes all that the body assigns less known, so that one walk stands for every pass.
func (w *walker) beginLoop(header site, body []syntax.Stmt) *loop {
	l := &loop{header: header, began: w.now(), mark: len(w.log), costs: len(w.costs), outer: w.effects, catching: w.catching}
	l.conditional = w.conditional
	w.effects = effects{}
	w.assignedIn(body, func(name syntax.Identifier) {
		v := w.declare(w.scope, w.mangle(name))
		if v.loosenedAt == l.began {
			l.assigned[v.slot].times++
			return
		}
		v.loosenedAt, v.slot = l.began, len(l.assigned)
		l.assigned = append(l.assigned, assignment{v, value.Join(v.current, v.shared.held), 1})
		if v.scope.owner == w.owner {
			w.set(v, v.current.Loosened())
		}
	})
	w.loops = append(w.loops, l)
	return l
}

func (w *walker) assignment(l *loop, v *variable) assignment {
	w.spend(len(l.assigned) / 16)
	if i := slices.IndexFunc(l.assigned, func(a assignment) bool { return a.variable == v }); i >= 0 {
		return l.assigned[i]
	}
	return assignment{}
}

// assignedIn names the variables that statements plainly assign. Other bindings,
// such as a walrus, are noticed by write.
func (w *walker) assignedIn(body []syntax.Stmt, found func(syntax.Identifier)) {
	w.spend(len(body))
	for _, s := range body {
		switch s := s.(type) {
		case *syntax.Assign:
			for _, target := range s.Targets {
				namesIn(target, found)
			}
		case *syntax.AugAssign:
			namesIn(s.Target, found)
		case *syntax.AnnAssign:
			namesIn(s.Target, found)
		case *syntax.Global:
			w.share(s.Names, true)
		case *syntax.Nonlocal:
			w.share(s.Names, false)
		case *syntax.If:
			w.assignedIn(s.Body, found)
			w.assignedIn(s.Orelse, found)
		case *syntax.While:
			w.assignedIn(s.Body, found)
			w.assignedIn(s.Orelse, found)
		case *syntax.For:
			namesIn(s.Target, found)
			w.assignedIn(s.Body, found)
			w.assignedIn(s.Orelse, found)
		case *syntax.With:
			for _, item := range s.Items {
				namesIn(item.OptionalVars, found)
			}
			w.assignedIn(s.Body, found)
		case *syntax.Try:
			w.assignedIn(s.Body, found)
			for _, handler := range s.Handlers {
				w.assignedIn(handler.Body, found)
			}
			w.assignedIn(s.Orelse, found)
			w.assignedIn(s.Finalbody, found)
		}
	}
}

func namesIn(target syntax.Expr, found func(syntax.Identifier)) {
	switch t := target.(type) {
	case *syntax.Name:
		found(t.Id)
	case *syntax.Starred:
		namesIn(t.Value, found)
	case *syntax.Tuple:
		for _, item := range t.Elts {
			namesIn(item, found)
		}
	case *syntax.List:
		for _, item := range t.Elts {
			namesIn(item, found)
		}
	}
}

// endLoop multiplies what one pass costs by the trip count, which may be NaN or infinite.
// It returns what the body does.
func (w *walker) endLoop(l *loop, trips float64) effects {
	w.loops = w.loops[:len(w.loops)-1]
	body := w.effects
	if math.IsInf(trips, 1) || body.ways&cutsShort != 0 {
		trips = math.NaN()
	}
	w.multiplyCosts(l, trips, body.released)
	w.reportGrowths(l, trips)
	if len(w.log) > l.mark {
		w.apply(w.anywhere(l.mark))
	}
	w.effects = l.outer
	w.ways |= body.ways &^ (breaks | continues)
	w.released |= body.released
	w.curious = w.curious || body.curious
	if body.ways&(returns|raises|quits) != 0 {
		w.count++
	}
	return body
}

// walkLoopBody walks a body that may run no times at all.
func (w *walker) walkLoopBody(body []syntax.Stmt) {
	dead := w.dead
	w.block(body)
	w.dead = dead
}

func (w *walker) forStatement(s *syntax.For) {
	over := w.exprAs(s.Iter, useValue)
	if w.unrollFor(s, over) {
		return
	}
	l := w.beginLoop(w.siteUpTo(s, s.Iter), s.Body)
	w.assign(s.Target, w.element(s.Iter, over))
	w.walkLoopBody(s.Body)
	trips := tripsOver(over)
	body := w.endLoop(l, trips)
	if math.IsInf(trips, 1) {
		w.spin(l, body, nil)
	}
	w.loopElse(s.Orelse)
}

func tripsOver(v *value.Value) float64 {
	if trips, known := v.Len(); known {
		return trips
	}
	return math.NaN()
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
	if !isName || !w.mentions(source, s.Target) {
		return false
	}
	if built := w.peek(name); !built.Has(value.Guarded) && (!built.IsText() || !built.Has(value.Exact)) {
		return false
	}
	items, known := w.Items(over, maxUnrolled)
	if !known || w.copies(source, name) > 1 {
		return false
	}
	began := w.work
	for _, item := range items {
		w.assign(s.Target, item)
		w.statement(s.Body[0])
	}
	w.spare -= w.work - began
	return len(items) > 0
}

// peek returns what a variable holds, without counting as a read of it.
func (w *walker) peek(name *syntax.Name) *value.Value {
	return w.resolveName(w.scope, w.mangle(name.Id), true).current
}

// mentions reports whether e names a variable that target binds.
func (w *walker) mentions(e, target syntax.Expr) (found bool) {
	namesIn(target, func(id syntax.Identifier) {
		syntax.Walk(e, func(n syntax.Node) bool {
			w.spend(1)
			if name, ok := n.(*syntax.Name); ok && name.Id == id {
				found = true
			}
			return !found
		})
	})
	return found
}

func (w *walker) whileStatement(s *syntax.While) {
	counted := w.counter(s)
	l := w.beginLoop(w.siteUpTo(s, s.Test), s.Body)
	w.deadline = 0
	holds, _ := w.expr(s.Test).Truth()
	deadline := w.deadline
	w.effects = effects{curious: w.curious} // the test's own calls are no way out of the body
	var watched []watch
	steady := holds && w.watch(s.Test, &watched)
	w.walkLoopBody(s.Body)
	l.growths = slices.DeleteFunc(l.growths, func(g growth) bool { return w.mentions(s.Test, g.name) })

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
			v := w.resolveName(w.scope, w.mangle(n.Id), true)
			*watched = append(*watched, watch{v, v.current, v.scope.owner != w.owner})
		case *syntax.Compare, *syntax.BinOp, *syntax.UnaryOp, *syntax.Num, *syntax.Str, *syntax.NameConstant:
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
	step := stepOf(s.Body, name)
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
	c.variable, c.trips = w.resolveName(w.scope, w.mangle(name.Id), true), math.Ceil(trips)
	return c
}

// stepOf returns the whole number that every pass adds to a variable, or 0.
func stepOf(body []syntax.Stmt, name *syntax.Name) float64 {
	for _, s := range body {
		change, ok := s.(*syntax.AugAssign)
		if !ok || !isVariable(change.Target, name) {
			continue
		}
		if by, ok := change.Value.(*syntax.Num); ok && by.Kind == syntax.Int && change.Op == ast.Add {
			return by.Float64()
		} else if ok && by.Kind == syntax.Int && change.Op == ast.Sub {
			return -by.Float64()
		}
	}
	return 0
}

func isVariable(e syntax.Expr, name *syntax.Name) bool {
	other, ok := e.(*syntax.Name)
	return ok && other.Id == name.Id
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
