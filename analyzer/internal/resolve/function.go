package resolve

import (
	"math"
	"slices"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

const (
	// maxDepth bounds the calls and code strings that are walked inside one another.
	maxDepth = 24
	// maxNesting keeps those from stacking up several very tall expressions.
	maxNesting = 2000
	// A function of at most smallFunction steps is walked again for any known argument.
	smallFunction = 80
)

type binding uint8

// How a method receives its owner.
const (
	bindsInstance binding = iota
	bindsClass
	bindsNothing
	bindsProperty
)

// A function is one def or lambda.
type function struct {
	origin
	node       syntax.Node
	name       string
	parameters *syntax.Arguments
	defaults   []*value.Value // by parameter, value.Nothing for none
	scope      *scope
	class      *class
	className  string
	binding    binding
	value      *value.Value
	bound      *value.Value // to the receiver that it last had

	step           int // of the history that defined it
	trusted        bool
	active         bool
	followed, open bool // a call was walked with its own arguments; some caller may pass anything
	queued         bool

	returned cell // for calls that cannot be walked
	summary
}

// A summary is what a call with unknown arguments does.
type summary struct {
	effects
	result      *value.Value
	costs       []cost
	steps       int
	pass, epoch int
	read        reading
	usedBy      int32 // when the last walk that used it began
	usedIn      int   // the last pass in which it was taken as it stood
}

func functionOf(v *value.Value) *function {
	f, _ := v.Ref.(*function)
	return f
}

func (w *walker) functionStatement(s *syntax.FunctionDef) {
	decorators := w.decorators(s.DecoratorList)
	w.typeParameters(s.TypeParams)
	f := w.define(s, s.Args, s.Returns)
	f.name = w.mangle(s.Name)
	for _, decorator := range decorators {
		if sym := symbolOf(decorator); sym != nil && sym.model.binding != bindsInstance {
			f.binding = sym.model.binding
		}
	}
	f.open = f.open || len(decorators) > 0
	w.bind(s.Name, w.decorate(s.DecoratorList, decorators, f.value))
}

func (w *walker) decorators(nodes []syntax.Expr) []*value.Value {
	var values []*value.Value
	for _, node := range nodes {
		values = append(values, w.expr(node))
	}
	return values
}

// decorate assumes that a decorator keeps what it is given callable as before.
func (w *walker) decorate(nodes []syntax.Expr, decorators []*value.Value, defined *value.Value) *value.Value {
	for i, decorator := range slices.Backward(decorators) {
		if decorator.Has(value.Guarded) || decorator.Is(value.Function) {
			defined = value.Join(defined, w.callWith(w.site(nodes[i]), decorator, defined).NotablePart())
		}
	}
	return defined
}

// define evaluates a function's header. Its body waits for a call, or for the end of the source.
func (w *walker) define(node syntax.Node, parameters *syntax.Arguments, returns syntax.Expr) *function {
	f := w.functions[parameters]
	if f == nil {
		f = w.slabs.functions.New()
		f.node, f.parameters, f.scope, f.returned = node, parameters, w.newScope(functionScope, w.scope), emptyCell(scattered(uint(len(w.functions))))
		f.value = w.valueOf(value.Function, f)
		put(&w.functions, parameters, f)
	}
	f.origin, f.scope.parent, f.className = w.origin, w.scope, w.className
	f.class, f.step, f.trusted = w.scope.class, w.step, w.trusted
	if w.function != nil {
		f.step = w.function.step
	}
	f.open = f.open || f.class != nil
	w.evaluateDefaults(f)
	for parameter := range f.allParameters {
		w.annotation(parameter.Annotation)
	}
	w.annotation(returns)
	w.capture(w.scope)
	if !f.queued && f.step == len(w.history) {
		f.queued = true
		w.pending = append(w.pending, f)
	}
	return f
}

func (w *walker) evaluateDefaults(f *function) {
	p := f.parameters
	if len(p.Defaults)+len(p.KwDefaults) == 0 {
		return
	}
	if f.defaults == nil {
		f.defaults = slices.Repeat([]*value.Value{value.Nothing}, len(p.Args)+len(p.Kwonlyargs))
	}
	first := len(p.Args) - len(p.Defaults)
	for i, node := range append(slices.Clip(p.Defaults), p.KwDefaults...) {
		if node != nil {
			before, held := f.defaults[first+i], w.exprAs(node, useAlias)
			f.defaults[first+i] = value.Join(held, before.NotablePart())
			if f.pass > 0 && held.Notable() && !coversNotable(before, held) {
				w.lose(f.returned.key, held)
			}
		}
	}
}

// allParameters yields the positional parameters, the keyword-only ones, then * and **.
func (f *function) allParameters(yield func(*syntax.Arg) bool) {
	p := f.parameters
	for _, list := range [][]*syntax.Arg{p.Args, p.Kwonlyargs, {p.Vararg, p.Kwarg}} {
		for _, parameter := range list {
			if parameter != nil && !yield(parameter) {
				return
			}
		}
	}
}

// summarize walks a function with unknown arguments, unless its summary still holds.
func (w *walker) summarize(f *function) {
	walked, again := f.pass > 0, f.pass == w.pass
	if f.active || again && (f.epoch == w.epoch || w.spare < f.steps) {
		f.usedIn = w.pass
		return
	}
	if walked && w.pass > 1 {
		// Set first, these end the search where functions call one another.
		f.pass, f.epoch = w.pass, w.epoch
		if w.stillHolds(&f.read) {
			return
		}
	}
	began, before := w.work, f.result
	w.walkUnknownCall(f)
	f.steps, f.pass, f.epoch = w.work-began, w.pass, w.epoch
	if again {
		w.spare -= f.steps
	}
	if walked {
		w.noteResult(f, before, w.pass > 1 && (again || f.usedIn == w.pass))
	}
	if f.class != nil && f.result.Has(value.Guarded) && !f.result.Is(value.Object) {
		w.remember(&w.returned, f.name, f.result)
		if isSpecial(f.name) {
			w.escape(f.site(f.node), f.result)
		}
	}
}

func (w *walker) walkUnknownCall(f *function) {
	first := len(w.passed)
	w.passed = append(w.passed, make([]*value.Value, max(len(f.defaults), 1))...)
	arguments := w.passed[first:]
	for i, held := range f.defaults {
		if held.Notable() || !held.Is(value.None) && held != value.Nothing {
			arguments[i] = value.Join(held, nil)
		}
	}
	if f.class != nil && f.binding != bindsNothing && len(f.parameters.Args) > 0 {
		arguments[0] = f.class.owner(f.binding)
	}
	costs, cwd, relied, outer := len(w.costs), w.cwd, w.relied, w.reading
	w.relied, w.reading = false, &f.read
	f.read.restart(w.now())
	f.result, f.effects = w.walkBody(f, arguments, site{}, true)
	f.costs, f.read.relies = w.slabs.costs.Clone(largestCosts(w.costs[costs:])), f.read.relies || w.relied
	w.costs, w.cwd, w.passed, w.relied, w.reading = w.costs[:costs], cwd, w.passed[:first], relied, outer
}

// isSpecial reports whether Python calls a method of this name without the source spelling it.
func isSpecial(name string) bool {
	return len(name) > 4 && name[:2] == "__" && name != "__enter__" && name != "__getitem__" && name != "__call__"
}

func (w *walker) callFunction(callee *value.Value, c *call) *value.Value {
	f := functionOf(callee)
	first := len(w.passed)
	w.passed = f.match(w.passed, c, callee.Elem)
	result := w.callMatched(f, callee.Elem, w.passed[first:], c)
	w.passed = w.passed[:first]
	return result
}

func (w *walker) callMatched(f *function, receiver *value.Value, arguments []*value.Value, c *call) *value.Value {
	w.spend(len(arguments) * (1 + len(c.keywords)) / 8)
	notable, informative := false, false
	for _, v := range arguments {
		notable = notable || v.Notable()
		informative = informative || v != receiver && tellsSomething(v)
	}
	walkable := !f.active && w.depth < maxDepth && w.nesting < maxNesting
	earlier := f.step < len(w.history)
	if walkable && !earlier {
		w.summarize(f)
	}
	switch {
	case walkable && (notable || earlier) && w.spare > -reserve,
		walkable && informative && w.spare > f.steps && (f.curious || f.steps <= smallFunction):
		began, spare := w.work, w.spare
		f.followed = true
		result, done := w.walkBody(f, arguments, c.at, false)
		w.spare = min(w.spare, spare-(w.work-began))
		w.include(done)
		return result
	case notable:
		w.passLater(f, arguments)
	}
	f.open = true
	if f.pass != w.pass || f.active {
		w.reading.add(f.returned.key)
		w.ways |= unknownCall
		return value.Join(f.returned.get().NotablePart(), c.derived())
	}
	w.spend(len(f.costs))
	w.costs = append(w.costs, f.costs...)
	w.include(f.effects)
	w.useSummary(f)
	return f.result.Tainted(c.taint())
}

func tellsSomething(v *value.Value) bool {
	return v != nil && v != value.AnyNumber && v != value.AnyText && v.Kind != value.None && v.Kind != value.Instance
}

// passLater leaves notable arguments for every later walk of a function to find.
func (w *walker) passLater(f *function, arguments []*value.Value) {
	i := 0
	for parameter := range f.allParameters {
		if arguments[i].Notable() {
			name := syntax.Mangle(f.className, string(parameter.Arg))
			w.grow(&w.declare(f.scope, name).shared, arguments[i].NotablePart())
		}
		i++
	}
}

// include adds a callee's effects to its caller's.
func (w *walker) include(callee effects) {
	w.ways |= callee.ways & (quits | unknownCall | fallible)
	if callee.ways&(raises|asserts) != 0 {
		w.ways |= calleeRaises
	}
	if callee.ways&quits != 0 {
		w.count++
	}
	w.released |= callee.released
	w.curious = w.curious || callee.curious
}

// match appends the value of each parameter, in the order of allParameters.
func (f *function) match(list []*value.Value, c *call, receiver *value.Value) []*value.Value {
	p, first := f.parameters, len(list)
	for range len(p.Args) + len(p.Kwonlyargs) {
		list = append(list, value.Nothing)
	}
	values := list[first:]
	var extra, extraKeywords []*value.Value
	position := 0
	give := func(v *value.Value) {
		if position < len(p.Args) {
			values[position] = v
		} else {
			extra = append(extra, v)
		}
		position++
	}
	if receiver != nil {
		give(receiver)
	}
	for _, a := range c.args {
		give(a.value)
	}
	for _, k := range c.keywords {
		if i := f.position(k.name); i >= 0 && values[i] == value.Nothing {
			values[i] = k.value
		} else {
			extraKeywords = append(extraKeywords, value.NewText(value.Text, k.name), k.value)
		}
	}
	for i, v := range values {
		if v == value.Nothing && f.defaults != nil {
			values[i] = value.Join(f.defaults[i], c.rest).Bound()
		} else if v == value.Nothing {
			values[i] = c.rest.Bound()
		}
	}
	return f.collect(list, c, extra, extraKeywords)
}

// collect appends the values of the * and ** parameters.
func (f *function) collect(values []*value.Value, c *call, extra, extraKeywords []*value.Value) []*value.Value {
	if f.parameters.Vararg != nil {
		list := value.NewList(extra, value.Frozen)
		if c.rest != value.Nothing {
			list = value.AnyList(value.Join(list.Element(), c.rest), math.NaN(), value.Frozen)
		}
		values = append(values, list)
	}
	if f.parameters.Kwarg != nil {
		if c.rest != value.Nothing {
			extraKeywords = append(extraKeywords, nil, c.rest)
		}
		values = append(values, value.NewDict(extraKeywords))
	}
	return values
}

func (f *function) position(keyword string) int {
	isNamed := func(parameter *syntax.Arg) bool { return string(parameter.Arg) == keyword }
	if i := slices.IndexFunc(f.parameters.Args, isNamed); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(f.parameters.Kwonlyargs, isNamed); i >= 0 {
		return len(f.parameters.Args) + i
	}
	return -1
}

// walkBody walks a function in a frame of its own. What a function of an earlier source does is reported at the call.
func (w *walker) walkBody(f *function, arguments []*value.Value, at site, supposed bool) (*value.Value, effects) {
	caller, mark, costs, began := w.frame, len(w.log), len(w.costs), w.now()
	w.frame = frame{
		origin: f.origin, scope: f.scope, owner: f.scope, className: f.className, function: f, supposed: supposed,
		muted: f.trusted || w.step < len(w.history), trusted: f.trusted, result: value.Nothing, yielded: value.Nothing,
	}
	if f.step < len(w.history) {
		w.origin = origin{pinned: true, pin: at}
		w.muted = w.muted || caller.muted
	}
	f.active = true
	w.depth++
	w.reading.add(f.returned.key) // which stands for its defaults too
	w.restart(f.scope)
	i := 0
	for parameter := range f.allParameters {
		var held *value.Value
		if i < len(arguments) {
			held = w.latest(arguments[i], parameter)
		}
		w.bind(parameter.Arg, held)
		i++
	}
	result := w.runBody(f)
	w.grow(&f.returned, result.NotablePart())
	w.settleRestarted(costs, began)
	w.reportCosts(w.costs[costs:])
	done := w.effects
	if w.yielded != value.Nothing {
		// A generator's body runs only as far as it is consumed.
		done, w.costs = effects{curious: done.curious}, w.costs[:costs]
	}
	w.depth--
	f.active = false
	w.frame, w.log = caller, w.log[:mark]
	return result, done
}

func (w *walker) runBody(f *function) *value.Value {
	switch node := f.node.(type) {
	case *syntax.Lambda:
		w.result = w.expr(node.Body)
	case *syntax.FunctionDef:
		w.block(node.Body)
	}
	switch {
	case w.yielded == value.Nothing:
		return w.result.Bound()
	case w.yieldsForever:
		return endless(w.yielded)
	}
	return value.AnyList(value.Join(w.yielded, w.result.NotablePart()), math.NaN(), value.Lazy|value.Frozen)
}
