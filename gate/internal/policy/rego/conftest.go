package rego

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
)

// resultSet says which rule and set the Rego rule feeds, if any. Conftest's deny_no_pickle feeds
// the deny set of no-pickle.
func resultSet(rule *ast.Rule) (id, set string) {
	name := NameOf(rule)
	if id, ok := RuleID(rule.Module); ok && (name == policy.Deny || name == policy.Warn) {
		return id, name
	}
	if !isConftest(rule.Module) {
		return "", ""
	}
	set, suffix, _ := strings.Cut(name, "_")
	if set == "violation" {
		set = policy.Deny
	}
	// deny_list := [...] and warn_about(x) are helpers.
	if set != policy.Deny && set != policy.Warn || suffix != "" && !AddsMember(rule) {
		return "", ""
	}
	return cmp.Or(strings.ReplaceAll(suffix, "_", "-"), writtenID(rule), conftestRule), set
}

// writtenID returns the id in a result such as {"msg": "no", "rule": "no-pickle"}, or "". It must
// be a constant, since levels and waivers are checked against the ids before anything is judged.
func writtenID(rule *ast.Rule) string {
	if !AddsMember(rule) {
		return ""
	}
	var ids []string
	ast.WalkTerms(rule, func(term *ast.Term) bool {
		result, ok := term.Value.(ast.Object)
		if ok && cmp.Or(result.Get(ast.StringTerm("msg")), result.Get(ast.StringTerm("message"))) != nil {
			id, _ := cmp.Or(result.Get(ast.StringTerm("rule")), ast.NullTerm()).Value.(ast.String)
			ids = append(ids, string(id))
		}
		return false
	})
	if ids = slices.Compact(ids); len(ids) != 1 || !isRuleID(ids[0]) {
		return ""
	}
	return ids[0]
}

// Conftest's "exception" holds lists of names. With "no_print" among them, deny_no_print and its like are not asked.
const (
	exceptionsFile   = "<exceptions>"
	exceptionsModule = "package gate.exceptions\n\nnames contains name if walk(data.main.exception, [[_, _], name])\n"
)

func (m Modules) hasExceptions() bool {
	return slices.ContainsFunc(m.InOrder(), func(module *ast.Module) bool {
		return isConftest(module) && slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool {
			return NameOf(rule) == "exception" && rule.Head.RuleKind() == ast.MultiValue
		})
	})
}

// unlessExcepted returns a rule's query with the condition that no exception names the rule.
func unlessExcepted(rule *ast.Rule, query ast.Body) ast.Body {
	_, name, _ := strings.Cut(NameOf(rule), "_")
	excepted := ast.NewTerm(ast.MustParseRef("data.gate.exceptions.names").Append(ast.StringTerm(name)))
	return ast.NewBody(slices.Concat(ast.Body{ast.NewExpr(excepted).Complement()}, query.Copy())...)
}

func isConftest(module *ast.Module) bool {
	return slices.Equal(packageNames(module), []string{"main"})
}
