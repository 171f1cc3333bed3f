package interp

import (
	"cmp"
	"math"
	"slices"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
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

// bindings holds the decorators that change how a method receives its owner.
var bindings = map[string]binding{
	"builtins.classmethod": bindsClass, "builtins.staticmethod": bindsNothing,
	"builtins.property": bindsProperty, "functools.cached_property": bindsProperty,
}

// A function is one def or lambda.
type function struct {
	origin     report.Origin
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

	step                int // of the history that defined it
	trusted             bool
	active              bool
	followed, anyCaller bool // a call was walked with its own arguments; some caller may pass anything
	queued              bool

	returned cell // for calls that cannot be walked
	summary
}

// A summary is what a call with unknown arguments does.
type summary struct {
	cost.Effects
	result      *value.Value
	costs       []cost.Cost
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
	f.name = w.env.mangle(s.Name)
	for _, decorator := range decorators {
		f.binding = cmp.Or(bindings[decorator.Name()], f.binding)
	}
	f.anyCaller = f.anyCaller || len(decorators) > 0
	w.env.bind(s.Name, w.decorate(s.DecoratorList, decorators, f.value))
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
			defined = value.Join(defined, w.callWith(w.report.Site(nodes[i]), decorator, defined).NotablePart())
		}
	}
	return defined
}

// define evaluates a function's header. Its body waits for a call, or for the end of the source.
func (w *walker) define(node syntax.Node, parameters *syntax.Arguments, returns syntax.Expr) *function {
	f := w.functions[parameters]
	if f == nil {
		f = w.slabs.functions.New()
		f.node, f.parameters, f.scope, f.returned = node, parameters, w.newScope(functionScope, w.env.scope), emptyCell(scattered(uint(len(w.functions))))
		f.value = w.calc.Referring(value.Function, f)
		put(w.heap.journal, &w.functions, parameters, f)
	}
	keep(w.heap.journal, f)
	keep(w.heap.journal, f.scope)
	f.origin, f.scope.parent, f.className = w.report.Origin, w.env.scope, w.env.className
	f.class, f.step, f.trusted = w.env.scope.class, w.step, w.trusted
	if w.function != nil {
		f.step = w.function.step
	}
	f.anyCaller = f.anyCaller || f.class != nil
	w.evaluateDefaults(f)
	for _, parameter := range f.allParameters {
		w.annotation(parameter.Annotation)
	}
	w.annotation(returns)
	w.env.capture(w.env.scope)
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
			w.noteConstant(facts.Constant{Name: f.parameterName(first + i), Form: "default"}, node, held)
			keep(w.heap.journal, &f.defaults[first+i])
			f.defaults[first+i] = value.Join(held, before.NotablePart())
			if f.pass > 0 && held.Notable() && !coversNotable(before, held) {
				w.heap.noteMissed(f.returned.key, held)
			}
		}
	}
}

func (f *function) parameterName(position int) string {
	if p := f.parameters; position >= len(p.Args) {
		return string(p.Kwonlyargs[position-len(p.Args)].Arg)
	}
	return string(f.parameters.Args[position].Arg)
}

// allParameters yields the positional parameters, the keyword-only ones, then * and **.
func (f *function) allParameters(yield func(int, *syntax.Arg) bool) {
	p, i := f.parameters, -1
	for _, list := range [][]*syntax.Arg{p.Args, p.Kwonlyargs, {p.Vararg, p.Kwarg}} {
		for _, parameter := range list {
			if parameter == nil {
				continue
			}
			if i++; !yield(i, parameter) {
				return
			}
		}
	}
}

// summarize walks a function with unknown arguments, unless its summary still holds.
func (w *walker) summarize(f *function) {
	walked, again := f.pass > 0, f.pass == w.heap.pass
	if f.active || again && (f.epoch == w.epoch || w.spare < f.steps) {
		f.usedIn = w.heap.pass
		return
	}
	if walked && w.heap.pass > 1 {
		// Set first, these end the search where functions call one another.
		f.pass, f.epoch = w.heap.pass, w.epoch
		if w.stillHolds(&f.read) {
			return
		}
	}
	began, before := w.steps.Used, f.result
	w.walkUnknownCall(f)
	f.steps, f.pass, f.epoch = w.steps.Used-began, w.heap.pass, w.epoch
	if again {
		w.spare -= f.steps
	}
	if walked {
		w.heap.noteResult(f, before, w.heap.pass > 1 && (again || f.usedIn == w.heap.pass))
	}
	if f.class != nil && f.result.Has(value.Guarded) && !f.result.Is(value.Object) {
		w.heap.remember(&w.heap.returned, f.name, f.result)
		if isSpecial(f.name) {
			w.escape(f.origin.Site(f.node), f.result)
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
	costs, outer := w.cost.Mark(), w.heap.beginReading(&f.read)
	f.result, f.Effects = w.walkBody(f, arguments, report.Site{}, true)
	f.costs, w.passed = w.cost.Summarize(costs, &w.slabs.costs), w.passed[:first]
	w.heap.endReading(outer)
}

// isSpecial reports whether Python calls a method of this name without the source spelling it.
func isSpecial(name string) bool {
	return len(name) > 4 && name[:2] == "__" && name != "__enter__" && name != "__getitem__" && name != "__call__"
}

func (c *call) callFunction(callee *value.Value) *value.Value {
	f := functionOf(callee)
	keep(c.w.heap.journal, f)
	first := len(c.w.passed)
	c.w.passed = f.match(c.w.passed, c, callee.Elem)
	result := c.callMatched(f, callee.Elem, c.w.passed[first:])
	c.w.passed = c.w.passed[:first]
	return result
}

func (c *call) callMatched(f *function, receiver *value.Value, arguments []*value.Value) *value.Value {
	c.w.steps.Spend(len(arguments) * (1 + len(c.Keywords)) / 8)
	notable, informative := false, false
	for _, v := range arguments {
		notable = notable || v.Notable()
		informative = informative || v != receiver && tellsSomething(v)
	}
	walkable := !f.active && c.w.depth < maxDepth && c.w.nesting < maxNesting
	earlier := f.step < len(c.w.history)
	if walkable && !earlier {
		c.w.summarize(f)
	}
	switch {
	case walkable && (notable || earlier) && c.w.spare > -reserve,
		walkable && informative && c.w.spare > f.steps && (f.NeedsValues || f.steps <= smallFunction):
		began, spare := c.w.steps.Used, c.w.spare
		f.followed = true
		result, done := c.w.walkBody(f, arguments, c.At, false)
		c.w.spare = min(c.w.spare, spare-(c.w.steps.Used-began))
		c.Cost.Include(done)
		return result
	case notable:
		c.w.passLater(f, arguments)
	}
	f.anyCaller = true
	if f.pass != c.w.heap.pass || f.active {
		c.w.heap.reading.add(f.returned.key)
		c.Cost.Ways |= cost.UnknownCall
		return value.Join(f.returned.get().NotablePart(), c.Derived())
	}
	c.Cost.Replay(f.costs)
	c.Cost.Include(f.Effects)
	c.w.heap.useSummary(f)
	return f.result.Tainted(c.Taint())
}

func tellsSomething(v *value.Value) bool {
	return v != nil && v != value.AnyNumber && v != value.AnyText && v.Kind != value.None && v.Kind != value.Instance
}

// passLater leaves notable arguments for every later walk of a function to find.
func (w *walker) passLater(f *function, arguments []*value.Value) {
	for i, parameter := range f.allParameters {
		if arguments[i].Notable() {
			name := syntax.Mangle(f.className, string(parameter.Arg))
			w.heap.grow(&w.env.declare(f.scope, name).shared, arguments[i].NotablePart())
		}
	}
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
	for _, a := range c.Args {
		give(a.Value)
	}
	for _, k := range c.Keywords {
		if i := f.position(k.Name); i >= 0 && values[i] == value.Nothing {
			values[i] = k.Value
		} else {
			extraKeywords = append(extraKeywords, value.NewText(value.Text, k.Name), k.Value)
		}
	}
	for i, v := range values {
		if v == value.Nothing && f.defaults != nil {
			values[i] = value.Join(f.defaults[i], c.Rest).Bound()
		} else if v == value.Nothing {
			values[i] = c.Rest.Bound()
		}
	}
	if p.Vararg != nil {
		rest := value.NewList(extra, value.Frozen)
		if c.Rest != value.Nothing {
			rest = value.AnyList(value.Join(rest.Element(), c.Rest), math.NaN(), value.Frozen)
		}
		list = append(list, rest)
	}
	if p.Kwarg != nil {
		if c.Rest != value.Nothing {
			extraKeywords = append(extraKeywords, nil, c.Rest)
		}
		list = append(list, value.NewDict(extraKeywords))
	}
	return list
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

// walkBody walks a function with a walker of its own. What a function of an earlier source does is reported at the call.
func (w *walker) walkBody(f *function, arguments []*value.Value, at report.Site, unknownArguments bool) (*value.Value, cost.Effects) {
	callee := w.walkers.get().start(w.analysis, f.scope, w.cwd)
	callee.function, callee.unknownArguments, callee.trusted = f, unknownArguments, f.trusted
	callee.env.className, callee.cost.InFunction = f.className, true
	callee.report.Origin, callee.report.Muted = f.origin, f.trusted || w.step < len(w.history)
	if f.step < len(w.history) {
		callee.report.Origin, callee.report.Muted = report.Origin{Pinned: true, Pin: at}, callee.report.Muted || w.report.Muted
	}
	mark := w.trail.mark()
	f.active = true
	w.depth++
	result := callee.run(f, arguments)
	w.depth--
	f.active = false
	w.trail.forget(mark)
	if !unknownArguments {
		w.cwd = callee.cwd
	}
	w.walkers.put(callee)
	return result, callee.cost.Effects
}

// run binds the parameters, walks the body and returns its result.
func (w *walker) run(f *function, arguments []*value.Value) *value.Value {
	costs, began := w.cost.Mark(), w.heap.now()
	w.heap.reading.add(f.returned.key) // which stands for its defaults too
	w.env.restart(f.scope)
	for i, parameter := range f.allParameters {
		var held *value.Value
		if i < len(arguments) {
			held = w.heap.latest(arguments[i], parameter)
		}
		w.env.bind(parameter.Arg, held)
	}
	w.result, w.yielded = value.Nothing, value.Nothing
	switch node := f.node.(type) {
	case *syntax.Lambda:
		w.result = w.expr(node.Body)
	case *syntax.FunctionDef:
		w.block(node.Body)
	}
	result, isGenerator := w.result.Bound(), w.yielded != value.Nothing
	if isGenerator && w.yieldsForever {
		result = value.Endless(w.yielded)
	} else if isGenerator {
		result = value.AnyList(value.Join(w.yielded, w.result.NotablePart()), math.NaN(), value.Iterator)
	}
	w.heap.grow(&f.returned, result.NotablePart())
	if w.cost.EndBody(costs, began); isGenerator { // its body runs only as far as it is consumed
		w.cost.Effects = cost.Effects{NeedsValues: w.cost.NeedsValues}
		w.cost.Drop(costs)
	}
	return result
}
