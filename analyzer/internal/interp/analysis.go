package interp

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// The budgets of one analysis. Each grows with the source, so time and memory stay linear.
const (
	maxPasses = 4
	// Past this many steps the source is refused. Real code takes under one for each byte.
	baseWork, workPerByte = 2 << 20, 4
	// Steps for walking code again with known values. Past them, values are less known.
	baseSpare, bytesPerSpare = 8_000, 32
	// How many of them may go to functions that the top level never calls, as in a library.
	uncalledSpare = 600
	// Further steps, kept for calls that pass something guarded.
	reserve = 8_000
	// Bytes for building known text.
	baseBytes, bytesPerByte = 1 << 20, 4
)

// Options steers an analysis. The zero value reports every fact and guards no name.
type Options struct {
	Vocabulary *Vocabulary
	// Wanted says whether to report the facts of a kind (a JSON field of Facts)
	// under a key; the key of a kind that is a list is "". It never changes what
	// the analysis concludes. Nil wants everything.
	Wanted func(kind, key string) bool
	// Prior holds the names that earlier sources left in the same interpreter. Wanted must be the same for them all.
	Prior *Names
	// Local is asked about each module that the source may import: every package on
	// the way, and "a.b" as well as "a" for "from a import b". A relative name keeps
	// its leading dots. It returns the module's names, or nil if they are not known.
	Local func(module string, at facts.Place) *Names
	// Origin says where a module that is not relative comes from; see facts.Import. Nil makes every origin "unknown".
	Origin func(module string) (origin, problem string)
	// Cancel, once closed, cuts the analysis short; it then reports a "limit" error.
	Cancel <-chan struct{}
	// KeepNames asks for the names that the source leaves bound.
	KeepNames bool
	// KeepExports asks only for the names that an importer sees. Unlike KeepNames, it changes no fact.
	KeepExports bool
}

// An analysis works on one source after another.
type analysis struct {
	job
	storage
}

var analyses = sync.Pool{New: func() any { return new(analysis) }}

func (a *analysis) release() {
	a.job = job{}
	a.reset()
	analyses.Put(a)
}

// A job is the part of an analysis that belongs to one source.
type job struct {
	Options
	steps budget.Steps
	calc  value.Calculator
	found report.Report
	size  int // of the source and its history, in bytes
	step  int // which entry of history is being walked; len(history) for the source itself
	start start

	history       []*Names
	replayed      []*syntax.Tree // of the entry that is being walked
	arena         *syntax.Arena
	earlierLocals map[string]*Names

	top        walker
	topReading reading
	module     *scope
	parsed     map[syntax.Code]*syntax.Tree
	locals     map[string]*Names
	escaped    *value.Value // the modules that an exception may carry back
	heldBack   []heldBackFact

	epoch           int // changes when a function's summary may have gone stale
	reachesOwnNames bool
	pass
}

// A start is how the earlier sources left the top level, beside its variables.
type start struct {
	tick  int32
	cwd   string
	stars []*value.Value
}

// A pass is what starts afresh each time that the source is gone through.
type pass struct {
	spare    int // steps for walking code again with known values
	depth    int // of calls and code strings
	nesting  int // of expressions, over all bodies
	imported []importedName
	endless  []endlessLoop
}

// Run analyses the units of one document. A trusted one is a prelude, whose functions later sources are not charged with.
func Run(units []document.Unit, trusted bool, opts Options) (*facts.Facts, *Names) {
	opts.Vocabulary = cmp.Or(opts.Vocabulary, &Vocabulary{})
	if opts.Wanted == nil {
		opts.Wanted = func(string, string) bool { return true }
	}
	if opts.Origin == nil {
		opts.Origin = func(string) (origin, problem string) { return "unknown", "" }
	}
	if opts.Prior != nil && opts.Prior.session != nil {
		return opts.Prior.session.run(units, trusted, opts)
	}
	a := analyses.Get().(*analysis)
	defer a.release()
	a.begin(opts, &a.values)
	return a.analyse(units, trusted, a.absorb(opts.Prior.since(nil)))
}

// begin readies an analysis that has seen no source.
func (a *analysis) begin(opts Options, values *value.Arena) {
	a.Options = opts
	if a.symbols.vocabulary != a.Vocabulary {
		a.symbols = symbolTable{vocabulary: a.Vocabulary, models: models()}
	}
	a.symbols.meetings = meetings{steps: &a.steps, values: values, wanted: a.Wanted}
	a.heap.steps, a.heap.values, a.heap.tick, a.calc.Arena = &a.steps, values, 1, values
	a.trail.steps, a.trail.heap = &a.steps, &a.heap
	a.module = a.newScope(moduleScope, nil)
}

// analyse reports on a source. If there was a problem with its history, it is not walked.
func (a *analysis) analyse(units []document.Unit, trusted bool, problem *source.Error) (*facts.Facts, *Names) {
	for _, unit := range units {
		a.size += len(unit.File.Text)
	}
	if a.step = len(a.history); problem == nil {
		problem = a.walkSource(units)
	}
	a.found.Units = units
	a.reportError(0, problem)
	a.steps = budget.Steps{Limit: math.MaxInt} // what follows the walk must not be cut short
	a.reportUnits()
	a.ledger.Finish(&a.found)
	if a.KeepExports {
		return a.found.Finish(), a.exported()
	}
	if !a.KeepNames {
		return a.found.Finish(), nil
	}
	return a.found.Finish(), a.names(trusted)
}

// walkSource walks the source that step stands for, from where the earlier ones left off.
func (a *analysis) walkSource(units []document.Unit) *source.Error {
	a.steps, a.ledger.Steps = budget.Steps{Limit: baseWork + workPerByte*a.size, Cancel: a.Cancel}, &a.steps
	a.found = report.Report{Units: units, Wanted: a.Wanted, Steps: &a.steps}
	a.start, a.topReading = start{a.heap.now(), a.top.cwd, slices.Clip(a.module.stars)}, reading{}
	a.trail.forget(0)
	return source.Attempt(a.settle)
}

// settle makes passes until nothing that matters has grown since it was read.
func (a *analysis) settle() {
	a.symbols.builtins = a.symbols.named("builtins", false)
	for a.heap.pass = 1; ; a.heap.pass++ {
		a.walkOnce()
		if !a.reliedOnStale() && !slices.ContainsFunc(a.heap.missed, a.matters) {
			return
		}
		if a.heap.pass == maxPasses {
			a.top.escape(report.Site{}, a.heap.missed...)
			return
		}
	}
}

// matters reports whether following a notable value further could give new facts.
func (a *analysis) matters(v *value.Value) bool {
	flows := a.symbols.sawSink && a.symbols.sawSource
	for guarded := range v.Guards {
		sym := symbolOf(guarded)
		if sym.module || sym.model.Acts || guarded.Kind == value.Object && !sym.sink || sym.sink && flows {
			return true
		}
	}
	return flows && v.Taints()&^value.Passive != 0
}

// walkOnce walks the top level and then each function, as far as they are new or stale.
func (a *analysis) walkOnce() {
	a.pass = pass{spare: baseSpare + a.size/bytesPerSpare}
	a.calc.Budget = baseBytes + bytesPerByte*a.size
	if a.heap.missed, a.heap.knownGrew = nil, false; a.heap.pass == 1 || !a.top.stillHolds(&a.topReading) {
		a.walkTop()
	}
	// A function may be called from anywhere, so each is also walked with unknown arguments.
	a.spare = min(a.spare, uncalledSpare)
	for i := 0; i < len(a.pending); i++ {
		a.top.summarize(a.pending[i])
	}
	a.reportEndless()
	a.settleHeldBack()
	a.top.reportUnusedImports()
}

func (a *analysis) walkTop() {
	w := a.top.start(a, a.module, a.start.cwd)
	w.cost.Drop(0)
	a.heap.beginReading(&a.topReading)
	if a.module.captured = false; a.heap.pass > 1 {
		w.env.rewind()
	}
	if a.step < len(a.history) {
		w.replay()
	}
	for i, unit := range a.found.Units {
		if unit.Tree != nil {
			w.report.Unit, w.dead = i, false
			w.block(unit.Tree.Body)
		}
	}
	w.cost.EndBody(0, math.MaxInt32)
	a.heap.endReading(&a.topReading)
}

// storage holds what an analysis makes most of, and passes it on to the next.
// No fact or other result may point into it.
type storage struct {
	slabs   slabs
	values  value.Arena
	symbols symbolTable
	heap    heap
	trail   trail
	ledger  cost.Ledger

	functions map[*syntax.Arguments]*function
	classes   map[*syntax.ClassDef]*class
	recent    [keyCount]*variable // the last that was found under each key
	pending   []*function         // those of the source, in order
	passed    []*value.Value      // a stack, of the arguments of the functions being called
	calls     freeList[call]
	walkers   freeList[walker]
}

type slabs struct {
	variables     slab.Slab[variable]
	functions     slab.Slab[function]
	scopes        slab.Slab[scope]
	costs         slab.Slab[cost.Cost]
	loops         slab.Slab[loop]
	variableLists slab.Slab[*variable]
	assignments   slab.Slab[assignment]
}

func (s *storage) reset() {
	all, h := &s.slabs, &s.heap
	slab.Reset(&all.variables, &all.functions, &all.scopes, &all.costs, &all.loops, &all.variableLists, &all.assignments,
		&h.slabs.containers, &h.slabs.cells, &h.slabs.keys, &h.slabs.functionLists, &s.values)
	s.symbols.reset()
	h.growth = growth{}
	s.functions, s.classes, h.containers = emptiedMap(s.functions), emptiedMap(s.classes), emptiedMap(h.containers)
	s.trail = trail{log: slab.Emptied(s.trail.log), outcomes: slab.Emptied(s.trail.outcomes)}
	s.pending, s.passed = slab.Emptied(s.pending), nil
	clear(s.recent[:])
}

func emptiedMap[K comparable, V any](table map[K]V) map[K]V {
	if len(table) > 256 { // clearing takes as long as the largest use did
		return nil
	}
	clear(table)
	return table
}

// A freeList holds things that are done with, to be filled in anew.
type freeList[T any] []*T

func (l *freeList[T]) get() (free *T) {
	if len(*l) == 0 {
		return new(T)
	}
	free, *l = (*l)[len(*l)-1], (*l)[:len(*l)-1]
	return free
}

func (l *freeList[T]) put(free *T) { *l = append((*l)[:min(len(*l), 256)], free) }
