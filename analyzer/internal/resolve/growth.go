package resolve

import (
	"cmp"
	"math"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A growth is a statement in a loop that makes a variable several times its own size.
type growth struct {
	at      site
	name    syntax.Expr
	before  *value.Value
	factor  float64
	squares bool // it multiplies a number by itself
	sized   bool // the operation itself shows that this is no number
}

// noteGrowth looks at "name = source", or at "name op= source" if op is not 0.
func (w *walker) noteGrowth(s syntax.Stmt, name syntax.Expr, source syntax.Expr, op ast.OperatorNumber) {
	if len(w.loops) == 0 || variableName(name) == "" {
		return
	}
	if op != 0 {
		source = &syntax.BinOp{Left: name, Op: op, Right: source}
	}
	l := w.loops[len(w.loops)-1]
	g := growth{at: w.site(s), name: name, factor: w.copies(source, name)}
	if product, ok := source.(*syntax.BinOp); ok && isVariable(product.Left, name) {
		if power, isNumber := product.Right.(*syntax.Num); isNumber && product.Op == ast.Pow {
			g.factor, g.squares = power.Float64(), true
		} else if product.Op == ast.Mult && isVariable(product.Right, name) {
			g.factor, g.squares = 2, true
		}
	} else if !ok {
		g.sized = true
	}
	if g.factor > 1 {
		if plain, ok := name.(*syntax.Name); ok {
			g.before = w.assignment(l, w.variableOf(plain)).before
		} else {
			g.before = w.eval(name)
		}
		w.addGrowth(g)
	}
	l.deepens = l.deepens || extendsPath(source, name)
}

func (w *walker) addGrowth(g growth) {
	l := w.loops[len(w.loops)-1]
	if w.conditional == l.conditional { // doubling on demand is how buffers grow
		l.growths = append(l.growths, g)
	}
}

// copies returns how many copies of a variable's content e holds.
func (w *walker) copies(e syntax.Expr, name syntax.Expr) (count float64) {
	w.spend(1)
	var parts []syntax.Expr
	switch e := e.(type) {
	case *syntax.Name, *syntax.Attribute:
		if isVariable(e, name) {
			return 1
		}
	case *syntax.BinOp:
		if e.Op == ast.Add {
			return w.copies(e.Left, name) + w.copies(e.Right, name)
		}
		if e.Op == ast.Mult {
			return w.copies(e.Left, name)*w.multiplier(e.Right) + w.copies(e.Right, name)*w.multiplier(e.Left)
		}
	case *syntax.Subscript:
		if bounds, ok := e.Slice.(*syntax.Slice); ok && bounds.Lower == nil && bounds.Upper == nil {
			return w.copies(e.Value, name)
		}
	case *syntax.JoinedStr:
		parts = e.Values
	case *syntax.FormattedValue:
		return w.copies(e.Value, name)
	case *syntax.List:
		for _, item := range e.Elts {
			if star, ok := item.(*syntax.Starred); ok {
				parts = append(parts, star.Value)
			}
		}
	case *syntax.Call:
		return w.copiesInCall(e, name)
	}
	for _, part := range parts {
		count += w.copies(part, name)
	}
	return count
}

func (w *walker) multiplier(e syntax.Expr) float64 {
	var held *value.Value
	switch e := e.(type) {
	case *syntax.Num:
		held = w.number(e)
	case *syntax.Name:
		held = w.peek(e)
	}
	times, _ := held.Int()
	return float64(times)
}

// copiesInCall goes by a function's last name, since frames and arrays are joined through many modules.
func (w *walker) copiesInCall(e *syntax.Call, name syntax.Expr) (count float64) {
	var function syntax.Identifier
	switch callee := e.Func.(type) {
	case *syntax.Name:
		function = callee.Id
	case *syntax.Attribute:
		function, count = callee.Attr, w.copies(callee.Value, name)
	}
	switch function {
	case "copy", "lower", "reset_index", "upper":
		return count
	case "repeat", "tile":
		if len(e.Args) == 2 {
			return w.copies(e.Args[0], name) * w.multiplier(e.Args[1])
		}
	case "_append", "append", "cat", "concat", "concatenate", "hstack", "join", "vstack":
		for _, arg := range e.Args {
			for _, item := range displayed(arg) {
				count += w.copies(item, name)
			}
		}
		return count
	}
	return 0
}

// displayed returns the items of a list or tuple that is written out, or else e itself.
func displayed(e syntax.Expr) []syntax.Expr {
	switch e := e.(type) {
	case *syntax.List:
		return e.Elts
	case *syntax.Tuple:
		return e.Elts
	}
	return []syntax.Expr{e}
}

// extendsPath reports whether source is a path below the one in a variable.
func extendsPath(source syntax.Expr, name syntax.Expr) bool {
	switch e := source.(type) {
	case *syntax.BinOp:
		text, isText := e.Right.(*syntax.Str)
		return isVariable(e.Left, name) && e.Op == ast.Div ||
			e.Op == ast.Add && isText && strings.Contains(string(text.S), "/") && isVariable(e.Left, name)
	case *syntax.Call:
		callee, ok := e.Func.(*syntax.Attribute)
		return ok && callee.Attr == "join" && len(e.Args) > 1 && isVariable(e.Args[0], name)
	case *syntax.JoinedStr:
		if len(e.Values) > 1 {
			field, isField := e.Values[0].(*syntax.FormattedValue)
			text, isText := e.Values[1].(*syntax.Str)
			return isField && isText && isVariable(field.Value, name) && strings.HasPrefix(string(text.S), "/")
		}
	}
	return false
}

// surelyHuge is a growth so large that it needs no known starting size to be reported with one.
const surelyHuge = 1 << 32

func (w *walker) reportGrowths(l *loop, trips float64) {
	for _, g := range l.growths {
		size, sized := startingSize(g)
		total := math.Pow(g.factor, trips)
		known := !math.IsNaN(trips) && (size > 0 || total >= surelyHuge)
		if !sized || g.squares && !known {
			continue
		}
		fact := facts.Growth{Name: variableName(g.name), Factor: g.factor}
		if known {
			fact.Bytes = new(capped(total * cmp.Or(size, 1)))
		}
		var ok bool
		if fact.At, ok = w.admit("growths", "", g.at, digestNumber(fact.Bytes)); ok {
			w.facts.Growths = append(w.facts.Growths, fact)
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
