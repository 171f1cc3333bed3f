package interp

import (
	"strings"
	"sync"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

var models = sync.OnceValue(func() library.Models {
	l := library.New()
	addReflection(l)
	return l
})

// These methods make a call a library.Interpreter.

func (c *call) Lookup(name string) *value.Value            { return c.w.symbols.named(name, false).value() }
func (c *call) Make(name string) *value.Value              { return c.w.symbols.named(name, false).made() }
func (c *call) Element(of *value.Value) *value.Value       { return c.w.element(nil, of) }
func (c *call) Item(holder, key *value.Value) *value.Value { return c.w.item(c.At, holder, key) }
func (c *call) Store(receiver, key, item *value.Value) {
	c.w.store(c.At, c.ReceiverNode(), receiver, key, item)
}
func (c *call) Remove(holder, key *value.Value)          { c.w.remove(holder, key) }
func (c *call) MixInto(v syntax.Expr, more *value.Value) { c.w.env.mixInto(v, more) }
func (c *call) Now() int32                               { return c.w.heap.now() }

func (c *call) Chdir(folder string) (previous string) {
	previous, c.w.cwd = c.w.cwd, folder
	return previous
}

func (c *call) Attribute(owner *value.Value, path ...string) *value.Value {
	c.w.steps.Spend(len(path))
	for _, attr := range path {
		owner = c.w.attribute(c.At, owner, attr)
	}
	return owner
}

// Apply calls a function that a library applies to each item. Its costs are not multiplied.
func (c *call) Apply(function *value.Value, args ...*value.Value) *value.Value {
	costs, before := c.Cost.Mark(), c.Cost.Exits
	result := c.w.callWith(c.At, function, args...)
	c.Cost.MarkConditional(costs)
	c.Cost.Exits = before
	return result
}

// AccessFile records an access to each path that v may be, and returns the taint of what is read from them.
func (c *call) AccessFile(v *value.Value, access string) value.Taint {
	taint := value.Loaded
	for option := range v.Options {
		if !option.IsText() {
			c.Cost.NeedsValues = true
			continue
		}
		name, start, ok := value.Normalize(option.Text, c.w.cwd)
		if c.Cost.NeedsValues = c.Cost.NeedsValues || strings.Contains(option.Text, value.Hole); !ok {
			continue
		}
		fact := facts.File{Path: report.Shown(name), Known: !strings.Contains(name, value.Hole), Access: access, Name: c.Name}
		record := func(key string) {
			if fact.At, ok = c.Report.Admit("files", key, c.At, access+fact.Path); ok {
				report.Add(&c.Report.Facts.Files, key, fact)
			}
		}
		record(start)
		if start == value.FromParent { // enough of ../ reaches the root
			name = "/" + strings.TrimLeft(name, "./")
		}
		for i := range c.w.Vocabulary.labels {
			if label := &c.w.Vocabulary.labels[i]; start != value.FromURL && (label.matches(name) || label.matches(fact.Path)) {
				record(label.name)
				taint |= label.taint
				c.w.symbols.sawSource = c.w.symbols.sawSource || label.taint != 0
			}
		}
	}
	if access == library.Delete {
		c.Cost.Released |= cost.Disk
	}
	return taint
}
