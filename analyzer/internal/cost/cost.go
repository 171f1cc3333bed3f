// Package cost estimates what a program uses: memory, disk, time, descriptors and workers.
//
// The interpreter charges an amount where it meets one, and says where loops and branches begin and end. Each charge
// waits in a Ledger, where the end of a loop multiplies it and the end of a branch marks it as uncertain.
package cost

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/slab"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A Resource is a bit, so that several make a set.
type Resource uint16

// The resources; see facts.Facts.Costs.
const (
	Memory Resource = 1 << iota
	Written
	WrittenTmp
	Sparse
	Files
	FolderDepth
	TempFiles
	Descriptors
	Workers
	Seconds
	Steps
	Operations

	Disk = Written | WrittenTmp | Files | TempFiles
	// addsUp holds the resources of which separate statements draw on one allowance.
	addsUp = Written | WrittenTmp | Files | Seconds
)

// MemoryFloor is the least memory that is reported, in bytes.
const MemoryFloor = 256 << 10

// resources gives each its key in the facts, and the least amount that is reported.
var resources = [...]struct {
	key   string
	floor float64
}{
	{"memory", MemoryFloor}, {"written", 4 << 10}, {"written_tmp", 4 << 10}, {"sparse", 4 << 10}, {"files", 10}, {"folder_depth", 32},
	{"temp_files", 1}, {"descriptors", 8}, {"workers", 2}, {"seconds", 0.05}, {"steps", 1e6}, {"operations", 1e8},
}

func (r Resource) index() int { return bits.TrailingZeros16(uint16(r)) }

// A Cost is an amount that one statement uses, over the loops that the walk has left so far.
type Cost struct {
	Resource    Resource
	At          report.Site
	Name        string
	Amount      float64
	Fixed       bool  // further loops do not multiply it
	Averaged    bool  // it is a mean over the loop around it, and says nothing unless that runs to its end
	RestartedAt int32 // when the file or container that it adds to was last started afresh

	passes      float64
	live        float64 // memory that other variables hold meanwhile
	conditional bool    // it may not happen
	looped      bool    // it is inside a loop, counted or not
}

// A Ledger holds the costs of one source.
type Ledger struct {
	Steps   *budget.Steps
	costs   []Cost // a stack, of the bodies that the walk is inside
	largest map[costKey]facts.Cost
}

type costKey struct {
	resource Resource
	at       report.Site
}

// Variables is what an Estimator may ask about the code that is being walked.
type Variables interface {
	// Peek returns what a variable holds, without counting as a read of it.
	Peek(*syntax.Name) *value.Value
	// WrittenAt returns when a variable was last assigned, on the clock that Loop.Began uses.
	WrittenAt(*syntax.Name) int32
}

// An Estimator follows the costs of one body: a function's, or the top level.
type Estimator struct {
	Ledger    *Ledger
	Report    *report.Reporter
	Variables Variables
	Effects
	InFunction  bool
	Conditional int   // how many branches enclose this point
	loop        *Loop // the innermost
}

// Mark returns a point in the ledger, so that the costs after it can be dropped or changed.
func (e *Estimator) Mark() int { return len(e.Ledger.costs) }

// Drop forgets the costs since a mark.
func (e *Estimator) Drop(mark int) { e.Ledger.costs = e.Ledger.costs[:mark] }

// Charge records a cost, unless its amount is 0 or not known.
func (e *Estimator) Charge(c Cost) {
	if !e.Report.Muted && c.Amount > 0 {
		c.passes = 1
		e.Ledger.costs = append(e.Ledger.costs, c)
	}
}

// MarkConditional notes that the costs since a mark may not happen.
func (e *Estimator) MarkConditional(from int) {
	e.Ledger.Steps.Spend(e.Mark() - from)
	for i := from; i < e.Mark(); i++ {
		c := &e.Ledger.costs[i]
		c.Fixed, c.conditional = true, true
	}
}

// OverlapWaits keeps a loop from adding up the waits since a mark, which run side by side or are cut short.
func (e *Estimator) OverlapWaits(from int, cutShort bool) {
	for i := from; i < e.Mark(); i++ {
		switch wait := &e.Ledger.costs[i]; {
		case wait.Resource != Seconds:
		case cutShort:
			wait.Amount = 0
		default:
			wait.Fixed, wait.conditional = true, true
		}
	}
}

// maxSummaryCosts bounds what a call passes on to the loops around it.
const maxSummaryCosts = 32

// Summarize takes the costs since a mark out of the ledger, and returns those that matter most.
func (e *Estimator) Summarize(from int, into *slab.Slab[Cost]) []Cost {
	costs := e.Ledger.costs[from:]
	if e.Drop(from); len(costs) > maxSummaryCosts {
		slices.SortStableFunc(costs, func(a, b Cost) int {
			return cmp.Compare(b.Amount/resources[b.Resource.index()].floor, a.Amount/resources[a.Resource.index()].floor)
		})
	}
	return into.Clone(costs[:min(len(costs), maxSummaryCosts)])
}

// Replay charges the costs of a summary again.
func (e *Estimator) Replay(costs []Cost) {
	e.Ledger.Steps.Spend(len(costs))
	e.Ledger.costs = append(e.Ledger.costs, costs...)
}

// EndBody keeps the largest amount that each place has used in a body, given its mark and when it began.
func (e *Estimator) EndBody(from int, began int32) {
	e.Ledger.Steps.Spend(e.Mark() - from)
	var used [len(resources)]float64
	for i := from; i < e.Mark(); i++ {
		c := &e.Ledger.costs[i]
		c.Fixed = c.Fixed || c.RestartedAt >= began // each call starts its file or container afresh
		kind, before := resources[c.Resource.index()], &used[c.Resource.index()]
		fact := facts.Cost{Name: c.Name, Amount: report.Capped(c.Amount), Passes: report.Capped(c.passes), Before: report.Capped(*before + c.live)}
		if c.Resource&addsUp != 0 && !c.conditional {
			*before += c.Amount
		}
		key := costKey{c.Resource, c.At}
		if total := fact.Amount + fact.Before; total >= kind.floor && (c.Resource != TempFiles || c.looped) {
			if known := e.Ledger.largest[key]; total > known.Amount+known.Before && e.Report.Wants("costs", kind.key) {
				report.Put(&e.Ledger.largest, key, fact)
			}
		}
	}
}

// Finish reports the costs, but for memory that is part of a larger amount around it, and empties the ledger.
func (l *Ledger) Finish(r *report.Report) {
	outer := costKey{resource: Memory}
	for _, key := range slices.SortedFunc(maps.Keys(l.largest), func(a, b costKey) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), a.at.Unit-b.at.Unit, a.at.Start-b.at.Start, b.at.End-a.at.End)
	}) {
		fact := l.largest[key]
		if key.resource == Memory && key.at.Unit == outer.at.Unit && key.at.End <= outer.at.End && fact.Amount <= 1.5*l.largest[outer].Amount {
			continue
		}
		outer, fact.At = key, r.Place(key.at)
		report.Add(&r.Facts.Costs, resources[key.resource.index()].key, fact)
	}
	*l = Ledger{costs: slab.Emptied(l.costs)}
}

// Allocate charges memory that is freed again unless something keeps it.
func (e *Estimator) Allocate(at report.Site, name string, bytes float64) {
	if bytes >= MemoryFloor {
		e.Charge(Cost{Resource: Memory, At: at, Name: name, Amount: bytes, Fixed: true})
	}
}

// AddLive notes what other variables hold, if the last cost since a mark is an allocation.
func (e *Estimator) AddLive(from int, held func() float64) {
	if costs := e.Ledger.costs; len(costs) > from && costs[len(costs)-1].Resource == Memory && costs[len(costs)-1].Fixed {
		costs[len(costs)-1].live += held()
	}
}

// KeepBytes charges memory that each pass of a loop adds to.
func (e *Estimator) KeepBytes(at report.Site, name string, bytes float64) {
	if e.InLoop() || e.InFunction && bytes > 1<<10 {
		e.Charge(Cost{Resource: Memory, At: at, Name: name, Amount: bytes})
	}
}

// Keep charges what storing a value in a lasting container holds on to.
func (e *Estimator) Keep(at report.Site, holder, node syntax.Expr, v *value.Value, slot float64) {
	if name, ok := holder.(*syntax.Name); ok && e.InLoop() && e.isFresh(name) {
		e.Charge(Cost{Resource: Memory, At: at, Name: "append", Amount: slot + e.FreshBytes(node, v), RestartedAt: e.Variables.WrittenAt(name)})
		return
	}
	e.KeepBytes(at, "append", slot+e.FreshBytes(node, v))
	if name, ok := node.(*syntax.Name); !ok || !e.InLoop() || e.isFresh(name) {
		e.KeepDescriptors(at, v, 1)
	}
}

// KeepEntry is keep for "table[key] = v", which adds an entry only if the key is new.
func (e *Estimator) KeepEntry(entry *syntax.Subscript, node syntax.Expr, v *value.Value) {
	table, isName := entry.Value.(*syntax.Name)
	switch {
	case !isDistinct(entry.Slice):
	case isName && e.Variables.Peek(table).Is(value.Dict) && e.Varies(entry.Slice):
		e.Keep(e.Report.Site(entry), table, node, v, value.EntrySize)
	case !isName && v.HoldsDescriptor() && e.Varies(entry.Slice):
		e.KeepDescriptors(e.Report.Site(entry), v, 1)
	}
}

func isDistinct(key syntax.Expr) bool {
	switch key.(type) {
	case *syntax.Name, *syntax.JoinedStr:
		return true
	}
	return false
}

// KeepDescriptors charges for the open files that keeping v holds on to.
func (e *Estimator) KeepDescriptors(at report.Site, v *value.Value, times float64) {
	if v.HoldsDescriptor() || v.Is(value.List) && v.Has(value.Exact) && slices.ContainsFunc(v.Items, (*value.Value).HoldsDescriptor) {
		e.Charge(Cost{Resource: Descriptors, At: at, Name: "open", Amount: times})
	}
}

// isFresh reports whether a variable was assigned inside the loops that the walk is in.
func (e *Estimator) isFresh(name *syntax.Name) bool {
	return e.Variables.WrittenAt(name) >= e.LoopsBegan()
}

// Varies reports whether e may differ from one pass of the enclosing loops to the next.
func (e *Estimator) Varies(expr syntax.Expr) (found bool) {
	syntax.Walk(expr, func(n syntax.Node) bool {
		e.Ledger.Steps.Spend(1)
		switch n := n.(type) {
		case *syntax.Name:
			found = found || e.isFresh(n)
		case *syntax.BinOp:
			if _, isNumber := n.Right.(*syntax.Num); isNumber && (n.Op == ast.Modulo || n.Op == ast.FloorDiv) && !syntax.IsLiteral(n.Left) {
				return false // it has far fewer values than there are passes
			}
		case *syntax.Call:
			callee, isMethod := n.Func.(*syntax.Attribute)
			found = found || len(n.Args) == 0 && (!isMethod || callee.Attr != "home" && callee.Attr != "cwd" && callee.Attr != "getcwd")
		}
		return !found
	})
	return found
}

// FreshBytes returns the memory that evaluating node has newly taken for v.
func (e *Estimator) FreshBytes(node syntax.Expr, v *value.Value) float64 {
	if v == nil || node == nil || syntax.IsLiteral(node) {
		return 0
	}
	if name, ok := node.(*syntax.Name); ok && (!e.InLoop() || !e.isFresh(name)) {
		return 0
	}
	return v.ObjectBytes()
}

// Materialize charges for holding all of a sequence in memory, and returns it as a list.
func (e *Estimator) Materialize(at report.Site, name string, over, element *value.Value, slot float64) *value.Value {
	length := over.Trips()
	list := value.AnyList(element, length, 0).Tainted(over.Taints())
	if over.Has(value.Lazy) && length > 0 {
		list.Size = length * (slot + element.ObjectBytes())
		e.Allocate(at, name, list.Size)
		e.KeepDescriptors(at, element, length)
	}
	return list
}

// MatrixProduct charges for a @ b, and returns it.
func (e *Estimator) MatrixProduct(calc *value.Calculator, at report.Site, name string, a, b *value.Value) *value.Value {
	if a.Is(value.Union) || b.Is(value.Union) {
		return calc.Cross(a, b, func(x, y *value.Value) *value.Value { return e.MatrixProduct(calc, at, name, x, y) })
	}
	if !a.Is(value.Array) || !b.Is(value.Array) || len(a.Items) != 2 || len(b.Items) != 2 {
		e.NeedsValues = true
		return value.Derived(a, b)
	}
	product := value.NewArray([]*value.Value{a.Items[0], b.Items[1]}, a.Num)
	inner, _ := a.Items[1].Amount()
	e.Charge(Cost{Resource: Operations, At: at, Name: name, Amount: 2 * inner * product.Size / a.Num})
	if product.Size > 1.5*max(a.Size, b.Size) {
		e.Allocate(at, name, product.Size)
	}
	return product
}
