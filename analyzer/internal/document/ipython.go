package document

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// maxMagicDepth bounds magics within magics, each level of which reads the rest again.
const maxMagicDepth = 4

// ipython reads text as IPython does.
type ipython struct {
	arena *syntax.Arena
	depth int
	count int // of magics and expansions so far, each of which is a parse of its own
}

// tooMany counts one magic or expansion.
func (r *ipython) tooMany() *syntax.Error {
	if r.count++; r.count > maxUnits {
		return tooManyUnits("magics and expansions")
	}
	return nil
}

// unit makes a unit of what was read from file.
func (c code) unit(number int, file *source.File) Unit {
	unit := Unit{Cell: number, File: file, Err: c.err, Magics: c.magics}
	if c.err == nil {
		slices.SortFunc(c.comments, func(a, b syntax.Comment) int { return a.Start - b.Start })
		unit.Tree = &syntax.Tree{Body: c.body, Comments: c.comments}
	}
	return unit
}

// firstCodeLine skips blank lines and comments.
func firstCodeLine(text string) string {
	for line := range strings.Lines(text) {
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			return line
		}
	}
	return ""
}

func indentation(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

var (
	firstPrompt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[ \t]*(>>>|In \[\d*\]:)( |$)`) })
	laterPrompt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[ \t]*(\.{3,}: ?|\.\.\.( |$))`) })
)

func startsWithPrompt(text string) bool {
	line := strings.TrimSpace(firstCodeLine(text))
	return (strings.HasPrefix(line, ">>>") || strings.HasPrefix(line, "In [")) && firstPrompt().MatchString(line)
}

// pasted reads a cell that may have been copied from a session, prompts and all.
func (r *ipython) pasted(text string) code {
	if !startsWithPrompt(text) {
		return r.cell(text)
	}
	return trimLines(text, func(line string) int {
		return max(len(firstPrompt().FindString(line)), len(laterPrompt().FindString(line)))
	}).read(r.cell)
}

// transcript reads the input of a session, and leaves out what the session printed.
func (r *ipython) transcript(text string) code {
	inInput := false
	return trimLines(text, func(line string) int {
		prompt := firstPrompt().FindString(line)
		if prompt == "" && inInput {
			prompt = laterPrompt().FindString(line)
		}
		if inInput = prompt != ""; !inInput {
			return -1
		}
		return len(prompt)
	}).read(r.cell)
}

// cell reads a cell, which may be indented as a whole.
func (r *ipython) cell(text string) code {
	margin := indentation(firstCodeLine(text))
	if margin == "" {
		return r.unindented(text)
	}
	return trimLines(text, func(line string) int {
		if strings.HasPrefix(line, margin) {
			return len(margin)
		}
		return 0
	}).read(r.unindented)
}

func (r *ipython) unindented(text string) code {
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	if line, _, _ := strings.Cut(text[start:], "\n"); strings.HasPrefix(line, "%%") && !isHelp(line) {
		if start == 0 {
			return r.cellMagic(text) // spares a walk of the whole cell
		}
		return tail(text, start).read(r.cellMagic)
	}
	return r.statements(text)
}

// statements reads Python with line magics in it.
func (r *ipython) statements(text string) code {
	var c code
	tree, err := r.arena.Parse(text, syntax.Options{Magic: func(start, end int) ([]syntax.Stmt, syntax.Expr, *syntax.Error) {
		magic := joinLines(text, start, end).read(r.lineMagic)
		c.comments, c.magics = append(c.comments, magic.comments...), append(c.magics, magic.magics...)
		// As in x = %time f(), a magic that ends in an expression has its value.
		if last := len(magic.body) - 1; last >= 0 {
			if value, ok := magic.body[last].(*syntax.ExprStmt); ok {
				return magic.body[:last], value.Value, magic.err
			}
		}
		return magic.body, nil, magic.err
	}})
	if c.err = err; err == nil {
		c.body, c.comments = tree.Body, append(c.comments, tree.Comments...)
	}
	return c
}

// joinLines puts a space for each backslash that continues a magic.
func joinLines(text string, start, end int) *excerpt {
	e := new(excerpt)
	for {
		i := strings.Index(text[start:end], "\\\n")
		if i < 0 {
			return e.take(text, start, end)
		}
		e.take(text, start, start+i).put(" ", start+i, start+i+1)
		start += i + len("\\\n")
	}
}

// inner reads the Python that a magic holds.
func (r *ipython) inner(text string) code {
	if r.depth == maxMagicDepth {
		return code{err: &syntax.Error{Message: fmt.Sprintf("magics are nested more than %d levels deep", maxMagicDepth), Limit: true}}
	}
	r.depth++
	defer func() { r.depth-- }()
	return r.pasted(text)
}

// automagics are the common magics that IPython runs without a % when a cell is that one line.
const automagics = " alias cat cd clear conda config cp env history less ll load load_ext ls mamba man matplotlib" +
	" micromamba mkdir more mv pip prun pwd pylab reload_ext rerun reset rm rmdir run sc set_env sx system time timeit uv who whos "

// automagicName returns the magic that a cell would run if nothing else had its name.
func automagicName(text string) string {
	line := strings.TrimSpace(text)
	name, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	if strings.Contains(line, "\n") || !strings.Contains(automagics, " "+name+" ") || strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ",") {
		return ""
	}
	return name
}

func (r *ipython) automagic(text string) code {
	start := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return new(excerpt).put("%", start, start).take(text, start, len(text)).read(r.statements)
}

// addBindings notes the names that statements bind in the notebook's own scope, and forgets those that they may delete.
func addBindings(names map[syntax.Identifier]bool, unit Unit) {
	var nestedEnd int
	visit := func(n syntax.Node) bool {
		start, end := syntax.Span(n)
		bind := func(name syntax.Identifier) { names[name] = names[name] || start >= nestedEnd }
		switch n := n.(type) {
		case *syntax.Name:
			switch n.Ctx {
			case ast.Store:
				bind(n.Id)
			case ast.Del:
				delete(names, n.Id)
			}
		case *syntax.FunctionDef:
			bind(n.Name)
			nestedEnd = max(nestedEnd, end)
		case *syntax.ClassDef:
			bind(n.Name)
			nestedEnd = max(nestedEnd, end)
		case *syntax.Comp, *syntax.Lambda:
			nestedEnd = max(nestedEnd, end)
		case *syntax.Alias:
			bind(cmp.Or(n.AsName, n.Name))
		}
		return true
	}
	if unit.Tree != nil {
		for _, statement := range unit.Tree.Body {
			syntax.Walk(statement, visit)
		}
	}
	for _, magic := range unit.Magics {
		if magic.Name == "xdel" || strings.HasPrefix(magic.Name, "reset") {
			clear(names)
		}
	}
}
