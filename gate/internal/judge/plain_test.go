package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gate/gate/gate/internal/want"
)

// userPolicies reads the input in every way that the engine treats differently.
const userPolicies = "../../../testdata/policies"

// TestShortcutsChangeNothing compares Check with stock OPA, given every rule's source and every fact.
func TestShortcutsChangeNothing(t *testing.T) {
	each, _ := filepath.Glob(userPolicies + "/*.rego")
	if len(each) == 0 {
		t.Fatal("no users' policies")
	}
	for _, path := range append(each, "") {
		t.Run(cmp.Or(strings.TrimPrefix(path, userPolicies+"/"), "built-in"), func(t *testing.T) {
			t.Parallel()
			p := newPlain(t, strings.Fields(path))
			// Stock OPA is slow, and beside a user's policy the built-in rules need only a sample of the cases.
			stride := 1
			if path != "" {
				stride = 5
			}
			eachFixture(t, func(t *testing.T, path string, content []byte) {
				cases, err := want.Parse(path, content)
				if err != nil {
					t.Fatal(err)
				}
				for i := 0; i < len(cases); i += stride {
					p.compare(t, path, cases[i])
				}
			})
			for _, rule := range p.judge.engine.Rules() {
				path, c := exampleCase(t, rule, rule.Bad)
				p.compare(t, path, c)
				c.Flags.Profile = "strict"
				p.compare(t, path, c)
			}
			for _, rule := range p.judge.Rules() {
				if !p.fired[rule.ID] {
					t.Errorf("%s never fired, so nothing was compared", rule.ID)
				}
			}
		})
	}
}

// plain evaluates with none of the engine's code.
type plain struct {
	judge    *Judge
	compiler *ast.Compiler
	fired    map[string]bool
}

func newPlain(t testing.TB, userFiles []string) *plain {
	paths, _ := filepath.Glob("../../../policies/*/*.rego")
	texts := map[string]string{}
	for _, path := range append(paths, userFiles...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.rego") {
			texts[path] = string(text)
		}
	}
	texts["plain"] = `package plain
		found contains [id, level, member] if {
			some level in ["deny", "warn"]
			member := data.gate.rules[id][level][_]
		}
		found contains ["policy", level, member] if {
			some level in ["deny", "warn"]
			member := data.main[level][_]
		}`
	return &plain{judgeWith(t, Options{Policies: userFiles}), ast.MustCompileModules(texts), map[string]bool{}}
}

func (p *plain) compare(t *testing.T, path string, c want.Case) {
	j, source, err := p.judge.forCase(path, c)
	if err != nil {
		t.Fatal(err)
	}
	file := checked(t, j, source).Files[0]
	got, expected := summaries(file.Findings), summaries(p.findings(t, j, source))
	for _, f := range file.Findings {
		p.fired[f.Rule] = true
	}
	surplus := slices.ContainsFunc(got, func(s string) bool { return !slices.Contains(expected, s) })
	if surplus || len(got)+file.Waived != len(expected) {
		t.Errorf("%s:%d:\nCheck: %q\nplain: %q", path, c.Offset+1, got, expected)
	}
}

func summaries(findings []Finding) []string {
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprintln(f.Cell, f.Line, f.Column, f.EndLine, f.EndColumn, f.Rule, f.Level, f.Message))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (p *plain) findings(t *testing.T, j *Judge, source Source) []Finding {
	facts, err := j.Facts(t.Context(), source)
	if err != nil {
		t.Fatal(err)
	}
	input, err := ast.ValueFromReader(bytes.NewReader(facts))
	if err != nil {
		t.Fatal(err)
	}
	store := inmem.New()
	transaction, _ := store.NewTransaction(t.Context())
	results, err := topdown.NewQuery(ast.MustParseBody("data.plain.found[[id, level, member]]")).
		WithCompiler(p.compiler).WithStore(store).WithTransaction(transaction).
		WithInput(ast.NewTerm(input)).WithStrictBuiltinErrors(true).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var all []Finding
	for _, result := range results {
		f := plainFinding(t, result["member"].Value)
		f.Rule = string(result["id"].Value.(ast.String))
		if f.Level = Level(j.terms.levels.Of(j.engine.Rule(f.Rule), string(result["level"].Value.(ast.String)))); f.Level != LevelOff {
			all = append(all, f)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(f Finding) bool {
		return slices.ContainsFunc(all, func(other Finding) bool { return replaces(j, other, f) })
	})
}

func plainFinding(t *testing.T, member ast.Value) Finding {
	result := struct {
		Message, Msg string
		At           Finding
	}{At: Finding{Line: 1, Column: 1, EndLine: 1, EndColumn: 1}}
	if text, ok := member.(ast.String); ok {
		result.Msg = string(text)
	} else if err := ast.As(member, &result); err != nil {
		t.Fatal(err)
	}
	result.At.Message = result.Message + result.Msg
	return result.At
}

func replaces(j *Judge, a, b Finding) bool {
	if lowered := a; a.Level == LevelDeny {
		if lowered.Level = LevelWarn; lowered == b {
			return true
		}
	}
	startsBeforeEnd := func(a, b Finding) bool {
		return slices.Compare([]int{a.Cell, a.Line, a.Column}, []int{b.Cell, b.EndLine, b.EndColumn}) < 0
	}
	return slices.Contains(j.engine.Rule(a.Rule).Supersedes, b.Rule) && (a.Level == LevelDeny || b.Level == LevelWarn) &&
		startsBeforeEnd(a, b) && startsBeforeEnd(b, a)
}
