// Package compile turns the built-in Rego into the index. Only "go generate" and tests use it, so
// it is not part of the gate binary.
package compile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/policy/rego"
	"github.com/gate/gate/gate/internal/suggest"
)

// buildDeadline is generous, since an index must not depend on the load of the machine.
const buildDeadline = 5 * time.Minute

// Index checks and compiles the built-in policy.
func Index(sources fs.FS) (*policy.Index, error) {
	parsed, err := rego.ParseFS(sources, ".", "policies/")
	if err != nil {
		return nil, err
	}
	compiler, err := parsed.CompileChecked()
	if err != nil {
		return nil, err
	}
	b := builder{Planner: rego.NewPlanner(compiler, buildDeadline), compiler: compiler, definitions: map[string]string{}}
	for _, module := range rego.Modules(compiler.Modules).InOrder() {
		if err := b.addModule(module); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(b.index.Rules, func(a, b policy.Rule) int { return strings.Compare(a.ID, b.ID) })
	for _, path := range slices.Sorted(maps.Keys(b.definitions)) {
		b.index.Definitions = append(b.index.Definitions, policy.Definition{Path: path, Module: b.definitions[path]})
	}
	if err := b.addData(); err != nil {
		return nil, err
	}
	return &b.index, checkIDs(&b.index)
}

type builder struct {
	*rego.Planner
	compiler    *ast.Compiler
	index       policy.Index
	definitions map[string]string
}

func (b *builder) addModule(module *ast.Module) error {
	id, isRule := rego.RuleID(module)
	if isRule {
		rule := policy.Rule{ID: id}
		if err := rego.Describe(&rule, module); err != nil {
			return err
		}
		if rule.Level != "" {
			b.index.Rules = append(b.index.Rules, rule)
		}
	}
	for _, rule := range module.Rules {
		set := rego.NameOf(rule)
		if set != policy.FixesSet && (!isRule || set != policy.Deny && set != policy.Warn) {
			continue
		}
		if err := b.addBody(id, set, rule); err != nil {
			return policy.ErrorAt(rule.Location, "%w", err)
		}
	}
	return nil
}

func (b *builder) addBody(id, set string, rule *ast.Rule) error {
	if !rego.AddsMember(rule) {
		return fmt.Errorf("write this as `%s contains ... if`", set)
	}
	body := policy.Body{Rule: id, Set: set}
	body.When, body.Reads = b.Plan(policy.Yielding(rule.Body, rule.Head.Key))
	if set != policy.FixesSet {
		b.index.Reads = b.index.Reads.With(body.Reads...)
	}
	// With each result of a query, OPA would work out every variable of the body.
	query := policy.Yielding(nil, ast.ArrayComprehensionTerm(rule.Head.Key, rule.Body)).Copy()
	reached := map[*ast.Rule]bool{}
	rego.Reach(b.compiler, query, reached, func(rule *ast.Rule) bool { return !b.isConstant(rule) })
	for used := range reached {
		if err := b.define(used); err != nil {
			return err
		}
		body.Uses = append(body.Uses, rego.PathOf(used).String())
	}
	slices.Sort(body.Uses)
	body.Uses = slices.Compact(body.Uses)

	if err := renumber(query); err != nil {
		return err
	}
	body.Query = query.String()
	if again, err := policy.ParseQuery(body.Query); err != nil || again.String() != body.Query {
		return errors.Join(fmt.Errorf("the compiled body does not survive printing: %s", body.Query), err)
	}
	b.index.Bodies = append(b.index.Bodies, body)
	return nil
}

func (b *builder) isConstant(rule *ast.Rule) bool {
	return len(rule.Head.Args) == 0 && !b.DependsOnInput(rego.PathOf(rule))
}

// define adds the document or function that rule is part of. A constant becomes its value.
func (b *builder) define(rule *ast.Rule) error {
	path := rego.PathOf(rule)
	if b.definitions[path.String()] != "" {
		return nil
	}
	lines := []string{rule.Module.Package.String()}
	if b.isConstant(rule) {
		values, err := policy.Constants(policy.Program{Compiler: b.compiler}, ast.NewTerm(path), buildDeadline)
		if err != nil {
			return err
		}
		for _, value := range values {
			lines = append(lines, fmt.Sprintf("%s := %s", rule.Head.Ref().GroundPrefix(), value))
		}
	} else {
		for _, part := range rego.RulesAt(b.compiler, path) {
			part = part.Copy()
			part.Annotations = nil
			if err := renumber(part); err != nil {
				return err
			}
			lines = append(lines, part.String())
		}
	}
	b.definitions[path.String()] = strings.Join(lines, "\n")
	_, err := policy.ParseDefinition(b.definitions[path.String()])
	return err
}

// renumber numbers the compiler's variables from 0, so that editing one rule changes no other in the
// index, and so that wildcards, which all print as _, stay apart.
func renumber(node any) error {
	names := map[ast.Var]ast.Var{}
	ast.WalkTerms(node, func(term *ast.Term) bool {
		if name, ok := term.Value.(ast.Var); ok && (name.IsGenerated() || name.IsWildcard()) && names[name] == "" {
			names[name] = ast.Var("_" + strconv.Itoa(len(names)))
		}
		return false
	})
	_, err := ast.TransformVars(node, func(name ast.Var) (ast.Value, error) {
		if short, ok := names[name]; ok {
			return short, nil
		}
		return name, nil
	})
	ast.WalkWiths(node, func(*ast.With) bool {
		err = errors.New("a built-in rule cannot use `with`, since its constants are evaluated beforehand")
		return true
	})
	return err
}

// addData evaluates the profiles, the lists of files and the vocabulary.
func (b *builder) addData() error {
	var profiles map[string]policy.Profile
	if err := b.Constant("data.gate.profiles", buildDeadline, &profiles); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := profiles[name]
		profile.Name = name
		for _, body := range b.index.Bodies {
			if body.Set != policy.FixesSet && body.When.Holds(profile.MayHave) {
				profile.Reads = profile.Reads.With(body.Reads...)
			}
		}
		b.index.Profiles = append(b.index.Profiles, profile)
	}
	var err error
	if b.index.Workspace, err = b.Workspace(buildDeadline); err != nil {
		return err
	}
	return b.Constant("data.gate.vocabulary", buildDeadline, &b.index.Vocabulary)
}

// checkIDs refuses references to rules that do not exist.
func checkIDs(index *policy.Index) error {
	var named []string
	for _, rule := range index.Rules {
		named = append(named, rule.Supersedes...)
	}
	for _, profile := range index.Profiles {
		named = slices.Concat(named, profile.Silenced, profile.Lowered)
	}
	known := policy.IDs(index.Rules)
	for _, body := range index.Bodies {
		if body.Set != policy.FixesSet && !slices.Contains(known, body.Rule) {
			return fmt.Errorf("rule %s has no METADATA with a level", body.Rule)
		}
	}
	for _, id := range named {
		if !slices.Contains(known, id) {
			return fmt.Errorf("in supersedes or a profile: %w", suggest.Unknown("rule", id, known))
		}
	}
	return nil
}
