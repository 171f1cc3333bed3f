// Package judge takes a source to its judgement. It has the analyzer find the facts, follows local
// imports, has the policy rule on them under the terms that hold for the path, and applies waivers.
// It executes nothing.
package judge

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/builtin"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/policy/rego"
	"github.com/gate/gate/policies"
	"github.com/gate/gate/runner"
)

// Judge judges Python under one policy. It is safe for concurrent use.
type Judge struct {
	users      *rego.Users
	engine     *policy.Engine
	vocabulary *analyzer.Vocabulary
	// given is what New was passed.
	given Options
	// options has its defaults filled in, and its Allow includes the profile's grants.
	options Options
	// terms holds where no override does.
	terms     terms
	hosts     []policy.Host
	overrides []override
	digest    func() string
}

// New checks the options and loads the policies.
func New(options Options) (*Judge, error) {
	users, err := rego.Load(options.Policies, &builtin.Index, policies.Rego)
	if err != nil {
		return nil, err
	}
	engine := policy.New(&builtin.Index, users.Rules, users.Tasks)
	vocabulary, err := analyzer.NewVocabulary(engine.Vocabulary())
	if err != nil {
		return nil, err
	}
	return (&Judge{users: users, engine: engine, vocabulary: vocabulary}).with(options)
}

// with returns a judge that has the same policies and other options.
func (j *Judge) with(options Options) (*Judge, error) {
	if err := options.Limits.Validate(); err != nil {
		return nil, err
	}
	for _, module := range slices.Concat(options.ForbiddenImports, options.AllowedImports) {
		if !isModuleName(module) {
			return nil, fmt.Errorf("%q in a list of imports is not a module name such as yaml or os.path", module)
		}
	}
	j = &Judge{users: j.users, engine: j.engine, vocabulary: j.vocabulary, given: options, options: options}
	everywhere := Override{Profile: cmp.Or(options.Profile, defaultProfile), Allow: options.Allow, Levels: options.Levels}
	base, err := j.newChange(everywhere)
	if err != nil {
		return nil, err
	}
	j.terms = j.terms.with(base)
	if err := j.selectRules(options.Select, options.Ignore); err != nil {
		return nil, err
	}
	hosts, err := runner.ParseHosts(options.AllowHosts)
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		j.hosts = append(j.hosts, policy.Host{Host: host.Name, Port: host.Port})
	}
	for _, each := range options.Overrides {
		o, err := j.newOverride(each)
		if err != nil {
			return nil, fmt.Errorf("in the override for %q: %w", each.Paths, err)
		}
		j.overrides = append(j.overrides, o)
	}
	j.options.Profile, j.options.Allow = everywhere.Profile, j.terms.grants
	j.options.Limits = options.Limits.WithDefaults()
	j.digest = sync.OnceValue(func() string {
		o := j.options
		settings := []any{o.Profile, o.Allow, o.Limits, o.Levels, o.Select, o.Ignore, o.Overrides, o.ForbiddenImports, o.AllowedImports, j.hosts}
		text, _ := json.Marshal(settings) // they hold nothing that JSON cannot
		return fmt.Sprintf("sha256:%x", sha256.Sum256(append(j.users.Digest(policies.Rego), text...)))
	})
	return j, nil
}

func isModuleName(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || strings.ContainsFunc(part, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc) }) {
			return false
		}
	}
	return true
}

// Digest identifies the rules and every option that bears on a verdict, as "sha256:<hex>".
func (j *Judge) Digest() string { return j.digest() }

// Options returns the options in force: defaults are filled in, and Allow is sorted and
// includes the profile's grants. The caller must not change its slices and maps.
func (j *Judge) Options() Options { return j.options }

// WorkspaceRules lists the files that a run may not read or change.
type WorkspaceRules = policy.Workspace

// Workspace returns the built-in lists with the entries of users' policies. The caller must not change them.
func (j *Judge) Workspace() WorkspaceRules { return j.users.Workspace }
