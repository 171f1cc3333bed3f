package interp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/library"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
	"github.com/gate/gate/analyzer/shell"
)

// This file records what a call does outside the program: to files, hosts and other programs.

// AccessFile records an access to each path that v may be, and returns the taint of what is read from them.
func (c *call) AccessFile(v *value.Value, access string) value.Taint {
	taint := value.Loaded
	fact := facts.File{Access: access, Name: c.Name}
	if access == library.DeleteTree {
		fact.Access, fact.Recursive = library.Delete, true
	}
	for option := range v.Options {
		c.Cost.NeedsValues = c.Cost.NeedsValues || !option.IsText() || strings.Contains(option.Text, value.Hole)
		switch {
		case option.IsText():
			taint |= c.w.accessPath(c.At, option.Text, fact)
		case !option.Is(value.None) && !option.Is(value.Number) && !library.IsFile(option): // these were opened elsewhere
			c.w.accessPath(c.At, value.Hole, fact)
		}
	}
	if fact.Access == library.Delete {
		c.Cost.Released |= cost.Disk
	} else if access == library.List {
		c.w.listed, c.w.filtered = true, false
	}
	return taint
}

func (w *walker) accessPath(at report.Site, path string, fact facts.File) (taint value.Taint) {
	name, start, ok := value.Normalize(path, w.cwd)
	if !ok {
		if path != "" && w.report.Wants("files", value.FromUnknown) {
			fact.Path = value.Hole
			w.recordUnknownFile(at, fact)
		}
		return 0
	}
	fact.Path, fact.Known = report.Shown(name), !strings.Contains(name, value.Hole)
	fact.Filtered = w.filtered && strings.Contains(name, value.Hole+value.Hole)
	switch start {
	case value.FromUnknown:
		if w.report.Wants("files", start) {
			w.recordUnknownFile(at, fact)
		}
	case value.FromURL:
		recordFile(&w.report, start, at, fact)
		if address, ok := library.URLAddress(fact.Path); ok && fact.Access != library.Command {
			w.recordConnection("connect", at, fact.Name, address)
		}
		return 0
	case value.FromParent: // enough of ../ reaches the root
		name = "/" + strings.TrimLeft(name, "./")
		fallthrough
	default:
		recordFile(&w.report, start, at, fact)
	}
	if fact.Access == library.Delete && !fact.Filtered && (fact.Recursive || strings.HasSuffix(name, value.Hole+value.Hole)) {
		recordFile(&w.report, "tree", at, fact)
	}
	for i := range w.Vocabulary.labels {
		if label := &w.Vocabulary.labels[i]; label.matches(name) || name != fact.Path && label.matches(fact.Path) {
			recordFile(&w.report, label.name, at, fact)
			taint |= label.taint
			w.symbols.sawSource = w.symbols.sawSource || label.taint != 0
		}
	}
	return taint
}

func (w *walker) recordUnknownFile(at report.Site, fact facts.File) {
	w.unlessAllCallsKnown(func(r *report.Reporter) { recordFile(r, value.FromUnknown, at, fact) })
}

func recordFile(r *report.Reporter, key string, at report.Site, fact facts.File) {
	var ok bool
	if !r.Wants("files", key) {
		return
	}
	if fact.At, ok = r.Admit("files", key, at, fact.Access+fact.Path); ok {
		report.Add(&r.Facts.Files, key, fact)
	}
}

// noteTest notices a condition that may pick among the entries of a folder, and not merely tell files from folders.
func (w *walker) noteTest(test syntax.Expr) {
	w.filtered = w.filtered || w.listed && !asksOnlyKind(test)
}

func asksOnlyKind(test syntax.Expr) bool {
	switch test := test.(type) {
	case *syntax.BoolOp:
		return !slices.ContainsFunc(test.Values, func(e syntax.Expr) bool { return !asksOnlyKind(e) })
	case *syntax.UnaryOp:
		return test.Op == ast.Not && asksOnlyKind(test.Operand)
	case *syntax.Call:
		if method, ok := test.Func.(*syntax.Attribute); ok {
			switch method.Attr {
			case "exists", "is_dir", "is_file", "is_symlink", "isdir", "isfile", "islink":
				return true
			}
		}
	}
	return false
}

func (c *call) reportConnections(form string) {
	key := "connect"
	if form == library.Listening {
		key = form
	}
	for _, address := range library.Addresses(&c.Call, form) {
		c.Cost.NeedsValues = c.Cost.NeedsValues || !address.Known
		c.w.recordConnection(key, c.At, c.Name, address)
	}
}

func (w *walker) recordConnection(key string, at report.Site, name string, fact facts.Connection) {
	if !w.report.Wants("connections", key) {
		return
	}
	record := func(r *report.Reporter) {
		var ok bool
		if fact.At, ok = r.Admit("connections", key, at, fmt.Sprint(fact.Scheme, "/", fact.Host, "/", fact.Port)); ok {
			report.Add(&r.Facts.Connections, key, fact)
		}
	}
	if fact.Name = name; fact.Known {
		record(&w.report)
	} else {
		w.unlessAllCallsKnown(record)
	}
}

// NoteCommand records a program that the call starts.
func (c *call) NoteCommand(command *shell.Command) {
	if command.Program == "" || !c.Report.Wants("commands", shell.Shown(command.Program)) {
		return
	}
	at, fact := c.At, command.Fact(facts.Place{}, c.Name)
	if slices.ContainsFunc(append([]string{command.Program}, command.Args...), func(word string) bool { return strings.Contains(word, shell.Hole) }) {
		c.w.unlessAllCallsKnown(func(r *report.Reporter) { recordCommand(r, at, fact) })
	} else {
		recordCommand(c.Report, at, fact)
	}
}

func recordCommand(r *report.Reporter, at report.Site, fact facts.Command) {
	var ok bool
	fact.Program, fact.Stdin = report.Shown(fact.Program), report.Shown(fact.Stdin)
	for i, arg := range fact.Args {
		fact.Args[i] = report.Shown(arg)
	}
	if fact.At, ok = r.Admit("commands", fact.Program, at, fmt.Sprintf("%q%q%q", fact.Args, fact.Via, fact.Piped)); ok {
		report.Add(&r.Facts.Commands, fact.Program, fact)
	}
}

// pythonField finds where IPython puts a Python value into a command. Variables in capitals are taken for the shell's.
var pythonField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[a-z_][\w.]*|\$?\{[a-z_][^{}]*\}`) })

// reportMagicCommands records what a notebook's shell escapes start, and the files that those name.
func (a *analysis) reportMagicCommands(unit int, magic document.Magic) {
	text, name := magic.Argument, "%"+magic.Name
	switch magic.Name {
	case "!":
		name = magic.Name
	case "!!", "sx", "system", "bash", "sh", "shell":
		if magic.Cell {
			_, text, _ = strings.Cut(a.found.Units[unit].File.Text[magic.Start:], "\n")
		}
	case "conda", "cp", "mamba", "micromamba", "mv", "pip", "rm", "rmdir", "uv":
		text = magic.Name + " " + text
	default:
		return
	}
	if !magic.Cell {
		text = pythonField().ReplaceAllString(text, shell.Hole)
	}
	w, at := new(walker).start(a, a.module, ""), report.Site{Unit: unit, Start: magic.Start, End: magic.End}
	for _, command := range shell.Parse(text) {
		if command.Program != "" {
			recordCommand(&w.report, at, command.Fact(facts.Place{}, name))
		}
		for _, path := range command.Paths() {
			w.accessPath(at, path.Name, facts.File{Access: path.Access, Recursive: path.Recursive, Name: name})
		}
	}
}
