package interp

import (
	"maps"
	"slices"
	"sync"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// maxTick leaves one more source room on the heap's clock.
const maxTick = 1 << 30

// A session spares the steps of a REPL the walk through their history. It keeps the analysis as the earlier steps
// left it. Each new source is analysed on top of that and then rolled back, whatever its verdict will be: only one
// that has run comes back as a Prior, and is then absorbed for good.
type session struct {
	mutex    sync.Mutex
	analysis *analysis
	absorbed *Names // the latest source that analysis stands for
}

func (s *session) run(units []document.Unit, trusted bool, opts Options) (*facts.Facts, *Names) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	a, missing := s.analysis, opts.Prior.since(s.absorbed)
	if a == nil || len(missing) > 0 && missing[0].prior != s.absorbed || a.Vocabulary != opts.Vocabulary || a.heap.tick > maxTick {
		a, missing, s.absorbed = new(analysis), opts.Prior.since(nil), nil
		a.begin(opts, nil) // its values are on the ordinary heap, where those that are rolled back can be collected
	}
	s.analysis = nil // until it is known to be whole again
	a.Options, a.symbols.wanted = opts, opts.Wanted

	// Trusted sources at the end bind a step's inputs, and go if the step is denied.
	lasting := len(missing)
	for lasting > 0 && missing[lasting-1].trusted {
		lasting--
	}
	if problem := a.absorb(missing[:lasting]); problem != nil {
		return a.analyse(units, trusted, problem)
	}
	if lasting > 0 {
		s.absorbed = missing[lasting-1]
	}
	rollBack := a.checkpoint()
	found, names := a.analyse(units, trusted, a.absorb(missing[lasting:]))
	rollBack()
	s.analysis = a
	return found, names
}

// checkpoint returns the function that brings the analysis back to how it is now.
func (a *analysis) checkpoint() (rollBack func()) {
	job, meetings, met := a.job, a.symbols.meetings, len(a.symbols.met)
	a.heap.journal = new(journal)
	keep(a.heap.journal, a.module)
	a.leaveSlabs()
	return func() {
		a.heap.journal.rollBack()
		for _, sym := range a.symbols.met[met:] {
			sym.usage = usage{}
		}
		a.job, a.symbols.meetings, a.symbols.met, a.heap.journal = job, meetings, a.symbols.met[:met], nil
		a.trail.log, a.trail.outcomes, a.pending, a.passed = nil, nil, nil, nil
		clear(a.recent[:])
		a.leaveSlabs()
	}
}

// leaveSlabs starts new slabs, so that the collector can take those which nothing lasting points into.
func (a *analysis) leaveSlabs() {
	a.slabs, a.heap.slabs = slabs{}, heapSlabs{}
}

// since lists the sources after an earlier one, oldest first. It lists all if that is not among them.
func (n *Names) since(earlier *Names) (sources []*Names) {
	for ; n != nil && n != earlier; n = n.prior {
		sources = append(sources, n)
	}
	slices.Reverse(sources)
	return sources
}

// absorb walks sources that have run, silently.
func (a *analysis) absorb(sources []*Names) *source.Error {
	for _, earlier := range sources {
		a.step, a.history, a.replayed = len(a.history), append(a.history, earlier), nil
		if len(earlier.locals) > 0 {
			a.earlierLocals = maps.Clone(a.earlierLocals)
		}
		for name, module := range earlier.locals {
			if module != nil {
				report.Put(&a.earlierLocals, name, module)
			}
		}
		for _, text := range earlier.texts {
			if tree, err := a.trees().Parse(text, syntax.Options{}); err == nil {
				a.replayed, a.size = append(a.replayed, tree), a.size+len(text)
			}
		}
		if problem := a.walkSource(nil); problem != nil {
			return problem
		}
	}
	return nil
}

// trees returns the arena of the absorbed sources, which lasts as long as their functions may be called.
func (a *analysis) trees() *syntax.Arena {
	if a.arena == nil {
		a.arena = new(syntax.Arena)
	}
	return a.arena
}

// replay walks the top level of the source that is being absorbed.
func (w *walker) replay() {
	earlier := w.history[w.step]
	w.report.Muted, w.report.Origin, w.trusted = true, report.Origin{Pinned: true}, earlier.trusted
	for _, tree := range w.replayed {
		w.dead = false
		w.block(tree.Body)
	}
	if earlier.partial {
		w.trail.mayHaveStopped(0)
	}
}

// replaying reports whether a variable is being given a value that is past by now.
func (a *analysis) replaying(v *variable) bool {
	return v.scope == a.module && a.step < len(a.history)
}

// inherited reports whether a variable holds what an earlier source left in it.
func (a *analysis) inherited(v *variable) bool {
	return v.scope == a.module && v.writtenAt > 0 && v.writtenAt < a.start.tick
}
