package resolve

import (
	"math"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// A frame is the state of the walk within one call, or at the top level.
type frame struct {
	origin
	scope     *scope
	owner     *scope
	className string
	function  *function
	supposed  bool // the function is walked with unknown arguments that no call may pass
	trusted   bool // the code is a prelude's
	muted     bool // the code is trusted, or was judged earlier

	result, yielded *value.Value
	yieldsForever   bool
	effects

	loops       []*loop
	conditional int                     // how many branches enclose this point
	catching    uint8                   // what the enclosing handlers wait for
	handlers    []*syntax.ExceptHandler // of the nearest try inside the current loop
	awaited     syntax.Expr             // the operand of the await being evaluated
	invoking    *call                   // the innermost whose arguments have been evaluated
	echoed      bool                    // the last call gave back what it was given, which is no new reference
	dead        bool                    // control has left before this point
	unreached   bool                    // the same, if the known values are right
	typeUse     bool                    // inside an annotation
	chained     syntax.Expr             // the receiver being evaluated, which nothing else can change
	deadline    float64
}

// effects is what a stretch of code may do that matters to the loops around it.
type effects struct {
	exits
	released uint16 // the resources that it gives back, a bit each
	curious  bool   // knowing more values could have given more facts
}

func (w *walker) block(body []syntax.Stmt) {
	unreached := w.unreached
	for _, s := range body {
		costs, skipped := len(w.costs), w.unreached
		w.statement(s)
		if skipped {
			w.costs = w.costs[:costs]
		} else if w.ways&continues != 0 && len(w.loops) > 0 {
			w.markConditional(costs)
		}
	}
	w.unreached = unreached
}

func (w *walker) statement(s syntax.Stmt) {
	w.spend(1)
	switch s := s.(type) {
	case *syntax.ExprStmt:
		if _, isDocstring := s.Value.(*syntax.Str); !isDocstring {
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
		w.share(s.Names, true)
	case *syntax.Nonlocal:
		w.share(s.Names, false)
	case *syntax.Delete:
		for _, target := range s.Targets {
			w.delete(target)
		}
	case *syntax.TypeAlias:
		w.typeParameters(s.TypeParams)
		w.maybe(func() { w.bind(s.Name.Id, value.Opaque(w.exprAs(s.Value, useType))) })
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
		w.exit(returns)
	case *syntax.Raise:
		w.escape(w.site(s), w.expr(s.Exc), w.expr(s.Cause))
		if !w.isCaught(s.Exc) {
			w.exit(raises)
		}
	case *syntax.Break:
		w.exit(breaks)
	case *syntax.Continue:
		w.ways |= continues
	case *syntax.Assert:
		w.expr(s.Test)
		if s.Msg != nil {
			w.maybe(func() { w.escape(w.site(s), w.expr(s.Msg)) })
		}
		w.ways |= asserts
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
	w.noteGrowth(s, targets[0], source, 0)
	costs := len(w.costs)
	held := w.exprAs(source, use)
	if len(w.costs) > costs {
		w.addLiveMemory(&w.costs[len(w.costs)-1], targets[0])
	}
	for _, target := range targets {
		if entry, ok := target.(*syntax.Subscript); ok && len(w.loops) > 0 {
			w.keepEntry(entry, source, held)
		}
		w.assign(target, held)
	}
}

func (w *walker) assign(target syntax.Expr, held *value.Value) {
	switch t := target.(type) {
	case *syntax.Name:
		w.bind(t.Id, w.latest(held, t))
	case *syntax.Attribute:
		w.storeAttribute(w.siteOf(t.Pos), w.eval(t.Value), w.mangle(t.Attr), true, held)
		if taint := value.Derived(held); taint.Notable() {
			w.mixInto(t, taint)
		}
	case *syntax.Subscript:
		holder := w.exprAs(t.Value, useItem)
		item := held
		if _, isSlice := t.Slice.(*syntax.Slice); isSlice {
			item = held.Element()
		}
		w.store(w.site(t), t.Value, holder, w.expr(t.Slice), item)
	case *syntax.Tuple:
		w.unpack(t.Elts, held)
	case *syntax.List:
		w.unpack(t.Elts, held)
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
			return w.Index(v, value.NewInt(float64(position)))
		}))
	}
}

func (w *walker) augmentedAssign(s *syntax.AugAssign) {
	w.noteGrowth(s, s.Target, s.Value, s.Op)
	before, operand := w.exprAs(s.Target, useAlias), w.expr(s.Value)
	for option := range before.Options {
		// These operators change a container in place, for all its names.
		if isTracked(option) {
			w.mutate(option, operand.Element(), contents(operand))
		}
	}
	if s.Op == ast.Add && operand.Bytes() > 0 && !operand.Is(value.Number) && !operand.Is(value.Array) {
		w.keepBytes(w.site(s), "+=", operand.Bytes())
	}
	w.assign(s.Target, w.binary(s, s.Op, before, operand))
}

// contents returns the items of a sequence or the values of a dict.
func contents(v *value.Value) *value.Value {
	return v.Map(func(option *value.Value) *value.Value {
		if option.Is(value.Dict) {
			return option.AnyValue()
		}
		return option.Element()
	})
}

func (w *walker) delete(target syntax.Expr) {
	switch t := target.(type) {
	case *syntax.Name:
		v := w.declare(w.scope, w.mangle(t.Id))
		w.write(v, v.initial)
	case *syntax.Attribute:
		w.deleteAttribute(w.eval(t.Value), w.Text(value.Text, w.mangle(t.Attr)))
	case *syntax.Subscript:
		w.remove(w.exprAs(t.Value, useItem), w.expr(t.Slice))
	case *syntax.Tuple:
		for _, item := range t.Elts {
			w.delete(item)
		}
	case *syntax.List:
		for _, item := range t.Elts {
			w.delete(item)
		}
	}
}

// remove takes an entry out of a container or a namespace.
func (w *walker) remove(holder, key *value.Value) {
	w.released |= 1<<memory | 1<<descriptors
	for option := range holder.Options {
		if isTracked(option) {
			w.mutate(option, value.Nothing, value.Nothing)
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
	use, costs := w.typeUse, len(w.costs)
	w.typeUse = true
	w.expr(e)
	w.typeUse, w.costs = use, w.costs[:costs]
}

func (w *walker) typeParameters(parameters []*syntax.TypeParam) {
	for _, parameter := range parameters {
		w.annotation(parameter.Bound)
		w.annotation(parameter.Default)
	}
}
