package syntax

import (
	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"
)

// eval: expression (',' expression)* [','] NEWLINE EOF
func (p *parser) evalInput() []Stmt {
	statement, start := new(ExprStmt), p.start()
	statement.Value = p.tupleOf((*parser).expression)
	statement.Pos = p.from(start)
	p.expect(tNewline, "the end of the expression")
	if p.tok.kind != tEOF {
		p.expected("the end of the expression")
	}
	return []Stmt{statement}
}

// tupleOf parses item (',' item)* [','], which is a tuple if it has a comma.
func (p *parser) tupleOf(item func(*parser) Expr) Expr {
	start := p.start()
	first := item(p)
	if p.tok.kind != tComma {
		return first
	}
	return p.tuple(start, p.moreItems(first, item))
}

// moreItems parses (',' item)* [','] after first.
func (p *parser) moreItems(first Expr, item func(*parser) Expr) []Expr {
	mark := len(p.exprs)
	p.exprs.push(first)
	for p.accept(tComma) && startsExpression[p.tok.kind] {
		p.exprs.push(item(p))
	}
	return p.popExprs(mark)
}

func (p *parser) tuple(start int, items []Expr) *Tuple {
	n := p.arena.tuples.New()
	n.Pos, n.Elts, n.Ctx = p.from(start), items, ast.Load
	return n
}

// star_expressions: star_expression (',' star_expression)* [',']
func (p *parser) starExpressions() Expr { return p.tupleOf((*parser).starExpression) }

// star_expression: '*' bitwise_or | expression
func (p *parser) starExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.expression()
}

// star_named_expression: '*' bitwise_or | named_expression
func (p *parser) starNamedExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.namedExpression()
}

func (p *parser) starred(operand func(*parser) Expr) *Starred {
	start := p.start()
	p.next()
	n := &Starred{Value: operand(p), Ctx: ast.Load}
	n.Pos = p.from(start)
	return n
}

// assigned_value: yield_expression | star_expressions
func (p *parser) assignedValue() Expr {
	if p.tok.kind == tYield {
		return p.yield()
	}
	return p.starExpressions()
}

// yield_expression: 'yield' 'from' expression | 'yield' [star_expressions]
func (p *parser) yield() Expr {
	start := p.start()
	p.next()
	if p.accept(tFrom) {
		n := &YieldFrom{Value: p.expression()}
		n.Pos = p.from(start)
		return n
	}
	n := new(Yield)
	if startsExpression[p.tok.kind] {
		n.Value = p.starExpressions()
	}
	n.Pos = p.from(start)
	return n
}

// named_expression: NAME ':=' expression | expression
func (p *parser) namedExpression() Expr {
	start := p.start()
	e := p.expression()
	if p.tok.kind != tWalrus {
		return e
	}
	target, ok := e.(*Name)
	if !ok || isParenthesized(e, start) {
		failAt(e, "expected a plain name before ':='")
	}
	p.next()
	target.Ctx = ast.Store
	n := &NamedExpr{Target: target, Value: p.expression()}
	n.Pos = p.from(start)
	return n
}

// isParenthesized reports whether e, parsed from start, was wrapped in parentheses that are not its own.
func isParenthesized(e Expr, start int) bool {
	own, _ := Span(e)
	return own != start
}

// isBareWalrus reports whether e is name := value without parentheses.
func isBareWalrus(e Expr, start int) bool {
	_, ok := e.(*NamedExpr)
	return ok && !isParenthesized(e, start)
}

// expression: disjunction ['if' disjunction 'else' expression] | lambda
func (p *parser) expression() Expr {
	if p.tok.kind == tLambda {
		return p.lambda()
	}
	start := p.start()
	body := p.binary(precOr)
	if !p.accept(tIf) {
		return body
	}
	p.descend()
	n := &IfExp{Body: body, Test: p.binary(precOr)}
	p.expect(tElse, "'else' after the condition")
	n.Orelse = p.expression()
	n.Pos = p.from(start)
	p.depth--
	return n
}

// lambda: 'lambda' [parameters] ':' expression
func (p *parser) lambda() Expr {
	n, start := new(Lambda), p.start()
	p.descend()
	p.next()
	n.Args, n.PosOnly = p.parameters(tColon)
	p.closeList(tColon, "':'")
	n.Body = p.expression()
	n.Pos = p.from(start)
	p.depth--
	return n
}

func (p *parser) bitwiseOr() Expr { return p.binary(precBitOr) }

// binary parses operands joined by operators of at least the given precedence.
func (p *parser) binary(lowest precedence) Expr {
	start := p.start()
	var left Expr
	if p.tok.kind == tName {
		left = p.trailers(start, p.name())
	} else {
		left = p.operand(lowest)
	}
	for length := 1; ; length++ {
		switch level := infix[p.tok.kind].precedence; {
		case level < lowest:
			return left
		case level == precCompare:
			left = p.comparison(start, left)
		case level <= precAnd:
			left = p.boolean(start, left)
		default:
			p.link(length)
			left = p.arithmetic(start, left)
		}
	}
}

func (p *parser) arithmetic(start int, left Expr) Expr {
	operator := infix[p.tok.kind]
	p.next()
	n := p.arena.binOps.New()
	n.Left, n.Op = left, ast.OperatorNumber(operator.operator)
	if operator.precedence == precPower {
		p.descend()
		n.Right = p.binary(precUnary)
		p.depth--
	} else {
		n.Right = p.binary(operator.precedence + 1)
	}
	n.Pos = p.from(start)
	return n
}

// disjunction: conjunction ('or' conjunction)+, and likewise for 'and'
func (p *parser) boolean(start int, first Expr) Expr {
	k, mark := p.tok.kind, len(p.exprs)
	p.exprs.push(first)
	for p.accept(k) {
		p.exprs.push(p.binary(infix[k].precedence + 1))
	}
	n := p.arena.boolOps.New()
	n.Pos, n.Op, n.Values = p.from(start), ast.BoolOpNumber(infix[k].operator), p.popExprs(mark)
	return n
}

// comparison: bitwise_or (compare_operator bitwise_or)+
func (p *parser) comparison(start int, left Expr) Expr {
	n, mark := p.arena.compares.New(), len(p.exprs)
	for infix[p.tok.kind].precedence == precCompare {
		if operator := p.compareOperator(); n.Ops == nil {
			n.Ops = compareOperators[operator : operator+1 : operator+1]
		} else {
			n.Ops = append(n.Ops, operator)
		}
		p.exprs.push(p.bitwiseOr())
	}
	n.Pos, n.Left, n.Comparators = p.from(start), left, p.popExprs(mark)
	return n
}

// compareOperators backs the Ops of every comparison that has only one.
var compareOperators = [...]ast.CmpOp{0, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot, ast.In, ast.NotIn}

func (p *parser) compareOperator() ast.CmpOp {
	switch {
	case p.accept(tIn):
		return ast.In
	case p.accept(tNot):
		p.expect(tIn, "'in' after 'not'")
		return ast.NotIn
	case p.accept(tIs):
		if p.accept(tNot) {
			return ast.IsNot
		}
		return ast.Is
	}
	operator := ast.CmpOp(p.tok.detail)
	if operator == ast.NotEq && (p.text(p.tok) == "<>") != p.flufl {
		if p.flufl {
			p.expected("'<>' after importing barry_as_FLUFL")
		}
		p.failAtToken("'<>' is Python 2; write '!='")
	}
	p.next()
	return operator
}

// operand: 'not' inversion | ('+' | '-' | '~') factor | 'await' primary | primary
func (p *parser) operand(lowest precedence) Expr {
	switch p.tok.kind {
	case tNot:
		if lowest > precNot {
			p.failAtToken("'not' after an operator needs parentheses")
		}
		return p.unary(ast.Not, precNot)
	case tMinus:
		return p.unary(ast.USub, precUnary)
	case tPlus:
		return p.unary(ast.UAdd, precUnary)
	case tTilde:
		return p.unary(ast.Invert, precUnary)
	case tAwait:
		start := p.start()
		p.next()
		n := &Await{Value: p.primary()}
		n.Pos = p.from(start)
		return n
	}
	return p.primary()
}

func (p *parser) unary(operator ast.UnaryOpNumber, level precedence) Expr {
	start := p.start()
	p.descend()
	p.next()
	n := p.arena.unaryOps.New()
	n.Op, n.Operand = operator, p.binary(level)
	n.Pos = p.from(start)
	p.depth--
	return n
}

// primary: atom ('.' NAME | '(' arguments ')' | '[' slices ']')*
func (p *parser) primary() Expr {
	start := p.start()
	return p.trailers(start, p.atom())
}

func (p *parser) trailers(start int, e Expr) Expr {
	for length := 1; ; length++ {
		switch p.tok.kind {
		case tDot:
			e = p.attribute(start, e)
		case tLParen:
			n := p.arena.calls.New()
			n.Func = e
			n.Args, n.Keywords = p.arguments(true)
			n.Pos, e = p.from(start), n
		case tLBracket:
			n := p.arena.subscripts.New()
			n.Value, n.Slice, n.Ctx = e, p.slices(), ast.Load
			n.Pos, e = p.from(start), n
		default:
			return e
		}
		p.link(length)
	}
}

func (p *parser) attribute(start int, value Expr) Expr {
	p.next()
	n := p.arena.attributes.New()
	n.Value, n.Attr, n.Ctx = value, p.identifier(), ast.Load
	n.Pos = p.from(start)
	return n
}

func (p *parser) name() *Name {
	n := p.arena.names.New()
	n.Pos = at(p.start(), int(p.tok.end))
	n.Id, n.Ctx = p.identifier(), ast.Load
	return n
}

// atom: NAME | NUMBER | strings | 'None' | 'True' | 'False' | '...' | a display in brackets
func (p *parser) atom() Expr {
	switch p.tok.kind {
	case tName:
		return p.name()
	case tString, tFStringStart:
		return p.strings()
	case tNumber:
		return p.number()
	case tNone:
		return p.constant(py.None)
	case tTrue:
		return p.constant(py.True)
	case tFalse:
		return p.constant(py.False)
	case tLParen:
		return p.parenthesized()
	case tLBracket:
		return p.list()
	case tLBrace:
		return p.dictOrSet()
	}
	n, start := new(Ellipsis), p.start()
	p.expect(tEllipsis, "an expression")
	n.Pos = p.from(start)
	return n
}

func (p *parser) number() *Num {
	n, start := p.arena.nums.New(), p.start()
	n.Kind, n.Text = NumKind(p.tok.detail), p.text(p.tok)
	p.expect(tNumber, "a number")
	n.Pos = p.from(start)
	return n
}

func (p *parser) constant(value py.Object) Expr {
	n := p.arena.constants.New()
	n.Pos, n.Value = at(p.start(), int(p.tok.end)), value
	p.next()
	return n
}
