package rego

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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
	// maxPolicySize bounds one Rego file.
	maxPolicySize = 4 << 20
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

// Load reads the Rego files and folders in paths, to stand beside the index that was built from sources.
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
	own, err := u.parse(paths)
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
	compiler, err := all.CompileChecked()
	if err != nil {
		return err
	}
	planner := NewPlanner(compiler, planDeadline)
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
		_, t.Reads = planner.Plan(t.Query)
		addLookedUp(&u.rule(t.Rule).Vocabulary, t)
	}
	return nil
}

func (u *Users) parse(paths []string) (Modules, error) {
	parsed := Modules{}
	var seen []fs.FileInfo
	for _, path := range paths {
		names, err := policyFiles(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			info, err := os.Stat(name)
			switch {
			case err != nil:
				return nil, fmt.Errorf("cannot read the policy: %w", err)
			case !info.Mode().IsRegular():
				return nil, fmt.Errorf("the policy %s is not a regular file", name)
			case info.Size() > maxPolicySize:
				return nil, fmt.Errorf("the policy %s is larger than %d MiB", name, maxPolicySize>>20)
			case slices.ContainsFunc(seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
				continue
			}
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, fmt.Errorf("cannot read the policy: %w", err)
			}
			seen, u.texts = append(seen, info), append(u.texts, text)
			if err := parsed.parse(name, text); err != nil {
				return nil, err
			}
		}
	}
	return parsed, nil
}

// policyFiles returns path itself, or the Rego files below it other than tests and hidden ones.
func policyFiles(path string) ([]string, error) {
	if !isFolder(path) {
		return []string{path}, nil
	}
	var names []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return fmt.Errorf("cannot read the policy folder %s: %w", path, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case isFolder(filepath.Join(path, name)):
			return fmt.Errorf("%s is a link to a folder, which gate does not follow: move the link out and name it as a policy of its own", filepath.Join(path, name))
		case isPolicyFile(name):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("the policy folder %s holds no .rego file, tests apart", path)
	}
	return names, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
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
