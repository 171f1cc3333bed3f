// Package rewrite turns requests to respell a call into edits of the source.
// A policy says which calls; this package knows when Python would read the
// new spelling the same way, and declines when it would not.
package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// Request asks for the call at a place to be respelt. One of Function, Attribute and Module is set.
type Request struct {
	At facts.Place `json:"at"`
	// Function is a module's function to call instead, with the first argument alone.
	Function string `json:"function"`
	// Literal says that Function takes only the text of a literal. Text is the argument's value, if known.
	Literal bool    `json:"literal"`
	Text    *string `json:"text"`
	// Attribute is the attribute of the first argument that the call reads.
	Attribute string `json:"attribute"`
	// Module is the module that the call imports. Its value is the top-level package.
	Module string `json:"module"`
}

// Result is a source after its edits.
type Result struct {
	Code []byte
	// Done has the indices of the requests that were carried out.
	Done []int

	before, after *document.Document
	edits         [][]source.Edit
}

// Apply carries out the requests that it can. It returns nil if that is none.
func Apply(format document.Format, data []byte, decoded bool, requests []Request) *Result {
	before := document.Read(format, data, decoded)
	defer before.Release()
	r := &rewriter{before.Units, make([][]source.Edit, len(before.Units)), collectNames(format, before.Units), map[insertion]bool{}}
	result := &Result{before: before}
	for _, call := range r.findCalls(requests) {
		if r.rewrite(call, requests[call.request]) {
			result.Done = append(result.Done, call.request)
		}
	}
	if len(result.Done) == 0 || !sortEdits(r.edits) {
		return nil
	}
	var ok bool
	if result.Code, ok = before.Edit(r.edits); !ok {
		return nil
	}
	result.edits, result.after = r.edits, document.Read(format, result.Code, decoded)
	defer result.after.Release()
	if !slices.EqualFunc(before.Units, result.after.Units, readsAlike) {
		return nil
	}
	return result
}

// readsAlike is the last guard: whatever the edits did, nothing that parsed has stopped parsing.
func readsAlike(a, b document.Unit) bool {
	return (a.Err == nil) == (b.Err == nil) && len(a.Magics) == len(b.Magics)
}

// sortEdits reports false if two edits overlap.
func sortEdits(units [][]source.Edit) bool {
	for _, edits := range units {
		slices.SortStableFunc(edits, func(a, b source.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
		for i := 1; i < len(edits); i++ {
			if edits[i].Start < edits[i-1].End {
				return false
			}
		}
	}
	return true
}

// Before maps the starts of places in Code, which must be in order, back to the source that was edited.
func (r *Result) Before(places []facts.Place) {
	var edits []source.Edit // of the current file, that lie ahead
	unit, growth := -1, 0
	for i, place := range places {
		for unit < 0 || r.after.Units[unit].Cell != place.Cell {
			unit, growth = unit+1, 0
			if edits = r.edits[unit]; place.Cell == 0 {
				edits = slices.Concat(r.edits...)
			}
		}
		offset := r.after.Units[unit].File.Offset(place.Line, place.Column)
		for ; len(edits) > 0 && edits[0].Start+growth+max(len(edits[0].Text), 1) <= offset; edits = edits[1:] {
			growth += len(edits[0].Text) - (edits[0].End - edits[0].Start)
		}
		offset -= growth
		if len(edits) > 0 {
			offset = min(offset, edits[0].Start)
		}
		places[i].Line, places[i].Column = r.before.Units[unit].File.Position(offset)
	}
}

type rewriter struct {
	units    []document.Unit
	edits    [][]source.Edit // by unit
	names    names
	inserted map[insertion]bool
}

// call is a requested call with what surrounds it.
type call struct {
	*syntax.Call
	surroundings
	request, unit int
	start, end    int
}

// surroundings is what the nodes above an expression mean for it.
type surroundings struct {
	statement  syntax.Stmt // the innermost
	inClass    bool        // at any depth, so that names are mangled
	inBody     bool        // of a class, directly
	inFunction bool
	optional   bool // the statement may run without evaluating it
	called     bool // its value is called at once
	echoed     bool // inside f"{...=}", which prints its spelling
}

// findCalls returns the requested calls in source order.
func (r *rewriter) findCalls(requests []Request) []call {
	// A call in a function is requested once for each text that reaches it, and all must suit.
	wanted, unsuited := map[facts.Place]int{}, map[facts.Place]bool{}
	for i, request := range requests {
		wanted[request.At] = i
		if request.Literal && request.Text != nil && !isLiteralText(*request.Text) {
			unsuited[request.At] = true
		}
	}
	var calls []call
	for u, unit := range r.units {
		if unit.Tree == nil {
			continue
		}
		var visit func(syntax.Node, surroundings)
		visit = func(n syntax.Node, around surroundings) {
			if statement, ok := n.(syntax.Stmt); ok {
				around.statement, around.optional = statement, false
			}
			if node, ok := n.(*syntax.Call); ok {
				start, end := syntax.Span(n)
				at := unit.Place(start, end)
				if request, ok := wanted[at]; ok && !unsuited[at] {
					calls = append(calls, call{node, around, request, u, start, end})
				}
			}
			syntax.Children(n, func(child syntax.Node) { visit(child, around.enter(n, child)) })
		}
		for _, statement := range unit.Tree.Body {
			visit(statement, surroundings{})
		}
	}
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Or(a.unit-b.unit, a.start-b.start) })
	return calls
}

func (s surroundings) enter(parent, child syntax.Node) surroundings {
	_, isBody := child.(syntax.Stmt)
	s.called = false
	switch parent := parent.(type) {
	case *syntax.Call:
		s.called = child == parent.Func
	case *syntax.ClassDef:
		s.inClass, s.inBody = true, s.inBody || isBody
	case *syntax.FunctionDef:
		s.inFunction, s.inBody = s.inFunction || isBody, s.inBody && !isBody
	case *syntax.FormattedValue:
		s.echoed = s.echoed || parent.Debug
	case *syntax.BoolOp:
		s.optional = s.optional || child != parent.Values[0]
	case *syntax.IfExp:
		s.optional = s.optional || child != parent.Test
	case *syntax.ExceptHandler, *syntax.MatchCase, *syntax.Assert:
		s.optional = true
	}
	return s
}

func (r *rewriter) text(c call) string { return r.units[c.unit].File.Text }

func (r *rewriter) rewrite(c call, request Request) bool {
	switch {
	case c.echoed || !strings.HasSuffix(r.text(c)[c.start:c.end], ")"): // IPython can call without parentheses
		return false
	case request.Function != "":
		return r.callFunction(c, request)
	case request.Attribute != "":
		return r.readAttribute(c, request.Attribute)
	}
	return r.importModule(c, request.Module)
}

// replace records an edit, with a space wherever a word would touch the next.
func (r *rewriter) replace(c call, start, end int, with string) {
	text := r.text(c)
	if next := cmp.Or(with, text[end:]); start > 0 && isWordByte(text[start-1]) && isWordByte(next[0]) {
		with = " " + with
	}
	if with != "" && end < len(text) && isWordByte(with[len(with)-1]) && isWordByte(text[end]) {
		with += " "
	}
	r.edits[c.unit] = append(r.edits[c.unit], source.Edit{Start: start, End: end, Text: with})
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// hasComment reports whether replacing a range would lose a comment.
func (r *rewriter) hasComment(c call, start, end int) bool {
	comments := r.units[c.unit].Tree.Comments
	i, _ := slices.BinarySearchFunc(comments, start, func(comment syntax.Comment, start int) int { return comment.Start - start })
	return i < len(comments) && comments[i].Start < end
}
