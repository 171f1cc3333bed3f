package interp

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A change is one entry of the log of assignments, from which branches are undone and merged.
type change struct {
	variable      *variable
	before, after *value.Value
	arms          int // in a merge, how many arms made it
}

// A trail is the log of assignments.
type trail struct {
	steps    *budget.Steps
	heap     *heap
	log      []change
	outcomes []change // a stack, of the forks that the walk is inside
}

func (t *trail) mark() int { return len(t.log) }

// forget drops the entries since a mark, without undoing them.
func (t *trail) forget(mark int) { t.log = t.log[:mark] }

func (t *trail) set(v *variable, held *value.Value) {
	if held != v.current {
		t.log = append(t.log, change{variable: v, before: v.current, after: held})
		v.current = held
	}
}

// gather appends one change for each variable in changes: its first before, and the join of its afters if joined.
func (t *trail) gather(into, changes []change, joined bool) []change {
	t.steps.Spend(len(changes))
	stamp := t.heap.now()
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
func (t *trail) anywhere(mark int) []change {
	first := len(t.outcomes)
	t.outcomes = t.gather(t.outcomes, t.log[mark:], true)
	changes := t.outcomes[first:]
	for i, c := range changes {
		changes[i].after = value.Join(c.before, c.after)
	}
	return changes
}

func (t *trail) apply(changes []change) {
	t.steps.Spend(len(changes))
	for _, c := range changes {
		t.set(c.variable, c.after)
	}
}

// mayHaveStopped lets each variable be anything that it has held since a point in the log.
func (t *trail) mayHaveStopped(mark int) {
	if first := len(t.outcomes); t.mark() > mark {
		t.apply(t.anywhere(mark))
		t.outcomes = t.outcomes[:first]
	}
}

// A fork collects the outcomes of code of which one arm runs.
type fork struct {
	w       *walker
	first   int // of its outcomes, which are the last of the trail's
	arms    int // that reach their end
	wasDead bool
	skipped bool // an earlier arm is known to be taken
}

func (w *walker) fork() fork { return fork{w: w, first: len(w.trail.outcomes), wasDead: w.dead} }

// An arm is the state of the walk where a branch began.
type arm struct {
	mark, costs    int
	certain, never bool
}

// enter starts an arm that is taken if test holds.
func (f *fork) enter(test *value.Value) arm {
	truth, known := test.Truth()
	a := arm{mark: f.w.trail.mark(), costs: f.w.cost.Mark(), certain: known && truth, never: f.skipped || known && !truth}
	f.skipped = f.skipped || a.certain
	f.w.cost.Conditional++
	return a
}

// leave undoes an arm and keeps its outcome. Names are followed even through an arm
// that cannot be taken, since that knowledge may be wrong; only its costs and numbers are dropped.
func (f *fork) leave(a arm) {
	f.w.cost.Conditional--
	switch {
	case a.never:
		f.w.cost.Drop(a.costs)
	case !a.certain:
		f.w.cost.MarkConditional(a.costs)
	}
	first := len(f.w.trail.outcomes)
	if f.w.trail.mark() > a.mark {
		f.w.trail.outcomes = f.w.trail.gather(f.w.trail.outcomes, f.w.trail.log[a.mark:], false)
	}
	for i := first; i < len(f.w.trail.outcomes); i++ {
		c := &f.w.trail.outcomes[i]
		c.after, c.variable.current = c.variable.current, c.before
		if a.never && c.after.Is(value.Number) {
			c.after = value.Nothing
		}
	}
	if f.w.dead && !f.wasDead {
		f.w.trail.outcomes = f.w.trail.outcomes[:first]
		f.w.unreached = f.w.unreached || a.certain && !a.never
	} else {
		f.arms++
	}
	f.w.dead = f.wasDead
}

func (f *fork) merge() {
	outcomes := f.w.trail.outcomes[f.first:]
	f.w.trail.outcomes = f.w.trail.outcomes[:f.first]
	for _, c := range f.w.trail.gather(outcomes[:0], outcomes, true) {
		if c.arms < f.arms {
			c.after = value.Join(c.variable.current, c.after)
		}
		if c.after != value.Nothing || c.variable.initial == value.Nothing {
			f.w.trail.set(c.variable, c.after)
		}
	}
	f.w.dead = f.arms == 0 || f.wasDead
}

// maybe walks code that may not run.
func (w *walker) maybe(walk func()) {
	f := w.fork()
	a := f.enter(nil)
	walk()
	f.leave(a)
	f.arms++
	f.merge()
}

// ifStatement takes a chain of elif as one fork, so that a long one stays linear.
func (w *walker) ifStatement(s *syntax.If) {
	f := w.fork()
	otherwise := value.True
	mark := -1
	var member membership
	for {
		w.deadline = 0
		test := w.expr(s.Test)
		w.noteTest(s.Test)
		if _, known := test.Truth(); !known {
			otherwise = nil
		}
		if mark >= 0 {
			w.trail.mayHaveStopped(mark) // a walrus in this test did not run for the earlier arms
		}
		member = w.member
		w.ifArm(&f, s, test)
		mark = w.trail.mark()
		if len(s.Orelse) != 1 {
			break
		}
		next, isElif := s.Orelse[0].(*syntax.If)
		if !isElif {
			break
		}
		s = next
	}
	a := f.enter(otherwise)
	w.assume(member, s.Test, false)
	w.block(s.Orelse)
	f.leave(a)
	f.merge()
}

func (w *walker) ifArm(f *fork, s *syntax.If, test *value.Value) {
	deadline, before := w.deadline, w.cost.Exits
	a := f.enter(test)
	w.assume(w.member, s.Test, true)
	w.block(s.Body)
	f.leave(a)
	if truth, known := test.Truth(); known && !truth && syntax.IsLiteral(s.Test) {
		w.cost.Exits = before
	}
	if w.loop != nil && deadline > 0 && w.cost.Count > before.Count {
		w.loop.deadline = deadline
	}
}

func (w *walker) tryStatement(s *syntax.Try) {
	f := w.fork()
	a := f.enter(value.True)
	catching, handlers, fallingBack := w.catching, w.handlers, w.fallingBack
	w.handlers = s.Handlers
	w.catching |= handled(s.Handlers)
	w.block(s.Body)
	w.catching, w.handlers = catching, handlers
	var interrupted []change
	if len(s.Handlers) > 0 {
		interrupted = w.trail.anywhere(a.mark)
		f.first += len(interrupted)
	}
	w.block(s.Orelse)
	unreached := w.unreached
	f.leave(a)
	w.unreached, f.skipped = unreached && len(s.Handlers) == 0, false
	for _, handler := range s.Handlers {
		h := f.enter(nil)
		w.trail.apply(interrupted)
		w.exprAs(handler.ExprType, useType)
		w.fallingBack = fallingBack || coversImportError(handler.ExprType) && onlyImports(handler.Body)
		if handler.Name == "" {
			w.block(handler.Body)
		} else { // Python deletes the name at the handler's end
			v := w.env.bind(handler.Name, value.Hint(w.escaped))
			w.block(handler.Body)
			w.env.write(v, v.initial)
		}
		w.fallingBack = fallingBack
		f.leave(h)
	}
	f.merge()
	w.trail.outcomes = w.trail.outcomes[:f.first-len(interrupted)]
	if dead := w.dead; len(s.Finalbody) > 0 {
		w.trail.mayHaveStopped(a.mark)
		w.dead = false
		w.block(s.Finalbody)
		w.dead = w.dead || dead
	}
}

// What the handlers around a loop wait for.
const (
	catchesErrors = 1 << iota
	catchesInterrupt
	catchesImportError
)

func handled(handlers []*syntax.ExceptHandler) (catches uint8) {
	for _, handler := range handlers {
		if coversImportError(handler.ExprType) {
			catches |= catchesImportError
		}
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

func coversImportError(class syntax.Expr) bool {
	switch class := class.(type) {
	case *syntax.Name:
		return class.Id == "ImportError" || class.Id == "ModuleNotFoundError" || class.Id == "Exception" || class.Id == "BaseException"
	case *syntax.Tuple:
		return slices.ContainsFunc(class.Elts, coversImportError)
	}
	return class == nil
}

// onlyImports tells a fallback to another module from a handler that installs the missing one.
func onlyImports(body []syntax.Stmt) bool {
	return !slices.ContainsFunc(body, func(s syntax.Stmt) bool {
		_, isCall := s.(*syntax.ExprStmt)
		return isCall
	})
}

// isCaught reports whether the nearest try, inside the current loop, plainly catches what is raised.
func (w *walker) isCaught(raised syntax.Expr) bool {
	if call, ok := raised.(*syntax.Call); ok {
		raised = call.Func
	}
	class, isName := raised.(*syntax.Name)
	w.steps.Spend(len(w.handlers))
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
			if call, ok := item.ContextExpr.(*syntax.Call); ok && slices.ContainsFunc(call.Args, coversImportError) {
				w.catching |= catchesImportError
			}
		}
		if item.OptionalVars != nil {
			w.assign(item.OptionalVars, w.entered(item.ContextExpr, manager))
		}
	}
	mark := w.trail.mark()
	w.block(s.Body)
	w.catching = catching
	for _, manager := range managers {
		if library.IsFile(manager) || manager.HoldsDescriptor() {
			w.cost.Released |= cost.Descriptors
		} else if mark >= 0 {
			// Any other manager may swallow an exception from the middle of the body.
			w.trail.mayHaveStopped(mark)
			w.dead, mark = dead, -1
		}
		if manager.Is(value.Object) && symbolOf(manager).guarded {
			w.cost.Released |= cost.Workers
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
		a := f.enter(nil)
		w.pattern(c.Pattern, subject)
		w.block(c.Body)
		f.leave(a)
	}
	f.arms++
	f.merge()
}

func (w *walker) pattern(p syntax.Pattern, subject *value.Value) {
	w.steps.Spend(1)
	capture := func(name syntax.Identifier, held *value.Value) {
		if name != "" {
			w.env.bind(name, held)
		}
	}
	switch p := p.(type) {
	case *syntax.MatchValue:
		w.expr(p.Value)
	case *syntax.MatchAs:
		if p.Pattern != nil {
			w.pattern(p.Pattern, subject)
		}
		capture(p.Name, subject)
	case *syntax.MatchStar:
		capture(p.Name, value.Opaque(subject))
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
			w.pattern(item, w.item(w.report.Site(item), subject, w.expr(p.Keys[i])))
		}
		capture(p.Rest, value.Opaque(subject))
	case *syntax.MatchClass:
		w.exprAs(p.Cls, useType)
		for _, item := range p.Patterns {
			w.pattern(item, value.Opaque(subject))
		}
		for i, item := range p.KwdPatterns {
			found := w.attribute(w.report.Site(item), subject, string(p.KwdAttrs[i]))
			w.refer(w.report.Site(item), found, useValue)
			w.pattern(item, found)
		}
	}
}
