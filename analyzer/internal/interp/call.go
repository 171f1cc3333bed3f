package interp

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// maxArguments is how many arguments a call may have before the rest are taken together, as if spread.
const maxArguments = 256

// A call is a library.Call with the walker that makes it. It is valid until it is put back on the free list.
type call struct {
	library.Call
	w *walker
	// guessed says that the callee is only thought to pass these arguments on to the name that is being called.
	guessed bool
}

func (w *walker) newCall(at report.Site, args ...*value.Value) *call {
	c := w.calls.get()
	c.At, c.Node, c.Chained, c.Name, c.Method, c.Receiver = at, nil, false, "", "", nil
	c.Args, c.Keywords, c.Rest = c.Args[:0], c.Keywords[:0], value.Nothing
	c.w, c.Interp, c.Calc, c.Cost, c.Report = w, c, &w.calc, &w.cost, &w.report
	for _, v := range args {
		c.Args = append(c.Args, library.Argument{Value: v})
	}
	return c
}

func (w *walker) callExpression(e *syntax.Call) *value.Value {
	c := w.newCall(w.report.SiteOf(e.Pos))
	c.Node, c.Chained = e, w.chained == syntax.Expr(e)
	awaited, costs := w.awaited == syntax.Expr(e), w.cost.Mark()
	var callee *value.Value
	if attribute, ok := e.Func.(*syntax.Attribute); ok {
		w.chained = attribute.Value
		c.Receiver, c.Method = w.eval(attribute.Value), w.env.mangle(attribute.Attr)
		callee = w.attribute(w.report.SiteOf(attribute.Pos), c.Receiver, c.Method)
	} else {
		callee = w.eval(e.Func)
	}
	typeUse := w.typeUse
	w.typeUse = false
	c.arguments(e.Args, e.Keywords, symbolOf(callee))
	if callee.Is(value.Union) || callee.Is(value.Name) && symbolOf(callee).keys != nil {
		w.refer(c.At, callee, useCall)
	}
	if c.Method != "" && !callee.Is(value.Function) {
		c.reportCall(&w.report.Facts.Methods, "methods", c.Method, true)
	}
	outer := w.invoking
	w.invoking = c
	result := c.invoke(callee)
	w.invoking = outer
	if w.cost.Mark() > costs {
		if cutShort := callee.IsNamed("asyncio.wait_for"); cutShort || isCoroutine(callee) && !awaited {
			w.cost.OverlapWaits(costs, cutShort)
		}
	}
	w.typeUse = typeUse
	w.returnedArgument = result == c.First() || c.Method == "copy"
	w.calls.put(c)
	return result
}

// spellsOut reports whether v is an argument that the source gives as a literal, which nothing can change. c may be nil.
func (c *call) spellsOut(v *value.Value) bool {
	return c != nil && slices.ContainsFunc(c.Args, func(a library.Argument) bool { return a.Value == v && v.IsText() && syntax.IsLiteral(a.Node) })
}

func (c *call) arguments(args []syntax.Expr, keywords []*syntax.Keyword, callee *symbol) {
	for i, node := range args {
		use := useValue
		if callee != nil && i == 1 && callee.model.TestsType {
			use = useType
		} else if callee != nil && i == 0 && strings.HasSuffix(callee.name, "patch.dict") {
			use = useItem
		} else if callee != nil && callee.model.Inspects {
			use = useInspection
		}
		star, isStar := node.(*syntax.Starred)
		switch {
		case isStar:
			c.spreadArguments(star)
		case c.Rest != value.Nothing || len(c.Args) >= maxArguments:
			c.Rest = value.Join(c.Rest, c.w.expr(node))
		default:
			c.Args = append(c.Args, library.Argument{Node: node, Value: c.w.exprAs(node, use)})
		}
	}
	for _, keyword := range keywords {
		v := c.w.expr(keyword.Value)
		if isConstant(v) && keyword.Arg != "" {
			c.noteKeyword(keyword, v, callee)
		}
		if len(c.Keywords) >= maxArguments {
			c.Rest = value.Join(c.Rest, value.Join(v, value.Opaque(v)))
		} else if keyword.Arg != "" {
			c.Keywords = append(c.Keywords, library.Argument{Name: string(keyword.Arg), Node: keyword.Value, Value: v})
		} else if !c.spreadKeywords(v) {
			c.Rest = value.Join(c.Rest, value.Join(c.Item(v, nil), value.Derived(v)))
		}
	}
}

func (c *call) spreadArguments(star *syntax.Starred) {
	spread := c.w.expr(star.Value)
	items, known := c.Calc.Items(spread, value.MaxUnrolled)
	if !known || c.Rest != value.Nothing || len(c.Args) >= maxArguments {
		c.Rest = value.Join(c.Rest, value.Join(c.w.element(star, spread), nil))
		return
	}
	for _, item := range items {
		c.Args = append(c.Args, library.Argument{Value: item})
	}
}

func (c *call) spreadKeywords(v *value.Value) bool {
	if !v.Is(value.Dict) || !v.Has(value.Exact) || len(v.Items) > value.MaxUnrolled {
		return false
	}
	for entry := range slices.Chunk(v.Items, 2) {
		name, known := entry[0].ExactText()
		if !known {
			return false
		}
		if !slices.ContainsFunc(c.Keywords, func(given library.Argument) bool { return given.Name == name }) {
			c.Keywords = append(c.Keywords, library.Argument{Name: name, Value: entry[1]})
		} else {
			c.Rest = value.Join(c.Rest, entry[1])
		}
	}
	return true
}

// invoke calls each thing that callee may be.
func (c *call) invoke(callee *value.Value) *value.Value {
	count := len(c.Args) + len(c.Keywords)
	c.w.steps.Spend(1 + count + count*count/32)
	result := value.Nothing
	receiver, method := c.Receiver, c.Method
	if callee.Is(value.Union) {
		for _, option := range callee.Items {
			c.Receiver, c.Method, c.Name = receiver, method, method
			if !option.Is(value.Name) && receiver.Notable() {
				c.Receiver = receiver.Map(unlessMapping).Bound()
			}
			result = value.Join(result, c.invokeOne(option, false))
		}
	} else {
		c.Name = method
		result = c.invokeOne(callee, true)
	}
	if method != "" {
		result = value.Join(result, c.w.heap.recall(c.w.heap.returned, method))
	}
	return result.Bound()
}

// unlessMapping leaves os.environ to its own methods, which know that one entry is not the whole.
func unlessMapping(v *value.Value) *value.Value {
	if v.Is(value.Name) && symbolOf(v).model.Mapping {
		return value.Nothing
	}
	return v
}

func (c *call) invokeOne(callee *value.Value, only bool) *value.Value {
	if callee == nil {
		return c.CallUnknown()
	}
	switch callee.Kind {
	case value.Name:
		return c.callName(callee, only)
	case value.Function:
		return c.callFunction(callee)
	case value.Class:
		return c.construct(callee)
	case value.Method:
		c.Receiver, c.Method, c.Name = callee.Elem, callee.Text, callee.Text
		return c.callMethod()
	case value.Partial:
		return c.callPartial(callee)
	case value.Instance:
		return c.invokeDeeper(c.w.attributeOfClass(c.At, callee, "__call__"))
	case value.None:
		return value.Nothing
	case value.Unknown:
		return value.Join(c.CallUnknown(), c.callHeld(callee))
	default:
		return c.CallUnknown()
	}
}

// callHeld calls an unknown value, which may be any function that it holds, or return any module.
func (c *call) callHeld(callee *value.Value) *value.Value {
	result := callee
	for held := range callee.Guards {
		if held.Kind == value.Name && !symbolOf(held).module {
			c.w.refer(c.At, held, useCall)
			c.guessed = true
			result = value.Join(result, c.callName(held, false))
			c.guessed = false
		}
	}
	return result
}

func (c *call) callName(callee *value.Value, only bool) *value.Value {
	sym := symbolOf(callee)
	c.Name, c.Method = sym.name, ""
	switch {
	case sym.member:
		c.Receiver, c.Method = callee.Elem, sym.attr
	case sym.assumed && sym.parent != nil && !sym.parent.isKnown():
		c.Receiver, c.Method = value.Derived(callee), sym.attr // most likely a harness's object
	default:
		c.Receiver = nil
	}
	c.reportCall(&c.Report.Facts.Calls, "calls", sym.name, only)
	if sym.sink {
		c.w.reportFlows(c.At, c.Name, c.Taint())
	}
	if sym.connects != "" {
		c.reportConnections(sym.connects)
	}
	switch {
	case sym.model.Call != nil:
		c.Cost.Ways |= sym.model.Ways
		return sym.model.Call(&c.Call)
	case !sym.member && sym.parent != nil && isBuiltinType(sym.parent) && len(c.Args) > 0:
		return c.callUnbound(sym.attr)
	case sym.parent != nil && sym.parent.model.Calm:
		return c.Derived()
	case sym.parent != nil && sym.parent.model.Mapping:
		c.Receiver, c.Method = sym.parent.value(), sym.attr
		return c.callMappingMethod()
	}
	result := c.CallUnknown().Tainted(callee.Taint)
	if makesObject(sym) {
		return sym.made().Tainted(result.Taints())
	}
	return result
}

// makesObject reports whether the methods of what a name returns are worth naming.
func makesObject(sym *symbol) bool {
	if sym.member {
		return sym.sink && (isCapitalized(sym.attr) || library.PassesConnection(sym.attr))
	}
	return sym.guarded || sym.hasGuarded || isCapitalized(sym.attr)
}

// callUnbound takes str.join(a, b) as a.join(b).
func (c *call) callUnbound(name string) *value.Value {
	inner := c.w.newCall(c.At)
	defer c.w.calls.put(inner)
	inner.Args, inner.Keywords = append(inner.Args, c.Args[1:]...), append(inner.Keywords, c.Keywords...)
	inner.Receiver, inner.Method, inner.Rest = c.Args[0].Value, name, c.Rest
	return inner.invokeDeeper(c.w.attribute(c.At, inner.Receiver, name))
}

// callWith makes a call on behalf of a library function such as map.
func (w *walker) callWith(at report.Site, callee *value.Value, args ...*value.Value) *value.Value {
	c := w.newCall(at, args...)
	defer w.calls.put(c)
	return c.invokeDeeper(callee)
}

// invokeDeeper bounds the calls that lead to further calls without walking any code.
func (c *call) invokeDeeper(callee *value.Value) (result *value.Value) {
	if c.w.depth++; c.w.depth <= 2*maxDepth+1 { // only an object that is its own __call__ gets further
		result = c.invoke(callee)
	}
	c.w.depth--
	return result
}

// isBuiltinType reports whether a name's methods may be called with the receiver as first argument.
func isBuiltinType(sym *symbol) bool {
	switch sym.name {
	case "builtins.bytes", "builtins.dict", "builtins.list", "builtins.object", "builtins.str", "builtins.type",
		"types.ModuleType":
		return true
	}
	return false
}

// callMethod calls a method of a value of one of Python's own types.
func (c *call) callMethod() *value.Value {
	receiver := c.w.heap.latest(c.Receiver, nil)
	switch c.Method {
	case "format":
		for i, a := range c.Args {
			c.Args[i].Value = c.w.asPart(a.Node, a.Value)
		}
	case "__getattribute__", "__getattr__":
		return c.w.computedAttribute(c.At, receiver, c.First())
	case "__setattr__":
		c.w.setAttribute(c.At, receiver, c.First(), c.Arg(1, ""))
		return nil
	case "__getitem__":
		return c.Item(receiver, c.First())
	case "__setitem__":
		c.w.store(c.At, c.ReceiverNode(), receiver, c.First(), c.Arg(1, ""))
		return nil
	}
	return library.CallMethod(&c.Call, receiver)
}

// callMappingMethod calls a method of os.environ or sys.modules.
func (c *call) callMappingMethod() *value.Value {
	mapping := c.Receiver
	isModules := mapping.IsNamed("sys.modules")
	switch c.Method {
	case "get":
		return c.Get(mapping)
	case "pop", "setdefault":
		// These import nothing, but what they give is a module all the same.
		if name, known := c.First().ExactText(); isModules && known && name != "" && len(name) < maxModuleName {
			return c.w.env.moduleValue(name)
		} else if !isModules {
			return nil
		}
	case "copy":
		return mapping
	case "keys":
		return value.Derived(mapping)
	}
	if isModules {
		var loaded []*value.Value
		for _, module := range c.w.Vocabulary.ubiquitous {
			loaded = append(loaded, c.Lookup(module))
		}
		return value.Hint(loaded...)
	}
	return value.Derived(mapping)
}

func isCoroutine(callee *value.Value) bool {
	if !callee.Is(value.Function) {
		return callee.IsNamed("asyncio.sleep")
	}
	definition, isDef := functionOf(callee).node.(*syntax.FunctionDef)
	return isDef && definition.Async
}
