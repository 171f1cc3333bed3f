package gate

import (
	"context"
	"encoding/json"

	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/judge"
)

type (
	// Source is one piece of code to judge.
	Source = judge.Source
	// Override changes how the files that match its paths are judged.
	Override = judge.Override
	// File is the judgement of one file.
	File = judge.File
	// Finding is one thing that a rule objects to.
	Finding = judge.Finding
	// Verdict is the outcome of judging code. The zero value is not [Allow].
	Verdict = judge.Verdict
	// Level is the weight of a finding.
	Level = judge.Level
	// Rule describes one rule, from its Rego metadata.
	Rule = judge.Rule
	// Fixed is a source after [Gate.Fix].
	Fixed = judge.Fixed
)

// The verdicts, from the mildest.
const (
	Allow = judge.Allow
	Warn  = judge.Warn
	Deny  = judge.Deny
)

// The levels. LevelOff silences a rule in [Options.Levels]; no finding has it.
const (
	LevelOff  = judge.LevelOff
	LevelWarn = judge.LevelWarn
	LevelDeny = judge.LevelDeny
)

// NewFile returns the file with the verdict that findings give it.
func NewFile(path string, findings []Finding) File { return judge.NewFile(path, findings) }

// Check judges source without executing it. The first file of the result is source itself.
func (g *Gate) Check(ctx context.Context, source Source) (*Result, error) {
	judged, err := g.judge.Judge(ctx, source, judge.Setting{})
	if err != nil {
		return nil, err
	}
	result := NewResult(judged.Files)
	// Feedback is for the author of code that is to run, and such code has no waivers.
	if !source.Waivers {
		result.Tell(feedback.ForModel(result.Files, nil))
	}
	return result, nil
}

// CheckAll is Check for each of several sources. It stops at the first error.
func (g *Gate) CheckAll(ctx context.Context, sources []Source) (results []*Result, err error) {
	results = make([]*Result, len(sources))
	for i, source := range sources {
		if results[i], err = g.Check(ctx, source); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Facts returns, as JSON, the whole input that a policy sees for source.
func (g *Gate) Facts(ctx context.Context, source Source) (json.RawMessage, error) {
	return g.judge.Facts(ctx, source)
}

// Fix rewrites the calls whose safer or plainer form is evident. It executes
// and writes nothing. Fixing the result again changes nothing.
func (g *Gate) Fix(ctx context.Context, source Source) (*Fixed, error) {
	return g.judge.Fix(ctx, source)
}

// Rules lists the built-in rules and those of the loaded policies, ordered by id.
func (g *Gate) Rules() []Rule { return g.judge.Rules() }

// Rule returns the rule with an id. The error for an unknown id suggests the nearest.
func (g *Gate) Rule(id string) (Rule, error) { return g.judge.Rule(id) }

// TestFixture checks a source whose "# want" comments say which findings it should get, and
// describes each one that is missing or unexpected. docs/policies.md gives the syntax.
func (g *Gate) TestFixture(ctx context.Context, path string, content []byte) (faults []string, err error) {
	return g.judge.TestFixture(ctx, path, content)
}
