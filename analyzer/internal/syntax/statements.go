package syntax

import (
	"github.com/go-python/gpython/ast"
)

// statements: (compound_statement | simple_statements)* until the given token
func (p *parser) statements(until kind) []Stmt {
	mark := len(p.stmts)
	for p.tok.kind != until {
		if s := p.compoundStatement(); s != nil {
			p.stmts.push(s)
		} else {
			p.simpleStatements()
		}
	}
	return p.stmts.pop(mark, &p.arena.stmtLists)
}

// simple_statements: simple_statement (';' simple_statement)* [';'] NEWLINE
func (p *parser) simpleStatements() {
	for {
		s := p.simpleStatement()
		p.stmts.push(s)
		separated := p.accept(tSemicolon)
		if p.tok.kind == tNewline {
			p.skip()
			return
		}
		if !separated {
			p.failStatementEnd(s)
		}
	}
}

func (p *parser) simpleStatement() Stmt {
	start := p.start()
	switch p.tok.kind {
	case tName:
		if p.atWord("type") && p.peek() == tName {
			return p.typeAlias()
		}
		if p.atWord("lazy") && (p.peek() == tImport || p.peek() == tFrom) {
			p.next()
			return p.importStatement(start, true)
		}
	case tImport, tFrom:
		return p.importStatement(start, false)
	case tReturn:
		return p.returnStatement()
	case tRaise:
		return p.raiseStatement()
	case tAssert:
		return p.assertStatement()
	case tDel:
		return p.deleteStatement()
	case tGlobal:
		names := p.declaredNames()
		return &Global{StmtBase: p.statementFrom(start), Names: names}
	case tNonlocal:
		names := p.declaredNames()
		return &Nonlocal{StmtBase: p.statementFrom(start), Names: names}
	case tPass:
		p.next()
		return &Pass{StmtBase: p.statementFrom(start)}
	case tBreak:
		p.next()
		return &Break{StmtBase: p.statementFrom(start)}
	case tContinue:
		p.next()
		return &Continue{StmtBase: p.statementFrom(start)}
	case tIndent:
		p.failAtToken("unexpected indent: the line before does not open a block")
	case tElif, tElse, tExcept, tFinally:
		p.failAtToken("%s does not continue any statement at this indentation", quote(p.text(p.tok)))
	}
	return p.expressionStatement()
}

func (p *parser) statementFrom(start int) ast.StmtBase { return ast.StmtBase{Pos: p.from(start)} }

// expression_statement: assigned_value | assignment | augmented assignment | annotated assignment
func (p *parser) expressionStatement() Stmt {
	start := p.start()
	e := p.valueOrMagic()
	switch p.tok.kind {
	case tAssign:
		return p.assignment(start, e)
	case tColon:
		return p.annotatedAssignment(start, e)
	case tAugAssign:
		n := &AugAssign{Target: singleTarget(e, "update"), Op: ast.OperatorNumber(p.tok.detail)}
		p.next()
		n.Value = p.assignedValue()
		n.Pos = p.from(start)
		return n
	}
	n := p.arena.exprStmts.New()
	n.Pos, n.Value = p.from(start), e
	return n
}

// valueOrMagic puts the statements that a magic runs before the one being parsed.
func (p *parser) valueOrMagic() Expr {
	if p.tok.kind != tMagic {
		return p.assignedValue()
	}
	start, end := p.start(), int(p.tok.end)
	statements, value, err := p.magic(start, end)
	if err != nil {
		panic(err)
	}
	for _, s := range statements {
		p.stmts.push(s)
	}
	p.next()
	if value == nil {
		value = WithSpan(new(Magic), start, end)
	}
	return value
}

// assignment: (targets '=')+ assigned_value
func (p *parser) assignment(start int, e Expr) Stmt {
	mark := len(p.exprs)
	for p.accept(tAssign) {
		p.exprs.push(target(e, ast.Store))
		e = p.valueOrMagic()
	}
	n := p.arena.assigns.New()
	n.Pos, n.Targets, n.Value = p.from(start), p.popExprs(mark), e
	return n
}

// annotated_assignment: single_target ':' expression ['=' assigned_value]
func (p *parser) annotatedAssignment(start int, e Expr) Stmt {
	if p.peek() == tNewline {
		p.failAtToken("unexpected ':': only a statement such as if, for or def opens a block")
	}
	n := &AnnAssign{Target: singleTarget(e, "annotate")}
	if !isParenthesized(e, start) {
		_, n.Simple = e.(*Name)
		if p.src[start] == '(' && opensWithTarget(e, start) {
			failAt(e, "cannot annotate this target; remove the parentheses at its start")
		}
	}
	p.next()
	n.Annotation = p.expression()
	if p.accept(tAssign) {
		n.Value = p.valueOrMagic()
	}
	n.Pos = p.from(start)
	return n
}

// opensWithTarget recognises (a).b, where CPython commits to (a) as the thing annotated.
func opensWithTarget(e Expr, start int) bool {
	for !isParenthesized(e, start) {
		switch n := e.(type) {
		case *Attribute:
			e = n.Value
		case *Subscript:
			e = n.Value
		case *Call:
			e = n.Func
		default:
			return false
		}
	}
	return isSingleTarget(e)
}

func isSingleTarget(e Expr) bool {
	switch e.(type) {
	case *Name, *Attribute, *Subscript:
		return true
	}
	return false
}

func singleTarget(e Expr, verb string) Expr {
	if !isSingleTarget(e) {
		failAt(e, "cannot %s %s; expected a name, attribute or subscript", verb, describe(e))
	}
	return target(e, ast.Store)
}

// target turns what was parsed as a value into something assigned or deleted.
func target(e Expr, context ast.ExprContext) Expr {
	var items []Expr
	switch n := e.(type) {
	case *Name:
		n.Ctx = context
	case *Attribute:
		n.Ctx = context
	case *Subscript:
		n.Ctx = context
	case *Tuple:
		n.Ctx, items = context, n.Elts
	case *List:
		n.Ctx, items = context, n.Elts
	case *Starred:
		if context == ast.Del {
			failAt(e, "cannot delete a starred expression")
		}
		n.Ctx = context
		target(n.Value, context)
	default:
		if context == ast.Del {
			singleTarget(e, "delete")
		}
		singleTarget(e, "assign to")
	}
	for _, item := range items {
		target(item, context)
	}
	return e
}

// starTarget parses one target, stopping before 'in'.
func (p *parser) starTarget() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.bitwiseOr()
}

// loop_targets: star_target (',' star_target)* [','] 'in'
func (p *parser) loopTargets() Expr {
	e := target(p.tupleOf((*parser).starTarget), ast.Store)
	p.expect(tIn, "'in' after the loop's variables")
	return e
}

// delete: 'del' target (',' target)* [',']
func (p *parser) deleteStatement() Stmt {
	start := p.start()
	p.next()
	n := &Delete{Targets: p.moreItems(p.starTarget(), (*parser).starTarget)}
	for _, e := range n.Targets {
		target(e, ast.Del)
	}
	n.Pos = p.from(start)
	return n
}

// return: 'return' [star_expressions]
func (p *parser) returnStatement() Stmt {
	n, start := p.arena.returns.New(), p.start()
	p.next()
	if startsExpression[p.tok.kind] {
		n.Value = p.starExpressions()
	}
	n.Pos = p.from(start)
	return n
}

// raise: 'raise' [expression ['from' expression]]
func (p *parser) raiseStatement() Stmt {
	start := p.start()
	p.next()
	n := p.arena.raises.New()
	if n.Exc = p.optionalExpression(); n.Exc != nil && p.accept(tFrom) {
		n.Cause = p.expression()
	}
	n.Pos = p.from(start)
	return n
}

// assert: 'assert' expression [',' expression]
func (p *parser) assertStatement() Stmt {
	start := p.start()
	p.next()
	n := &Assert{Test: p.expression()}
	if p.accept(tComma) {
		n.Msg = p.expression()
	}
	n.Pos = p.from(start)
	return n
}

// declaration: ('global' | 'nonlocal') NAME (',' NAME)*
func (p *parser) declaredNames() []Identifier {
	p.next()
	names := []Identifier{p.identifier()}
	for p.accept(tComma) {
		names = append(names, p.identifier())
	}
	return names
}

// type_alias: "type" NAME [type_params] '=' expression
func (p *parser) typeAlias() Stmt {
	start := p.start()
	p.next()
	n := &TypeAlias{Name: p.name(), TypeParams: p.typeParams()}
	n.Name.Ctx = ast.Store
	p.expect(tAssign, "'='")
	n.Value = p.expression()
	n.Pos = p.from(start)
	return n
}
