package resolve

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A change is one entry of the log of assignments, from which branches are undone and merged.
type change struct {
	variable      *variable
	before, after *value.Value
	arms          int // in a merge, how many arms made it
}

func (w *walker) set(v *variable, held *value.Value) {
	if held != v.current {
		w.log = append(w.log, change{variable: v, before: v.current, after: held})
		v.current = held
	}
}

// gather appends one change for each variable in changes: its first before, and the join of its afters if joined.
func (w *walker) gather(into, changes []change, joined bool) []change {
	w.spend(len(changes))
	stamp := w.now()
	for _, c := range changes {
		if v := c.variable; v.stamp != stamp {
			v.stamp, v.slot = stamp, len(into)
			into = append(into, change{variable: v, before: c.before, after: c.after, arms: 1})
		} else if joined {
			into[v.slot].after = value.Join(into[v.slot].after, c.after)
			into[v.slot].arms++
		}
	}
	return into
}

// anywhere pushes onto the outcomes, and returns, all that the variables have held since a point in the log.
func (w *walker) anywhere(mark int) []change {
	first := len(w.outcomes)
	w.outcomes = w.gather(w.outcomes, w.log[mark:], true)
	changes := w.outcomes[first:]
	for i, c := range changes {
		changes[i].after = value.Join(c.before, c.after)
	}
	return changes
}

func (w *walker) apply(changes []change) {
	w.spend(len(changes))
	for _, c := range changes {
		w.set(c.variable, c.after)
	}
}

// mayHaveStopped lets each variable be anything that it has held since a point in the log.
func (w *walker) mayHaveStopped(mark int) {
	if first := len(w.outcomes); len(w.log) > mark {
		w.apply(w.anywhere(mark))
		w.outcomes = w.outcomes[:first]
	}
}

// A fork collects the outcomes of code of which one arm runs.
type fork struct {
	first   int // of its outcomes, which are the last of the walker's
	arms    int // that reach their end
	wasDead bool
	skipped bool // an earlier arm is known to be taken
}

func (w *walker) fork() fork { return fork{first: len(w.outcomes), wasDead: w.dead} }

// An arm is the state of the walk where a branch began.
type arm struct {
	mark, costs    int
	certain, never bool
}

// enter starts an arm that is taken if test holds.
func (w *walker) enter(f *fork, test *value.Value) arm {
	truth, known := test.Truth()
	a := arm{mark: len(w.log), costs: len(w.costs), certain: known && truth, never: f.skipped || known && !truth}
	f.skipped = f.skipped || a.certain
	w.conditional++
	return a
}

// leave undoes an arm and keeps its outcome. Names are followed even through an arm
// that cannot be taken, since that knowledge may be wrong; only its costs and numbers are dropped.
func (w *walker) leave(f *fork, a arm) {
	w.conditional--
	switch {
	case a.never:
		w.costs = w.costs[:a.costs]
	case !a.certain:
		w.markConditional(a.costs)
	}
	first := len(w.outcomes)
	if len(w.log) > a.mark {
		w.outcomes = w.gather(w.outcomes, w.log[a.mark:], false)
	}
	for i := first; i < len(w.outcomes); i++ {
		c := &w.outcomes[i]
		c.after, c.variable.current = c.variable.current, c.before
		if a.never && c.after.Is(value.Number) {
			c.after = value.Nothing
		}
	}
	if w.dead && !f.wasDead {
		w.outcomes = w.outcomes[:first]
		w.unreached = w.unreached || a.certain && !a.never
	} else {
		f.arms++
	}
	w.dead = f.wasDead
}

func (w *walker) merge(f *fork) {
	outcomes := w.outcomes[f.first:]
	w.outcomes = w.outcomes[:f.first]
	for _, c := range w.gather(outcomes[:0], outcomes, true) {
		if c.arms < f.arms {
			c.after = value.Join(c.variable.current, c.after)
		}
		if c.after != value.Nothing || c.variable.initial == value.Nothing {
			w.set(c.variable, c.after)
		}
	}
	w.dead = f.arms == 0 || f.wasDead
}

// maybe walks code that may not run.
func (w *walker) maybe(walk func()) {
	f := w.fork()
	a := w.enter(&f, nil)
	walk()
	w.leave(&f, a)
	f.arms++
	w.merge(&f)
}

// ifStatement takes a chain of elif as one fork, so that a long one stays linear.
func (w *walker) ifStatement(s *syntax.If) {
	f := w.fork()
	otherwise := value.True
	mark := -1
	for {
		w.deadline = 0
		test := w.expr(s.Test)
		if _, known := test.Truth(); !known {
			otherwise = nil
		}
		if mark >= 0 {
			w.mayHaveStopped(mark) // a walrus in this test did not run for the earlier arms
		}
		w.ifArm(&f, s, test)
		mark = len(w.log)
		if len(s.Orelse) != 1 {
			break
		}
		next, isElif := s.Orelse[0].(*syntax.If)
		if !isElif {
			break
		}
		s = next
	}
	a := w.enter(&f, otherwise)
	w.block(s.Orelse)
	w.leave(&f, a)
	w.merge(&f)
}

func (w *walker) ifArm(f *fork, s *syntax.If, test *value.Value) {
	deadline, before := w.deadline, w.exits
	a := w.enter(f, test)
	w.block(s.Body)
	w.leave(f, a)
	if truth, known := test.Truth(); known && !truth && isLiteral(s.Test) {
		w.exits = before
	}
	if len(w.loops) > 0 && deadline > 0 && w.count > before.count {
		w.loops[len(w.loops)-1].deadline = deadline
	}
}

func (w *walker) tryStatement(s *syntax.Try) {
	f := w.fork()
	a := w.enter(&f, value.True)
	catching, handlers := w.catching, w.handlers
	w.handlers = s.Handlers
	w.catching |= handled(s.Handlers)
	w.block(s.Body)
	w.catching, w.handlers = catching, handlers
	var interrupted []change
	if len(s.Handlers) > 0 {
		interrupted = w.anywhere(a.mark)
		f.first += len(interrupted)
	}
	w.block(s.Orelse)
	unreached := w.unreached
	w.leave(&f, a)
	w.unreached, f.skipped = unreached && len(s.Handlers) == 0, false
	for _, handler := range s.Handlers {
		h := w.enter(&f, nil)
		w.apply(interrupted)
		w.exprAs(handler.ExprType, useType)
		if handler.Name != "" {
			w.bindTemporarily(handler.Name, handler.Body)
		} else {
			w.block(handler.Body)
		}
		w.leave(&f, h)
	}
	w.merge(&f)
	w.outcomes = w.outcomes[:f.first-len(interrupted)]
	if dead := w.dead; len(s.Finalbody) > 0 {
		w.mayHaveStopped(a.mark)
		w.dead = false
		w.block(s.Finalbody)
		w.dead = w.dead || dead
	}
}

// bindTemporarily walks a handler, whose name Python deletes at its end.
func (w *walker) bindTemporarily(name syntax.Identifier, body []syntax.Stmt) {
	v := w.bind(name, value.Hint(w.escaped))
	w.block(body)
	w.write(v, v.initial)
}

// What the handlers around a loop wait for.
const (
	catchesErrors = 1 << iota
	catchesInterrupt
)

func handled(handlers []*syntax.ExceptHandler) (catches uint8) {
	for _, handler := range handlers {
		name, _ := handler.ExprType.(*syntax.Name)
		switch {
		case name != nil && name.Id == "KeyboardInterrupt":
			catches |= catchesInterrupt
		case name == nil || name.Id != "MemoryError":
			catches |= catchesErrors
		}
	}
	return catches
}

// isCaught reports whether the nearest try, inside the current loop, plainly catches what is raised.
func (w *walker) isCaught(raised syntax.Expr) bool {
	if call, ok := raised.(*syntax.Call); ok {
		raised = call.Func
	}
	class, isName := raised.(*syntax.Name)
	w.spend(len(w.handlers))
	return isName && slices.ContainsFunc(w.handlers, func(handler *syntax.ExceptHandler) bool {
		caught, _ := handler.ExprType.(*syntax.Name)
		return handler.ExprType == nil || caught != nil &&
			(caught.Id == class.Id || caught.Id == "Exception" && strings.HasSuffix(string(class.Id), "Error"))
	})
}

func (w *walker) withStatement(s *syntax.With) {
	catching, dead := w.catching, w.dead
	var managers []*value.Value
	for _, item := range s.Items {
		manager := w.expr(item.ContextExpr)
		managers = append(managers, manager)
		if sym := symbolOf(manager); sym != nil && sym.name == "contextlib.suppress" {
			w.catching |= catchesErrors
		}
		if item.OptionalVars != nil {
			w.assign(item.OptionalVars, w.entered(item.ContextExpr, manager))
		}
	}
	mark := len(w.log)
	w.block(s.Body)
	w.catching = catching
	for _, manager := range managers {
		if isFile(manager) || holdsDescriptor(manager) {
			w.released |= 1 << descriptors
		} else if mark >= 0 {
			// Any other manager may swallow an exception from the middle of the body.
			w.mayHaveStopped(mark)
			w.dead, mark = dead, -1
		}
		if manager.Is(value.Object) && symbolOf(manager).guarded {
			w.released |= 1 << workers
		}
	}
}

func (w *walker) entered(node syntax.Expr, manager *value.Value) *value.Value {
	return manager.Map(func(v *value.Value) *value.Value {
		switch {
		case v.Is(value.Instance):
			return value.Join(v, w.callMethodOf(node, v, "__enter__").NotablePart())
		case v.Is(value.List):
			return v.Element().Bound() // a generator made into a context manager
		}
		return v
	})
}

func (w *walker) matchStatement(s *syntax.Match) {
	subject := w.expr(s.Subject)
	f := w.fork()
	for _, c := range s.Cases {
		// What a pattern captures stays bound when its guard fails.
		w.maybe(func() {
			w.pattern(c.Pattern, subject)
			w.expr(c.Guard)
		})
		a := w.enter(&f, nil)
		w.pattern(c.Pattern, subject)
		w.block(c.Body)
		w.leave(&f, a)
	}
	f.arms++
	w.merge(&f)
}

func (w *walker) pattern(p syntax.Pattern, subject *value.Value) {
	w.spend(1)
	switch p := p.(type) {
	case *syntax.MatchValue:
		w.expr(p.Value)
	case *syntax.MatchAs:
		if p.Pattern != nil {
			w.pattern(p.Pattern, subject)
		}
		w.capturePattern(p.Name, subject)
	case *syntax.MatchStar:
		w.capturePattern(p.Name, value.Opaque(subject))
	case *syntax.MatchOr:
		for _, option := range p.Patterns {
			w.maybe(func() { w.pattern(option, subject) })
		}
	case *syntax.MatchSequence:
		for _, item := range p.Patterns {
			w.pattern(item, subject.Element().Bound())
		}
	case *syntax.MatchMapping:
		for i, item := range p.Patterns {
			w.pattern(item, w.item(w.site(item), subject, w.expr(p.Keys[i])))
		}
		w.capturePattern(p.Rest, value.Opaque(subject))
	case *syntax.MatchClass:
		w.exprAs(p.Cls, useType)
		for _, item := range p.Patterns {
			w.pattern(item, value.Opaque(subject))
		}
		for i, item := range p.KwdPatterns {
			found := w.attribute(w.site(item), subject, string(p.KwdAttrs[i]))
			w.refer(w.site(item), found, useValue)
			w.pattern(item, found)
		}
	}
}

func (w *walker) capturePattern(name syntax.Identifier, held *value.Value) {
	if name != "" {
		w.bind(name, held)
	}
}
