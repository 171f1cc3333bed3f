package cost_test

import (
	"math"
	"testing"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// estimate gives a new estimator to walk, with the statements of code, and returns what it reports.
func estimate(code string, walk func(*cost.Estimator, []syntax.Stmt)) *facts.Facts {
	doc := document.Read(document.Python, []byte(code), true)
	defer doc.Release()
	steps := &budget.Steps{Limit: 1000}
	found := &report.Report{Units: doc.Units, Steps: steps, Wanted: func(string, string) bool { return true }}
	e := &cost.Estimator{Ledger: &cost.Ledger{Steps: steps}, Report: &report.Reporter{Report: found}}
	walk(e, doc.Units[0].Tree.Body)
	e.EndBody(0, math.MaxInt32)
	e.Ledger.Finish(found)
	return found.Finish()
}

func loop(e *cost.Estimator, trips float64, body func()) {
	e.Begin(&cost.Loop{Began: 5})
	body()
	e.End(trips)
}

func TestLoopsMultiplyOnlyWhatIsCertain(t *testing.T) {
	file := cost.Cost{Resource: cost.Files, Amount: 10}
	for name, test := range map[string]struct {
		trips float64
		body  func(*cost.Estimator)
		want  float64
	}{
		"plain":          {7, func(e *cost.Estimator) { e.Charge(file) }, 70},
		"nested":         {7, func(e *cost.Estimator) { loop(e, 3, func() { e.Charge(file) }) }, 210},
		"unknown trips":  {math.NaN(), func(e *cost.Estimator) { e.Charge(file) }, 10},
		"no trips":       {0, func(e *cost.Estimator) { e.Charge(file) }, 0},
		"with a break":   {7, func(e *cost.Estimator) { e.Charge(file); e.Exit(cost.Breaks) }, 10},
		"an inner break": {7, func(e *cost.Estimator) { e.Charge(file); loop(e, 3, func() { e.Exit(cost.Breaks) }) }, 70},
		"in a branch":    {7, func(e *cost.Estimator) { e.Charge(file); e.MarkConditional(0) }, 10},
		"given back":     {7, func(e *cost.Estimator) { e.Charge(file); e.Released |= cost.Disk }, 10},
		"started afresh": {7, func(e *cost.Estimator) { e.Charge(cost.Cost{Resource: cost.Files, Amount: 10, RestartedAt: 6}) }, 10},
		"muted":          {7, func(e *cost.Estimator) { e.Report.Muted = true; e.Charge(file) }, 0},
		"from a summary": {7, func(e *cost.Estimator) { e.Charge(file); e.Replay(e.Summarize(0, new(slab.Slab[cost.Cost]))) }, 70},
	} {
		got := 0.0
		for _, fact := range estimate("", func(e *cost.Estimator, _ []syntax.Stmt) { loop(e, test.trips, func() { test.body(e) }) }).Costs["files"] {
			got += fact.Amount
		}
		if got != test.want {
			t.Errorf("%s: %v files, want %v", name, got, test.want)
		}
	}
}

func TestEachResourceHasItsKeyAndFloor(t *testing.T) {
	for key, c := range map[string]cost.Cost{
		"memory": {Resource: cost.Memory, Amount: 256 << 10}, "written": {Resource: cost.Written, Amount: 4096},
		"written_tmp": {Resource: cost.WrittenTmp, Amount: 4096}, "sparse": {Resource: cost.Sparse, Amount: 4096},
		"files": {Resource: cost.Files, Amount: 10}, "folder_depth": {Resource: cost.FolderDepth, Amount: 32},
		"descriptors": {Resource: cost.Descriptors, Amount: 8}, "workers": {Resource: cost.Workers, Amount: 2},
		"seconds": {Resource: cost.Seconds, Amount: 0.05}, "steps": {Resource: cost.Steps, Amount: 1e6},
		"operations": {Resource: cost.Operations, Amount: 1e8},
	} {
		c.At.End = 1
		charge := func(e *cost.Estimator, _ []syntax.Stmt) { e.Charge(c) }
		if costs := estimate("x", charge).Costs; len(costs[key]) != 1 {
			t.Errorf("at the floor of %s: %v", key, costs)
		}
		if c.Amount *= 0.99; len(estimate("x", charge).Costs) != 0 {
			t.Errorf("%s is reported below its floor", key)
		}
	}
}

func TestGrowth(t *testing.T) {
	for code, want := range map[string]float64{"s = s + s": 4 << 10, "s = s * 3": 4 * 59049, "s = f'{s}{s}'": 4 << 10, "s = s + 'a'": 0} {
		got := 0.0
		for _, growth := range estimate(code, func(e *cost.Estimator, body []syntax.Stmt) {
			s := body[0].(*syntax.Assign)
			e.Variables = unknownVariables{}
			loop(e, 10, func() {
				e.NoteGrowth(s, s.Targets[0], s.Value, 0, func(syntax.Expr) *value.Value { return value.NewText(value.Text, "abcd") })
			})
		}).Growths {
			got += *growth.Bytes
		}
		if got != want {
			t.Errorf("%s grows to %v bytes, want %v", code, got, want)
		}
	}
}

type unknownVariables struct{}

func (unknownVariables) Peek(*syntax.Name) *value.Value { return nil }
func (unknownVariables) WrittenAt(*syntax.Name) int32   { return 0 }

func TestCountedTrips(t *testing.T) {
	for _, test := range []struct {
		op                       ast.CmpOp
		start, limit, step, want float64
	}{{ast.Lt, 0, 10, 3, 4}, {ast.Gt, 10, 0, -2, 5}, {ast.NotEq, 0, 10, 2, 5}, {ast.NotEq, 0, 10, 3, math.Inf(1)}, {ast.Lt, 0, 10, -1, math.Inf(1)}} {
		if got := cost.CountedTrips(test.op, test.start, test.limit, test.step); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
