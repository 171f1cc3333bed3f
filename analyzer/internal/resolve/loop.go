package resolve

import (
	"math"
	"slices"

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
	counter     *syntax.Name // of a loop over a known range
	middle      *value.Value // the counter's mean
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
	l := w.slabs.loops.New()
	*l = loop{header: header, began: w.now(), mark: len(w.log), costs: len(w.costs), outer: w.effects, catching: w.catching}
	l.conditional = w.conditional
	w.effects = effects{}
	w.assignedIn(body, func(name syntax.Identifier) {
		v := w.declare(w.scope, w.mangle(name))
		if v.loosenedAt == l.began {
			l.assigned[v.slot].times++
			return
		}
		v.loosenedAt, v.slot = l.began, len(l.assigned)
		l.assigned = w.slabs.assignments.Append(l.assigned, assignment{v, value.Join(v.current, v.shared.held), 1})
		if v.scope.owner == w.owner {
			w.set(v, v.current.Loosened())
		}
	})
	w.loops = w.slabs.loopLists.Append(w.loops, l)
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
	w.mayHaveStopped(l.mark)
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
	l := w.beginLoop(w.siteUpTo(s, s.Iter), s.Body)
	if counter, ok := s.Target.(*syntax.Name); ok && over.IsRange() {
		l.counter, l.middle = counter, over.Middle()
	}
	w.assign(s.Target, w.loopVariable(s, over))
	w.walkLoopBody(s.Body)
	trips := tripsOver(over)
	if trips > 0 && w.ways&continues == 0 && w.released&(1<<memory) == 0 && feedsItself(s) {
		trips = math.Inf(1)
	}
	body := w.endLoop(l, trips)
	if math.IsInf(trips, 1) {
		w.spin(l, body, nil)
	} else if body.ways&cutsShort == 0 {
		w.charge(cost{resource: steps, at: l.header, name: "loop", amount: average, averaged: true})
	}
	w.loopElse(s.Orelse)
}

// averageTrips returns the mean length of a range such as range(i + 1, n) over the loop that counts i, or 0.
func (w *walker) averageTrips(iter syntax.Expr, over *value.Value) float64 {
	call, isCall := iter.(*syntax.Call)
	if !isCall || variableName(call.Func) != "range" || len(w.loops) == 0 || !math.IsNaN(tripsOver(over)) {
		return 0
	}
	outer := w.loops[len(w.loops)-1]
	if outer.counter == nil || slices.ContainsFunc(call.Args, func(bound syntax.Expr) bool { return !w.watch(bound, new([]watch)) }) {
		return 0
	}
	counter, muted := w.variableOf(outer.counter), w.muted
	held := counter.current
	counter.current, w.muted = outer.middle, true
	average, _ := w.eval(call).Len()
	counter.current, w.muted = held, muted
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
	w.spend(len(body))
	return slices.ContainsFunc(body, func(s syntax.Stmt) bool {
		switch s.(type) {
		case *syntax.Assign, *syntax.AugAssign, *syntax.AnnAssign, *syntax.ExprStmt, *syntax.Delete:
			return false
		}
		return true
	})
}

// feedsItself reports whether every pass appends to the list that the loop goes through.
func feedsItself(s *syntax.For) bool {
	list, isName := s.Iter.(*syntax.Name)
	return isName && slices.ContainsFunc(s.Body, func(step syntax.Stmt) bool {
		if statement, ok := step.(*syntax.ExprStmt); ok {
			if call, ok := statement.Value.(*syntax.Call); ok {
				callee, ok := call.Func.(*syntax.Attribute)
				return ok && callee.Attr == "append" && isVariable(callee.Value, list)
			}
		}
		return false
	})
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
	return w.variableOf(name).current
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
