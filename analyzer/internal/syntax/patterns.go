package syntax

import "github.com/go-python/gpython/ast"

// match: "match" star_named_expressions ':' NEWLINE INDENT case+ DEDENT
func (p *parser) matchStatement() Stmt {
	start := p.start()
	p.next()
	n := &Match{Subject: p.tupleOf((*parser).starNamedExpression)}
	if _, ok := n.Subject.(*Starred); ok {
		failAt(n.Subject, "a starred subject needs a comma after it")
	}
	p.colon()
	if p.tok.kind != tNewline {
		p.expected("the end of the line")
	}
	p.indent("match")
	for p.tok.kind != tDedent {
		n.Cases = append(n.Cases, p.matchCase())
	}
	p.skip()
	n.Pos = p.from(start)
	return n
}

// case: "case" (pattern | sequence_items) ['if' named_expression] block
func (p *parser) matchCase() *MatchCase {
	n, start := new(MatchCase), p.start()
	if !p.atWord("case") {
		p.expected("'case'")
	}
	p.next()
	patternStart := p.start()
	if items, isSequence := p.sequenceItems(); isSequence {
		n.Pattern = p.sequence(patternStart, items)
	} else {
		n.Pattern = items[0]
	}
	if p.accept(tIf) {
		n.Guard = p.namedExpression()
	}
	n.Body = p.block("case")
	n.Pos = p.from(start)
	return n
}

func (p *parser) sequence(start int, items []Pattern) Pattern {
	n := &MatchSequence{Patterns: items}
	n.Pos = p.from(start)
	return n
}

// sequenceItems parses patterns outside square brackets, where only a comma makes a sequence.
func (p *parser) sequenceItems() (items []Pattern, isSequence bool) {
	items, isSequence = p.starPatterns()
	if _, ok := items[0].(*MatchStar); ok && !isSequence {
		failAt(items[0], "a starred pattern needs a comma after it")
	}
	return items, isSequence
}

// star_patterns: star_pattern (',' star_pattern)* [',']
func (p *parser) starPatterns() (items []Pattern, hasComma bool) {
	items = []Pattern{p.starPattern()}
	for p.accept(tComma) {
		hasComma = true
		if !startsExpression[p.tok.kind] {
			break
		}
		items = append(items, p.starPattern())
	}
	return items, hasComma
}

// star_pattern: '*' NAME | pattern
func (p *parser) starPattern() Pattern {
	start := p.start()
	if !p.accept(tStar) {
		return p.pattern()
	}
	n := new(MatchStar)
	if p.atWord("_") {
		p.next()
	} else {
		n.Name = p.identifier()
	}
	n.Pos = p.from(start)
	return n
}

// pattern: closed_pattern ('|' closed_pattern)* ['as' NAME]
func (p *parser) pattern() Pattern {
	start := p.start()
	pattern := p.closedPattern()
	if p.tok.kind == tPipe {
		n := &MatchOr{Patterns: []Pattern{pattern}}
		for p.accept(tPipe) {
			n.Patterns = append(n.Patterns, p.closedPattern())
		}
		n.Pos, pattern = p.from(start), n
	}
	if p.accept(tAs) {
		n := &MatchAs{Pattern: pattern, Name: p.captureName()}
		n.Pos, pattern = p.from(start), n
	}
	return pattern
}

func (p *parser) captureName() Identifier {
	if p.atWord("_") {
		p.expected("a name to bind")
	}
	return p.identifier()
}

// closed_pattern: literal | name_pattern | '(' [star_patterns] ')' | '[' [star_patterns] ']' | mapping_pattern
func (p *parser) closedPattern() Pattern {
	start := p.start()
	var items []Pattern
	switch {
	case p.tok.kind == tName:
		return p.namePattern()
	case p.tok.kind == tLBrace:
		return p.mappingPattern()
	case p.accept(tLBracket):
		if p.tok.kind != tRBracket {
			items, _ = p.starPatterns()
		}
		p.closeList(tRBracket, "']'")
		return p.sequence(start, items)
	case p.accept(tLParen):
		isSequence := true
		if p.tok.kind != tRParen {
			items, isSequence = p.sequenceItems()
		}
		p.closeList(tRParen, "')'")
		if !isSequence {
			return items[0]
		}
		return p.sequence(start, items)
	}
	n := &MatchValue{Value: p.literal()}
	n.Pos = p.from(start)
	return n
}

// literal: signed_number [('+' | '-') NUMBER] | strings | 'None' | 'True' | 'False'
func (p *parser) literal() Expr {
	switch p.tok.kind {
	case tString, tFStringStart, tNone, tTrue, tFalse:
		return p.atom()
	case tNumber, tMinus, tPlus:
	default:
		p.expected("a pattern")
	}
	start := p.start()
	value, number := p.signedNumber()
	if p.tok.kind != tPlus && p.tok.kind != tMinus {
		return value
	}
	n := &BinOp{Left: value, Op: ast.OperatorNumber(infix[p.tok.kind].operator)}
	p.next()
	imaginary := p.number()
	n.Pos, n.Right = p.from(start), imaginary
	if number.Kind == Imaginary || imaginary.Kind != Imaginary {
		failAt(n, "expected a complex number such as 1+2j; a pattern cannot compute")
	}
	return n
}

// signed_number: ['+' | '-'] NUMBER
func (p *parser) signedNumber() (Expr, *Num) {
	start, operator := p.start(), ast.USub
	if p.accept(tPlus) {
		operator = ast.UAdd
	} else if !p.accept(tMinus) {
		number := p.number()
		return number, number
	}
	number := p.number()
	n := &UnaryOp{Op: operator, Operand: number}
	n.Pos = p.from(start)
	return n, number
}

// name_pattern: '_' | NAME | dotted_value | class_pattern
func (p *parser) namePattern() Pattern {
	start := p.start()
	if next := p.peek(); p.atWord("_") || next != tDot && next != tLParen {
		n := new(MatchAs)
		if p.atWord("_") {
			p.next()
		} else {
			n.Name = p.identifier()
		}
		n.Pos = p.from(start)
		return n
	}
	value := p.dottedValue()
	if p.tok.kind == tLParen {
		return p.classPattern(start, value)
	}
	n := &MatchValue{Value: value}
	n.Pos = p.from(start)
	return n
}

// dotted_value: NAME ('.' NAME)*
func (p *parser) dottedValue() Expr {
	start := p.start()
	var value Expr = p.name()
	for length := 1; p.tok.kind == tDot; length++ {
		p.link(length)
		value = p.attribute(start, value)
	}
	return value
}

// class_pattern: dotted_value '(' (pattern ',')* (NAME '=' pattern ',')* ')'
func (p *parser) classPattern(start int, class Expr) Pattern {
	n := &MatchClass{Cls: class}
	p.next()
	for p.tok.kind != tRParen {
		switch {
		case p.tok.kind == tName && p.peek() == tAssign:
			n.KwdAttrs = append(n.KwdAttrs, p.identifier())
			p.next()
			n.KwdPatterns = append(n.KwdPatterns, p.pattern())
		case n.KwdAttrs != nil:
			failAt(p.pattern(), "a positional pattern cannot follow a keyword pattern")
		default:
			n.Patterns = append(n.Patterns, p.pattern())
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.closeList(tRParen, "')'")
	n.Pos = p.from(start)
	return n
}

// mapping_pattern: '{' ((literal | dotted_value) ':' pattern ',')* ['**' NAME [',']] '}'
func (p *parser) mappingPattern() Pattern {
	n, start := new(MatchMapping), p.start()
	p.next()
	for p.tok.kind != tRBrace && n.Rest == "" {
		if p.accept(tDoubleStar) {
			n.Rest = p.captureName()
		} else {
			if p.tok.kind == tName && p.peek() == tDot {
				n.Keys = append(n.Keys, p.dottedValue())
			} else {
				n.Keys = append(n.Keys, p.literal())
			}
			p.expect(tColon, "':' after the key")
			n.Patterns = append(n.Patterns, p.pattern())
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.closeList(tRBrace, "'}'")
	n.Pos = p.from(start)
	return n
}
