package gate

import (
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
	"github.com/gate/gate/policies"
)

// Gate judges and runs Python under one policy. It is safe for concurrent use.
type Gate struct {
	// given is what New was passed.
	given Options
	// options has its defaults filled in, and its Allow includes the profile's grants.
	options    Options
	engine     *policy.Engine
	vocabulary *analyzer.Vocabulary
	// terms holds where no override does.
	terms     terms
	overrides []override
	digest    func() string
	run       runState
}

// New checks the options and loads the policies.
func New(options Options) (*Gate, error) {
	return newGate(options, &builtin.Index)
}

func newGate(options Options, index *policy.Index) (*Gate, error) {
	engine, err := policy.New(index, policies.Rego, options.Policies)
	if err != nil {
		return nil, err
	}
	vocabulary, err := analyzer.NewVocabulary(index.Vocabulary)
	if err != nil {
		return nil, err
	}
	return configure(options, engine, vocabulary)
}

// configure makes a gate of policies that are already loaded.
func configure(options Options, engine *policy.Engine, vocabulary *analyzer.Vocabulary) (*Gate, error) {
	if err := options.Limits.Validate(); err != nil {
		return nil, err
	}
	for _, module := range slices.Concat(options.ForbiddenImports, options.AllowedImports) {
		if !isModuleName(module) {
			return nil, fmt.Errorf("%q in a list of imports is not a module name such as yaml or os.path", module)
		}
	}
	g := &Gate{given: options, options: options, engine: engine, vocabulary: vocabulary}
	everywhere := Override{Profile: options.Profile, Allow: options.Allow, Levels: options.Levels}
	if everywhere.Profile == "" {
		everywhere.Profile = defaultProfile
	}
	base, err := g.newChange(everywhere)
	if err != nil {
		return nil, err
	}
	g.terms = g.terms.with(base)
	for _, each := range options.Overrides {
		o, err := g.newOverride(each)
		if err != nil {
			return nil, fmt.Errorf("in the override for %q: %w", each.Paths, err)
		}
		g.overrides = append(g.overrides, o)
	}
	g.options.Profile, g.options.Allow = everywhere.Profile, g.terms.grants
	g.options.Limits = options.Limits.WithDefaults()
	g.digest = sync.OnceValue(func() string {
		o := g.options
		settings := []any{o.Profile, o.Allow, o.Limits, o.Levels, o.Overrides, o.ForbiddenImports, o.AllowedImports}
		text, _ := json.Marshal(settings) // they hold nothing that JSON cannot
		return fmt.Sprintf("sha256:%x", sha256.Sum256(append(engine.Digest(), text...)))
	})
	return g, nil
}

func isModuleName(name string) bool {
	for part := range strings.SplitSeq(name, ".") {
		if part == "" || strings.ContainsFunc(part, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Pc) }) {
			return false
		}
	}
	return true
}

// policyDigest identifies the rules and every option that bears on a verdict, as "sha256:<hex>".
func (g *Gate) policyDigest() string {
	return g.digest()
}

// Options returns the options in force: defaults are filled in, and Allow is sorted and
// includes the profile's grants. The caller must not change its slices and maps.
func (g *Gate) Options() Options {
	return g.options
}
