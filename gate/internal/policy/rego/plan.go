package rego

import (
	"fmt"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
)

// maxPlanSteps bounds the work on one body, since helpers are followed once for each call.
const maxPlanSteps = 20_000

var profileField = ast.RefTerm(ast.InputRootDocument, ast.StringTerm("profile"))

// Planner works out from compiled Rego what a body reads and what it needs in order to have a
// solution. Wherever it cannot tell, it reads more and needs less.
type Planner struct {
	compiler *ast.Compiler
	data     ast.Value
	// deadline bounds the evaluation of the keys of one lookup.
	deadline  time.Duration
	usesInput map[*ast.Rule]bool

	reads policy.Reads
	steps int
}

// NewPlanner returns a planner for the rules of a compiler.
func NewPlanner(compiler *ast.Compiler, deadline time.Duration) *Planner {
	return &Planner{compiler: compiler, deadline: deadline, usesInput: map[*ast.Rule]bool{}}
}

func (p *Planner) program(query ast.Body) policy.Program {
	return policy.Program{Compiler: p.compiler, Query: query, Data: p.data}
}

// outcome holds what is needed for a term to be defined, and for it not to be empty or zero.
type outcome struct{ defined, filled policy.Condition }

// Plan returns what a query needs in order to have a solution, and what it reads.
func (p *Planner) Plan(query ast.Body) (policy.Condition, policy.Reads) {
	p.reads, p.steps = nil, 0
	when := p.body(newScope(), query)
	if p.steps > maxPlanSteps {
		p.readAll()
		return policy.Condition{}, p.reads
	}
	return when, p.reads
}

func (p *Planner) read(read policy.Read) policy.Condition {
	p.reads = p.reads.With(read)
	return policy.Condition{Has: read}
}

func (p *Planner) readAll() {
	for _, f := range policy.InputFields() {
		p.read(policy.Read{Kind: f.Name})
	}
}

// body relies on the compiler's order, in which a variable is bound before it is used.
func (p *Planner) body(s *scope, body ast.Body) policy.Condition {
	var needs []policy.Condition
	for _, expr := range body {
		if p.steps++; p.steps > maxPlanSteps {
			break
		}
		switch {
		case len(expr.With) > 0:
			p.readAll()
		case !s.touchesVarying(expr) && !p.DependsOnInput(expr):
			s.addConstant(expr)
			continue
		case expr.Negated:
			p.nested(s, func(inner *scope) { p.expr(inner, expr) })
		default:
			needs = append(needs, p.expr(s, expr))
		}
		s.addVarying(expr)
	}
	p.flush(s)
	return allOf(needs...)
}

func (p *Planner) nested(outer *scope, plan func(*scope)) {
	inner := outer.child()
	plan(inner)
	p.flush(inner)
}

// flush reads the fields that turned out to be used as wholes.
func (p *Planner) flush(s *scope) {
	for _, kind := range s.hoisted {
		p.read(policy.Read{Kind: kind})
	}
}

func (p *Planner) expr(s *scope, expr *ast.Expr) policy.Condition {
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		return p.term(s, terms).defined
	case []*ast.Term:
		if expr.IsEquality() {
			return p.unification(s, expr)
		}
		return p.call(s, expr)
	case *ast.Every:
		p.nested(s, func(inner *scope) {
			p.term(inner, terms.Domain)
			inner.addVarying(terms.KeyValueVars())
			p.body(inner, terms.Body)
		})
	default:
		p.opaque(expr)
	}
	return policy.Condition{}
}

func (p *Planner) unification(s *scope, expr *ast.Expr) policy.Condition {
	left, right := expr.Operand(0), expr.Operand(1)
	if name, ok := left.Value.(ast.Var); ok && expr.Generated {
		if ref, ok := right.Value.(ast.Ref); ok && len(ref) == 2 && kindOf(ref) != "" {
			s.hoisted[name] = kindOf(ref)
			s.fill(left, policy.Condition{Has: policy.Read{Kind: kindOf(ref)}})
			return policy.Condition{}
		}
	}
	a, b := p.term(s, left), p.term(s, right)
	if name, isText := right.Value.(ast.String); isText && left.Equal(profileField) {
		return policy.Condition{Has: policy.Read{Kind: "profile", Keys: []string{string(name)}}}
	}
	s.fill(left, b.filled)
	s.fill(right, a.filled)
	return allOf(a.defined, b.defined)
}

func (p *Planner) call(s *scope, expr *ast.Expr) policy.Condition {
	operands := expr.Operands()
	filled := make([]policy.Condition, len(operands))
	var needs policy.Condition
	for i, operand := range operands {
		result := p.term(s, operand)
		filled[i], needs = result.filled, allOf(needs, result.defined)
	}
	if rules := RulesAt(p.compiler, expr.Operator()); len(rules) > 0 {
		result := p.function(s, rules, operands, filled)
		if arity := len(rules[0].Head.Args); len(operands) > arity {
			s.fill(operands[arity], result.filled)
		}
		return allOf(needs, result.defined)
	}
	return allOf(needs, p.builtin(s, expr.Operator().String(), operands, filled))
}

// builtin knows the few functions through which an empty operand stays empty or fails.
func (p *Planner) builtin(s *scope, name string, operands []*ast.Term, filled []policy.Condition) policy.Condition {
	switch n := len(operands); {
	case n == 2 && name == ast.Member.Name:
		return filled[1]
	case n == 2 && name == ast.GreaterThan.Name && operands[1].Equal(ast.InternedTerm(0)):
		return filled[0]
	case n == 2 && name == ast.Count.Name:
		s.fill(operands[1], filled[0])
	case n == 3 && (name == ast.Or.Name || name == ast.ArrayConcat.Name):
		s.fill(operands[2], anyOf(filled[0], filled[1]))
	case n == 4 && name == ast.ObjectGet.Name:
		object, _ := operands[0].Value.(ast.Var)
		if kind, ok := s.hoisted[object]; ok {
			delete(s.hoisted, object)
			has := p.read(policy.Read{Kind: kind, Keys: p.keys(s, operands[1])})
			if operands[2].Equal(ast.InternedEmptyArray) {
				s.fill(operands[3], has)
			}
		}
	}
	return policy.Condition{}
}

// function follows a call into each definition, with what is known of the arguments.
func (p *Planner) function(caller *scope, rules []*ast.Rule, args []*ast.Term, filled []policy.Condition) outcome {
	if !p.anyUsesInput(rules) {
		return outcome{}
	}
	values := make([][]*ast.Term, len(rules[0].Head.Args))
	for i := range values {
		values[i] = p.values(caller, args[i])
	}
	return p.alternatives(rules, func(s *scope, head *ast.Head) {
		for i, parameter := range head.Args {
			s.bind(parameter, values[i])
			s.fill(parameter, filled[i])
		}
	})
}

// alternatives joins the outcomes of the definitions of one document or function.
func (p *Planner) alternatives(rules []*ast.Rule, enter func(*scope, *ast.Head)) outcome {
	var defined, filled []policy.Condition
	for _, rule := range rules {
		for ; rule != nil; rule = rule.Else {
			s := newScope()
			enter(s, rule.Head)
			needs := p.body(s, rule.Body)
			if rule.Head.RuleKind() == ast.MultiValue || !rule.Head.Ref()[1:].IsGround() {
				defined, filled = append(defined, policy.Condition{}), append(filled, needs)
				p.opaque(rule.Head.Ref()[1:], rule.Head.Key, rule.Head.Value)
				continue
			}
			defined, filled = append(defined, needs), append(filled, allOf(needs, p.term(s, rule.Head.Value).filled))
		}
	}
	return outcome{anyOf(defined...), anyOf(filled...)}
}

func (p *Planner) term(s *scope, term *ast.Term) outcome {
	switch value := term.Value.(type) {
	case ast.Var:
		return outcome{filled: s.filled[value]}
	case ast.Ref:
		return p.ref(s, value)
	case *ast.ArrayComprehension:
		return p.comprehension(s, value.Body, value.Term)
	case *ast.SetComprehension:
		return p.comprehension(s, value.Body, value.Term)
	case *ast.ObjectComprehension:
		return p.comprehension(s, value.Body, value.Key, value.Value)
	}
	p.opaque(term)
	return outcome{}
}

func (p *Planner) comprehension(outer *scope, body ast.Body, head ...*ast.Term) outcome {
	s := outer.child()
	needs := p.body(s, body)
	for _, term := range head {
		p.term(s, term)
	}
	return outcome{filled: needs}
}

func (p *Planner) ref(s *scope, ref ast.Ref) outcome {
	p.opaque(ref[1:])
	switch {
	case ref[0].Equal(ast.InputRootDocument):
		return p.inputRef(s, ref)
	case ref[0].Equal(ast.DefaultRootDocument):
		return p.document(ref)
	case len(ref) == 1:
		return p.term(s, ref[0])
	}
	return outcome{defined: p.term(s, ref[0]).filled}
}

// kindOf returns the top-level field that a reference into the input names, or "".
func kindOf(ref ast.Ref) string {
	if len(ref) < 2 || !ref[0].Equal(ast.InputRootDocument) {
		return ""
	}
	kind, _ := ref[1].Value.(ast.String)
	return string(kind)
}

func (p *Planner) inputRef(s *scope, ref ast.Ref) outcome {
	kind := kindOf(ref)
	switch {
	case kind == "":
		p.readAll()
		return outcome{}
	case len(ref) == 2:
		return outcome{filled: p.read(policy.Read{Kind: kind})}
	}
	return outcome{defined: p.read(policy.Read{Kind: kind, Keys: p.keys(s, ref[2])})}
}

func (p *Planner) document(ref ast.Ref) outcome {
	rules := RulesAt(p.compiler, ref)
	if !p.anyUsesInput(rules) {
		return outcome{}
	}
	result := p.alternatives(rules, func(s *scope, head *ast.Head) { s.addVarying(head.Args) })
	path := PathOf(rules[0])
	for _, rule := range rules {
		if !PathOf(rule).Equal(path) || !ref.HasPrefix(path) {
			return outcome{}
		}
	}
	if len(ref) > len(path) {
		return outcome{defined: result.filled}
	}
	return result
}

// opaque reads all that the nodes could, without knowing any of their variables.
func (p *Planner) opaque(nodes ...any) {
	for _, node := range nodes {
		switch node := node.(type) {
		case ast.Ref:
			for _, term := range node {
				p.opaque(term)
			}
			continue
		case *ast.Term:
			if node == nil {
				continue
			}
		}
		ast.WalkWiths(node, func(*ast.With) bool { p.readAll(); return true })
		ast.WalkRefs(node, func(ref ast.Ref) bool { p.ref(newScope(), ref); return false })
	}
}

// values lists every value that term can have, or returns nil if they depend on the input.
func (p *Planner) values(s *scope, term *ast.Term) []*ast.Term {
	if ast.IsConstant(term.Value) {
		return []*ast.Term{term}
	}
	if len(term.Vars().Diff(s.known)) > 0 {
		return nil
	}
	values, err := policy.Constants(p.program(s.constant), term, p.deadline)
	if err != nil || len(values) == 0 || !ast.NewArray(values...).IsGround() {
		return nil
	}
	return values
}

// keys is values for a term that must be text.
func (p *Planner) keys(s *scope, term *ast.Term) []string {
	var keys []string
	for _, value := range p.values(s, term) {
		key, ok := value.Value.(ast.String)
		if !ok {
			return nil
		}
		keys = append(keys, string(key))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// PathOf returns the path of the document or function that rule is part of.
func PathOf(rule *ast.Rule) ast.Ref {
	return rule.Ref().GroundPrefix()
}

// RulesAt lists the rules that ref may refer to, in the order of their source.
func RulesAt(compiler *ast.Compiler, ref ast.Ref) []*ast.Rule {
	if !ref[0].Equal(ast.DefaultRootDocument) {
		return nil
	}
	return inSourceOrder(compiler.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true}))
}

// DependsOnInput reports whether node reads the input, itself or through rules.
func (p *Planner) DependsOnInput(node any) bool {
	found := false
	ast.WalkRefs(node, func(ref ast.Ref) bool {
		found = found || ref[0].Equal(ast.InputRootDocument) || p.anyUsesInput(RulesAt(p.compiler, ref))
		return found
	})
	return found
}

func (p *Planner) anyUsesInput(rules []*ast.Rule) bool {
	for _, rule := range rules {
		uses, known := p.usesInput[rule]
		if !known {
			uses = p.DependsOnInput(rule)
			p.usesInput[rule] = uses
		}
		if uses {
			return true
		}
	}
	return false
}

// Constant evaluates a document that must not depend on the input, and decodes it strictly.
func (p *Planner) Constant(path string, deadline time.Duration, into any) error {
	ref := ast.MustParseTerm(path)
	values, err := policy.Constants(p.program(nil), ref, deadline)
	if err != nil {
		return err
	}
	if len(values) != 1 || p.DependsOnInput(ref) {
		return fmt.Errorf("%s must be a constant", path)
	}
	plain, err := ast.JSON(values[0].Value)
	if err == nil {
		err = decodeStrictly(plain, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
