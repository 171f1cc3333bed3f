package syntax

// definition: ('@' named_expression NEWLINE)* (function | class)
func (p *parser) definition() Stmt {
	mark := len(p.exprs)
	for p.accept(tAt) {
		p.exprs.push(p.namedExpression())
		if p.tok.kind != tNewline {
			p.expected("the end of the line after the decorator")
		}
		p.skip()
	}
	decorators := p.popExprs(mark)
	if p.tok.kind == tClass {
		return p.class(decorators)
	}
	return p.function(decorators)
}

// function: ['async'] 'def' NAME [type_params] '(' [parameters] ')' ['->' expression] block
func (p *parser) function(decorators []Expr) Stmt {
	n, start := p.arena.functions.New(), p.start()
	n.DecoratorList, n.Async = decorators, p.accept(tAsync)
	p.expect(tDef, "'def' or 'class' after the decorator")
	n.Name = p.identifier()
	n.TypeParams = p.typeParams()
	p.expect(tLParen, "'(' after the function's name")
	n.Args, n.PosOnly = p.parameters(tRParen)
	p.closeList(tRParen, "')'")
	if p.accept(tArrow) {
		n.Returns = p.expression()
	}
	n.Body = p.block("def")
	n.Pos = p.from(start)
	return n
}

// class: 'class' NAME [type_params] [arguments] block
func (p *parser) class(decorators []Expr) Stmt {
	n, start := p.arena.classes.New(), p.start()
	p.next()
	n.DecoratorList, n.Name = decorators, p.identifier()
	n.TypeParams = p.typeParams()
	if p.tok.kind == tLParen {
		n.Bases, n.Keywords = p.arguments(false)
	}
	n.Body = p.block("class")
	n.Pos = p.from(start)
	return n
}

// parameters: [positional_parameters] ['*' [parameter] keyword_parameters] ['**' parameter [',']]
//
// The closer is ')' for a function and ':' for a lambda, which has no annotations.
func (p *parser) parameters(closer kind) (n *Arguments, posOnly int) {
	n, start := p.arena.arguments.New(), p.start()
	posOnly = p.positionalParameters(n, closer)
	if star := p.tok; p.accept(tStar) {
		if p.tok.kind != tComma && p.tok.kind != closer {
			n.Vararg = p.parameter(closer, (*parser).starExpression)
		}
		p.endParameter(closer)
		p.keywordParameters(n, closer)
		if n.Vararg == nil && n.Kwonlyargs == nil {
			fail(int(star.start), int(star.end), "expected a named parameter after the bare '*'")
		}
	}
	if p.accept(tDoubleStar) {
		n.Kwarg = p.parameter(closer, (*parser).expression)
		p.endParameter(closer)
		if p.tok.kind != closer {
			p.failAtToken("no parameter can follow the ** parameter")
		}
	}
	if p.tok.kind != closer {
		p.expected("a parameter's name")
	}
	n.Pos = at(start, max(start, p.lastEnd))
	return n, posOnly
}

// positional_parameters: (parameter ['=' expression] ',' | '/' ',')*
func (p *parser) positionalParameters(n *Arguments, closer kind) (posOnly int) {
	argMark, defaultMark := len(p.args), len(p.exprs)
	for ; p.tok.kind == tName || p.tok.kind == tSlash; p.endParameter(closer) {
		if p.tok.kind == tSlash {
			if posOnly > 0 || len(p.args) == argMark {
				p.failAtToken("'/' may stand once, after at least one parameter")
			}
			posOnly = len(p.args) - argMark
			p.next()
			continue
		}
		arg := p.parameter(closer, (*parser).expression)
		p.args.push(arg)
		if p.accept(tAssign) {
			p.exprs.push(p.expression())
		} else if len(p.exprs) > defaultMark {
			failAt(arg, "a parameter without a default cannot follow one with a default")
		}
	}
	n.Args, n.Defaults = p.args.pop(argMark, &p.arena.argLists), p.popExprs(defaultMark)
	return posOnly
}

// keyword_parameters: (parameter ['=' expression] ',')*
func (p *parser) keywordParameters(n *Arguments, closer kind) {
	argMark, defaultMark := len(p.args), len(p.exprs)
	for ; p.tok.kind == tName; p.endParameter(closer) {
		p.args.push(p.parameter(closer, (*parser).expression))
		var value Expr
		if p.accept(tAssign) {
			value = p.expression()
		}
		p.exprs.push(value)
	}
	n.Kwonlyargs, n.KwDefaults = p.args.pop(argMark, &p.arena.argLists), p.popExprs(defaultMark)
}

// parameter: NAME [':' annotation]
func (p *parser) parameter(closer kind, annotation func(*parser) Expr) *Arg {
	n, start := p.arena.args.New(), p.start()
	n.Arg = p.identifier()
	if closer == tRParen && p.accept(tColon) {
		n.Annotation = annotation(p)
	}
	n.Pos = p.from(start)
	return n
}

func (p *parser) endParameter(closer kind) {
	switch {
	case p.accept(tComma), p.tok.kind == closer:
	case closer == tColon:
		p.expected("',' or ':'")
	default:
		p.expected("',' or ')'")
	}
}

// type_params: '[' type_param (',' type_param)* [','] ']'
func (p *parser) typeParams() []*TypeParam {
	if !p.accept(tLBracket) {
		return nil
	}
	params := []*TypeParam{p.typeParam()}
	for p.accept(tComma) && p.tok.kind != tRBracket {
		params = append(params, p.typeParam())
	}
	p.closeList(tRBracket, "']'")
	return params
}

// type_param: NAME [':' expression] ['=' expression] | '*' NAME ['=' star_expression] | '**' NAME ['=' expression]
func (p *parser) typeParam() *TypeParam {
	n, start := new(TypeParam), p.start()
	if p.tok.kind == tStar || p.tok.kind == tDoubleStar {
		n.Stars = len(p.text(p.tok))
		p.next()
	}
	n.Name = p.identifier()
	if n.Stars == 0 && p.accept(tColon) {
		n.Bound = p.expression()
	}
	switch {
	case !p.accept(tAssign):
	case n.Stars == 1:
		n.Default = p.starExpression()
	default:
		n.Default = p.expression()
	}
	n.Pos = p.from(start)
	return n
}
