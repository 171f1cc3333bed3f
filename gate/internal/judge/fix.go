package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
)

// maxFixPasses bounds fixes that reveal further fixes, as getattr(builtins, "eval")(x) does.
const maxFixPasses = 10

// Fixed is a source after [Judge.Fix].
type Fixed struct {
	// Code is the whole file, in its own encoding and with its own line ends.
	// It equals the source's if nothing was fixed.
	Code []byte
	// Applied lists the fixes in source order.
	Applied []AppliedFix
}

// AppliedFix describes one rewritten call.
type AppliedFix struct {
	// Rule is the id of the rule that the call concerns.
	Rule string
	// Cell, Line and Column place the call in the source as it was given.
	Cell, Line, Column int
	// Message says what was rewritten.
	Message string
	// Note says how the new code's behaviour is narrower, or is empty.
	Note string
}

// Fix rewrites the calls whose safer or plainer form is evident. It executes
// and writes nothing. Fixing the result again changes nothing.
func (j *Judge) Fix(ctx context.Context, source Source) (*Fixed, error) {
	return j.fix(ctx, source, Setting{})
}

func (j *Judge) fix(ctx context.Context, source Source, s Setting) (*Fixed, error) {
	s.allFacts = true
	fixed := &Fixed{Code: source.Code}
	var passes []*analyzer.Rewritten
	for range maxFixPasses {
		source.Code = fixed.Code
		rewritten, done, err := j.fixOnce(ctx, source, s)
		if err != nil {
			return nil, err
		}
		if rewritten == nil {
			slices.SortStableFunc(fixed.Applied, func(a, b AppliedFix) int {
				return cmp.Or(a.Cell-b.Cell, a.Line-b.Line, a.Column-b.Column)
			})
			return fixed, nil
		}
		fixed.Code, fixed.Applied = rewritten.Code, append(fixed.Applied, describeFixes(done, passes)...)
		passes = append(passes, rewritten)
	}
	return nil, fmt.Errorf("cannot fix %s: each of %d passes found more to fix", source.Path, maxFixPasses)
}

// proposal is a member of the policy's set of fixes.
type proposal struct {
	Rule         string           `json:"rule"`
	NeedsFinding bool             `json:"needs_finding"`
	Message      string           `json:"message"`
	Note         string           `json:"note"`
	Rewrite      analyzer.Rewrite `json:"rewrite"`
}

// fixOnce returns the rewritten source, or nil, and the proposals that it carried out, in source order.
func (j *Judge) fixOnce(ctx context.Context, source Source, s Setting) (*analyzer.Rewritten, []proposal, error) {
	judged, err := j.Judge(ctx, source, s)
	if err != nil {
		return nil, nil, err
	}
	proposals, err := j.proposals(ctx, judged, len(source.Code))
	if err != nil {
		return nil, nil, fmt.Errorf("cannot fix %s: %w", source.Path, err)
	}
	if len(proposals) == 0 {
		return nil, nil, nil
	}
	rewrites := make([]analyzer.Rewrite, len(proposals))
	for i, p := range proposals {
		rewrites[i] = p.Rewrite
	}
	rewritten := judged.analysis.Rewrite(rewrites)
	if rewritten == nil {
		return nil, nil, nil
	}
	done := make([]proposal, len(rewritten.Done))
	for i, index := range rewritten.Done {
		done[i] = proposals[index]
	}
	return rewritten, done, nil
}

func (j *Judge) proposals(ctx context.Context, judged *Judgement, size int) ([]proposal, error) {
	members, err := j.engine.Fixes(ctx, judged.input, evaluationDeadline(size))
	if err != nil {
		return nil, err
	}
	type start struct {
		rule               string
		cell, line, column int
	}
	found := map[start]bool{}
	for _, f := range judged.Files[0].Findings {
		found[start{f.Rule, f.Cell, f.Line, f.Column}] = true
	}
	var proposals []proposal
	for _, member := range members {
		var p proposal
		if err := json.Unmarshal(member, &p); err != nil {
			return nil, err
		}
		if at := p.Rewrite.At; !p.NeedsFinding || found[start{p.Rule, at.Cell, at.Line, at.Column}] {
			proposals = append(proposals, p)
		}
	}
	return proposals, nil
}

// describeFixes places fixes in the source as it was before the earlier passes.
func describeFixes(done []proposal, earlier []*analyzer.Rewritten) []AppliedFix {
	places := make([]facts.Place, len(done))
	for i, p := range done {
		places[i] = p.Rewrite.At
	}
	for _, pass := range slices.Backward(earlier) {
		pass.Before(places)
	}
	applied := make([]AppliedFix, len(done))
	for i, p := range done {
		at := places[i]
		applied[i] = AppliedFix{Rule: p.Rule, Cell: at.Cell, Line: at.Line, Column: at.Column, Message: p.Message, Note: p.Note}
	}
	return applied
}
