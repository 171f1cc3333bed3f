package policy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/suggest"
)

// Engine evaluates the built-in rules and users' policies. It is safe for concurrent use.
type Engine struct {
	index    *Index
	programs []func() (Program, error) // by body
	users    []Task
	rules    []Rule // ordered by ID
	// wanted stands for the Reads of each profile by its name, and for the index's under "". Each includes the users'.
	wanted map[string]func() func(kind, key string) bool
}

// New returns an engine for the rules of an index and for users' rules, which come with their tasks.
func New(index *Index, rules []Rule, tasks []Task) *Engine {
	e := &Engine{index: index, programs: lazyPrograms(index), users: tasks, rules: slices.Concat(index.Rules, rules)}
	slices.SortFunc(e.rules, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	var reads Reads
	for _, t := range tasks {
		reads = reads.With(t.Reads...)
	}
	covering := func(own Reads) func() func(kind, key string) bool {
		return sync.OnceValue(func() func(kind, key string) bool { return quickCovers(own.With(reads...)) })
	}
	e.wanted = map[string]func() func(kind, key string) bool{"": covering(index.Reads)}
	for _, profile := range index.Profiles {
		e.wanted[profile.Name] = covering(profile.Reads)
	}
	return e
}

// Vocabulary joins the index's vocabulary with those of the rules.
func (e *Engine) Vocabulary() facts.Vocabulary {
	all := e.index.Vocabulary
	for _, rule := range e.rules {
		more := rule.Vocabulary
		all.Guarded = append(slices.Clip(all.Guarded), more.Guarded...)
		all.Followed = append(slices.Clip(all.Followed), more.Followed...)
		all.Modules = append(slices.Clip(all.Modules), more.Modules...)
		all.Reexported = append(slices.Clip(all.Reexported), more.Reexported...)
		all.Ubiquitous = append(slices.Clip(all.Ubiquitous), more.Ubiquitous...)
		all.Inputs = append(slices.Clip(all.Inputs), more.Inputs...)
		all.Sinks = append(slices.Clip(all.Sinks), more.Sinks...)
		all.Sources = joinLabels(all.Sources, more.Sources)
		all.Paths = joinLabels(all.Paths, more.Paths)
		all.Connections = joinLabels(all.Connections, more.Connections)
		all.Texts = joinLabels(all.Texts, more.Texts)
	}
	return all
}

func joinLabels(some, more map[string][]string) map[string][]string {
	if len(more) == 0 {
		return some
	}
	joined := maps.Clone(more)
	for label, items := range some {
		joined[label] = slices.Concat(items, more[label])
	}
	return joined
}

// Rules lists every rule, ordered by id. The caller must not change it.
func (e *Engine) Rules() []Rule {
	return e.rules
}

// Rule returns the rule with an id, or nil.
func (e *Engine) Rule(id string) *Rule {
	i, found := slices.BinarySearchFunc(e.rules, id, func(r Rule, id string) int { return strings.Compare(r.ID, id) })
	if !found {
		return nil
	}
	return &e.rules[i]
}

// Find is Rule with an error, for an unknown id, that suggests the nearest.
func (e *Engine) Find(id string) (*Rule, error) {
	if rule := e.Rule(id); rule != nil {
		return rule, nil
	}
	return nil, suggest.Unknown("rule", id, IDs(e.rules))
}

// Profile returns the profile with a name.
func (e *Engine) Profile(name string) (*Profile, error) {
	var names []string
	for i, profile := range e.index.Profiles {
		if profile.Name == name {
			return &e.index.Profiles[i], nil
		}
		names = append(names, profile.Name)
	}
	return nil, suggest.Unknown("profile", name, names)
}

// Wanted returns a test of whether any rule can ask for the facts of a kind under a key, in the
// setting of an input that has no facts yet.
func (e *Engine) Wanted(setting *Input) func(kind, key string) bool {
	if setting.listsImports() {
		return e.wanted[""]()
	}
	return e.wanted[setting.Profile]()
}

// maxFacts bounds the facts that rules are given about one source. Each takes kilobytes as Rego.
const maxFacts = 50_000

// Ruling is what the rules say of an input.
type Ruling struct {
	// Findings are ordered by place and rule.
	Findings []Finding
	// Concealed holds the places that no report may show, even if the rule that says so is off.
	Concealed []facts.Place
}

// Evaluate asks the rules about an input. If they would read more than maxFacts facts, it first replaces
// those, in the input, with an error that says so.
func (e *Engine) Evaluate(ctx context.Context, in *Input, levels Levels, deadline time.Duration) (Ruling, error) {
	present := outlineOf(in)
	tasks, err := e.tasks(present, func(body *Body) bool {
		return body.Set != FixesSet && (e.Rule(body.Rule).Conceal || levels.Of(e.Rule(body.Rule), body.Set) != Off)
	})
	if err != nil {
		return Ruling{}, err
	}
	tasks = append(tasks, e.users...)
	if count := present.countFacts(tasks); count > maxFacts {
		message := fmt.Sprintf("the rules would have to read %d facts about this source; the limit is %d", count, maxFacts)
		in.Facts = facts.Facts{Errors: map[string][]facts.Error{"limit": {{At: wholeSource, Message: message}}}}
		in.LocalModules, in.UnreadableModules, in.Waivers = nil, nil, nil
		return e.Evaluate(ctx, in, levels, deadline)
	}
	var found Ruling
	err = perform(ctx, tasks, present, deadline, func(t *Task, member *ast.Term) error {
		finding, err := e.decodeFinding(t, member)
		if found.Findings = append(found.Findings, finding); finding.Rule.Conceal {
			found.Concealed = append(found.Concealed, finding.At)
		}
		return err
	})
	if err != nil {
		return Ruling{}, err
	}
	return Ruling{settle(found.Findings, levels), found.Concealed}, nil
}

// Fixes returns the members of the built-in fixes sets, each once and as JSON.
// The input must hold every fact: Wanted does not speak for fixes.
func (e *Engine) Fixes(ctx context.Context, in *Input, deadline time.Duration) ([]json.RawMessage, error) {
	present := outlineOf(in)
	tasks, err := e.tasks(present, func(body *Body) bool { return body.Set == FixesSet })
	if err != nil {
		return nil, err
	}
	members := ast.NewSet()
	err = perform(ctx, tasks, present, deadline, func(_ *Task, member *ast.Term) error {
		members.Add(member)
		return nil
	})
	if err != nil {
		return nil, err
	}
	fixes := make([]json.RawMessage, members.Len())
	for i, member := range members.Slice() {
		if fixes[i], err = toJSON(member.Value); err != nil {
			return nil, err
		}
	}
	return fixes, nil
}
