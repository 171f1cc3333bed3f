package interp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// refer records a use of each outside name that v may be.
func (w *walker) refer(at report.Site, v *value.Value, use string) {
	if w.typeUse && use != useCall {
		use = useType
	}
	for option := range v.Options {
		if !option.Is(value.Name) {
			continue
		}
		sym := symbolOf(option)
		for _, key := range sym.keys {
			if place, ok := w.report.Admit("references", key, at, sym.name+" "+use); ok {
				report.Add(&w.report.Facts.References, key, facts.Reference{At: place, Name: sym.name, Use: use, Assumed: sym.assumed})
			}
		}
	}
}

func (w *walker) reportUse(table *map[string][]facts.Use, kind string, at report.Site, name string) {
	w.cost.NeedsValues = true
	if w.report.Wants(kind, name) {
		w.holdBack(name, func(r *report.Reporter) { r.Use(table, kind, name, at, name) })
	}
}

// A heldBackFact is a fact that holds only if a function can be called with unknown arguments.
type heldBackFact struct {
	function *function
	name     string
	record   func(*report.Reporter)
}

// unlessAllCallsKnown records a fact, or holds it back until it is clear whether the function's callers are all known.
// They never are in a source that others import or continue.
func (w *walker) unlessAllCallsKnown(record func(*report.Reporter)) { w.holdBack("", record) }

// holdBack is unlessAllCallsKnown for a fact about a name, which the function then stands for to an importer.
func (w *walker) holdBack(name string, record func(*report.Reporter)) {
	if w.unknownArguments && !w.function.anyCaller && !w.KeepNames {
		w.heldBack = append(w.heldBack, heldBackFact{w.function, name, record})
	} else {
		record(&w.report)
	}
}

func (a *analysis) knowsCallers(f *function) bool {
	return f.followed && !f.anyCaller && !a.reachesOwnNames
}

func (a *analysis) settleHeldBack() {
	for _, s := range a.heldBack {
		if !a.knowsCallers(s.function) {
			s.record(&a.top.report)
		}
	}
}

func (w *walker) reportFlows(at report.Site, sink string, taint value.Taint) {
	for _, source := range w.Vocabulary.sources {
		if taint&w.Vocabulary.taintOf(source) != 0 {
			w.report.Use(&w.report.Facts.Flows, "flows", source, at, sink)
		}
	}
}

func (c *call) reportCall(table *map[string][]facts.Call, kind, name string, only bool) {
	if !c.Report.Wants(kind, name) {
		return
	}
	fact := facts.Call{
		Name: name, Direct: only && c.Node != nil && !c.Report.Pinned, Spread: c.Rest != value.Nothing,
		Args: make([]facts.Argument, len(c.Args)), Keywords: make(map[string]facts.Argument, len(c.Keywords)),
	}
	var detail strings.Builder
	for i, a := range c.Args {
		fact.Args[i] = c.w.describe(c.At, a.Node, a.Value)
		detail.WriteString(digest(fact.Args[i]))
	}
	for _, k := range c.Keywords {
		fact.Keywords[k.Name] = c.w.describe(c.At, k.Node, k.Value)
		detail.WriteString(k.Name + digest(fact.Keywords[k.Name]))
	}
	if c.Method != "" {
		fact.Receiver = new(c.w.describe(c.At, c.ReceiverNode(), c.Receiver))
		detail.WriteString(digest(*fact.Receiver))
	}
	at, callee := c.At, c.At
	if c.Node != nil {
		callee = c.Report.Site(c.Node.Func)
	}
	c.w.holdBack(name, func(r *report.Reporter) {
		var ok bool
		if fact.At, ok = r.Admit(kind, name, at, detail.String()); ok {
			fact.Callee = r.Place(callee)
			report.Add(table, name, fact)
		}
	})
}

// describe tells a policy what is known of a value.
func (w *walker) describe(at report.Site, node syntax.Expr, v *value.Value) facts.Argument {
	a := facts.Argument{
		At: w.report.Place(w.report.SiteOr(node, at)), Kind: kindName(v), Literal: syntax.IsLiteral(node),
		Known: v.Has(value.Exact), Quoted: true, Texts: []string{}, Names: []string{},
		Variable: syntax.VariableName(node), Sources: w.Vocabulary.labelsOf(v.Taints()),
	}
	parameter := w.parameter(node, v)
	if parameter != nil {
		if class := w.annotatedClass(parameter); class != nil {
			a.Makers = append(a.Makers, class.name)
		}
	}
	if parameter != nil || v.IsPassed() {
		a.Sources = append(a.Sources, "parameter")
	}
	if text, ok := v.ExactText(); ok && len(text) <= report.MaxShownText {
		a.Text = new(report.Shown(text))
	}
	if n, ok := v.Amount(); ok {
		a.Number = new(report.Capped(n))
	}
	for option := range v.Options {
		a.Quoted = a.Quoted && option.IsText() && option.Has(value.Exact|value.Quoted)
		switch {
		case !option.Is(value.List):
			show(&a, option, false)
		case option.Has(value.Exact):
			for _, item := range option.Items[:min(len(option.Items), report.MaxShownItems)] {
				show(&a, item, true)
			}
		default:
			for item := range option.Element().Bound().Options {
				show(&a, item, false)
			}
		}
	}
	return a
}

func show(a *facts.Argument, v *value.Value, inList bool) {
	if inList && !v.Has(value.Exact) {
		a.Known = false
	}
	switch {
	case v.IsText():
		a.Texts = append(a.Texts, report.Shown(v.Text))
		if !v.Has(value.Exact | value.Quoted) {
			a.Templates = append(a.Templates, report.Shown(v.Spelt(openPart, value.Hole)))
		}
		return
	case v.Is(value.Name):
		a.Names = append(a.Names, symbolOf(v).name)
	case v.Is(value.Object):
		a.Makers = append(a.Makers, symbolOf(v).name)
	case v.Is(value.Class): // it stands for what it derives from
		for _, base := range classOf(v).foreign {
			a.Names = append(a.Names, base.name)
		}
		return
	}
	mayBeText := v == nil || v.Is(value.Unknown) || v.Is(value.Name) || v.Is(value.Object)
	if inList || mayBeText && !slices.Contains(a.Texts, value.Hole) {
		a.Texts = append(a.Texts, value.Hole)
	}
}

// openPart stands in a template for a part that could be anything.
const openPart = "{?}"

func kindName(v *value.Value) string {
	name := ""
	for option := range v.Options {
		if name != "" && name != singleKindName(option) {
			return "unknown"
		}
		name = singleKindName(option)
	}
	return name
}

var kindNames = [...]string{
	value.None: "none", value.Number: "number", value.Text: "text", value.Bytes: "bytes", value.Path: "path",
	value.List: "list", value.Dict: "dict", value.Name: "name", value.Object: "object", value.Instance: "object",
	value.Function: "function", value.Code: "object",
}

func singleKindName(v *value.Value) string {
	switch {
	case v == nil:
		return "unknown"
	case v.Has(value.Bool):
		return "bool"
	}
	return cmp.Or(kindNames[v.Kind], "unknown")
}

// digest tells apart the arguments that reach one call.
func digest(a facts.Argument) string {
	return fmt.Sprint(a.Kind, a.Known, a.Quoted, *cmp.Or(a.Number, new(math.NaN())), a.Texts, a.Names, a.Makers, a.Sources)
}

// reportError records why a unit was refused, if it was.
func (a *analysis) reportError(unit int, problem *source.Error) {
	if problem == nil {
		return
	}
	kind := "syntax"
	if problem.Limit {
		kind = "limit"
	}
	report.Add(&a.found.Facts.Errors, kind, facts.Error{At: a.found.Units[unit].Place(problem.Start, problem.End), Message: problem.Message})
}

// reportUnits records what the reader of the document found.
func (a *analysis) reportUnits() {
	r := report.Reporter{Report: &a.found}
	for i, unit := range r.Units {
		a.reportError(i, unit.Err)
		for _, magic := range unit.Magics {
			if at, ok := r.Admit("magics", magic.Name, report.Site{Unit: i, Start: magic.Start, End: magic.End}, ""); ok {
				report.Add(&r.Facts.Magics, magic.Name, facts.Magic{
					At: at, Name: magic.Name, Argument: magic.Argument, Cell: magic.Cell, Python: magic.Python,
				})
			}
			a.reportMagicCommands(i, magic)
		}
	}
}
