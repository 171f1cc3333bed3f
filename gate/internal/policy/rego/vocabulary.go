package rego

import (
	"regexp"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/policy"
)

// addLookedUp adds the names under which a task looks facts up. The analysis then follows them
// wherever they flow, as it does the names of the built-in rules.
func addLookedUp(words *facts.Vocabulary, t *policy.Task) {
	for _, read := range t.Reads {
		var list *[]string
		switch read.Kind {
		case "calls", "references", "escapes", "lookups", "evaluations", "dynamic_imports":
			list = &words.Followed
		case "dynamic_attributes":
			list = &words.Modules
		default:
			continue
		}
		if read.Keys == nil {
			read.Keys = namesIn(t.Program)
		}
		*list = append(*list, read.Keys...)
	}
}

// namesIn lists the strings in a program that have the form of a dotted name. A rule that scans
// all the facts of a kind compares their names with these.
func namesIn(program policy.Program) (names []string) {
	dotted := regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)+$`)
	collect := func(term *ast.Term) bool {
		if text, ok := term.Value.(ast.String); ok && dotted.MatchString(string(text)) {
			names = append(names, string(text))
		}
		return false
	}
	ast.WalkTerms(program.Query, collect)
	Reach(program.Compiler, program.Query, map[*ast.Rule]bool{}, func(rule *ast.Rule) bool {
		ast.WalkTerms(rule, collect)
		return true
	})
	return names
}
