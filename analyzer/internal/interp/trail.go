package interp

import (
	"github.com/gate/gate/analyzer/internal/budget"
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
