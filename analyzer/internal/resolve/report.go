package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// Bounds on what one argument shows, which keep facts in proportion to the source.
const (
	maxShownText  = 1000
	maxShownItems = 32
)

// A site is a range of bytes in one unit.
type site struct {
	unit, start, end int
}

// origin says where the code being walked is reported.
type origin struct {
	unit int
	// Code that is not in the source, such as text given to exec, is reported at the call that runs it.
	pinned bool
	pin    site
}

func (o *origin) site(n syntax.Node) site {
	if o.pinned {
		return o.pin
	}
	start, end := syntax.Span(n)
	return site{o.unit, start, end}
}

// siteOf is site for a node whose type is known.
func (o *origin) siteOf(pos ast.Pos) site {
	if o.pinned {
		return o.pin
	}
	start, end := syntax.SpanOf(pos)
	return site{o.unit, start, end}
}

func (o *origin) siteOr(n syntax.Node, absent site) site {
	if n == nil {
		return absent
	}
	return o.site(n)
}

// siteUpTo returns the part of n up to the end of one of its children.
func (o *origin) siteUpTo(n, last syntax.Node) site {
	at := o.site(n)
	at.end = o.site(last).end
	return at
}

// report is the facts so far. Each pass adds to those of the last, which were possible too.
type report struct {
	facts   facts.Facts
	largest map[costKey]facts.Cost
}

type factKey struct {
	kind, key, detail string
	at                site
}

func (w *walker) place(at site) facts.Place {
	unit := w.units[at.unit]
	place := facts.Place{Cell: unit.Cell}
	place.Line, place.Column = unit.File.Position(at.start)
	place.EndLine, place.EndColumn = unit.File.Position(at.end)
	return place
}

func (w *walker) wants(kind, key string) bool {
	return !w.muted && w.Wanted(kind, key)
}

// admit returns the place of a fact that is wanted and not yet recorded.
func (w *walker) admit(kind, key string, at site, detail string) (facts.Place, bool) {
	if !w.wants(kind, key) {
		return facts.Place{}, false
	}
	w.spendOnReport(len(detail) / 16)
	id := factKey{kind, key, detail, at}
	if _, seen := w.seen[id]; seen {
		return facts.Place{}, false
	}
	put(&w.seen, id, struct{}{})
	return w.place(at), true
}

func add[T any](table *map[string][]T, key string, fact T) {
	put(table, key, append((*table)[key], fact))
}

// refer records a use of each outside name that v may be.
func (w *walker) refer(at site, v *value.Value, use string) {
	if w.typeUse && use != useCall {
		use = useType
	}
	for option := range v.Options {
		if !option.Is(value.Name) {
			continue
		}
		sym := symbolOf(option)
		for _, key := range sym.keys {
			if place, ok := w.admit("references", key, at, sym.name+" "+use); ok {
				add(&w.facts.References, key, facts.Reference{At: place, Name: sym.name, Use: use, Assumed: sym.assumed})
			}
		}
	}
}

func (w *walker) reportError(at site, kind, message string) {
	add(&w.facts.Errors, kind, facts.Error{At: w.place(at), Message: message})
}

func (w *walker) reportAttribute(at site, name string) {
	if place, ok := w.admit("attributes", name, at, ""); ok {
		add(&w.facts.Attributes, name, facts.Attribute{At: place, Name: name})
	}
}

func (w *walker) reportUse(table *map[string][]facts.Use, kind string, at site, name string) {
	w.curious = true
	if w.wants(kind, name) {
		w.unlessAllCallsKnown(func() { w.reportKeyed(table, kind, name, at, name) })
	}
}

// A supposition is a fact that holds only if a function can be called with unknown arguments.
type supposition struct {
	function *function
	record   func()
}

// unlessAllCallsKnown records a fact, or holds it back until it is clear whether the function's callers are all known.
// They never are in a source that others import or continue.
func (w *walker) unlessAllCallsKnown(record func()) {
	if w.supposed && !w.function.open && !w.KeepNames {
		w.suppositions = append(w.suppositions, supposition{w.function, record})
	} else {
		record()
	}
}

func (w *walker) settleSuppositions() {
	for _, s := range w.suppositions {
		if s.function.open || !s.function.followed || w.reflects {
			s.record()
		}
	}
}

func (w *walker) reportKeyed(table *map[string][]facts.Use, kind, key string, at site, name string) {
	if place, ok := w.admit(kind, key, at, name); ok {
		add(table, key, facts.Use{At: place, Name: name})
	}
}

func (w *walker) reportSquare(at site, name string) {
	if place, ok := w.admit("squares", "", at, ""); ok {
		w.facts.Squares = append(w.facts.Squares, facts.Use{At: place, Name: name})
	}
}

func (w *walker) reportFlows(at site, sink string, taint value.Taint) {
	for _, source := range w.Vocabulary.sources {
		if taint&w.Vocabulary.taintOf(source) != 0 {
			w.reportKeyed(&w.facts.Flows, "flows", source, at, sink)
		}
	}
}

func (w *walker) reportCall(table *map[string][]facts.Call, kind, name string, c *call, only bool) {
	if !w.wants(kind, name) {
		return
	}
	fact := facts.Call{
		Name: name, Direct: only && c.node != nil && !w.pinned, Spread: c.rest != value.Nothing,
		Args: make([]facts.Argument, len(c.args)), Keywords: make(map[string]facts.Argument, len(c.keywords)),
	}
	var detail strings.Builder
	for i, a := range c.args {
		fact.Args[i] = w.describe(c.at, a.node, a.value)
		detail.WriteString(digest(fact.Args[i]))
	}
	for _, k := range c.keywords {
		fact.Keywords[k.name] = w.describe(c.at, k.node, k.value)
		detail.WriteString(k.name + digest(fact.Keywords[k.name]))
	}
	at, callee := c.at, c.at
	if c.node != nil {
		callee = w.site(c.node.Func)
	}
	w.unlessAllCallsKnown(func() {
		var ok bool
		if fact.At, ok = w.admit(kind, name, at, detail.String()); ok {
			fact.Callee = w.place(callee)
			add(table, name, fact)
		}
	})
}

// describe tells a policy what is known of a value.
func (w *walker) describe(at site, node syntax.Expr, v *value.Value) facts.Argument {
	a := facts.Argument{
		At: w.place(w.siteOr(node, at)), Kind: kindName(v), Literal: isLiteral(node),
		Known: v.Has(value.Exact), Quoted: true, Texts: []string{}, Names: []string{},
	}
	if text, ok := v.ExactText(); ok && len(text) <= maxShownText {
		a.Text = new(shown(text))
	}
	if n, ok := v.Amount(); ok {
		a.Number = new(capped(n))
	}
	for option := range v.Options {
		a.Quoted = a.Quoted && option.IsText() && option.Has(value.Exact|value.Quoted)
		items := []*value.Value{option}
		if option.Is(value.List) && option.Has(value.Exact) {
			items = option.Items[:min(len(option.Items), maxShownItems)]
		}
		for _, item := range items {
			show(&a, item, option != item)
		}
	}
	return a
}

// shown returns text as JSON can hold it.
func shown(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxShownText)], "\uFFFD")
}

func show(a *facts.Argument, v *value.Value, inList bool) {
	if inList && !v.Has(value.Exact) {
		a.Known = false
	}
	switch {
	case v.IsText():
		a.Texts = append(a.Texts, shown(v.Text))
	case v.Is(value.Name):
		a.Names = append(a.Names, symbolOf(v).name)
	case v.Is(value.Class): // it stands for what it derives from
		for _, base := range classOf(v).foreign {
			a.Names = append(a.Names, base.name)
		}
	case inList:
		a.Texts = append(a.Texts, value.Hole)
	}
}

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
	return fmt.Sprint(a.Kind, a.Known, a.Quoted, digestNumber(a.Number), a.Texts, a.Names)
}

func digestNumber(n *float64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(*n, 'g', -1, 64)
}

// finish puts every list in source order.
func (w *walker) finish() *facts.Facts {
	w.finishCosts()
	found := w.facts
	usePlace := func(f facts.Use) facts.Place { return f.At }
	callPlace := func(f facts.Call) facts.Place { return f.At }
	for _, table := range []map[string][]facts.Use{
		found.DynamicImports, found.DynamicAttributes, found.Escapes, found.Flows, found.Loops, {"": found.Squares},
	} {
		sortTable(table, usePlace)
	}
	sortTable(found.Calls, callPlace)
	sortTable(found.Methods, callPlace)
	sortTable(found.Imports, func(f facts.Import) facts.Place { return f.At })
	sortTable(found.References, func(f facts.Reference) facts.Place { return f.At })
	sortTable(found.Attributes, func(f facts.Attribute) facts.Place { return f.At })
	sortTable(found.Lookups, func(f facts.Lookup) facts.Place { return f.At })
	sortTable(found.Evaluations, func(f facts.Evaluation) facts.Place { return f.At })
	sortTable(found.Files, func(f facts.File) facts.Place { return f.At })
	sortTable(found.Patterns, func(f facts.Pattern) facts.Place { return f.At })
	sortTable(map[string][]facts.Growth{"": found.Growths}, func(f facts.Growth) facts.Place { return f.At })
	return &found
}

func sortTable[T any](table map[string][]T, place func(T) facts.Place) {
	for list := range maps.Values(table) {
		slices.SortStableFunc(list, func(x, y T) int {
			a, b := place(x), place(y)
			return cmp.Or(a.Cell-b.Cell, a.Line-b.Line, a.Column-b.Column)
		})
	}
}
