package policy

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// factsFirst speeds up "some name in names; some fact in input.kind[name]". As written, that
// tries each of perhaps a hundred names. Put before it, the expression input.kind[name], which
// the second one implies, tries only the few names that the input has.
func (b *builder) factsFirst(body ast.Body) ast.Body {
	var reordered ast.Body
	for i, expr := range body {
		if i+1 < len(body) {
			if guard := b.impliedLookup(expr, body[i+1]); guard != nil {
				reordered.Append(ast.NewExpr(guard))
			}
		}
		reordered.Append(expr)
	}
	return reordered
}

// impliedLookup returns input.kind[key] for the pair "value = constant[key]; _ = input.kind[key][_]",
// or nil. Over a set, key and value are the same.
func (b *builder) impliedLookup(choice, lookup *ast.Expr) *ast.Term {
	source, target := assignedRef(choice), assignedRef(lookup)
	if len(source) < 2 || len(target) < 4 || kindOf(target) == "" || b.dependsOnInput(source) {
		return nil
	}
	collection, key := source[:len(source)-1], source[len(source)-1]
	if _, isVar := key.Value.(ast.Var); !isVar || !collection.IsGround() || len(b.rulesAt(collection)) == 0 {
		return nil
	}
	if !target[2].Equal(key) {
		values, _ := constants(b.compiler, nil, ast.NewTerm(collection), buildDeadline) // define reports an error
		isSet := slices.ContainsFunc(values, func(value *ast.Term) bool { _, ok := value.Value.(ast.Set); return ok })
		if !isSet || !target[2].Equal(choice.Operand(0)) {
			return nil
		}
	}
	return ast.RefTerm(target[0], target[1], key).Copy()
}

// assignedRef returns ref for an expression "x = ref", or nil.
func assignedRef(expr *ast.Expr) ast.Ref {
	if !expr.IsEquality() || expr.Negated {
		return nil
	}
	ref, _ := expr.Operand(1).Value.(ast.Ref)
	return ref
}
