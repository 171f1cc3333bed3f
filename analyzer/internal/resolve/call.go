package resolve

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxArguments is how many arguments a call may have before the rest are taken together, as if spread.
const maxArguments = 256

// A call is one call with its arguments evaluated. It is valid until it is freed.
type call struct {
	at   site
	node *syntax.Call // nil for a call that the source does not spell out

	chained bool // its result is at once the receiver of a method

	name     string // of the callee, or of the method where the callee is unknown
	method   string
	receiver *value.Value

	args     []argument
	keywords []argument
	rest     *value.Value // what * and ** may pass besides; value.Nothing without them
}

type argument struct {
	name  string
	node  syntax.Expr
	value *value.Value
}

func (w *walker) newCall(at site, args ...*value.Value) *call {
	if len(w.calls) == 0 {
		w.free(&call{})
	}
	c := w.calls[len(w.calls)-1]
	w.calls = w.calls[:len(w.calls)-1]
	*c = call{at: at, args: c.args[:0], keywords: c.keywords[:0], rest: value.Nothing}
	for _, v := range args {
		c.args = append(c.args, argument{value: v})
	}
	return c
}

func (w *walker) free(c *call) { w.calls = append(w.calls, c) }

// find returns the argument at a position or under a keyword; a position of -1 is keyword-only.
func (c *call) find(position int, keyword string) (argument, bool) {
	if 0 <= position && position < len(c.args) {
		return c.args[position], true
	}
	for _, k := range c.keywords {
		if k.name == keyword {
			return k, true
		}
	}
	return argument{value: c.rest}, c.rest != value.Nothing
}

// arg returns an argument's value, or nil if it is absent or unknown.
func (c *call) arg(position int, keyword string) *value.Value {
	return c.argOr(position, keyword, nil)
}

func (c *call) argOr(position int, keyword string, absent *value.Value) *value.Value {
	if a, ok := c.find(position, keyword); ok {
		return a.value
	}
	return absent
}

func (c *call) first() *value.Value { return c.arg(0, "") }

// positional returns the positional arguments, with a last one for whatever * may pass.
func (c *call) positional() []*value.Value {
	values := make([]*value.Value, len(c.args), len(c.args)+1)
	for i, a := range c.args {
		values[i] = a.value
	}
	if c.rest != value.Nothing {
		values = append(values, value.Opaque(c.rest))
	}
	return values
}

// all yields every argument.
func (c *call) all(yield func(argument) bool) {
	for _, a := range c.args {
		if !yield(a) {
			return
		}
	}
	for _, k := range c.keywords {
		if !yield(k) {
			return
		}
	}
	if c.rest != value.Nothing {
		yield(argument{value: c.rest})
	}
}

// taint returns the sources of the arguments.
func (c *call) taint() value.Taint {
	taint := c.rest.Taints()
	for i := range c.args {
		taint |= c.args[i].value.Taints()
	}
	for i := range c.keywords {
		taint |= c.keywords[i].value.Taints()
	}
	return taint
}

// derived returns an unknown result that depends on the receiver and the arguments.
func (c *call) derived() *value.Value {
	return value.DerivedFrom(c.receiver.Taints() | c.taint())
}

// receiverNode returns the expression before the dot of a method call, or nil.
func (c *call) receiverNode() syntax.Expr {
	if c.node != nil {
		if attribute, ok := c.node.Func.(*syntax.Attribute); ok {
			return attribute.Value
		}
	}
	return nil
}

func (w *walker) callExpression(e *syntax.Call) *value.Value {
	c := w.newCall(w.siteOf(e.Pos))
	c.node, c.chained = e, w.chained == syntax.Expr(e)
	awaited, costs := w.awaited == syntax.Expr(e), len(w.costs)
	var callee *value.Value
	if attribute, ok := e.Func.(*syntax.Attribute); ok {
		w.chained = attribute.Value
		c.receiver, c.method = w.eval(attribute.Value), w.mangle(attribute.Attr)
		callee = w.attribute(w.siteOf(attribute.Pos), c.receiver, c.method)
	} else {
		callee = w.eval(e.Func)
	}
	typeUse := w.typeUse
	w.typeUse = false
	w.arguments(c, e.Args, e.Keywords, symbolOf(callee))
	if callee.Is(value.Union) || callee.Is(value.Name) && symbolOf(callee).keys != nil {
		w.refer(c.at, callee, useCall)
	}
	if c.method != "" && !callee.Is(value.Function) {
		w.reportCall(&w.facts.Methods, "methods", c.method, c, true)
	}
	outer := w.invoking
	w.invoking = c
	result := w.invoke(callee, c)
	w.invoking = outer
	if len(w.costs) > costs {
		w.overlapWaits(callee, awaited, costs)
	}
	w.typeUse = typeUse
	w.echoed = result == c.first() || c.method == "copy"
	w.free(c)
	return result
}

// spellsOut reports whether v is an argument that the source gives as a literal, which nothing can change. c may be nil.
func (c *call) spellsOut(v *value.Value) bool {
	return c != nil && slices.ContainsFunc(c.args, func(a argument) bool { return a.value == v && v.IsText() && isLiteral(a.node) })
}

func (w *walker) arguments(c *call, args []syntax.Expr, keywords []*syntax.Keyword, callee *symbol) {
	for i, node := range args {
		use := useValue
		if callee != nil && i == 1 && callee.model.testsType {
			use = useType
		} else if callee != nil && i == 0 && strings.HasSuffix(callee.name, "patch.dict") {
			use = useItem
		}
		star, isStar := node.(*syntax.Starred)
		switch {
		case isStar:
			w.spreadArguments(c, star)
		case c.rest != value.Nothing || len(c.args) >= maxArguments:
			c.rest = value.Join(c.rest, w.expr(node))
		default:
			c.args = append(c.args, argument{node: node, value: w.exprAs(node, use)})
		}
	}
	for _, keyword := range keywords {
		v := w.expr(keyword.Value)
		if len(c.keywords) >= maxArguments {
			c.rest = value.Join(c.rest, value.Join(v, value.Opaque(v)))
		} else if keyword.Arg != "" {
			c.keywords = append(c.keywords, argument{name: string(keyword.Arg), node: keyword.Value, value: v})
		} else if !w.spreadKeywords(c, v) {
			c.rest = value.Join(c.rest, value.Join(w.item(c.at, v, nil), value.Derived(v)))
		}
	}
}

func (w *walker) spreadArguments(c *call, star *syntax.Starred) {
	spread := w.expr(star.Value)
	items, known := w.Items(spread, maxUnrolled)
	if !known || c.rest != value.Nothing || len(c.args) >= maxArguments {
		c.rest = value.Join(c.rest, value.Join(w.element(star, spread), nil))
		return
	}
	for _, item := range items {
		c.args = append(c.args, argument{value: item})
	}
}

func (w *walker) spreadKeywords(c *call, v *value.Value) bool {
	if !v.Is(value.Dict) || !v.Has(value.Exact) || len(v.Items) > maxUnrolled {
		return false
	}
	for entry := range slices.Chunk(v.Items, 2) {
		name, known := entry[0].ExactText()
		if !known {
			return false
		}
		if !slices.ContainsFunc(c.keywords, func(given argument) bool { return given.name == name }) {
			c.keywords = append(c.keywords, argument{name: name, value: entry[1]})
		} else {
			c.rest = value.Join(c.rest, entry[1])
		}
	}
	return true
}

// invoke calls each thing that callee may be.
func (w *walker) invoke(callee *value.Value, c *call) *value.Value {
	count := len(c.args) + len(c.keywords)
	w.spend(1 + count + count*count/32)
	result := value.Nothing
	receiver, method := c.receiver, c.method
	if callee.Is(value.Union) {
		for _, option := range callee.Items {
			c.receiver, c.method, c.name = receiver, method, method
			result = value.Join(result, w.invokeOne(option, c, false))
		}
	} else {
		c.name = method
		result = w.invokeOne(callee, c, true)
	}
	if method != "" {
		result = value.Join(result, w.recall(w.returned, method))
	}
	return result.Bound()
}

func (w *walker) invokeOne(callee *value.Value, c *call, only bool) *value.Value {
	if callee == nil {
		return w.callUnknown(c)
	}
	switch callee.Kind {
	case value.Name:
		return w.callName(callee, c, only)
	case value.Function:
		return w.callFunction(callee, c)
	case value.Class:
		return w.construct(callee, c)
	case value.Method:
		c.receiver, c.method, c.name = callee.Elem, callee.Text, callee.Text
		return w.callMethod(c)
	case value.Partial:
		return w.callPartial(callee, c)
	case value.Instance:
		return w.deeper(func() *value.Value { return w.invoke(w.attributeOfClass(c.at, callee, "__call__"), c) })
	case value.None:
		return value.Nothing
	case value.Unknown:
		return value.Join(w.callUnknown(c), w.callHeld(callee, c))
	default:
		return w.callUnknown(c)
	}
}

// callHeld calls an unknown value, which may be any function that it holds, or return any module.
func (w *walker) callHeld(callee *value.Value, c *call) *value.Value {
	result := callee
	for held := range callee.Guards {
		if held.Kind == value.Name && !symbolOf(held).module {
			w.refer(c.at, held, useCall)
			result = value.Join(result, w.callName(held, c, false))
		}
	}
	return result
}

func (w *walker) callName(callee *value.Value, c *call, only bool) *value.Value {
	sym := symbolOf(callee)
	c.name, c.method = sym.name, ""
	switch {
	case sym.member:
		c.receiver, c.method = callee.Elem, sym.attr
	case sym.assumed && sym.parent != nil && !sym.parent.isKnown():
		c.receiver, c.method = value.Derived(callee), sym.attr // most likely a harness's object
	default:
		c.receiver = nil
	}
	w.reportCall(&w.facts.Calls, "calls", sym.name, c, only)
	if sym.sink {
		w.reportFlows(c.at, c.name, c.taint())
	}
	switch {
	case sym.model.call != nil:
		w.ways |= sym.model.ways
		return sym.model.call(w, c).Tainted(sym.model.taint)
	case !sym.member && sym.parent != nil && isBuiltinType(sym.parent) && len(c.args) > 0:
		return w.callUnbound(sym.attr, c)
	case sym.parent != nil && sym.parent.model.calm:
		return c.derived()
	case sym.parent != nil && sym.parent.model.mapping:
		c.receiver, c.method = sym.parent.value(), sym.attr
		return w.callMappingMethod(c)
	}
	result := w.callUnknown(c).Tainted(callee.Taint)
	if makesObject(sym) {
		return sym.made().Tainted(result.Taints())
	}
	return result
}

// makesObject reports whether the methods of what a name returns are worth naming.
func makesObject(sym *symbol) bool {
	if sym.member {
		return sym.sink && (isCapitalized(sym.attr) || passesConnection(sym.attr))
	}
	return sym.guarded || sym.hasGuarded || isCapitalized(sym.attr)
}

func passesConnection(method string) bool {
	switch method {
	case "accept", "client", "cursor", "dup", "makefile", "open", "open_sftp", "resource", "socket", "ws_connect":
		return true
	}
	return false
}

// callUnbound takes str.join(a, b) as a.join(b).
func (w *walker) callUnbound(name string, c *call) *value.Value {
	inner := w.newCall(c.at)
	defer w.free(inner)
	inner.args, inner.keywords = append(inner.args, c.args[1:]...), append(inner.keywords, c.keywords...)
	inner.receiver, inner.method, inner.rest = c.args[0].value, name, c.rest
	return w.deeper(func() *value.Value { return w.invoke(w.attribute(c.at, inner.receiver, name), inner) })
}

// callWith makes a call on behalf of a library function such as map.
func (w *walker) callWith(at site, callee *value.Value, args ...*value.Value) *value.Value {
	c := w.newCall(at, args...)
	defer w.free(c)
	return w.deeper(func() *value.Value { return w.invoke(callee, c) })
}

// deeper bounds the calls that lead to further calls without walking any code.
func (w *walker) deeper(invoke func() *value.Value) *value.Value {
	if w.depth > 2*maxDepth {
		return nil // only an object that is its own __call__ gets this far
	}
	w.depth++
	defer func() { w.depth-- }()
	return invoke()
}
