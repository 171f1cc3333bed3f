package rego

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/suggest"
)

const (
	// conftestRule is the id of the findings of package main's plain deny and warn.
	conftestRule = "policy"
	// CopyMark is the first line of an exported copy of the built-in Rego.
	CopyMark = "# A copy of gate's built-in Rego, from \"gate rules export\". gate itself does not read it."
	// planDeadline bounds the search for the keys of one lookup. Past it, all keys are read.
	planDeadline = 200 * time.Millisecond
	// constantDeadline bounds the evaluation of a user's lists of files.
	constantDeadline = 5 * time.Second
)

// Users is the Rego that a user supplied. Every body of it is evaluated for every source,
// so that no error in it is skipped. Only the facts that it cannot ask for are left out.
type Users struct {
	Rules []policy.Rule
	Tasks []policy.Task
	// Workspace is the built-in lists with the user's entries.
	Workspace policy.Workspace
	texts     [][]byte
}

// Load reads the Rego, the data and the bundles in paths, to stand beside the index that was built from sources.
func Load(paths []string, index *policy.Index, sources fs.FS) (*Users, error) {
	u := &Users{Workspace: index.Workspace}
	if len(paths) == 0 {
		return u, nil
	}
	return u, u.load(paths, index, sources)
}

// Digest is a hash of the text of every policy, the built-in sources included.
func (u *Users) Digest(sources fs.FS) []byte {
	hash := sha256.New()
	add := func(text []byte) { fmt.Fprintf(hash, "%d:%s", len(text), text) }
	// The built-in sources are embedded, so reading them cannot fail.
	_ = eachPolicyFile(sources, ".", func(_ string, text []byte) error { add(text); return nil })
	for _, text := range u.texts {
		add(text)
	}
	return hash.Sum(nil)
}

func (u *Users) load(paths []string, index *policy.Index, sources fs.FS) error {
	own, data, err := u.parse(paths)
	if err != nil {
		return err
	}
	for _, module := range own.InOrder() {
		if err := checkPackage(module, index); err != nil {
			return err
		}
	}
	all := maps.Clone(own)
	if folder := own.builtinsNeeded(); folder != "" {
		builtins, err := ParseFS(sources, folder, "<built-in>/")
		if err != nil {
			return err
		}
		maps.Copy(all, builtins)
	}
	if own.hasExceptions() {
		all[exceptionsFile] = ast.MustParseModule(exceptionsModule)
	}
	compiler, err := all.compileBeside(data)
	if err != nil {
		return err
	}
	planner := NewPlanner(compiler, planDeadline)
	if planner.data, err = ast.InterfaceToValue(map[string]any(data)); err != nil {
		return err
	}
	var lists []string
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if own[name] = compiler.Modules[name]; isWorkspace(own[name]) {
			lists = append(lists, name)
			delete(own, name)
		}
	}
	if len(lists) > 0 {
		if err := u.extendWorkspace(planner, lists); err != nil {
			return err
		}
	}
	for _, module := range own.InOrder() {
		if err := u.addModule(compiler, module, index); err != nil {
			return err
		}
	}
	if err := u.checkUse(compiler, own, index, len(lists) > 0); err != nil {
		return err
	}
	for i := range u.Tasks {
		t := &u.Tasks[i]
		t.Data = planner.data
		_, t.Reads = planner.Plan(t.Query)
		addLookedUp(&u.rule(t.Rule).Vocabulary, t)
	}
	return nil
}

func (u *Users) parse(paths []string) (Modules, documents, error) {
	var r reader
	for _, path := range paths {
		if err := r.add(path); err != nil {
			return nil, nil, err
		}
	}
	parsed, data := Modules{}, documents{}
	for _, f := range r.files {
		var err error
		switch {
		case isData(f.name):
			u.texts = append(u.texts, []byte(strings.Join(f.under, "/")), f.text)
			err = data.add(f)
		case !bytes.HasPrefix(f.text, []byte(CopyMark)):
			u.texts = append(u.texts, f.text)
			err = parsed.parse(f.name, f.text)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if len(parsed) == 0 {
		return nil, nil, fmt.Errorf("%s holds no .rego file of yours, tests apart, so the policy would judge nothing", strings.Join(paths, ", "))
	}
	return parsed, data, nil
}

// checkPackage keeps a user's policy from changing the built-in one.
func checkPackage(module *ast.Module, index *policy.Index) error {
	id, isRule := RuleID(module)
	switch at := module.Package.Location; {
	case !isRule && !isWorkspace(module) && packageNames(module)[0] == "gate":
		return policy.ErrorAt(at, `%s is reserved: a rule's package is main or gate.rules["its-id"]`, module.Package)
	case isRule && slices.Contains(policy.IDs(index.Rules), id):
		return policy.ErrorAt(at, "%s is a built-in rule; choose another id", id)
	case isRule && !isRuleID(id):
		return policy.ErrorAt(at, "the rule id %q may hold only letters, digits, dots, - and _", id)
	}
	return nil
}

func isRuleID(id string) bool {
	return id != "" && strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") == ""
}

// builtinsNeeded returns the folder of the built-in Rego that the modules may read: none, the
// library or all of it, which takes several times as long to compile as a check may.
func (m Modules) builtinsNeeded() (folder string) {
	gate := ast.DefaultRootRef.Append(ast.StringTerm("gate"))
	library := gate.Append(ast.StringTerm("lib"))
	check := func(ref ast.Ref) bool {
		if ref.HasPrefix(library) {
			folder = cmp.Or(folder, "lib")
		} else if ref.HasPrefix(gate) || ref.GroundPrefix().Equal(ast.DefaultRootRef) {
			folder = "."
		}
		return false
	}
	for _, module := range m {
		for _, imported := range module.Imports {
			ast.WalkRefs(imported, check)
		}
		for _, rule := range module.Rules {
			ast.WalkRefs(rule, check)
		}
	}
	return folder
}

func (u *Users) addModule(compiler *ast.Compiler, module *ast.Module, index *policy.Index) error {
	if id, ok := RuleID(module); ok {
		if err := Describe(u.rule(id), module); err != nil {
			return err
		}
	}
	for _, rule := range module.Rules {
		id, set := resultSet(rule)
		if id == "" {
			continue
		}
		t := policy.Task{Rule: id, Set: set, At: rule.Location, Conftest: isConftest(module)}
		switch {
		case slices.Contains(policy.IDs(index.Rules), id):
			return policy.ErrorAt(rule.Location, "%s is a built-in rule; choose another name", id)
		case AddsMember(rule):
			t.Program = policy.Program{Compiler: compiler, Query: policy.Yielding(rule.Body, rule.Head.Key)}
		case len(rule.Head.Args) > 0 || len(rule.Head.Ref()) > 1 || isBoolean(rule.Head.Value):
			return policy.ErrorAt(rule.Location, "%s must be a set, as in `%[1]s contains message if ...`", NameOf(rule))
		default:
			t.Program, t.Whole = policy.Program{Compiler: compiler, Query: policy.Yielding(nil, ast.NewTerm(PathOf(rule)))}, true
		}
		if t.Conftest && compiler.Modules[exceptionsFile] != nil {
			t.Query = unlessExcepted(rule, t.Query)
		}
		u.Tasks = append(u.Tasks, t)
		u.rule(id)
	}
	return nil
}

func isBoolean(term *ast.Term) bool {
	_, ok := term.Value.(ast.Boolean)
	return ok
}

// rule returns the user's rule with an id, adding it if it is new.
func (u *Users) rule(id string) *policy.Rule {
	i := slices.IndexFunc(u.Rules, func(rule policy.Rule) bool { return rule.ID == id })
	if i < 0 {
		i, u.Rules = len(u.Rules), append(u.Rules, policy.Rule{ID: id})
	}
	return &u.Rules[i]
}

// checkUse refuses Rego that could never have a say, which is how a mistyped name looks.
// It also completes the rules whose METADATA leaves things out.
func (u *Users) checkUse(compiler *ast.Compiler, own Modules, index *policy.Index, hasLists bool) error {
	reached := map[*ast.Rule]bool{}
	if hasLists {
		Reach(compiler, ast.MustParseRef("data.gate.workspace"), reached, func(*ast.Rule) bool { return true })
	}
	for _, t := range u.Tasks {
		Reach(compiler, t.Query, reached, func(*ast.Rule) bool { return true })
	}
	for _, module := range own.InOrder() {
		if err := checkModuleUse(module, reached); err != nil {
			return err
		}
	}
	known := policy.IDs(slices.Concat(index.Rules, u.Rules))
	for i := range u.Rules {
		if err := u.complete(&u.Rules[i], own, known); err != nil {
			return err
		}
	}
	if len(u.Tasks) == 0 && !hasLists {
		first := own.InOrder()[0].Package
		return policy.ErrorAt(first.Location, "%s has no deny or warn rule, so the policy would judge nothing", first)
	}
	return nil
}

func checkModuleUse(module *ast.Module, reached map[*ast.Rule]bool) error {
	_, isRule := RuleID(module)
	isRule = isRule || isConftest(module)
	// A library may offer more than this policy uses.
	isLibrary := !isRule && slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool { return reached[rule] })
	for _, rule := range module.Rules {
		if id, _ := resultSet(rule); id != "" || reached[rule] {
			continue
		}
		switch name := NameOf(rule); {
		case isLibrary && name != policy.Deny && name != policy.Warn && name != "violation":
		case !isRule && (AddsMember(rule) || name == policy.Deny || name == policy.Warn):
			return policy.ErrorAt(module.Package.Location,
				`nothing reads %s of %s: a rule's package is main or gate.rules["its-id"]`, name, module.Package)
		case AddsMember(rule):
			return policy.ErrorAt(rule.Location, "nothing reads the set %s: findings go in deny or warn", name)
		}
	}
	return nil
}

func (u *Users) complete(rule *policy.Rule, own Modules, known []string) error {
	var at *ast.Location
	level := policy.Warn
	for _, t := range u.Tasks {
		if t.Rule == rule.ID {
			if at = cmp.Or(at, t.At); t.Set == policy.Deny {
				level = policy.Deny
			}
		}
	}
	for _, module := range own.InOrder() {
		if id, _ := RuleID(module); at == nil && id == rule.ID {
			return policy.ErrorAt(module.Package.Location, "%s has no deny or warn rule", module.Package)
		}
	}
	rule.Level = cmp.Or(rule.Level, level)
	rule.Title = cmp.Or(rule.Title, "Defined in "+at.File)
	for _, id := range rule.Supersedes {
		if id == rule.ID {
			return policy.ErrorAt(at, "the rule %s supersedes itself", id)
		}
		if !slices.Contains(known, id) {
			return policy.ErrorAt(at, "in supersedes: %w", suggest.Unknown("rule", id, known))
		}
	}
	return nil
}
