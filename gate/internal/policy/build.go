package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/suggest"
)

// buildDeadline is generous, since an index must not depend on the load of the machine.
const buildDeadline = 5 * time.Minute

// BuildIndex checks and compiles the built-in policy.
func BuildIndex(sources fs.FS) (*Index, error) {
	parsed, err := parseFS(sources, ".", "policies/")
	if err != nil {
		return nil, err
	}
	compiler, err := parsed.compileChecked()
	if err != nil {
		return nil, err
	}
	b := builder{planner: newPlanner(compiler, buildDeadline), definitions: map[string]string{}}
	for _, module := range modules(compiler.Modules).inOrder() {
		if err := b.addModule(module); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(b.index.Rules, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	for _, path := range slices.Sorted(maps.Keys(b.definitions)) {
		b.index.Definitions = append(b.index.Definitions, Definition{path, b.definitions[path]})
	}
	if err := b.addData(); err != nil {
		return nil, err
	}
	return &b.index, b.index.checkIDs()
}

type builder struct {
	*planner
	index       Index
	definitions map[string]string
	instances   int // of inlined functions
}

func (b *builder) addModule(module *ast.Module) error {
	id, isRule := ruleID(module)
	if isRule {
		rule := Rule{ID: id}
		if err := describe(&rule, module); err != nil {
			return err
		}
		if rule.Level != "" {
			b.index.Rules = append(b.index.Rules, rule)
		}
	}
	for _, rule := range module.Rules {
		set := nameOf(rule)
		if set != fixesSet && (!isRule || set != Deny && set != Warn) {
			continue
		}
		if err := b.addBody(id, set, rule); err != nil {
			return errorAt(rule.Location, "%w", err)
		}
	}
	return nil
}

func (b *builder) addBody(id, set string, rule *ast.Rule) error {
	if !addsMember(rule) {
		return fmt.Errorf("write this as `%s contains ... if`", set)
	}
	body := Body{Rule: id, Set: set}
	body.When, body.Reads = b.plan(yielding(rule.Body, rule.Head.Key))
	if set != fixesSet {
		b.index.Reads = b.index.Reads.with(body.Reads...)
		if body.When.holds(isUnlisted) {
			b.index.UnlistedReads = b.index.UnlistedReads.with(body.Reads...)
		}
	}
	// With each result of a query, OPA would work out every variable of the body.
	query := b.quicken(yielding(nil, ast.ArrayComprehensionTerm(rule.Head.Key, rule.Body)).Copy())
	reached := map[*ast.Rule]bool{}
	reach(b.compiler, query, reached, func(rule *ast.Rule) bool { return !b.isConstant(rule) })
	for used := range reached {
		if err := b.define(used); err != nil {
			return err
		}
		body.Uses = append(body.Uses, pathOf(used).String())
	}
	body.Uses = sortedSet(body.Uses)

	if err := tidy(query); err != nil {
		return err
	}
	body.Query = query.String()
	if again, err := parseQuery(body.Query); err != nil || again.String() != body.Query {
		return errors.Join(fmt.Errorf("the compiled body does not survive printing: %s", body.Query), err)
	}
	b.index.Bodies = append(b.index.Bodies, body)
	return nil
}

// quicken rewrites a body, and the lists built inside it, so that OPA takes fewer steps.
func (b *builder) quicken(body ast.Body) ast.Body {
	ast.WalkClosures(body, func(closure any) bool {
		if list, ok := closure.(*ast.ArrayComprehension); ok {
			list.Body = b.quicken(list.Body)
		}
		return true
	})
	return b.inlineCalls(b.factsFirst(body))
}

func (b *builder) isConstant(rule *ast.Rule) bool {
	return len(rule.Head.Args) == 0 && !b.anyUsesInput(b.rulesAt(pathOf(rule)))
}

// define adds the document or function that rule is part of. A constant becomes its value.
func (b *builder) define(rule *ast.Rule) error {
	path := pathOf(rule)
	if b.definitions[path.String()] != "" {
		return nil
	}
	lines := []string{rule.Module.Package.String()}
	if b.isConstant(rule) {
		values, err := constants(b.compiler, nil, ast.NewTerm(path), buildDeadline)
		if err != nil {
			return err
		}
		for _, value := range values {
			lines = append(lines, fmt.Sprintf("%s := %s", rule.Head.Ref().GroundPrefix(), value))
		}
	} else {
		for _, part := range b.rulesAt(path) {
			part = part.Copy()
			part.Annotations, part.Body = nil, b.quicken(part.Body)
			if err := tidy(part); err != nil {
				return err
			}
			lines = append(lines, part.String())
		}
	}
	b.definitions[path.String()] = strings.Join(lines, "\n")
	_, err := parseDefinition(b.definitions[path.String()])
	return err
}

// tidy numbers the compiler's variables from 0, so that editing one rule changes no other in the
// index, and so that wildcards, which all print as _, stay apart.
func tidy(node any) error {
	names := map[ast.Var]ast.Var{}
	ast.WalkTerms(node, func(term *ast.Term) bool {
		if name, ok := term.Value.(ast.Var); ok && isLocal(name) && names[name] == "" {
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

// addData evaluates the profiles and the vocabulary.
func (b *builder) addData() error {
	var profiles map[string]Profile
	if err := b.constant("data.gate.profiles", &profiles); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		profile := profiles[name]
		profile.Name = name
		b.index.Profiles = append(b.index.Profiles, profile)
	}
	return b.constant("data.gate.vocabulary", &b.index.Vocabulary)
}

func (b *builder) constant(path string, into any) error {
	ref := ast.MustParseTerm(path)
	values, err := constants(b.compiler, nil, ref, buildDeadline)
	if err != nil {
		return err
	}
	if len(values) != 1 || b.dependsOnInput(ref) {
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

func decodeStrictly(plain, into any) error {
	text, err := json.Marshal(plain)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// checkIDs refuses references to rules that do not exist.
func (index *Index) checkIDs() error {
	var named []string
	for _, rule := range index.Rules {
		named = append(named, rule.Supersedes...)
	}
	for _, profile := range index.Profiles {
		named = append(named, profile.Silenced...)
	}
	known := idsOf(index.Rules)
	for _, body := range index.Bodies {
		if body.Set != fixesSet && !slices.Contains(known, body.Rule) {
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

func idsOf(rules []Rule) []string {
	ids := make([]string, len(rules))
	for i, rule := range rules {
		ids[i] = rule.ID
	}
	return ids
}
