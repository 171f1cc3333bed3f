package rego

import (
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/policies"
)

// TestRego runs every test_ rule, as "opa test policies" does.
func TestRego(t *testing.T) {
	names, _ := fs.Glob(policies.Rego, "*/*.rego")
	all := Modules{}
	for _, name := range names {
		text, _ := fs.ReadFile(policies.Rego, name)
		if err := all.parse("policies/"+name, text); err != nil {
			t.Fatal(err)
		}
	}
	compiler, err := all.compile()
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, module := range Modules(compiler.Modules).InOrder() {
		for _, rule := range module.Rules {
			if !strings.HasPrefix(NameOf(rule), "test_") {
				continue
			}
			count++
			t.Run(strings.TrimPrefix(rule.Location.File, "policies/")+"/"+NameOf(rule), func(t *testing.T) {
				if len(rule.Head.Ref()) > 1 {
					t.Fatalf("%s: write the cases with every, so that a failing one cannot be undefined", rule.Location)
				}
				// The body is run by itself, so that a test of the same name cannot pass for it.
				values, err := policy.Constants(policy.Program{Compiler: compiler, Query: rule.Body}, rule.Head.Value, time.Minute)
				if err != nil || len(values) != 1 || !values[0].Equal(ast.InternedTerm(true)) {
					t.Errorf("%s: got %v, %v", rule.Location, values, err)
				}
			})
		}
	}
	if count == 0 {
		t.Error("no Rego test was found")
	}
}
