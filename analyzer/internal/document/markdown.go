package document

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

// goldmark spends time and memory on every open block at every line, so both are bounded.
const (
	maxMarkdownDepth = 64
	maxMarkdownSteps = 2_000_000
)

func (d *Document) readMarkdown(data []byte) {
	file, err := source.DecodeUTF8(string(data))
	var fences []fence
	if err == nil {
		fences, err = pythonFences(file.Text)
	}
	if err != nil {
		d.refuse(file, err)
		return
	}
	reader := &ipython{arena: d.arena}
	for _, fence := range fences {
		read := reader.cell
		if fence.transcript || startsWithPrompt(fence.text.String()) {
			read = reader.transcript
		}
		c := fence.read(read)
		if !fence.isPython && !looksLikePython(c) && (c.err == nil || !c.err.Limit) {
			start := fence.pieces[0].start
			line, _, _ := strings.Cut(file.Text[start:], "\n")
			c = unread(fence.label, start, start+len(line))
		}
		d.Units = append(d.Units, c.unit(0, file))
	}
}

// looksLikePython tells code from what only happens to parse, as "rm -rf /tmp/x" and a program's output do.
func looksLikePython(c code) (found bool) {
	for _, statement := range c.body {
		syntax.Walk(statement, func(n syntax.Node) bool {
			switch n.(type) {
			case *syntax.ExprStmt, *syntax.AnnAssign:
			case syntax.Stmt, *syntax.Call:
				found = true
			}
			return !found
		})
	}
	return found && c.err == nil
}

// fence is a block that is labelled as Python, or that a reader might run: a shell's, or one without a label.
type fence struct {
	*excerpt
	label                string
	isPython, transcript bool
}

func pythonFences(markdown string) ([]fence, *source.Error) {
	data := []byte(markdown)
	var root ast.Node
	if err := source.Attempt(func() { root = blockParser().Parse(data) }); err != nil {
		return nil, err
	}
	var fences []fence
	// The walk's function returns no error.
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		block, ok := n.(*ast.CodeBlock)
		if !ok || !entering || block.CodeBlockKind != ast.CodeBlockKindFenced {
			return ast.WalkContinue, nil
		}
		if f, mayRun := fenceOf(block.Info.Str(data)); mayRun {
			if f.excerpt = fenceText(markdown, block); f.isPython || strings.TrimSpace(f.text.String()) != "" {
				fences = append(fences, f)
			}
		}
		return ast.WalkContinue, nil
	})
	if len(fences) > maxUnits {
		return nil, tooManyUnits("Python fences")
	}
	return fences, nil
}

func fenceText(markdown string, block *ast.CodeBlock) *excerpt {
	e := new(excerpt)
	for _, line := range block.Value.Segments() {
		if line.Padding > 0 { // what is left of a tab that also indents the fence
			e.put(strings.Repeat(" ", line.Padding), line.Start, line.Start)
		}
		e.take(markdown, line.Start, line.Stop)
	}
	return e
}

// fenceOf reads info strings such as py, python title="a", python:a.py, {python} and {code-cell} ipython3.
func fenceOf(info string) (f fence, mayRun bool) {
	info = strings.ToLower(info)
	for _, directive := range []string{"{code-cell}", "{code-block}", "{code}"} {
		info = strings.TrimPrefix(info, directive)
	}
	info = strings.TrimLeft(info, "{. \t")
	rest := strings.TrimLeftFunc(info, func(r rune) bool { return unicode.IsLetter(r) || r == '-' })
	switch f.label = info[:len(info)-len(rest)]; f.label {
	case "python", "py", "ipython":
		f.isPython = true
	case "pycon", "python-repl", "python-console", "doctest":
		f.isPython, f.transcript = true, true
	case "", "sh", "bash", "zsh", "fish", "shell", "shell-session", "console", "terminal", "powershell", "pwsh", "ps", "bat", "cmd":
	default:
		return f, false
	}
	return f, true
}

// blockParser reads block structure only. It knows no HTML, so that a fence
// right after a tag such as <details> or <answer> is still found.
func blockParser() parser.Parser {
	steps := new(int)
	var parsers []util.PrioritizedValue[parser.BlockParser]
	for i, p := range []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
		parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
		parser.NewBlockquoteParser(), parser.NewParagraphParser(),
	} {
		parsers = append(parsers, util.Prioritized[parser.BlockParser](limitedParser{p, steps}, i))
	}
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(parsers...))
}

// limitedParser stops the parse at a limit. goldmark has no way to return an error, so it panics with one.
type limitedParser struct {
	parser.BlockParser
	steps *int
}

func (p limitedParser) step(reader text.Reader, context parser.Context) {
	var message string
	if *p.steps++; *p.steps > maxMarkdownSteps {
		message = "the Markdown has too many lines and blocks; split the file"
	} else if len(context.OpenedBlocks()) > maxMarkdownDepth {
		message = fmt.Sprintf("Markdown blocks are nested more than %d levels deep", maxMarkdownDepth)
	} else {
		return
	}
	_, line := reader.Position()
	panic(&source.Error{Start: line.Start, End: line.Start, Message: message, Limit: true})
}

func (p limitedParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	p.step(reader, context)
	return p.BlockParser.Open(parent, reader, context)
}

func (p limitedParser) Continue(node ast.Node, reader text.Reader, context parser.Context) parser.State {
	p.step(reader, context)
	return p.BlockParser.Continue(node, reader, context)
}
