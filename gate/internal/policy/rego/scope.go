package rego

import (
	"maps"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
)

// scope is what the planner knows of the variables at one point in a body.
type scope struct {
	// constant holds the expressions so far that do not depend on the input. Its solutions
	// include every value that the known variables can have.
	constant ast.Body
	known    ast.VarSet
	varying  ast.VarSet
	// filled holds what is needed for a variable not to be empty or zero.
	filled map[ast.Var]policy.Condition
	// hoisted holds the compiler's single-use variables for operands of the form input.kind.
	hoisted map[ast.Var]string
}

func newScope() *scope {
	return &scope{
		known:   ast.NewVarSet(),
		varying: ast.NewVarSet(),
		filled:  map[ast.Var]policy.Condition{},
		hoisted: map[ast.Var]string{},
	}
}

// child returns the scope of a closure, which cannot change its parent.
func (s *scope) child() *scope {
	return &scope{
		constant: slices.Clip(s.constant),
		known:    s.known.Copy(),
		varying:  s.varying.Copy(),
		filled:   maps.Clone(s.filled),
		hoisted:  map[ast.Var]string{},
	}
}

func (s *scope) touchesVarying(expr *ast.Expr) bool {
	return len(expr.Vars(ast.VarVisitorParams{SkipRefCallHead: true}).Intersect(s.varying)) > 0
}

func (s *scope) addConstant(expr *ast.Expr) {
	s.constant = append(s.constant, expr)
	s.known.Update(expr.Vars(ast.SafetyCheckVisitorParams))
}

// addVarying notes that the variables which node binds depend on the input.
func (s *scope) addVarying(node any) {
	vars, ok := node.(ast.VarSet)
	if !ok {
		visitor := ast.NewVarVisitor().WithParams(ast.VarVisitorParams{SkipRefCallHead: true})
		visitor.Walk(node)
		vars = visitor.Vars()
	}
	s.varying.Update(vars.Diff(s.known).Diff(ast.ReservedVars))
}

// bind gives a function's parameter its possible values; nil means any.
func (s *scope) bind(parameter *ast.Term, values []*ast.Term) {
	if values == nil {
		s.addVarying(parameter)
		return
	}
	n := strconv.Itoa(len(s.constant))
	list, index := ast.VarTerm("$values"+n), ast.VarTerm("$index"+n)
	s.addConstant(ast.Equality.Expr(list, ast.ArrayTerm(values...)))
	s.addConstant(ast.Equality.Expr(parameter, ast.RefTerm(list, index)))
}

func (s *scope) fill(term *ast.Term, needs policy.Condition) {
	if name, ok := term.Value.(ast.Var); ok {
		s.filled[name] = allOf(s.filled[name], needs)
	}
}
