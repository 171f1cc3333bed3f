package rewrite

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/document"
	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

func importStatement(module, name string) string {
	if root, _, _ := strings.Cut(module, "."); root != name {
		return "import " + module + " as " + name
	}
	return "import " + module
}

// importAtTop returns a name for the module at the call. If the document has
// none, it adds an import to those that open the call's unit.
func (r *rewriter) importAtTop(c call, module string) string {
	if name := r.names.available(c, module); name != "" {
		return name
	}
	name := module
	for !r.names.canBind(name, module, false) || r.names.mayBeUnbound(name, c) {
		name += "_"
	}
	edit, ok := r.headerEdit(c, importStatement(module, name))
	if !ok || edit.Start > c.start {
		return ""
	}
	if key := (insertion{r.units[c.unit].Tree.Body[0], module, name}); !r.inserted[key] {
		r.inserted[key] = true
		r.edits[c.unit] = append(r.edits[c.unit], edit)
	}
	r.names.bindModule(name, module, false)
	if !hasOwnScope(r.units[c.unit]) {
		r.names.addImport(module, topImport{name, c.unit, edit.Start})
	}
	return name
}

// hasOwnScope recognises a cell such as %%timeit, whose imports later cells do not see.
func hasOwnScope(unit document.Unit) bool {
	return document.HoldsMagic(unit.Tree.Body[0]) && unit.Magics[0].Cell
}

// headerEdit puts a statement after the unit's docstring and opening imports.
func (r *rewriter) headerEdit(c call, statement string) (source.Edit, bool) {
	unit, text := r.units[c.unit], r.text(c)
	body := unit.Tree.Body
	if len(unit.Magics) > 0 && unit.Magics[0].Cell && !r.isPlainPython(c, statementStart(text, body[0])) {
		// Nothing may come before a cell magic.
		if hasOwnScope(unit) {
			body = body[0].(*syntax.If).Body
		}
		if statementStart(text, body[0]) < unit.Magics[0].End {
			return source.Edit{}, false
		}
	}
	header := slices.IndexFunc(body, func(s syntax.Stmt) bool { return !isImport(s) && (s != body[0] || !syntax.IsDocstring(s)) })
	if header > 0 {
		start, end := syntax.Span(body[header-1])
		if size := strings.IndexByte(text[end:statementStart(text, body[header])], '\n'); size >= 0 && text[end+size-1] != '\\' {
			return source.Edit{Start: end + size, End: end + size, Text: "\n" + margin(text, start) + statement}, true
		}
	}
	return r.editBefore(c, body[header], statement), true
}

func isImport(s syntax.Stmt) bool {
	switch s.(type) {
	case *syntax.Import, *syntax.ImportFrom:
		return true
	}
	return false
}

// importBefore imports the module just before the call's statement, where the
// call would have imported it, and returns the name. It returns "" if there is no such place.
func (r *rewriter) importBefore(c call, module string) string {
	start := statementStart(r.text(c), c.statement)
	_, isBranch := c.statement.(*syntax.If)
	if c.optional || c.inBody || isBranch && !strings.HasPrefix(r.text(c)[start:], "if") || !r.isPlainPython(c, start) {
		return ""
	}
	root, _, dotted := strings.Cut(module, ".")
	name := root
	for !r.names.canBind(name, root, c.inFunction) {
		if name += "_"; dotted {
			return ""
		}
	}
	// A name that only these imports bind is bound anew before each use, so it stays free for the next.
	key := insertion{c.statement, module, name}
	if !r.inserted[key] {
		r.inserted[key] = true
		r.edits[c.unit] = append(r.edits[c.unit], r.editBefore(c, c.statement, importStatement(module, name)))
	}
	if _, isTop := slices.BinarySearchFunc(r.units[c.unit].Tree.Body, c.statement, bySpan); isTop {
		r.names.bindModule(name, root, false)
		r.names.addImport(module, topImport{name, c.unit, start})
	}
	return name
}

type insertion struct {
	before       syntax.Stmt
	module, name string
}

func bySpan(a, b syntax.Stmt) int {
	startA, _ := syntax.Span(a)
	startB, _ := syntax.Span(b)
	return startA - startB
}

// editBefore inserts a statement before another: on a line of its own if that one starts its line.
func (r *rewriter) editBefore(c call, next syntax.Stmt, statement string) source.Edit {
	text := r.text(c)
	start := statementStart(text, next)
	lineStart, prefix := strings.LastIndexByte(text[:start], '\n')+1, margin(text, start)
	if !r.isPlainPython(c, start) {
		start = lineStart + len(prefix)
	}
	if lineStart+len(prefix) < start || strings.HasSuffix(text[:lineStart], "\\\n") {
		return source.Edit{Start: start, End: start, Text: statement + "; "}
	}
	// A waiver above a statement must stay next to it.
	for above := lineStart; above > 0; {
		previous := strings.LastIndexByte(text[:above-1], '\n') + 1
		if !r.hasComment(c, previous+len(prefix), previous+len(prefix)+1) {
			break
		}
		if strings.Contains(text[previous:above], "gate:") {
			lineStart = previous
		}
		above = previous
	}
	return source.Edit{Start: lineStart, End: lineStart, Text: prefix + statement + "\n"}
}

// margin returns what stands before the code on the line of offset: indentation, quote marks and prompts.
func margin(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	if prompt := strings.TrimRight(line, " "); strings.HasSuffix(prompt, "]:") && strings.HasPrefix(strings.TrimLeft(line, " \t>"), "In [") {
		return line
	}
	return line[:len(line)-len(strings.TrimLeft(line, " \t>."))]
}

// statementStart includes the decorators.
func statementStart(text string, s syntax.Stmt) int {
	var decorators []syntax.Expr
	switch s := s.(type) {
	case *syntax.FunctionDef:
		decorators = s.DecoratorList
	case *syntax.ClassDef:
		decorators = s.DecoratorList
	}
	if len(decorators) == 0 {
		start, _ := syntax.Span(s)
		return start
	}
	start, _ := syntax.Span(decorators[0])
	return strings.LastIndexByte(text[:start], '@')
}

// isPlainPython reports whether no magic shares the line of offset.
func (r *rewriter) isPlainPython(c call, offset int) bool {
	magics, text := r.units[c.unit].Magics, r.text(c)
	i, _ := slices.BinarySearchFunc(magics, offset, func(m document.Magic, offset int) int { return m.End - offset })
	return i == len(magics) || magics[i].Start > offset && strings.Contains(text[offset:magics[i].Start], "\n")
}
