// Package report collects the facts of one source, each once and with its place.
package report

import (
	"cmp"
	"reflect"
	"sort"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/budget"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// Bounds on what one argument shows, which keep facts in proportion to the source.
const MaxShownText, MaxShownItems = 4000, 32

// A Site is a range of bytes in one unit.
type Site struct {
	Unit, Start, End int
}

// Origin says where the code being walked is reported.
type Origin struct {
	Unit int
	// Code that is not in the source, such as text given to exec, is reported at the call that runs it.
	Pinned bool
	Pin    Site
}

// Site returns where a node is reported.
func (o *Origin) Site(n syntax.Node) Site {
	if o.Pinned {
		return o.Pin
	}
	start, end := syntax.Span(n)
	return Site{o.Unit, start, end}
}

// SiteOf is site for a node whose type is known.
func (o *Origin) SiteOf(pos ast.Pos) Site {
	if o.Pinned {
		return o.Pin
	}
	start, end := syntax.SpanOf(pos)
	return Site{o.Unit, start, end}
}

// SiteOr is Site for a node that may be nil.
func (o *Origin) SiteOr(n syntax.Node, absent Site) Site {
	if n == nil {
		return absent
	}
	return o.Site(n)
}

// SiteUpTo returns the part of n up to the end of one of its children.
func (o *Origin) SiteUpTo(n, last syntax.Node) Site {
	at := o.Site(n)
	at.End = o.Site(last).End
	return at
}

// A Report is the facts of one source so far. Each pass adds to those of the last, which were possible too.
type Report struct {
	Facts  facts.Facts
	Units  []document.Unit
	Wanted func(kind, key string) bool
	Steps  *budget.Steps
	seen   map[factKey]bool
}

type factKey struct {
	kind, key, detail string
	at                Site
}

// Place returns the lines and columns of a site.
func (r *Report) Place(at Site) facts.Place { return r.Units[at.Unit].Place(at.Start, at.End) }

// A Reporter adds the facts of one body of code to a Report.
type Reporter struct {
	*Report
	Origin
	Muted bool // the code is trusted, or was judged earlier
}

// Wants reports whether a fact of a kind would be recorded under a key.
func (r *Reporter) Wants(kind, key string) bool { return !r.Muted && r.Wanted(kind, key) }

// Admit returns the place of a fact that is wanted and not yet recorded. The detail tells apart facts at one site.
func (r *Reporter) Admit(kind, key string, at Site, detail string) (facts.Place, bool) {
	if !r.Wants(kind, key) {
		return facts.Place{}, false
	}
	r.Steps.SpendOnReport(len(detail) / 16)
	id := factKey{kind, key, detail, at}
	if r.seen[id] {
		return facts.Place{}, false
	}
	Put(&r.seen, id, true)
	return r.Place(at), true
}

// Put stores an entry in a map, which it makes if need be.
func Put[K comparable, V any](table *map[K]V, key K, v V) {
	if *table == nil {
		*table = map[K]V{}
	}
	(*table)[key] = v
}

// Add puts a fact into a table of facts.Facts.
func Add[T any](table *map[string][]T, key string, fact T) {
	Put(table, key, append((*table)[key], fact))
}

// Use records a fact that is only a place and a name.
func (r *Reporter) Use(table *map[string][]facts.Use, kind, key string, at Site, name string) {
	if place, ok := r.Admit(kind, key, at, name); ok {
		Add(table, key, facts.Use{At: place, Name: name})
	}
}

// Attribute records that an attribute is read.
func (r *Reporter) Attribute(at Site, name string) {
	if place, ok := r.Admit("attributes", name, at, ""); ok {
		Add(&r.Facts.Attributes, name, facts.Attribute{At: place, Name: name})
	}
}

// Square records an array with as many rows and columns as loaded data has rows.
func (r *Reporter) Square(at Site, name string) {
	if place, ok := r.Admit("squares", "", at, ""); ok {
		r.Facts.Squares = append(r.Facts.Squares, facts.Use{At: place, Name: name})
	}
}

// Shown returns text as JSON can hold it, with a * for what is cut off.
func Shown(text string) string {
	if len(text) > MaxShownText {
		text = text[:MaxShownText] + "*"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Capped keeps an amount within what JSON can hold.
func Capped(amount float64) float64 { return max(min(amount, 1e300), -1e300) }

// Finish returns the facts, with every list in source order.
func (r *Report) Finish() *facts.Facts {
	found := r.Facts
	for i, kinds := 0, reflect.ValueOf(&found).Elem(); i < kinds.NumField(); i++ {
		sortByPlace(kinds.Field(i))
	}
	return &found
}

// sortByPlace sorts a list of any kind of fact, or a map of such lists. Each fact begins with its place.
func sortByPlace(list reflect.Value) {
	if list.Kind() == reflect.Map {
		for entry := list.MapRange(); entry.Next(); {
			sortByPlace(entry.Value())
		}
		return
	}
	at := func(i int) *facts.Place { return list.Index(i).Field(0).Addr().Interface().(*facts.Place) }
	sort.SliceStable(list.Interface(), func(i, j int) bool {
		a, b := at(i), at(j)
		return cmp.Or(a.Cell-b.Cell, a.Line-b.Line, a.Column-b.Column) < 0
	})
}
