package interp

import (
	"math"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A walker walks one body once: the top level, or a function for one call. A call gets a walker of its own.
type walker struct {
	*analysis
	env    env
	cost   cost.Estimator
	report report.Reporter

	function         *function
	unknownArguments bool // it is walked for a summary, with arguments that perhaps no call passes
	trusted          bool // the code is a prelude's
	cwd              string
	result, yielded  *value.Value
	yieldsForever    bool
	listed, filtered bool // a folder has been listed; a test since then may pick among its entries

	loop        *loop                   // the innermost
	catching    uint8                   // what the enclosing handlers wait for
	handlers    []*syntax.ExceptHandler // of the nearest try inside the current loop
	fallingBack bool                    // inside a handler that stands in for a failed import
	dead        bool                    // control has left before this point
	unreached   bool                    // the same, if the known values are right

	typeUse          bool        // inside an annotation
	returnedArgument bool        // the last call gave back what it was given, which is no new reference
	awaited          syntax.Expr // the operand of the await being evaluated
	dropped          syntax.Expr // the statement being evaluated, whose value nothing keeps
	chained          syntax.Expr // the receiver being evaluated, which nothing else can change
	invoking         *call       // the innermost whose arguments have been evaluated
	member           membership  // the last test of one
	deadline         float64     // the seconds that the last test compared the clock with
}

// start readies a walker for the body that owns a scope.
func (w *walker) start(a *analysis, s *scope, cwd string) *walker {
	*w = walker{analysis: a, cwd: cwd, env: env{analysis: a, scope: s, owner: s, cost: &w.cost}}
	w.report.Report, w.cost.Ledger, w.cost.Report, w.cost.Variables = &a.found, &a.ledger, &w.report, &w.env
	return w
}

func (w *walker) block(body []syntax.Stmt) {
	unreached := w.unreached
	for _, s := range body {
		costs, skipped := w.cost.Mark(), w.unreached
		w.statement(s)
		if skipped {
			w.cost.Drop(costs)
		} else if w.cost.Ways&cost.Continues != 0 && w.cost.InLoop() {
			w.cost.MarkConditional(costs)
		}
	}
	w.unreached = unreached
}

func (w *walker) statement(s syntax.Stmt) {
	w.steps.Spend(1)
	switch s := s.(type) {
	case *syntax.ExprStmt:
		if _, isDocstring := s.Value.(*syntax.Str); !isDocstring {
			w.dropped = s.Value
			w.expr(s.Value)
		}
	case *syntax.Assign:
		w.assignStatement(s, s.Targets, s.Value)
	case *syntax.AnnAssign:
		w.annotation(s.Annotation)
		if s.Value != nil {
			w.assignStatement(s, []syntax.Expr{s.Target}, s.Value)
		} else if _, isName := s.Target.(*syntax.Name); !isName {
			w.expr(s.Target)
		}
	case *syntax.AugAssign:
		w.augmentedAssign(s)
	case *syntax.If:
		w.ifStatement(s)
	case *syntax.For:
		w.forStatement(s)
	case *syntax.While:
		w.whileStatement(s)
	case *syntax.Try:
		w.tryStatement(s)
	case *syntax.With:
		w.withStatement(s)
	case *syntax.Match:
		w.matchStatement(s)
	case *syntax.FunctionDef:
		w.functionStatement(s)
	case *syntax.ClassDef:
		w.classStatement(s)
	case *syntax.Import:
		w.importStatement(s)
	case *syntax.ImportFrom:
		w.fromImportStatement(s)
	case *syntax.Global:
		w.env.share(s.Names, true)
	case *syntax.Nonlocal:
		w.env.share(s.Names, false)
	case *syntax.Delete:
		for _, target := range s.Targets {
			w.delete(target)
		}
	case *syntax.TypeAlias:
		w.typeParameters(s.TypeParams)
		w.maybe(func() { w.env.bind(s.Name.Id, value.Opaque(w.exprAs(s.Value, useType))) })
	default:
		w.jump(s)
	}
}

// jump walks the statements that send control elsewhere.
func (w *walker) jump(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Return:
		result := value.NoneValue
		if s.Value != nil {
			result = w.expr(s.Value)
		}
		w.result = value.Join(w.result, result)
		w.cost.Exit(cost.Returns)
	case *syntax.Raise:
		w.escape(w.report.Site(s), w.expr(s.Exc), w.expr(s.Cause))
		if !w.isCaught(s.Exc) {
			w.cost.Exit(cost.Raises)
		}
	case *syntax.Break:
		w.cost.Exit(cost.Breaks)
	case *syntax.Continue:
		w.cost.Ways |= cost.Continues
	case *syntax.Assert:
		w.expr(s.Test)
		if s.Msg != nil {
			w.maybe(func() { w.escape(w.report.Site(s), w.expr(s.Msg)) })
		}
		w.assume(w.member, s.Test, true)
		w.cost.Ways |= cost.Asserts
		return
	default:
		return
	}
	w.dead = true
}

func (w *walker) assignStatement(s syntax.Stmt, targets []syntax.Expr, source syntax.Expr) {
	use := useValue
	if _, isName := targets[0].(*syntax.Name); isName && len(targets) == 1 {
		use = useAlias
	}
	w.cost.NoteGrowth(s, targets[0], source, 0, w.beforeLoop)
	costs := w.cost.Mark()
	held := w.exprAs(source, use)
	if name, ok := targets[0].(*syntax.Name); ok {
		w.cost.AddLive(costs, func() float64 { return w.env.bytesHeld(name) })
	}
	for _, target := range targets {
		if entry, ok := target.(*syntax.Subscript); ok && w.cost.InLoop() {
			w.cost.KeepEntry(entry, source, held)
		}
		if isConstant(held) {
			w.noteAssigned(target, source, held)
		} else {
			w.noteFallback(target, source)
		}
		w.assign(target, held)
	}
}

func (w *walker) assign(target syntax.Expr, held *value.Value) {
	switch t := target.(type) {
	case *syntax.Name:
		w.env.bind(t.Id, w.heap.latest(held, t))
	case *syntax.Attribute:
		w.storeAttribute(w.report.SiteOf(t.Pos), w.eval(t.Value), w.env.mangle(t.Attr), true, held)
		if taint := value.Derived(held); taint.Notable() {
			w.env.mixInto(t, taint)
		}
	case *syntax.Subscript:
		holder := w.exprAs(t.Value, useItem)
		item := held
		if _, isSlice := t.Slice.(*syntax.Slice); isSlice {
			item = held.Element()
		}
		w.store(w.report.Site(t), t.Value, holder, w.expr(t.Slice), item)
	case *syntax.Tuple, *syntax.List:
		w.unpack(syntax.ItemsOf(t), held)
	case *syntax.Starred:
		w.assign(t.Value, value.AnyList(held, math.NaN(), 0))
	}
}

func (w *walker) unpack(targets []syntax.Expr, held *value.Value) {
	starred := false
	for i, target := range targets {
		_, isStar := target.(*syntax.Starred)
		position := i
		if starred {
			position = i - len(targets)
		}
		starred = starred || isStar
		w.assign(target, held.Map(func(v *value.Value) *value.Value {
			if isStar || !v.Is(value.List) || !v.Has(value.Exact) || v.Has(value.Unordered) {
				return w.element(target, v)
			}
			return w.calc.Index(v, value.NewInt(float64(position)))
		}))
	}
}

func (w *walker) augmentedAssign(s *syntax.AugAssign) {
	w.cost.NoteGrowth(s, s.Target, s.Value, s.Op, w.beforeLoop)
	before, operand := w.exprAs(s.Target, useAlias), w.expr(s.Value)
	for option := range before.Options {
		// These operators change a container in place, for all its names.
		if option.IsTracked() {
			w.heap.mutate(option, operand.Element(), operand.Contents())
		}
	}
	if s.Op == ast.Add && operand.Bytes() > 0 && !operand.Is(value.Number) && !operand.Is(value.Array) {
		w.cost.KeepBytes(w.report.Site(s), "+=", operand.Bytes())
	}
	w.assign(s.Target, w.binary(s, s.Op, before, operand))
}

func (w *walker) delete(target syntax.Expr) {
	switch t := target.(type) {
	case *syntax.Name:
		v := w.env.declare(w.env.scope, w.env.mangle(t.Id))
		w.env.write(v, v.initial)
	case *syntax.Attribute:
		w.deleteAttribute(w.eval(t.Value), w.calc.Text(value.Text, w.env.mangle(t.Attr)))
	case *syntax.Subscript:
		w.remove(w.exprAs(t.Value, useItem), w.expr(t.Slice))
	case *syntax.Tuple, *syntax.List:
		for _, item := range syntax.ItemsOf(t) {
			w.delete(item)
		}
	}
}

// remove takes an entry out of a container or a namespace.
func (w *walker) remove(holder, key *value.Value) {
	w.cost.Released |= cost.Memory | cost.Descriptors
	for option := range holder.Options {
		if option.IsTracked() {
			w.heap.mutate(option, value.Nothing, value.Nothing)
		} else if option.Is(value.Namespace) {
			w.deleteAttribute(option.Elem, key)
		}
	}
}

// annotation walks an annotation, which Python may run now, later or never.
func (w *walker) annotation(e syntax.Expr) {
	if e == nil {
		return
	}
	use, costs := w.typeUse, w.cost.Mark()
	w.typeUse = true
	w.expr(e)
	w.typeUse = use
	w.cost.Drop(costs)
}

func (w *walker) typeParameters(parameters []*syntax.TypeParam) {
	for _, parameter := range parameters {
		w.annotation(parameter.Bound)
		w.annotation(parameter.Default)
	}
}
