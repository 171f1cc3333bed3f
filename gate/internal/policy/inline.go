package policy

import (
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

// inlineCalls puts the bodies of simple functions, such as lib.finding, in the place of their
// calls. To OPA a call costs about as much as the rest of a finding.
func (b *builder) inlineCalls(body ast.Body) ast.Body {
	var inlined ast.Body
	for _, expr := range body {
		steps := ast.Body{expr}
		if function := b.inlinable(expr); function != nil {
			steps = b.inlineCalls(b.instantiate(function, expr.Operands()))
		}
		for _, step := range steps {
			inlined.Append(step)
		}
	}
	return inlined
}

// inlinable returns the function whose result expr takes, if it has one definition, whose
// parameters are plain and whose variables can all be renamed.
func (b *builder) inlinable(expr *ast.Expr) *ast.Rule {
	if !expr.IsCall() || expr.Negated || len(expr.With) > 0 {
		return nil
	}
	rules := b.rulesAt(expr.Operator())
	if len(rules) != 1 || rules[0].Else != nil || rules[0].Default || len(expr.Operands()) != len(rules[0].Head.Args)+1 {
		return nil
	}
	parameters := ast.NewVarSet()
	for _, parameter := range rules[0].Head.Args {
		name, isVar := parameter.Value.(ast.Var)
		if !isVar || parameters.Contains(name) {
			return nil
		}
		parameters.Add(name)
	}
	for name := range rules[0].Body.Vars(ast.VarVisitorParams{SkipRefCallHead: true}) {
		if !isLocal(name) && !ast.RootDocumentNames.Contains(ast.NewTerm(name)) {
			return nil
		}
	}
	return rules[0]
}

// instantiate returns the steps that bind the last operand to a function's result for the others.
func (b *builder) instantiate(function *ast.Rule, operands []*ast.Term) ast.Body {
	b.instances++
	function = function.Copy()
	given := map[ast.Var]ast.Value{}
	rename := func(name ast.Var) (ast.Value, error) {
		if argument, ok := given[name]; ok {
			return argument, nil
		} else if isLocal(name) {
			return name + ast.Var("_"+strconv.Itoa(b.instances)), nil
		}
		return name, nil
	}
	renamed := func(term *ast.Term) *ast.Term {
		value, _ := ast.TransformVars(term.Value, rename) // rename does not fail
		return ast.NewTerm(value.(ast.Value))
	}
	// Each parameter, and the result, takes its operand's place if it can. Otherwise a step unites the two.
	var steps, last ast.Body
	for i, term := range append(function.Head.Args, function.Head.Value) {
		name, isVar := term.Value.(ast.Var)
		_, isVarOperand := operands[i].Value.(ast.Var)
		isResult := i == len(operands)-1
		switch {
		case isVar && given[name] == nil && (isVarOperand || !isResult && ast.IsScalar(operands[i].Value) && !isIndexed(function, name)):
			given[name] = operands[i].Value
		case isResult:
			last.Append(ast.Equality.Expr(operands[i], renamed(term)))
		default:
			steps.Append(ast.Equality.Expr(renamed(term), operands[i]))
		}
	}
	for _, expr := range function.Body {
		if term, isTerm := expr.Terms.(*ast.Term); !isTerm || expr.Negated || !term.Equal(ast.InternedTerm(true)) {
			step, _ := ast.TransformVars(expr, rename)
			steps.Append(step.(*ast.Expr))
		}
	}
	return append(steps, last...)
}

// isIndexed reports whether a reference starts at the variable, which a constant cannot replace there.
func isIndexed(function *ast.Rule, name ast.Var) (found bool) {
	ast.WalkRefs(function, func(ref ast.Ref) bool {
		found = found || ref[0].Value.Compare(name) == 0
		return found
	})
	return found
}

// isLocal reports whether the compiler has given a variable a name that nothing else has.
func isLocal(name ast.Var) bool {
	return name.IsGenerated() || name.IsWildcard()
}
