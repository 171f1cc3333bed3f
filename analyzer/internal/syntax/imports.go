package syntax

import "strings"

// import: ["lazy"] 'import' dotted_name ['as' NAME] (',' dotted_name ['as' NAME])* | import_from
func (p *parser) importStatement(start int, lazy bool) Stmt {
	if p.accept(tFrom) {
		return p.importFrom(start, lazy)
	}
	p.next()
	n := &Import{Lazy: lazy}
	for more := true; more; more = p.accept(tComma) {
		n.Names = append(n.Names, p.alias((*parser).dottedName))
	}
	if p.tok.kind == tFrom {
		p.failAtToken("expected the end of the statement; write 'from module import name'")
	}
	n.Pos = p.from(start)
	return n
}

// import_from: ["lazy"] 'from' ('.'* dotted_name | '.'+) 'import' imported_names
func (p *parser) importFrom(start int, lazy bool) Stmt {
	n := &ImportFrom{Lazy: lazy}
	for ; p.tok.kind == tDot || p.tok.kind == tEllipsis; p.next() {
		n.Level += len(p.text(p.tok))
	}
	if n.Level == 0 || p.tok.kind != tImport {
		n.Module = p.dottedName()
	}
	p.expect(tImport, "'import'")
	n.Names = p.importedNames()
	n.Pos = p.from(start)
	if n.Module == "__future__" && n.Level == 0 {
		if lazy {
			failAt(n, "an import from __future__ cannot be lazy")
		}
		for _, alias := range n.Names {
			p.flufl = p.flufl || alias.Name == "barry_as_FLUFL"
		}
	}
	return n
}

// imported_names: '*' | aliases | '(' aliases [','] ')'
func (p *parser) importedNames() []*Alias {
	if start := p.start(); p.accept(tStar) {
		return []*Alias{{Pos: p.from(start), Name: "*"}}
	}
	inParens := p.accept(tLParen)
	names := []*Alias{p.alias((*parser).identifier)}
	for p.accept(tComma) && (!inParens || p.tok.kind != tRParen) {
		names = append(names, p.alias((*parser).identifier))
	}
	if inParens {
		p.closeList(tRParen, "')'")
	}
	return names
}

func (p *parser) alias(name func(*parser) Identifier) *Alias {
	start := p.start()
	n := p.arena.aliases.New()
	n.Name = name(p)
	if p.accept(tAs) {
		n.AsName = p.identifier()
	}
	n.Pos = p.from(start)
	return n
}

// dotted_name: NAME ('.' NAME)*
func (p *parser) dottedName() Identifier {
	first := p.identifier()
	if p.tok.kind != tDot {
		return first
	}
	var name strings.Builder
	name.WriteString(string(first))
	for p.accept(tDot) {
		name.WriteByte('.')
		name.WriteString(string(p.identifier()))
	}
	return Identifier(name.String())
}

// checkFutureImports refuses unknown features among the imports that open a module.
func checkFutureImports(body []Stmt) {
	for i, statement := range body {
		if i == 0 && IsDocstring(statement) {
			continue
		}
		n, ok := statement.(*ImportFrom)
		if !ok || n.Module != "__future__" || n.Level > 0 {
			return
		}
		for _, alias := range n.Names {
			switch alias.Name {
			case "annotations", "absolute_import", "barry_as_FLUFL", "division", "generator_stop", "generators",
				"nested_scopes", "print_function", "unicode_literals", "with_statement":
			default:
				failAt(alias, "__future__ has no feature %s", quote(string(alias.Name)))
			}
		}
	}
}
