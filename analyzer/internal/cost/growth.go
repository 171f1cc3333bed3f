package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A growth is a statement in a loop that makes a variable several times its own size.
type growth struct {
	at      report.Site
	name    syntax.Expr
	before  *value.Value
	factor  float64
	squares bool // it multiplies a number by itself
	sized   bool // the operation itself shows that this is no number
}

// NoteGrowth looks at "name = source", or at "name op= source" if op is not 0.
// before gives what a variable held when the innermost loop began.
func (e *Estimator) NoteGrowth(s syntax.Stmt, name, source syntax.Expr, op ast.OperatorNumber, before func(syntax.Expr) *value.Value) {
	if !e.InLoop() || syntax.VariableName(name) == "" {
		return
	}
	if op != 0 {
		source = &syntax.BinOp{Left: name, Op: op, Right: source}
	}
	l := e.loop
	g := growth{at: e.Report.Site(s), name: name, factor: e.Copies(source, name)}
	if product, ok := source.(*syntax.BinOp); ok && syntax.IsVariable(product.Left, name) {
		if power, isNumber := product.Right.(*syntax.Num); isNumber && product.Op == ast.Pow {
			g.factor, g.squares = power.Float64(), true
		} else if product.Op == ast.Mult && syntax.IsVariable(product.Right, name) {
			g.factor, g.squares = 2, true
		}
	} else if !ok {
		g.sized = true
	}
	if g.factor > 1 {
		g.before = before(name)
		e.addGrowth(g)
	}
	l.deepens = l.deepens || extendsPath(source, name)
}

// NoteExtension looks at "name.extend(more)", and reports whether that adds the list to itself in a loop.
func (e *Estimator) NoteExtension(at report.Site, name *syntax.Name, more syntax.Expr) bool {
	if !e.InLoop() || more == nil {
		return false
	}
	copies := e.Copies(more, name)
	if copies > 0 {
		e.addGrowth(growth{at: at, name: name, before: e.Variables.Peek(name), factor: 1 + copies, sized: true})
	}
	return copies > 0
}

// BoundedBy forgets the growth of each variable that the innermost loop's condition looks at.
func (e *Estimator) BoundedBy(condition syntax.Expr) {
	e.loop.growths = slices.DeleteFunc(e.loop.growths, func(g growth) bool { return Mentions(e.Ledger.Steps, condition, g.name) })
}

// Mentions reports whether a variable occurs in expr.
func Mentions(steps *budget.Steps, expr, name syntax.Expr) (found bool) {
	syntax.Walk(expr, func(n syntax.Node) bool {
		steps.Spend(1)
		part, _ := n.(syntax.Expr)
		found = found || syntax.IsVariable(part, name)
		return !found
	})
	return found
}

func (e *Estimator) addGrowth(g growth) {
	if l := e.loop; e.Conditional == l.conditional { // doubling on demand is how buffers grow
		l.growths = append(l.growths, g)
	}
}

// Copies returns how many copies of a variable's content expr holds.
func (e *Estimator) Copies(expr syntax.Expr, name syntax.Expr) (count float64) {
	e.Ledger.Steps.Spend(1)
	var parts []syntax.Expr
	switch expr := expr.(type) {
	case *syntax.Name, *syntax.Attribute:
		if syntax.IsVariable(expr, name) {
			return 1
		}
	case *syntax.BinOp:
		if expr.Op == ast.Add {
			return e.Copies(expr.Left, name) + e.Copies(expr.Right, name)
		}
		if expr.Op == ast.Mult {
			return e.Copies(expr.Left, name)*e.multiplier(expr.Right) + e.Copies(expr.Right, name)*e.multiplier(expr.Left)
		}
	case *syntax.Subscript:
		if bounds, ok := expr.Slice.(*syntax.Slice); ok && bounds.Lower == nil && bounds.Upper == nil {
			return e.Copies(expr.Value, name)
		}
	case *syntax.JoinedStr:
		parts = expr.Values
	case *syntax.FormattedValue:
		return e.Copies(expr.Value, name)
	case *syntax.List:
		for _, item := range expr.Elts {
			if star, ok := item.(*syntax.Starred); ok {
				parts = append(parts, star.Value)
			}
		}
	case *syntax.Call:
		return e.copiesInCall(expr, name)
	}
	for _, part := range parts {
		count += e.Copies(part, name)
	}
	return count
}

// multiplier returns the small integer that a literal or a variable is, or 0.
func (e *Estimator) multiplier(expr syntax.Expr) float64 {
	var held *value.Value
	switch expr := expr.(type) {
	case *syntax.Num:
		if expr.Kind == syntax.Int {
			held = value.NewInt(expr.Float64())
		}
	case *syntax.Name:
		held = e.Variables.Peek(expr)
	}
	times, _ := held.Int()
	return float64(times)
}

// copiesInCall goes by a function's last name, since frames and arrays are joined through many modules.
func (e *Estimator) copiesInCall(expr *syntax.Call, name syntax.Expr) (count float64) {
	var function syntax.Identifier
	switch callee := expr.Func.(type) {
	case *syntax.Name:
		function = callee.Id
	case *syntax.Attribute:
		function, count = callee.Attr, e.Copies(callee.Value, name)
	}
	switch function {
	case "copy", "lower", "reset_index", "upper":
		return count
	case "repeat", "tile":
		if len(expr.Args) == 2 {
			return e.Copies(expr.Args[0], name) * e.multiplier(expr.Args[1])
		}
	case "_append", "append", "cat", "concat", "concatenate", "hstack", "join", "vstack":
		for _, arg := range expr.Args {
			for _, item := range syntax.ItemsOf(arg) {
				count += e.Copies(item, name)
			}
		}
		return count
	}
	return 0
}

// extendsPath reports whether source is a path below the one in a variable.
func extendsPath(source syntax.Expr, name syntax.Expr) bool {
	switch e := source.(type) {
	case *syntax.BinOp:
		text, isText := e.Right.(*syntax.Str)
		return syntax.IsVariable(e.Left, name) && e.Op == ast.Div ||
			e.Op == ast.Add && isText && strings.Contains(string(text.S), "/") && syntax.IsVariable(e.Left, name)
	case *syntax.Call:
		callee, ok := e.Func.(*syntax.Attribute)
		return ok && callee.Attr == "join" && len(e.Args) > 1 && syntax.IsVariable(e.Args[0], name)
	case *syntax.JoinedStr:
		if len(e.Values) > 1 {
			field, isField := e.Values[0].(*syntax.FormattedValue)
			text, isText := e.Values[1].(*syntax.Str)
			return isField && isText && syntax.IsVariable(field.Value, name) && strings.HasPrefix(string(text.S), "/")
		}
	}
	return false
}

// surelyHuge is a growth so large that it needs no known starting size to be reported with one.
const surelyHuge = 1 << 32

func (e *Estimator) reportGrowths(l *Loop, trips float64) {
	for _, g := range l.growths {
		size, sized := startingSize(g)
		total := math.Pow(g.factor, trips)
		known := !math.IsNaN(trips) && (size > 0 || total >= surelyHuge)
		if !sized || g.squares && !known {
			continue
		}
		fact := facts.Growth{Name: syntax.VariableName(g.name), Factor: g.factor}
		detail := ""
		if known {
			fact.Bytes = new(report.Capped(total * cmp.Or(size, 1)))
			detail = fmt.Sprint(*fact.Bytes)
		}
		var ok bool
		if fact.At, ok = e.Report.Admit("growths", "", g.at, detail); ok {
			e.Report.Facts.Growths = append(e.Report.Facts.Growths, fact)
		}
	}
}

// startingSize returns the bytes that a growing variable began with, or 0, and whether it can grow at all.
func startingSize(g growth) (bytes float64, sized bool) {
	if g.squares {
		n, known := g.before.Amount()
		return math.Log2(math.Abs(n)) / 8, known && math.Abs(n) > 1 && !g.before.Has(value.Float)
	}
	for option := range g.before.Options {
		if option.IsText() || option.Is(value.List) {
			sized = true
		}
	}
	return g.before.Bytes(), sized || g.sized
}
