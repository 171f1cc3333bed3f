package syntax

import "github.com/go-python/gpython/ast"

// parenthesized: '(' [yield_expression | named_expression | tuple items | generator] ')'
func (p *parser) parenthesized() Expr {
	start := p.start()
	p.next()
	if p.accept(tRParen) {
		return p.tuple(start, nil)
	}
	if p.tok.kind == tYield {
		e := p.yield()
		p.expect(tRParen, "')'")
		return e
	}
	var first Expr
	if starStart := p.start(); p.accept(tStar) {
		star := &Starred{Value: p.unpacked(true), Ctx: ast.Load}
		star.Pos, first = p.from(starStart), star
		if p.tok.kind == tRParen {
			failAt(star, "a starred expression in parentheses needs a comma after it")
		}
	} else {
		first = p.namedExpression()
	}
	switch {
	case p.atGenerator():
		return p.comprehension(start, &Comp{Kind: GeneratorExp, Elt: first}, tRParen, "')'")
	case p.tok.kind == tComma:
		items := p.moreItems(first, (*parser).starNamedExpression)
		p.closeList(tRParen, "')'")
		return p.tuple(start, items)
	}
	p.closeList(tRParen, "')'")
	return first
}

// unpacked parses what follows * or ** in a display. That is a bitwise_or,
// except that a generator or a dictionary comprehension may unpack any expression.
func (p *parser) unpacked(mayBeComprehension bool) Expr {
	if !mayBeComprehension {
		return p.bitwiseOr()
	}
	start := p.start()
	e := p.expression()
	switch n := e.(type) {
	case *BoolOp, *Compare, *IfExp, *Lambda:
	case *UnaryOp:
		if n.Op != ast.Not {
			return e
		}
	default:
		return e
	}
	if !isParenthesized(e, start) && !p.atGenerator() {
		failAt(e, "this expression needs parentheses to be unpacked")
	}
	return e
}

func (p *parser) atGenerator() bool { return p.tok.kind == tFor || p.tok.kind == tAsync }

// list: '[' [star_named_expression (for_if_clauses | more items)] ']'
func (p *parser) list() Expr {
	start := p.start()
	p.next()
	n := p.arena.lists.New()
	n.Ctx = ast.Load
	if p.tok.kind != tRBracket {
		first := p.starNamedExpression()
		if p.atGenerator() {
			return p.comprehension(start, &Comp{Kind: ListComp, Elt: first}, tRBracket, "']'")
		}
		n.Elts = p.moreItems(first, (*parser).starNamedExpression)
	}
	p.closeList(tRBracket, "']'")
	n.Pos = p.from(start)
	return n
}

// dict_or_set: '{' [pairs | star_named_expressions | either with for_if_clauses] '}'
func (p *parser) dictOrSet() Expr {
	start := p.start()
	p.next()
	if p.tok.kind == tRBrace || p.tok.kind == tDoubleStar {
		return p.dict(start, nil)
	}
	firstStart := p.start()
	first := p.starNamedExpression()
	if _, isStarred := first.(*Starred); p.tok.kind == tColon && !isStarred && !isBareWalrus(first, firstStart) {
		return p.dict(start, first)
	}
	if p.atGenerator() {
		return p.comprehension(start, &Comp{Kind: SetComp, Elt: first}, tRBrace, "'}'")
	}
	n := &Set{Elts: p.moreItems(first, (*parser).starNamedExpression)}
	p.closeList(tRBrace, "'}'")
	n.Pos = p.from(start)
	return n
}

// pair: '**' bitwise_or | expression ':' expression
//
// The first key has been read, unless it is nil.
func (p *parser) dict(start int, key Expr) Expr {
	mark := len(p.exprs)
	for ; key != nil || p.tok.kind != tRBrace; key = nil {
		first := len(p.exprs) == mark
		var value Expr
		if key == nil && p.accept(tDoubleStar) {
			value = p.unpacked(first)
		} else {
			if key == nil {
				key = p.expression()
			}
			p.expect(tColon, "':' after the dictionary key")
			value = p.expression()
		}
		if first && p.atGenerator() {
			if key == nil {
				key, value = value, nil
			}
			return p.comprehension(start, &Comp{Kind: DictComp, Elt: key, Value: value}, tRBrace, "'}'")
		}
		p.exprs.push(key)
		p.exprs.push(value)
		if !p.accept(tComma) {
			break
		}
	}
	p.closeList(tRBrace, "'}'")
	n := new(Dict)
	n.Keys, n.Values = unzip(p.popExprs(mark))
	n.Pos = p.from(start)
	return n
}

// unzip rearranges key, value, key, value... into two lists.
func unzip(pairs []Expr) (keys, values []Expr) {
	count := len(pairs) / 2
	values = make([]Expr, count)
	for i := range count {
		pairs[i], values[i] = pairs[2*i], pairs[2*i+1]
	}
	return pairs[:count:count], values
}

func (p *parser) comprehension(start int, n *Comp, closer kind, what string) Expr {
	n.Generators = p.generators()
	p.expect(closer, what)
	n.Pos = p.from(start)
	return n
}

// for_if_clauses: (['async'] 'for' targets 'in' disjunction ('if' disjunction)*)+
func (p *parser) generators() []*Generator {
	var generators []*Generator
	for p.atGenerator() {
		start := p.start()
		n := &Generator{Async: p.accept(tAsync)}
		p.expect(tFor, "'for' after 'async'")
		n.Target = p.loopTargets()
		n.Iter = p.binary(precOr)
		mark := len(p.exprs)
		for p.accept(tIf) {
			p.exprs.push(p.binary(precOr))
		}
		n.Pos, n.Ifs = p.from(start), p.popExprs(mark)
		generators = append(generators, n)
	}
	return generators
}

// slices: '[' slice (',' slice)* [','] ']'
func (p *parser) slices() Expr {
	p.next()
	start := p.start()
	e := p.slice()
	if _, isStarred := e.(*Starred); isStarred || p.tok.kind == tComma {
		mark := len(p.exprs)
		p.exprs.push(e)
		for p.accept(tComma) && p.tok.kind != tRBracket {
			p.exprs.push(p.slice())
		}
		e = p.tuple(start, p.popExprs(mark))
	}
	p.closeList(tRBracket, "']'")
	return e
}

// slice: [expression] ':' [expression] [':' [expression]] | named_expression | '*' expression
func (p *parser) slice() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).expression)
	}
	start := p.start()
	var lower Expr
	if p.tok.kind != tColon {
		lower = p.namedExpression()
		if p.tok.kind != tColon || isBareWalrus(lower, start) {
			return lower
		}
	}
	p.next()
	n := &Slice{Lower: lower, Upper: p.optionalExpression()}
	if p.accept(tColon) {
		n.Step = p.optionalExpression()
	}
	n.Pos = p.from(start)
	return n
}

func (p *parser) optionalExpression() Expr {
	if !startsExpression[p.tok.kind] {
		return nil
	}
	return p.expression()
}

// arguments: '(' [argument (',' argument)* [',']] ')' | generator
func (p *parser) arguments(allowGenerator bool) ([]Expr, []*Keyword) {
	open := p.start()
	p.next()
	exprMark, keywordMark := len(p.exprs), len(p.keywords)
	named, unpacked := false, false
	for p.tok.kind != tRParen {
		switch {
		case p.tok.kind == tDoubleStar:
			unpacked = true
			p.keywords.push(p.keyword())
		case p.tok.kind == tName && p.peek() == tAssign:
			named = true
			p.keywords.push(p.keyword())
		default:
			e := p.positional(named, unpacked)
			if p.atGenerator() {
				if !allowGenerator || named || len(p.exprs) > exprMark {
					failAt(e, "a generator expression needs its own parentheses here")
				}
				p.exprs.push(p.comprehension(open, &Comp{Kind: GeneratorExp, Elt: e}, tRParen, "')' after the generator expression"))
				return p.popExprs(exprMark), nil
			}
			p.exprs.push(e)
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.closeList(tRParen, "')'")
	return p.popExprs(exprMark), p.keywords.pop(keywordMark, &p.arena.keywordLists)
}

// positional: '*' expression | named_expression
func (p *parser) positional(afterNamed, afterUnpacked bool) Expr {
	if p.tok.kind == tStar {
		if afterUnpacked {
			p.failAtToken("*arguments must come before **arguments")
		}
		return p.starred((*parser).expression)
	}
	if p.tok.kind >= firstKeyword && p.peek() == tAssign {
		p.expected("the name of an argument")
	}
	e := p.namedExpression()
	if p.tok.kind == tAssign {
		failAt(e, "expected a plain name before '='; write '==' to compare")
	}
	if afterNamed || afterUnpacked {
		failAt(e, "a positional argument cannot follow a keyword argument")
	}
	return e
}

// keyword: NAME '=' expression | '**' expression
func (p *parser) keyword() *Keyword {
	n, start := p.arena.keywords.New(), p.start()
	if p.tok.kind == tName {
		n.Arg = p.identifier()
	}
	p.next()
	n.Value = p.expression()
	n.Pos = p.from(start)
	return n
}
