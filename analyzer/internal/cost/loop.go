package cost

import (
	"math"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// Ways is a set of the ways in which control may leave a stretch of code.
type Ways uint16

// The ways out.
const (
	Breaks Ways = 1 << iota
	Continues
	Returns
	Raises
	Yields
	Quits // ends the program
	Asserts
	CalleeRaises
	UnknownCall
	Fallible // an operation that programs expect to raise, such as indexing

	CutsShort = Breaks | Returns | Yields | Quits
	Leaves    = CutsShort | Raises | Asserts | CalleeRaises
)

// Exits says how control may leave a stretch of code.
type Exits struct {
	Ways  Ways
	Count int // of the statements that leave
}

// Effects is what a stretch of code may do that matters to the loops and calls around it.
type Effects struct {
	Exits
	Released    Resource // those that it gives back
	NeedsValues bool     // knowing more values could have given more facts
}

// Exit records a statement that leaves.
func (e *Effects) Exit(way Ways) {
	e.Ways |= way
	e.Count++
}

// Include adds a callee's effects to its caller's.
func (e *Effects) Include(callee Effects) {
	e.Ways |= callee.Ways & (Quits | UnknownCall | Fallible)
	if callee.Ways&(Raises|Asserts) != 0 {
		e.Ways |= CalleeRaises
	}
	if callee.Ways&Quits != 0 {
		e.Count++
	}
	e.Released |= callee.Released
	e.NeedsValues = e.NeedsValues || callee.NeedsValues
}

// A Loop is one that the walk is inside.
type Loop struct {
	Header report.Site
	Began  int32

	parent         *Loop
	outermostBegan int32
	costs          int
	conditional    int
	outer          Effects
	growths        []growth
	deepens        bool // a path gets longer on each pass
}

// InLoop reports whether the walk is inside a loop of this body.
func (e *Estimator) InLoop() bool { return e.loop != nil }

// LoopsBegan returns when the outermost loop began. Outside any loop, that is never.
func (e *Estimator) LoopsBegan() int32 {
	if e.loop == nil {
		return math.MaxInt32
	}
	return e.loop.outermostBegan
}

// Begin enters a loop, whose Header and Began are set.
func (e *Estimator) Begin(l *Loop) {
	l.parent, l.outermostBegan = e.loop, min(e.LoopsBegan(), l.Began)
	l.costs, l.conditional, l.outer = e.Mark(), e.Conditional, e.Effects
	e.loop, e.Effects = l, Effects{}
}

// End multiplies what one pass of the innermost loop costs by the trip count, which may be NaN or infinite.
// It returns what the body does.
func (e *Estimator) End(trips float64) Effects {
	l, body := e.loop, e.Effects
	if math.IsInf(trips, 1) || body.Ways&CutsShort != 0 {
		trips = math.NaN()
	}
	e.multiplyCosts(l, trips, body.Released)
	e.reportGrowths(l, trips)
	e.loop, e.Effects = l.parent, l.outer
	e.Ways |= body.Ways &^ (Breaks | Continues)
	e.Released |= body.Released
	e.NeedsValues = e.NeedsValues || body.NeedsValues
	if body.Ways&(Returns|Raises|Quits) != 0 {
		e.Count++
	}
	return body
}

// multiplyCosts accounts for a loop with a trip count that may be NaN.
func (e *Estimator) multiplyCosts(l *Loop, trips float64, released Resource) {
	e.Ledger.Steps.Spend(e.Mark() - l.costs)
	kept, inner := e.Ledger.costs[:l.costs], 0.0
	for _, c := range e.Ledger.costs[l.costs:] {
		c.Fixed = c.Fixed || c.RestartedAt >= l.Began || released&c.Resource != 0
		c.looped = c.looped || released&c.Resource == 0
		switch {
		case trips == 0 || c.Averaged && (c.Fixed || math.IsNaN(trips)):
			continue
		case c.Fixed || math.IsNaN(trips):
		case c.Resource == Steps:
			inner += c.Amount
			continue
		default:
			c.Amount, c.passes = c.Amount*trips, c.passes*trips
		}
		kept = append(kept, c)
	}
	e.Ledger.costs = kept
	e.Charge(Cost{Resource: Steps, At: l.Header, Name: "loop", Amount: trips * max(inner, 1)})
	if l.deepens && slices.ContainsFunc(kept[l.costs:], func(c Cost) bool { return c.Resource == Files }) {
		e.Charge(Cost{Resource: FolderDepth, At: l.Header, Name: "loop", Amount: trips, Fixed: true})
	}
}

// Lasts charges a loop that has ended with the time that the clock gives it. The waits inside it are part of that.
func (e *Estimator) Lasts(l *Loop, seconds float64) {
	e.Drop(l.costs + len(slices.DeleteFunc(e.Ledger.costs[l.costs:], func(c Cost) bool { return c.Resource == Seconds })))
	e.Charge(Cost{Resource: Seconds, At: l.Header, Name: "while", Amount: seconds})
}

// CountedTrips returns how often "while i op limit" runs, if it holds at the start and each pass adds step to i.
func CountedTrips(op ast.CmpOp, start, limit, step float64) float64 {
	trips := (limit - start) / step
	if op == ast.NotEq && trips != math.Trunc(trips) || (op == ast.Lt || op == ast.LtE) && step < 0 ||
		(op == ast.Gt || op == ast.GtE) && step > 0 || trips < 0 {
		return math.Inf(1)
	}
	return math.Ceil(trips)
}

// FeedsItself reports whether every pass appends to the list that the loop goes through.
func FeedsItself(s *syntax.For) bool {
	list, isName := s.Iter.(*syntax.Name)
	return isName && slices.ContainsFunc(s.Body, func(step syntax.Stmt) bool {
		if statement, ok := step.(*syntax.ExprStmt); ok {
			if call, ok := statement.Value.(*syntax.Call); ok {
				callee, ok := call.Func.(*syntax.Attribute)
				return ok && callee.Attr == "append" && syntax.IsVariable(callee.Value, list)
			}
		}
		return false
	})
}
