package cost

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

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
