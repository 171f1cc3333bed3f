package policy

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/gate/internal/suggest"
)

const (
	// conftestRule is the id of the findings of package main's plain deny and warn.
	conftestRule = "policy"
	// maxPolicySize bounds one Rego file.
	maxPolicySize = 4 << 20
	// planDeadline bounds the search for the keys of one lookup. Past it, all keys are read.
	planDeadline = 200 * time.Millisecond
)

// userPolicy is the Rego that a user supplied. Every body of it is evaluated for every source,
// so that no error in it is skipped. Only the facts that it cannot ask for are left out.
type userPolicy struct {
	texts [][]byte
	rules []Rule
	tasks []task
	reads Reads
}

func (u *userPolicy) load(paths []string, index *Index, sources fs.FS) error {
	own, err := u.parse(paths)
	if err != nil {
		return err
	}
	for _, module := range own.inOrder() {
		if err := checkPackage(module, index); err != nil {
			return err
		}
	}
	all := maps.Clone(own)
	if folder := own.builtinsNeeded(); folder != "" {
		builtins, err := parseFS(sources, folder, "<built-in>/")
		if err != nil {
			return err
		}
		maps.Copy(all, builtins)
	}
	compiler, err := all.compileChecked()
	if err != nil {
		return err
	}
	for name := range own {
		own[name] = compiler.Modules[name]
	}
	for _, module := range own.inOrder() {
		if err := u.addModule(compiler, module, index); err != nil {
			return err
		}
	}
	if err := u.checkUse(compiler, own, index); err != nil {
		return err
	}
	planner := newPlanner(compiler, planDeadline)
	for i := range u.tasks {
		_, u.tasks[i].reads = planner.plan(u.tasks[i].query)
		u.reads = u.reads.with(u.tasks[i].reads...)
	}
	return nil
}

func (u *userPolicy) parse(paths []string) (modules, error) {
	parsed := modules{}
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
func checkPackage(module *ast.Module, index *Index) error {
	id, isRule := ruleID(module)
	switch at := module.Package.Location; {
	case !isRule && packageNames(module)[0] == "gate":
		return errorAt(at, `%s is reserved: a rule's package is main or gate.rules["its-id"]`, module.Package)
	case isRule && slices.Contains(idsOf(index.Rules), id):
		return errorAt(at, "%s is a built-in rule; choose another id", id)
	case isRule && !isRuleID(id):
		return errorAt(at, "the rule id %q may hold only letters, digits, dots, - and _", id)
	}
	return nil
}

func isRuleID(id string) bool {
	return id != "" && strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.") == ""
}

// builtinsNeeded returns the folder of the built-in Rego that the modules may read: none, the
// library or all of it, which takes several times as long to compile as a check may.
func (m modules) builtinsNeeded() (folder string) {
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

// resultSet says which rule and set the Rego rule feeds, if any. Conftest's deny_no_pickle feeds
// the deny set of no-pickle.
func resultSet(rule *ast.Rule) (id, set string) {
	name := nameOf(rule)
	if id, ok := ruleID(rule.Module); ok && (name == Deny || name == Warn) {
		return id, name
	}
	if !isConftest(rule.Module) {
		return "", ""
	}
	set, suffix, _ := strings.Cut(name, "_")
	if set == "violation" {
		set = Deny
	}
	// deny_list := [...] and warn_about(x) are helpers.
	if set != Deny && set != Warn || suffix != "" && !addsMember(rule) {
		return "", ""
	}
	return cmp.Or(strings.ReplaceAll(suffix, "_", "-"), writtenID(rule), conftestRule), set
}

// writtenID returns the id in a result such as {"msg": "no", "rule": "no-pickle"}, or "". It must
// be a constant, since levels and waivers are checked against the ids before anything is judged.
func writtenID(rule *ast.Rule) string {
	if !addsMember(rule) {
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

func isConftest(module *ast.Module) bool {
	return slices.Equal(packageNames(module), []string{"main"})
}

func (u *userPolicy) addModule(compiler *ast.Compiler, module *ast.Module, index *Index) error {
	if id, ok := ruleID(module); ok {
		if err := describe(u.rule(id), module); err != nil {
			return err
		}
	}
	for _, rule := range module.Rules {
		id, set := resultSet(rule)
		if id == "" {
			continue
		}
		t := task{rule: id, set: set, at: rule.Location, conftest: isConftest(module)}
		switch {
		case slices.Contains(idsOf(index.Rules), id):
			return errorAt(rule.Location, "%s is a built-in rule; choose another name", id)
		case addsMember(rule):
			t.program = program{compiler, yielding(rule.Body, rule.Head.Key)}
		case len(rule.Head.Args) > 0 || len(rule.Head.Ref()) > 1 || isBoolean(rule.Head.Value):
			return errorAt(rule.Location, "%s must be a set, as in `%[1]s contains message if ...`", nameOf(rule))
		default:
			t.program, t.whole = program{compiler, yielding(nil, ast.NewTerm(pathOf(rule)))}, true
		}
		u.tasks = append(u.tasks, t)
		u.rule(id)
	}
	return nil
}

func isBoolean(term *ast.Term) bool {
	_, ok := term.Value.(ast.Boolean)
	return ok
}

// rule returns the user's rule with an id, adding it if it is new.
func (u *userPolicy) rule(id string) *Rule {
	i := slices.IndexFunc(u.rules, func(rule Rule) bool { return rule.ID == id })
	if i < 0 {
		i, u.rules = len(u.rules), append(u.rules, Rule{ID: id})
	}
	return &u.rules[i]
}

// checkUse refuses Rego that could never have a say, which is how a mistyped name looks.
// It also completes the rules whose METADATA leaves things out.
func (u *userPolicy) checkUse(compiler *ast.Compiler, own modules, index *Index) error {
	reached := map[*ast.Rule]bool{}
	for _, t := range u.tasks {
		reach(compiler, t.query, reached, func(*ast.Rule) bool { return true })
	}
	for _, module := range own.inOrder() {
		if err := checkModuleUse(module, reached); err != nil {
			return err
		}
	}
	known := idsOf(slices.Concat(index.Rules, u.rules))
	for i := range u.rules {
		if err := u.complete(&u.rules[i], own, known); err != nil {
			return err
		}
	}
	if len(u.tasks) == 0 {
		first := own.inOrder()[0].Package
		return errorAt(first.Location, "%s has no deny or warn rule, so the policy would judge nothing", first)
	}
	return nil
}

func checkModuleUse(module *ast.Module, reached map[*ast.Rule]bool) error {
	_, isRule := ruleID(module)
	isRule = isRule || isConftest(module)
	// A library may offer more than this policy uses.
	isLibrary := !isRule && slices.ContainsFunc(module.Rules, func(rule *ast.Rule) bool { return reached[rule] })
	for _, rule := range module.Rules {
		if id, _ := resultSet(rule); id != "" || reached[rule] {
			continue
		}
		switch name := nameOf(rule); {
		case isLibrary && name != Deny && name != Warn && name != "violation":
		case !isRule && (addsMember(rule) || name == Deny || name == Warn):
			return errorAt(module.Package.Location,
				`nothing reads %s of %s: a rule's package is main or gate.rules["its-id"]`, name, module.Package)
		case addsMember(rule):
			return errorAt(rule.Location, "nothing reads the set %s: findings go in deny or warn", name)
		}
	}
	return nil
}

func (u *userPolicy) complete(rule *Rule, own modules, known []string) error {
	var at *ast.Location
	level := Warn
	for _, t := range u.tasks {
		if t.rule == rule.ID {
			if at = cmp.Or(at, t.at); t.set == Deny {
				level = Deny
			}
		}
	}
	for _, module := range own.inOrder() {
		if id, _ := ruleID(module); at == nil && id == rule.ID {
			return errorAt(module.Package.Location, "%s has no deny or warn rule", module.Package)
		}
	}
	rule.Level = cmp.Or(rule.Level, level)
	rule.Title = cmp.Or(rule.Title, "Defined in "+at.File)
	for _, id := range rule.Supersedes {
		if id == rule.ID {
			return errorAt(at, "the rule %s supersedes itself", id)
		}
		if !slices.Contains(known, id) {
			return errorAt(at, "in supersedes: %w", suggest.Unknown("rule", id, known))
		}
	}
	return nil
}
