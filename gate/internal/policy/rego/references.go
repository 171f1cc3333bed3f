package rego

import (
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/suggest"
)

// checkReferences finds the mistyped names that OPA's type checker lets pass, each of which would
// silently keep a rule from firing: a field of a function's argument, and a missing document.
func checkReferences(compiler *ast.Compiler, data documents) error {
	c := fieldChecker{compiler: compiler, failed: map[*ast.Term]error{}, passed: map[*ast.Term]bool{}}
	var err error
	for _, module := range Modules(compiler.Modules).InOrder() {
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, func(ref ast.Ref) bool {
				if err == nil && ref[0].Equal(ast.DefaultRootDocument) && len(RulesAt(compiler, ref)) == 0 && !data.mayHold(ref) {
					err = policy.ErrorAt(rule.Location, "no policy defines %s, and no data file holds it", ref.GroundPrefix())
				}
				return false
			})
			if len(rule.Head.Args) == 0 {
				c.rule(rule, nil)
			}
		}
	}
	for _, selector := range c.order {
		if err == nil && !c.passed[selector] {
			err = c.failed[selector]
		}
	}
	return err
}

// fieldChecker follows the types of facts through variables and into functions. A function may
// take several kinds of fact, so a field is wrong only if no call's argument can have it.
type fieldChecker struct {
	compiler *ast.Compiler
	failed   map[*ast.Term]error
	passed   map[*ast.Term]bool
	order    []*ast.Term
	calls    int
}

// variables holds the known types; the others are absent.
type variables map[ast.Var]reflect.Type

func (c *fieldChecker) rule(rule *ast.Rule, args []reflect.Type) {
	for ; rule != nil; rule = rule.Else {
		vars := variables{}
		for i, parameter := range rule.Head.Args {
			if name, ok := parameter.Value.(ast.Var); ok {
				vars[name] = args[i]
			}
		}
		c.body(vars, rule.Body)
	}
}

func (c *fieldChecker) body(vars variables, body ast.Body) {
	ast.WalkExprs(body, func(expr *ast.Expr) bool {
		switch terms := expr.Terms.(type) {
		case *ast.Term:
			c.typeOf(vars, terms)
		case *ast.Every:
			if name, ok := terms.Value.Value.(ast.Var); ok {
				vars[name] = elementOf(c.typeOf(vars, terms.Domain))
			}
		case []*ast.Term:
			c.call(vars, expr)
		}
		return false
	})
}

func (c *fieldChecker) call(vars variables, expr *ast.Expr) {
	var args []reflect.Type
	for _, operand := range expr.Operands() {
		args = append(args, c.typeOf(vars, operand))
	}
	if expr.IsEquality() {
		for i, operand := range expr.Operands() {
			if name, ok := operand.Value.(ast.Var); ok && vars[name] == nil {
				vars[name] = args[1-i]
			}
		}
	}
	if len(args) == 4 && expr.Operator().Equal(ast.ObjectGet.Ref()) && expr.Operand(2).Equal(ast.InternedEmptyArray) {
		_, isPath := expr.Operand(1).Value.(*ast.Array)
		if name, ok := expr.Operand(3).Value.(ast.Var); ok && !isPath {
			vars[name] = c.selected(args[0], expr.Operand(1))
		}
	}
	for _, rule := range RulesAt(c.compiler, expr.Operator()) {
		if c.calls++; c.calls > maxPlanSteps {
			c.order = nil // not every call was seen, so nothing is certain
			return
		}
		c.rule(rule, args)
	}
}

// typeOf returns the Go type that a term's value was encoded from, or nil.
func (c *fieldChecker) typeOf(vars variables, term *ast.Term) reflect.Type {
	switch value := term.Value.(type) {
	case ast.Var:
		if term.Equal(ast.InputRootDocument) {
			return reflect.TypeFor[policy.Input]()
		}
		return vars[value]
	case ast.Ref:
		typ := c.typeOf(vars, value[0])
		for _, selector := range value[1:] {
			typ = c.selected(typ, selector)
		}
		return typ
	}
	return nil
}

func (c *fieldChecker) selected(typ reflect.Type, selector *ast.Term) reflect.Type {
	name, isName := selector.Value.(ast.String)
	if typ == nil || typ.Kind() != reflect.Struct || !isName {
		c.passed[selector] = true
		return elementOf(typ)
	}
	fields := policy.FieldsOf(typ)
	if i := slices.IndexFunc(fields, func(f policy.Field) bool { return f.Name == string(name) }); i >= 0 {
		c.passed[selector] = true
		return fields[i].Type
	}
	if c.failed[selector] == nil && c.calls <= maxPlanSteps {
		var known []string
		for _, f := range fields {
			known = append(known, f.Name)
		}
		c.failed[selector] = policy.ErrorAt(selector.Location, "%w", suggest.Unknown("field", string(name), known))
		c.order = append(c.order, selector)
	}
	return nil
}

func elementOf(typ reflect.Type) reflect.Type {
	if typ != nil && (typ.Kind() == reflect.Slice || typ.Kind() == reflect.Map) {
		return typ.Elem()
	}
	return nil
}
