package policy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/suggest"
)

// Engine evaluates the built-in rules and users' policies. It is safe for concurrent use.
type Engine struct {
	sources fs.FS
	loader  *loader
	users   userPolicy
	rules   []Rule // ordered by ID
	// wanted and wantedUnlisted stand for the index's Reads and UnlistedReads, with the users'.
	wanted, wantedUnlisted func() func(kind, key string) bool
}

// New loads the Rego files and folders in paths beside the index, which was built from sources.
func New(index *Index, sources fs.FS, paths []string) (*Engine, error) {
	e := &Engine{sources: sources, loader: newLoader(index), rules: index.Rules}
	if len(paths) > 0 {
		if err := e.users.load(paths, index, sources); err != nil {
			return nil, err
		}
		e.rules = slices.Concat(e.rules, e.users.rules)
		slices.SortFunc(e.rules, func(a, b Rule) int { return strings.Compare(a.ID, b.ID) })
	}
	e.wanted = sync.OnceValue(func() func(kind, key string) bool { return quickCovers(index.Reads.with(e.users.reads...)) })
	e.wantedUnlisted = sync.OnceValue(func() func(kind, key string) bool { return quickCovers(index.UnlistedReads.with(e.users.reads...)) })
	return e, nil
}

// Rules lists every rule, ordered by id. The caller must not change it.
func (e *Engine) Rules() []Rule {
	return e.rules
}

// IDs lists the id of every rule.
func (e *Engine) IDs() []string {
	return idsOf(e.rules)
}

// Rule returns the rule with an id, or nil.
func (e *Engine) Rule(id string) *Rule {
	i, found := slices.BinarySearchFunc(e.rules, id, func(r Rule, id string) int { return strings.Compare(r.ID, id) })
	if !found {
		return nil
	}
	return &e.rules[i]
}

// Profile returns the profile with a name.
func (e *Engine) Profile(name string) (*Profile, error) {
	var names []string
	for i, profile := range e.loader.index.Profiles {
		if profile.Name == name {
			return &e.loader.index.Profiles[i], nil
		}
		names = append(names, profile.Name)
	}
	return nil, suggest.Unknown("profile", name, names)
}

// Digest is a hash of the text of every policy.
func (e *Engine) Digest() []byte {
	hash := sha256.New()
	add := func(text []byte) { fmt.Fprintf(hash, "%d:%s", len(text), text) }
	// The built-in sources are embedded, so reading them cannot fail.
	_ = eachPolicyFile(e.sources, ".", func(_ string, text []byte) error { add(text); return nil })
	for _, text := range e.users.texts {
		add(text)
	}
	return hash.Sum(nil)
}

// Wanted returns a test of whether any rule can ask for the facts of a kind under a key, in the
// setting of an input that has no facts yet.
func (e *Engine) Wanted(setting *Input) func(kind, key string) bool {
	if !setting.listsImports() {
		return e.wantedUnlisted()
	}
	return e.wanted()
}

// maxFacts bounds the facts that rules are given about one source. Each takes kilobytes as Rego.
const maxFacts = 50_000

// Evaluate returns the findings for an input, ordered by place and rule. If the rules would read
// more than maxFacts facts, it first replaces them, in the input, with an error that says so.
func (e *Engine) Evaluate(ctx context.Context, in *Input, levels Levels, deadline time.Duration) ([]Finding, error) {
	present := outlineOf(in)
	tasks, err := e.loader.tasks(present, func(body *Body) bool {
		return body.Set != fixesSet && levels.Of(e.Rule(body.Rule), body.Set) != Off
	})
	if err != nil {
		return nil, err
	}
	tasks = append(tasks, e.users.tasks...)
	if count := present.countFacts(tasks); count > maxFacts {
		message := fmt.Sprintf("the rules would have to read %d facts about this source; the limit is %d", count, maxFacts)
		in.Facts = facts.Facts{Errors: map[string][]facts.Error{"limit": {{At: wholeSource, Message: message}}}}
		in.LocalModules, in.Waivers = nil, nil
		return e.Evaluate(ctx, in, levels, deadline)
	}
	var findings []Finding
	err = perform(ctx, tasks, present, deadline, func(t *task, member *ast.Term) error {
		finding, err := e.decodeFinding(t, member)
		findings = append(findings, finding)
		return err
	})
	if err != nil {
		return nil, err
	}
	return settle(findings, levels), nil
}

// Fixes returns the members of the built-in fixes sets, each once and as JSON.
// The input must hold every fact: Wanted does not speak for fixes.
func (e *Engine) Fixes(ctx context.Context, in *Input, deadline time.Duration) ([]json.RawMessage, error) {
	present := outlineOf(in)
	tasks, err := e.loader.tasks(present, func(body *Body) bool { return body.Set == fixesSet })
	if err != nil {
		return nil, err
	}
	members := ast.NewSet()
	err = perform(ctx, tasks, present, deadline, func(_ *task, member *ast.Term) error {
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

// task is a query whose results go into one set of one rule.
type task struct {
	program
	rule, set string
	reads     Reads
	// at is the place in a user's policy; it is nil for a built-in rule.
	at *ast.Location
	// conftest says that the results are in conftest's looser form.
	conftest bool
	// whole says that a result is the set itself rather than a member.
	whole bool
}

// tasks loads the chosen bodies that can have a solution.
func (l *loader) tasks(present *outline, chosen func(*Body) bool) ([]task, error) {
	var tasks []task
	for i := range l.index.Bodies {
		body := &l.index.Bodies[i]
		if !body.When.holds(present.has) || !chosen(body) {
			continue
		}
		program, err := l.program(i)
		if err != nil {
			return nil, fmt.Errorf("loading the rule %s: %w", body.Rule, err)
		}
		tasks = append(tasks, task{program: program, rule: body.Rule, set: body.Set, reads: body.Reads, whole: true})
	}
	return tasks, nil
}

func perform(ctx context.Context, tasks []task, present *outline, deadline time.Duration, visit func(*task, *ast.Term) error) error {
	if len(tasks) == 0 {
		return nil
	}
	s := newSession(ctx, deadline)
	defer s.close()
	if slices.ContainsFunc(tasks, func(t task) bool { return t.at != nil }) {
		go s.watchHeap(maxHeapGrowth)
	}
	for i := range tasks {
		t, each := &tasks[i], s.each
		if t.at != nil {
			each = s.eachOrAbandon
		}
		err := each(t.program, present.encode(t.reads), func(result *ast.Term) error {
			if !t.whole {
				return visit(t, result)
			}
			members, ok := result.Value.(interface {
				Iter(func(*ast.Term) error) error
			})
			if !ok {
				return fmt.Errorf("%s must be a set, as in `%[1]s contains message if ...`, but is %s", t.set, excerpt(result))
			}
			return members.Iter(func(member *ast.Term) error { return visit(t, member) })
		})
		if err != nil {
			return cmp.Or(ctx.Err(), t.explain(s, err))
		}
	}
	return nil
}

// explain says where a task failed and why.
func (t *task) explain(s *session, err error) error {
	at := t.at
	if cause := context.Cause(s.ctx); cause != nil {
		err = cause
	} else if failure, ok := errors.AsType[*topdown.Error](err); ok {
		err = errors.New(failure.Message)
		if at != nil && failure.Location != nil {
			at = failure.Location
		}
	}
	if at == nil {
		return fmt.Errorf("in the built-in rule %s: %w", t.rule, err)
	}
	return errorAt(at, "%w", err)
}
