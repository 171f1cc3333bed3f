package syntax

import (
	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/internal/source"
)

// compoundStatement returns nil if the line holds simple statements.
func (p *parser) compoundStatement() Stmt {
	start := p.start()
	switch p.tok.kind {
	case tIf:
		return p.ifStatement()
	case tDef, tClass, tAt:
		return p.definition()
	case tFor:
		return p.forStatement(start, false)
	case tWhile:
		return p.whileStatement()
	case tTry:
		return p.tryStatement()
	case tWith:
		return p.withStatement(start, false)
	case tAsync:
		return p.asyncStatement()
	case tName:
		if p.atWord("match") && p.lineEndsInColon() {
			return p.matchStatement()
		}
	}
	return nil
}

// async: 'async' (function | for | with)
func (p *parser) asyncStatement() Stmt {
	if p.peek() == tDef {
		return p.definition()
	}
	start := p.start()
	p.next()
	if p.tok.kind == tFor {
		return p.forStatement(start, true)
	}
	if p.tok.kind != tWith {
		p.expected("'def', 'for' or 'with' after 'async'")
	}
	return p.withStatement(start, true)
}

// block: ':' (NEWLINE INDENT statements DEDENT | simple_statements)
func (p *parser) block(owner string) []Stmt {
	p.colon()
	if p.tok.kind != tNewline {
		mark := len(p.stmts)
		p.simpleStatements()
		return p.stmts.pop(mark, &p.arena.stmtLists)
	}
	p.indent(owner)
	body := p.statements(tDedent)
	p.skip()
	return body
}

func (p *parser) colon() {
	if p.tok.kind == tAssign {
		p.failAtToken("expected ':', found '='; write '==' to compare")
	}
	p.expect(tColon, "':'")
}

// indent moves past NEWLINE INDENT.
func (p *parser) indent(owner string) {
	p.skip()
	if p.tok.kind != tIndent {
		p.failAtToken("expected an indented block after '%s'", owner)
	}
	p.skip()
}

func (p *parser) elseBlock() []Stmt {
	if !p.accept(tElse) {
		return nil
	}
	if p.tok.kind == tIf {
		p.failAtToken("expected ':' after 'else'; write 'elif' for 'else if'")
	}
	return p.block("else")
}

// if: 'if' named_expression block ('elif' named_expression block)* ['else' block]
func (p *parser) ifStatement() Stmt {
	first := p.branch("if")
	last, length := first, 0
	for ; p.tok.kind == tElif; length++ {
		p.link(length)
		mark := len(p.stmts)
		next := p.branch("elif")
		p.stmts.push(next)
		last.Orelse, last = p.stmts.pop(mark, &p.arena.stmtLists), next
	}
	last.Orelse = p.elseBlock()
	// Every branch reaches to the end of the last.
	for n := first; ; n = n.Orelse[0].(*If) {
		start, _ := Span(n)
		if n.Pos = p.from(start); n == last {
			return first
		}
	}
}

func (p *parser) branch(keyword string) *If {
	n, start := p.arena.ifs.New(), p.start()
	p.next()
	n.Test = p.namedExpression()
	n.Body = p.block(keyword)
	n.Pos = p.from(start)
	return n
}

// while: 'while' named_expression block ['else' block]
func (p *parser) whileStatement() Stmt {
	start := p.start()
	p.next()
	n := &While{Test: p.namedExpression(), Body: p.block("while"), Orelse: p.elseBlock()}
	n.Pos = p.from(start)
	return n
}

// for: 'for' loop_targets star_expressions block ['else' block]
func (p *parser) forStatement(start int, async bool) Stmt {
	p.next()
	n := p.arena.fors.New()
	n.Async = async
	n.Target = p.loopTargets()
	n.Iter = p.starExpressions()
	n.Body = p.block("for")
	n.Orelse = p.elseBlock()
	n.Pos = p.from(start)
	return n
}

// with: 'with' ('(' with_item (',' with_item)* [','] ')' | with_item (',' with_item)*) block
func (p *parser) withStatement(start int, async bool) Stmt {
	p.next()
	n := &With{Async: async}
	var firstTry *Error
	if p.tok.kind == tLParen {
		firstTry = p.speculate(func() { n.Items = p.withItems(true) })
	}
	if firstTry == nil && n.Items == nil {
		n.Items = p.withItems(false)
	} else if n.Items == nil {
		if err := source.Attempt(func() { n.Items = p.withItems(false) }); err != nil {
			panic(furthest(firstTry, err))
		}
	}
	n.Body = p.block("with")
	n.Pos = p.from(start)
	return n
}

func furthest(a, b *Error) *Error {
	if a.Start > b.Start {
		return a
	}
	return b
}

// speculate goes back to the current token if parse fails. Only a with statement
// needs it, and none can stand inside another's items, so no token is read more than twice.
func (p *parser) speculate(parse func()) *Error {
	p.scanLine() // so that no token is dropped meanwhile
	saved := *p
	err := source.Attempt(parse)
	if err != nil {
		p.tok, p.index, p.lastEnd, p.depth = saved.tok, saved.index, saved.lastEnd, saved.depth
		p.exprs, p.args, p.keywords = p.exprs[:len(saved.exprs)], p.args[:len(saved.args)], p.keywords[:len(saved.keywords)]
	}
	return err
}

// scanLine makes the lexer finish the logical line.
func (p *parser) scanLine() {
	for p.inLine {
		p.scan()
	}
}

// lineEndsInColon tells a match statement from a use of the name match.
func (p *parser) lineEndsInColon() bool {
	p.scanLine()
	return p.tokens[len(p.tokens)-2].kind == tColon
}

// with_item: expression ['as' star_target]
func (p *parser) withItems(inParens bool) []*WithItem {
	if inParens {
		p.next()
	}
	var items []*WithItem
	for {
		start := p.start()
		item := &WithItem{ContextExpr: p.expression()}
		if p.accept(tAs) {
			item.OptionalVars = target(p.starTarget(), ast.Store)
		}
		item.Pos = p.from(start)
		items = append(items, item)
		if !p.accept(tComma) || inParens && p.tok.kind == tRParen {
			break
		}
	}
	if inParens {
		p.closeList(tRParen, "')'")
	}
	if p.tok.kind != tColon {
		p.expected("':'")
	}
	return items
}

// try: 'try' block (handler+ ['else' block] ['finally' block] | 'finally' block)
func (p *parser) tryStatement() Stmt {
	n, start := p.arena.tries.New(), p.start()
	p.next()
	n.Body = p.block("try")
	for p.tok.kind == tExcept {
		star := p.peek() == tStar
		if len(n.Handlers) > 0 && star != n.Star {
			p.failAtToken("one 'try' cannot have both 'except' and 'except*'")
		}
		n.Star = star
		n.Handlers = append(n.Handlers, p.handler())
	}
	if n.Handlers != nil {
		n.Orelse = p.elseBlock()
	}
	if p.accept(tFinally) {
		n.Finalbody = p.block("finally")
	} else if n.Handlers == nil {
		p.expected("'except' or 'finally' after the 'try' block")
	}
	n.Pos = p.from(start)
	return n
}

// handler: 'except' ['*'] [expression 'as' NAME | expression (',' expression)* [',']] block
func (p *parser) handler() *ExceptHandler {
	n, start := p.arena.handlers.New(), p.start()
	p.next()
	if p.accept(tStar) || p.tok.kind != tColon && p.tok.kind != tNewline {
		typeStart := p.start()
		n.ExprType = p.expression()
		if p.accept(tAs) {
			n.Name = p.identifier()
		} else if p.tok.kind == tComma {
			n.ExprType = p.tuple(typeStart, p.moreItems(n.ExprType, (*parser).expression))
			if p.tok.kind == tAs {
				failAt(n.ExprType, "several exception types need parentheses before 'as'")
			}
		}
	}
	n.Body = p.block("except")
	n.Pos = p.from(start)
	return n
}
