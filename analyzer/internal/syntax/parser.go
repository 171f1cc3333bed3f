package syntax

import (
	"strings"
	"sync"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/slab"
)

// parser descends recursively, with the production above each method.
// Like the lexer, it reports an error by panicking with an *Error.
type parser struct {
	lexer
	arena *Arena
	magic func(start, end int) ([]Stmt, Expr, *Error)

	tok     token // tokens[index]
	index   int
	lastEnd int // of the last token that was not layout

	exprs    stack[Expr]
	stmts    stack[Stmt]
	args     stack[*Arg]
	keywords stack[*Keyword]

	depth int  // of right-nested expressions
	links int  // nodes that a loop, not recursion, put above another
	flufl bool // from __future__ import barry_as_FLUFL swaps != for <>
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(arena *Arena, text string, options Options) *parser {
	p := parsers.Get().(*parser)
	p.arena, p.magic = arena, options.Magic
	p.src, p.ipython = text, options.Magic != nil
	if options.Expression {
		p.pos = len(text) - len(strings.TrimLeft(text, " \t"))
	}
	return p
}

const keptEntries = 1 << 15

// recycle keeps the buffers of a parser that finished, unless a huge input stretched them.
func (p *parser) recycle() {
	if max(cap(p.tokens), cap(p.comments)) > keptEntries {
		return
	}
	*p = parser{
		lexer: lexer{tokens: p.tokens[:0], comments: p.comments[:0], indents: p.indents[:0], brackets: p.brackets[:0]},
		exprs: slab.Emptied(p.exprs), stmts: slab.Emptied(p.stmts), args: slab.Emptied(p.args), keywords: slab.Emptied(p.keywords),
	}
	parsers.Put(p)
}

// next moves past a token that belongs to the node being parsed.
func (p *parser) next() {
	p.lastEnd = int(p.tok.end)
	p.skip()
}

// skip moves past a token without extending any node over it.
func (p *parser) skip() {
	p.index++
	if p.index == len(p.tokens) {
		p.tokens, p.index = p.tokens[:0], 0
		p.scan()
	}
	p.tok = p.tokens[p.index]
}

// peek returns the kind of the token after the current one.
func (p *parser) peek() kind {
	if p.index+1 == len(p.tokens) {
		p.scan()
	}
	return p.tokens[p.index+1].kind
}

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k kind, what string) {
	if !p.accept(k) {
		p.expected(what)
	}
}

// closeList expects the bracket that ends a comma-separated list.
func (p *parser) closeList(k kind, closer string) {
	if !p.accept(k) {
		p.expectedInList(closer)
	}
}

func (p *parser) text(t token) string { return p.src[t.start:t.end] }

func (p *parser) start() int { return int(p.tok.start) }

// from returns the span from start to the end of the last token read.
func (p *parser) from(start int) ast.Pos { return at(start, p.lastEnd) }

// atWord reports whether the current token is the given soft keyword.
func (p *parser) atWord(word string) bool {
	return p.tok.kind == tName && p.text(p.tok) == word
}

func (p *parser) identifier() Identifier {
	if p.tok.kind != tName {
		p.expected("a name")
	}
	name := p.text(p.tok)
	if p.tok.detail == nonASCII {
		name = normalizeName(name, p.start())
	}
	p.next()
	return Identifier(name)
}

func (p *parser) popExprs(mark int) []Expr { return p.exprs.pop(mark, &p.arena.exprLists) }

// descend counts one level of recursion that no bracket bounds. The caller decrements depth.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		failLimit(p.start(), int(p.tok.end), "the expression is nested", maxDepth)
	}
}

// link counts the length-th node of a chain such as a+b+c, a.b.c or elif.
func (p *parser) link(length int) {
	p.links++
	if length > maxHeight {
		failHeight(p.start(), int(p.tok.end))
	}
}

func failHeight(start, end int) {
	failLimit(start, end, "a chain of operators, calls or elif branches makes the syntax tree", maxHeight)
}

// checkHeight measures the tree if chains within chains could have made it too high.
func (p *parser) checkHeight(body []Stmt) {
	const recursiveHeight = 2*maxDepth + 20*(maxBrackets+maxBlocks)
	if p.links+recursiveHeight <= maxHeight {
		return
	}
	height := 0
	var measure func(Node)
	measure = func(n Node) {
		if height++; height > maxHeight {
			start, _ := Span(n)
			failHeight(start, start)
		}
		Children(n, measure)
		height--
	}
	for _, statement := range body {
		measure(statement)
	}
}
