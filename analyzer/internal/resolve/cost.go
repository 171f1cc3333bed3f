package resolve

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

type resource uint8

const (
	memory resource = iota
	written
	writtenTmp
	sparse
	files
	folderDepth
	tempFiles
	descriptors
	workers
	seconds
	steps
	operations
	resources
)

var resourceTable = [resources]struct {
	key    string
	floor  float64 // smaller amounts are not reported
	addsUp bool    // separate statements draw on one allowance
}{
	memory:      {"memory", 256 << 10, false},
	written:     {"written", 4 << 10, true},
	writtenTmp:  {"written_tmp", 4 << 10, true},
	sparse:      {"sparse", 4 << 10, false},
	files:       {"files", 10, true},
	folderDepth: {"folder_depth", 32, false},
	tempFiles:   {"temp_files", 1, false},
	descriptors: {"descriptors", 8, false},
	workers:     {"workers", 2, false},
	seconds:     {"seconds", 0.05, true},
	steps:       {"steps", 1e6, false},
	operations:  {"operations", 1e8, false},
}

// maxSummaryCosts bounds what a call passes on to the loops around it.
const maxSummaryCosts = 32

// A cost is an amount that one statement uses, over the loops that the walk has left so far.
type cost struct {
	resource resource
	at       site
	name     string
	amount   float64
	passes   float64
	live     float64 // memory that other variables hold meanwhile

	fixed       bool  // further loops do not multiply it
	conditional bool  // it may not happen
	averaged    bool  // it is a mean over the loop around it, and says nothing unless that runs to its end
	looped      bool  // it is inside a loop, counted or not
	restartedAt int32 // when the file or container that it adds to was last started afresh
}

func (w *walker) charge(c cost) {
	if !w.muted && c.amount > 0 {
		c.passes = 1
		w.costs = append(w.costs, c)
	}
}

// allocate charges memory that is freed again unless something keeps it.
func (w *walker) allocate(at site, name string, bytes float64) {
	if bytes >= resourceTable[memory].floor {
		w.charge(cost{resource: memory, at: at, name: name, amount: bytes, fixed: true})
	}
}

// addLiveMemory notes what the scope's other variables hold when an assignment allocates.
func (w *walker) addLiveMemory(c *cost, target syntax.Expr) {
	name, isName := target.(*syntax.Name)
	if !isName || c.resource != memory || !c.fixed {
		return
	}
	w.spend(len(w.scope.variables))
	counted := map[*value.Value]bool{}
	for _, v := range w.scope.variables {
		if held := v.current; held.Bytes() >= resourceTable[memory].floor && !held.Is(value.Union) && !counted[held] && v.name != string(name.Id) {
			counted[held] = true
			c.live += held.Size
		}
	}
}

// keepBytes charges memory that each pass of a loop adds to.
func (w *walker) keepBytes(at site, name string, bytes float64) {
	if len(w.loops) > 0 || w.function != nil && bytes > 1<<10 {
		w.charge(cost{resource: memory, at: at, name: name, amount: bytes})
	}
}

// keep charges what storing a value in a lasting container holds on to.
func (w *walker) keep(at site, holder, node syntax.Expr, v *value.Value, slot float64) {
	if name, ok := holder.(*syntax.Name); ok && len(w.loops) > 0 && w.isFresh(name) {
		w.charge(cost{resource: memory, at: at, name: "append", amount: slot + w.freshBytes(node, v), restartedAt: w.variableOf(name).writtenAt})
		return
	}
	w.keepBytes(at, "append", slot+w.freshBytes(node, v))
	if name, ok := node.(*syntax.Name); !ok || len(w.loops) == 0 || w.isFresh(name) {
		w.keepDescriptors(at, v, 1)
	}
}

// keepEntry is keep for "table[key] = v", which adds an entry only if the key is new.
func (w *walker) keepEntry(entry *syntax.Subscript, node syntax.Expr, v *value.Value) {
	table, isName := entry.Value.(*syntax.Name)
	switch {
	case !isDistinct(entry.Slice):
	case isName && w.peek(table).Is(value.Dict) && w.varies(entry.Slice):
		w.keep(w.site(entry), table, node, v, value.EntrySize)
	case !isName && holdsDescriptor(v) && w.varies(entry.Slice):
		w.keepDescriptors(w.site(entry), v, 1)
	}
}

func isDistinct(key syntax.Expr) bool {
	switch key.(type) {
	case *syntax.Name, *syntax.JoinedStr:
		return true
	}
	return false
}

func (w *walker) keepDescriptors(at site, v *value.Value, times float64) {
	if holdsDescriptor(v) || v.Is(value.List) && v.Has(value.Exact) && slices.ContainsFunc(v.Items, holdsDescriptor) {
		w.charge(cost{resource: descriptors, at: at, name: "open", amount: times})
	}
}

// isFresh reports whether a variable was assigned inside the loops that the walk is in.
func (w *walker) isFresh(name *syntax.Name) bool {
	return w.variableOf(name).writtenAt >= w.loops[0].began
}

// varies reports whether e may differ from one pass of the enclosing loops to the next.
func (w *walker) varies(e syntax.Expr) (found bool) {
	syntax.Walk(e, func(n syntax.Node) bool {
		w.spend(1)
		switch n := n.(type) {
		case *syntax.Name:
			found = found || w.isFresh(n)
		case *syntax.BinOp:
			if _, isNumber := n.Right.(*syntax.Num); isNumber && (n.Op == ast.Modulo || n.Op == ast.FloorDiv) && !isLiteral(n.Left) {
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

// freshBytes returns the memory that evaluating node has newly taken for v.
func (w *walker) freshBytes(node syntax.Expr, v *value.Value) float64 {
	if v == nil || node == nil || isLiteral(node) {
		return 0
	}
	if name, ok := node.(*syntax.Name); ok && (len(w.loops) == 0 || !w.isFresh(name)) {
		return 0
	}
	return objectBytes(v)
}

func objectBytes(v *value.Value) float64 {
	if v.Is(value.Number) && !v.Has(value.Exact) {
		return max(v.Size, value.NumberSize)
	}
	return v.Bytes()
}

func (w *walker) markConditional(from int) {
	w.spend(len(w.costs) - from)
	for i := from; i < len(w.costs); i++ {
		c := &w.costs[i]
		c.fixed, c.conditional = true, true
	}
}

// settleRestarted stops later loops from multiplying what goes into a file or container that each pass starts afresh.
func (w *walker) settleRestarted(from int, began int32) {
	for i := from; i < len(w.costs); i++ {
		if c := &w.costs[i]; c.restartedAt >= began {
			c.fixed = true
		}
	}
}

// multiplyCosts accounts for a loop with a trip count that may be NaN.
func (w *walker) multiplyCosts(l *loop, trips float64, released uint16) {
	w.spend(len(w.costs) - l.costs)
	w.settleRestarted(l.costs, l.began)
	kept, inner := w.costs[:l.costs], 0.0
	for _, c := range w.costs[l.costs:] {
		c.fixed = c.fixed || released&(1<<c.resource) != 0
		c.looped = c.looped || released&(1<<c.resource) == 0
		switch {
		case trips == 0 || c.averaged && (c.fixed || math.IsNaN(trips)):
			continue
		case c.fixed || math.IsNaN(trips):
		case c.resource == steps:
			inner += c.amount
			continue
		default:
			c.amount, c.passes = c.amount*trips, c.passes*trips
		}
		kept = append(kept, c)
	}
	w.costs = kept
	w.charge(cost{resource: steps, at: l.header, name: "loop", amount: trips * max(inner, 1)})
	if l.deepens && slices.ContainsFunc(kept[l.costs:], func(c cost) bool { return c.resource == files }) {
		w.charge(cost{resource: folderDepth, at: l.header, name: "loop", amount: trips, fixed: true})
	}
}

// largestCosts returns the costs that matter most, in the memory of those given.
func largestCosts(costs []cost) []cost {
	if len(costs) > maxSummaryCosts {
		slices.SortStableFunc(costs, func(a, b cost) int {
			return cmp.Compare(b.amount/resourceTable[b.resource].floor, a.amount/resourceTable[a.resource].floor)
		})
	}
	return costs[:min(len(costs), maxSummaryCosts)]
}

type costKey struct {
	resource resource
	at       site
}

// reportCosts keeps the largest amount that each place has been seen to use.
func (w *walker) reportCosts(costs []cost) {
	w.spend(len(costs))
	var used [resources]float64
	for _, c := range costs {
		kind := resourceTable[c.resource]
		fact := facts.Cost{Name: c.name, Amount: capped(c.amount), Passes: capped(c.passes), Before: capped(used[c.resource] + c.live)}
		if kind.addsUp && !c.conditional {
			used[c.resource] += c.amount
		}
		key := costKey{c.resource, c.at}
		if total := fact.Amount + fact.Before; total >= kind.floor && (c.resource != tempFiles || c.looped) {
			if known := w.largest[key]; total > known.Amount+known.Before && w.wants("costs", kind.key) {
				put(&w.largest, key, fact)
			}
		}
	}
}

// capped keeps an amount within what JSON can hold.
func capped(amount float64) float64 {
	return max(min(amount, 1e300), -1e300)
}

// finishCosts leaves out memory that is part of a larger amount around it.
func (w *walker) finishCosts() {
	keys := make([]costKey, 0, len(w.largest))
	for key := range w.largest {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b costKey) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.at.unit, b.at.unit),
			cmp.Compare(a.at.start, b.at.start), cmp.Compare(b.at.end, a.at.end))
	})
	var outer costKey
	for _, key := range keys {
		fact := w.largest[key]
		if key.resource == memory && key.at.unit == outer.at.unit && key.at.end <= outer.at.end && fact.Amount <= 1.5*w.largest[outer].Amount {
			continue
		}
		outer, fact.At = key, w.place(key.at)
		add(&w.facts.Costs, resourceTable[key.resource].key, fact)
	}
}
