// Package resolve walks a program in order, keeping for each name every value it
// may have, and records facts on the way.
//
// Within one function the walk follows the order of assignments. What functions
// share (outer variables, attributes, containers) lives in cells that only grow;
// when one grows after it was read, the code that read it is walked again.
package resolve

import (
	"math"
	"slices"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// The budgets of one analysis. Each grows with the source, so time and memory stay linear.
const (
	maxPasses     = 4
	stepsPerCheck = 1 << 14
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

// Options mirrors analyzer.Options.
type Options struct {
	Vocabulary *Vocabulary
	Wanted     func(kind, key string) bool
	Prior      *Names
	Local      func(module string, at facts.Place) *Names
	Cancel     <-chan struct{}
	KeepNames  bool
	Trusted    bool
}

type walker struct {
	analysis
	storage
}

// analysis is the part of a walker that belongs to one source.
type analysis struct {
	Options
	frame
	progress
	report
	value.Calculator

	units   []document.Unit
	history []replay
	size    int

	library          library
	builtins         *symbol
	module           *scope
	stored, returned fields // in attributes, and by methods
	parsed           map[codeKey]*syntax.Tree
	locals           map[string]*Names

	pass       int
	work       int
	reportWork int
	nextCheck  int
	tick       int32 // orders reads, writes and loops
	epoch      int   // changes when a function's summary may have gone stale

	step         int // which entry of history is being walked; len(history) for the source itself
	cwd          string
	reading      *reading // of the top level, or of the innermost function being summarised
	top          reading
	escaped      *value.Value // the modules that an exception may carry back
	suppositions []supposition

	sawSink, sawSource bool
	reflects           bool // the program reaches its own variables by name
}

// progress is the part of a walker that starts afresh on each pass.
type progress struct {
	spare   int
	depth   int // of calls and code strings
	nesting int // of expressions, over all frames

	imported []importedName
	spinning []spinningLoop

	lost       []*value.Value // notable values that reached a cell after it was read
	constsGrew bool           // the same for any other value
	relied     bool           // a known value decided what is imported, run or looked up
}

// tooComplex unwinds a walk that has run out of steps.
type tooComplex struct{}

// Run analyses the units of one document.
func Run(units []document.Unit, opts Options) (*facts.Facts, *Names) {
	if opts.Vocabulary == nil {
		opts.Vocabulary = &Vocabulary{}
	}
	if opts.Wanted == nil {
		opts.Wanted = func(string, string) bool { return true }
	}
	w, _ := walkers.Get().(*walker)
	defer w.release()
	w.Options, w.units, w.library, w.tick, w.Arena = opts, units, models(), 1, &w.values
	w.symbols.prepare(opts.Vocabulary)
	w.history = opts.Prior.replays()
	for _, unit := range units {
		w.size += len(unit.File.Text)
	}
	for _, earlier := range w.history {
		w.size += earlier.size
	}
	w.module = w.newScope(moduleScope, nil)
	w.walkUntilSettled()
	w.reportUnits()
	found := w.finish()
	if !opts.KeepNames {
		return found, nil
	}
	return found, w.names()
}

func (w *walker) walkUntilSettled() {
	defer func() {
		w.nextCheck = math.MaxInt // what follows the walk must not unwind
		if cause := recover(); cause != nil {
			if _, ok := cause.(tooComplex); !ok {
				panic(cause)
			}
			w.reportError(site{}, "limit", "the code is too tangled to analyse within the budget of steps")
		}
	}()
	w.builtins = w.named("builtins", false)
	for w.pass = 1; ; w.pass++ {
		w.walkOnce()
		if !w.isMisled() && !slices.ContainsFunc(w.lost, w.matters) {
			return
		}
		if w.pass == maxPasses {
			w.escape(site{}, w.lost...)
			return
		}
	}
}

// matters reports whether following a notable value further could give new facts.
func (w *walker) matters(v *value.Value) bool {
	flows := w.sawSink && w.sawSource
	for guarded := range v.Guards {
		sym := symbolOf(guarded)
		if sym.module || sym.model.acts || guarded.Kind == value.Object && !sym.sink || sym.sink && flows {
			return true
		}
	}
	return flows && v.Taints()&^value.Loaded != 0
}

// walkOnce walks the top level and then each function, as far as they are new or stale.
func (w *walker) walkOnce() {
	w.progress = progress{spare: baseSpare + w.size/bytesPerSpare}
	w.Budget = baseBytes + bytesPerByte*w.size
	if w.pass == 1 || !w.stillHolds(&w.top) {
		w.walkTop()
	}
	// A function may be called from anywhere, so each is also walked with unknown arguments.
	w.spare = min(w.spare, uncalledSpare)
	for i := 0; i < len(w.pending); i++ {
		w.summarize(w.pending[i])
	}
	w.reportSpinning()
	w.settleSuppositions()
	w.reportUnusedImports()
}

func (w *walker) walkTop() {
	w.frame, w.reading = frame{scope: w.module, owner: w.module}, &w.top
	w.log, w.costs, w.cwd = w.log[:0], w.costs[:0], ""
	w.top.restart(w.now())
	w.restart(w.module)
	w.replayHistory()
	for i, unit := range w.units {
		if unit.Tree != nil {
			w.unit, w.dead = i, false
			w.block(unit.Tree.Body)
		}
	}
	w.reportCosts(w.costs)
	w.top.relies = w.top.relies || w.relied
}

// spend counts steps against the hard budget.
func (w *walker) spend(steps int) {
	if w.work += steps; w.work > w.nextCheck {
		w.checkBudget()
	}
}

// spendOnReport is spend for steps that depend on what is wanted, and so must not decide what is walked again.
func (w *walker) spendOnReport(steps int) {
	w.reportWork, w.nextCheck = w.reportWork+steps, w.nextCheck-steps
	w.spend(0)
}

func (w *walker) checkBudget() {
	select {
	case <-w.Cancel:
		panic(tooComplex{})
	default:
	}
	if w.work+w.reportWork > baseWork+workPerByte*w.size {
		panic(tooComplex{})
	}
	w.nextCheck = w.work + stepsPerCheck
}

func (w *walker) now() int32 {
	w.tick++
	return w.tick
}

// reportUnits records what the reader of the document found.
func (w *walker) reportUnits() {
	w.frame = frame{}
	for i, unit := range w.units {
		if problem := unit.Err; problem != nil {
			kind := "syntax"
			if problem.Limit {
				kind = "limit"
			}
			w.reportError(site{i, problem.Start, problem.End}, kind, problem.Message)
		}
		for _, magic := range unit.Magics {
			if at, ok := w.admit("magics", magic.Name, site{i, magic.Start, magic.End}, ""); ok {
				add(&w.facts.Magics, magic.Name, facts.Magic{
					At: at, Name: magic.Name, Argument: magic.Argument, Cell: magic.Cell, Python: magic.Python,
				})
			}
		}
	}
}
