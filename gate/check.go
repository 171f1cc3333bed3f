package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/waiver"
)

// Check judges source without executing it. The first file of the result is source itself.
func (g *Gate) Check(ctx context.Context, source Source) (*Result, error) {
	results, err := g.CheckAll(ctx, []Source{source})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// CheckAll is Check for each of several sources, and takes less time than that many calls:
// the rules run for one after another, while they are in the processor's caches.
// It holds the facts of all at once, so give it a few dozen sources at a time.
func (g *Gate) CheckAll(ctx context.Context, sources []Source) ([]*Result, error) {
	begun := make([]halfJudged, len(sources))
	for i, source := range sources {
		var err error
		if begun[i], err = g.begin(ctx, source, setting{}); err != nil {
			return nil, err
		}
	}
	results := make([]*Result, len(sources))
	for i, finish := range begun {
		judged, err := finish()
		if err != nil {
			return nil, err
		}
		// Feedback is for the author of code that is to run, and such code has no waivers.
		if results[i] = judged.result; !sources[i].Waivers {
			judged.result.Feedback = feedback(judged.result)
		}
	}
	return results, nil
}

// Facts returns, as JSON, the whole input that a policy sees for source.
func (g *Gate) Facts(ctx context.Context, source Source) (json.RawMessage, error) {
	judged, err := g.judge(ctx, source, setting{allFacts: true})
	if err != nil {
		return nil, err
	}
	return judged.input.JSON()
}

// setting is what a run knows about a source beyond its text.
type setting struct {
	// limits, unless zero, replaces the gate's. Every field must be filled in.
	limits Limits
	// prior holds the names that a prelude or earlier steps bound.
	prior *analyzer.Names
	// roots, unless nil, lists the absolute folders that local imports come from, in the order
	// of sys.path. A module behind a link that leaves them is not read, and is left for the run's
	// import hook. The default is the folder of Source.Path, then Source.Workspace.
	roots []string
	// module is the dotted name of the source when it is itself being imported.
	module string
	// needNames asks for judgement.names.
	needNames bool
	// trusted marks a prelude, whose functions are not held against the code that calls them.
	trusted bool
	// allFacts asks for every fact, not only those that a rule can read.
	allFacts bool
}

// judgement is a verdict together with the texts that it is about.
type judgement struct {
	result *Result
	// text is the decoded source: the characters to execute.
	text string
	// names holds the top-level bindings after the source, for the next step's setting.prior.
	names *analyzer.Names
	// modules lists the local modules that were judged with the source.
	modules []judgedModule
	// unjudged says that a fixed rule fired, so that not even a warn-only run may start.
	unjudged bool
	// analysis and input are those of the source itself.
	analysis *analyzer.Analysis
	input    *policy.Input
}

// judgedModule is a local source file that the code may import.
type judgedModule struct {
	name      string // dotted
	path      string // absolute, as the import system would spell it
	isPackage bool   // path is an __init__.py
	text      string
}

// halfJudged finishes a judgement whose analysis is done.
type halfJudged func() (*judgement, error)

// judge analyses and evaluates source and, if asked, its local imports.
func (g *Gate) judge(ctx context.Context, source Source, s setting) (*judgement, error) {
	finish, err := g.begin(ctx, source, s)
	if err != nil {
		return nil, err
	}
	return finish()
}

func (g *Gate) begin(ctx context.Context, source Source, s setting) (_ halfJudged, err error) {
	defer recoverFault(source, &err)
	if s.limits == (Limits{}) {
		s.limits = g.options.Limits
	}
	if source.Workspace != "" {
		if source.Workspace, err = filepath.Abs(source.Workspace); err != nil {
			return nil, err
		}
	}
	finish := func() (*judgement, error) { return g.judgeWithImports(ctx, source, s) }
	if !source.FollowImports {
		if finish, err = g.analyse(ctx, source, s, nil); err != nil {
			return nil, err
		}
	}
	return func() (judged *judgement, err error) {
		defer recoverFault(source, &err)
		if judged, err = finish(); err != nil {
			return nil, err
		}
		judged.unjudged = slices.ContainsFunc(judged.result.Files, func(file File) bool {
			return slices.ContainsFunc(file.Findings, func(f Finding) bool { return f.Fixed && f.Level == LevelDeny })
		})
		return judged, nil
	}, nil
}

// recoverFault makes a fault in the analysis refuse one source, and not end a server that embeds gate.
func recoverFault(source Source, err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("cannot judge %s: internal error: %v\n%s", source.Path, fault, debug.Stack())
	}
}

// judgeFile judges one source. If its imports are followed, local notes those that it makes.
func (g *Gate) judgeFile(ctx context.Context, source Source, s setting, local *localImports) (*judgement, error) {
	finish, err := g.analyse(ctx, source, s, local)
	if err != nil {
		return nil, err
	}
	return finish()
}

func (g *Gate) analyse(ctx context.Context, source Source, s setting, local *localImports) (halfJudged, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	terms, err := g.termsFor(source.Path)
	if err != nil {
		return nil, err
	}
	input := g.newInput(source, s.limits, terms)
	options := analyzer.Options{Vocabulary: g.vocabulary, Prior: s.prior, KeepNames: s.needNames, Cancel: ctx.Done()}
	if !s.allFacts {
		options.Wanted = g.engine.Wanted(input)
	}
	if local != nil {
		options.Local = local.names
	}
	code := analyzer.Source{Format: formatOf(source.Path), Bytes: source.Code, Decoded: source.Decoded, Trusted: s.trusted}
	// Findings hold copies, but names and the names of local modules outlive the check.
	code.Shared = !s.needNames && local == nil
	analysis := analyzer.Analyze(code, options)
	// A cancelled analysis stops part-way, so its facts are not to be judged.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	input.Facts = *analysis.Facts
	if local != nil {
		if local.err != nil {
			return nil, local.err
		}
		input.LocalModules = local.facts
	}
	var comments []analyzer.Comment
	if source.Waivers {
		comments = waiver.Comments(analysis)
	}
	return func() (*judgement, error) {
		file, err := g.evaluate(ctx, source, analysis, comments, input, terms.levels)
		if err != nil {
			return nil, err
		}
		return &judgement{
			result: NewResult([]File{file}), text: analysis.Text, names: analysis.Names, analysis: analysis, input: input,
		}, nil
	}, nil
}

func formatOf(path string) analyzer.Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ipynb":
		return analyzer.Notebook
	case ".md", ".markdown":
		return analyzer.Markdown
	}
	return analyzer.Python
}

// newInput returns the setting of a source, without its facts.
func (g *Gate) newInput(source Source, limits Limits, t terms) *policy.Input {
	input := &policy.Input{
		Path: source.Path,
		Limits: policy.Limits{
			Memory: limits.Memory, Timeout: limits.Timeout.Seconds(), CPUs: limits.CPUs, CPUTime: limits.CPUTime.Seconds(),
			Processes: limits.Processes, OpenFiles: limits.OpenFiles,
			Disk: limits.Disk, Files: limits.Files, Tmp: limits.Tmp, Output: limits.Output,
		},
		Grants:           t.grants,
		Profile:          t.levels.Profile.Name,
		Workspace:        source.Workspace,
		ForbiddenImports: g.options.ForbiddenImports,
		AllowedImports:   g.options.AllowedImports,
	}
	if len(input.AllowedImports) == 0 {
		input.AllowedImports = t.levels.Profile.AllowedImports
	}
	return input
}

// evaluationDeadline grows with the source, so that only a policy that runs away meets it.
func evaluationDeadline(size int) time.Duration {
	return 5*time.Second + time.Duration(min(size, analyzer.MaxSourceSize))*10*time.Microsecond
}

// evaluate applies the policy and then the waivers, which it adds to input.
func (g *Gate) evaluate(ctx context.Context, source Source, analysis *analyzer.Analysis, comments []analyzer.Comment,
	input *policy.Input, levels policy.Levels,
) (File, error) {
	deadline := evaluationDeadline(len(source.Code))
	findings, err := g.engine.Evaluate(ctx, input, levels, deadline)
	var waivers waiver.Set
	if err == nil {
		waivers = waiver.Match(comments, findings, g.engine)
	}
	// What a waiver matches is a fact, and is known only once the rules have spoken.
	if input.Waivers = waivers.Facts; len(input.Waivers) > 0 {
		findings, err = g.engine.Evaluate(ctx, input, levels, deadline)
	}
	if err != nil {
		return File{}, fmt.Errorf("cannot judge %s: %w", source.Path, err)
	}
	all := len(findings)
	findings = slices.DeleteFunc(findings, waivers.Covers)
	file := NewFile(source.Path, present(findings, analysis))
	file.Waived, file.StaleWaivers = all-len(findings), waivers.Stale
	return file, nil
}
