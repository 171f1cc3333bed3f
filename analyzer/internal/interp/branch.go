package interp

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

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
			w.trail.mayHaveStopped(mark) // a walrus in this test did not run for the earlier arms
		}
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
	w.block(s.Orelse)
	f.leave(a)
	f.merge()
}

func (w *walker) ifArm(f *fork, s *syntax.If, test *value.Value) {
	deadline, before := w.deadline, w.cost.Exits
	a := f.enter(test)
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
	catching, handlers := w.catching, w.handlers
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
		if handler.Name != "" {
			w.bindTemporarily(handler.Name, handler.Body)
		} else {
			w.block(handler.Body)
		}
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

// bindTemporarily walks a handler, whose name Python deletes at its end.
func (w *walker) bindTemporarily(name syntax.Identifier, body []syntax.Stmt) {
	v := w.env.bind(name, value.Hint(w.escaped))
	w.block(body)
	w.env.write(v, v.initial)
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
			w.pattern(item, w.item(w.report.Site(item), subject, w.expr(p.Keys[i])))
		}
		w.capturePattern(p.Rest, value.Opaque(subject))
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

func (w *walker) capturePattern(name syntax.Identifier, held *value.Value) {
	if name != "" {
		w.env.bind(name, held)
	}
}
