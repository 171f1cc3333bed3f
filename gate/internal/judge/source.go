package judge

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
	"github.com/gate/gate/gate/internal/dependencies"
	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/waiver"
	"github.com/gate/gate/runner"
)

// Setting is what a run knows about a source beyond its text.
type Setting struct {
	// Limits, unless zero, replaces the judge's. Every field must be filled in.
	Limits runner.Limits
	// Prior holds the names that a prelude or earlier steps bound.
	Prior *analyzer.Names
	// Roots, unless nil, lists the absolute folders that local imports come from, in the order
	// of sys.path. A module behind a link that leaves them is not read, and is left for the run's
	// import hook. The default is the folder of Source.Path, then Source.Workspace.
	Roots []string
	// Hidden, if set, says which files the program could not read. Such a module is not read, and its import fails.
	Hidden func(path string) bool
	// Module is the dotted name of the source when it is itself being imported.
	Module string
	// NeedNames asks for Judgement.Names.
	NeedNames bool
	// Trusted marks a prelude, whose functions are not held against the code that calls them.
	Trusted bool
	// allFacts asks for every fact, not only those that a rule can read.
	allFacts bool
	// amend, if set, changes the source's own input before the rules read it.
	amend func(*policy.Input)
	// needExports asks for Judgement.Names as an importer sees them.
	needExports bool
	// tree, if set, resolves the imports in place of Source.FollowImports.
	tree importResolver
	// catalog, if set, reads the dependencies that are declared around folder, or else around the source's own.
	catalog *dependencies.Catalog
	folder  string
}

// Judgement is the findings together with the texts that they are about.
type Judgement struct {
	// Files has the source first, and then the modules that it imports.
	Files []File
	// Text is the decoded source: the characters to execute.
	Text string
	// Names holds the top-level bindings after the source, for the next step's Setting.Prior.
	Names *analyzer.Names
	// Modules lists the local modules that were judged with the source.
	Modules []Module

	// analysis and input are those of the source itself.
	analysis *analyzer.Analysis
	input    *policy.Input
}

// Module is a local source file that the code may import.
type Module struct {
	Name      string // dotted
	Path      string // absolute, as the import system would spell it
	IsPackage bool   // Path is an __init__.py
	Text      string
}

// Verdict is the worst of the files' verdicts.
func (j *Judgement) Verdict() Verdict { return Worst(j.Files) }

// Unjudged says that a fixed rule denied, so that not even a warn-only run may start.
func (j *Judgement) Unjudged() bool {
	return slices.ContainsFunc(j.Files, func(file File) bool {
		return slices.ContainsFunc(file.Findings, func(f Finding) bool { return f.Fixed && f.Level == LevelDeny })
	})
}

// Judge analyses and evaluates source and, if asked, its local imports.
func (j *Judge) Judge(ctx context.Context, source Source, s Setting) (_ *Judgement, err error) {
	// A fault in the analysis must refuse one source, and not end a server that embeds gate.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("cannot judge %s: internal error: %v\n%s", source.Path, fault, debug.Stack())
		}
	}()
	if s.Limits == (runner.Limits{}) {
		s.Limits = j.options.Limits
	}
	if source.Workspace != "" {
		if source.Workspace, err = filepath.Abs(source.Workspace); err != nil {
			return nil, err
		}
	}
	if s.tree != nil {
		return j.judgeFile(ctx, source, s, &localImports{resolver: s.tree})
	}
	if source.FollowImports {
		s.catalog = catalogFor(source, s)
		return j.judgeWithImports(ctx, source, s)
	}
	return j.judgeFile(ctx, source, s, nil)
}

// Facts returns, as JSON, the whole input that a policy sees for source.
func (j *Judge) Facts(ctx context.Context, source Source) (json.RawMessage, error) {
	return j.facts(ctx, source, Setting{})
}

func (j *Judge) facts(ctx context.Context, source Source, s Setting) (json.RawMessage, error) {
	s.allFacts = true
	judged, err := j.Judge(ctx, source, s)
	if err != nil {
		return nil, err
	}
	return judged.input.JSON()
}

// judgeFile judges one source. If its imports are followed, local notes those that it makes.
func (j *Judge) judgeFile(ctx context.Context, source Source, s Setting, local *localImports) (*Judgement, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	terms, err := j.termsFor(source.Path)
	if err != nil {
		return nil, err
	}
	input := j.newInput(source, s.Limits, terms)
	options := analyzer.Options{Vocabulary: j.vocabulary, Prior: s.Prior, KeepNames: s.NeedNames, Cancel: ctx.Done()}
	options.KeepExports, options.Origin = s.needExports, originsOf(source, s, local)
	if !s.allFacts {
		options.Wanted = j.engine.Wanted(input)
	}
	if local != nil {
		options.Local = local.names
	}
	code := analyzer.Source{Format: formatOf(source.Path), Bytes: source.Code, Decoded: source.Decoded, Trusted: s.Trusted}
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
		input.LocalModules, input.UnreadableModules = local.facts, local.unreadable
	}
	if s.amend != nil {
		s.amend(input)
	}
	file, err := j.evaluate(ctx, source, analysis, input, terms.levels)
	if err != nil {
		return nil, err
	}
	return &Judgement{Files: []File{file}, Text: analysis.Text, Names: analysis.Names, analysis: analysis, input: input}, nil
}

// IsPython reports whether a path is read as Python, and not as a notebook or Markdown.
func IsPython(path string) bool { return formatOf(path) == analyzer.Python }

func formatOf(path string) analyzer.Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ipynb":
		return analyzer.Notebook
	case ".md", ".markdown", ".qmd", ".rmd":
		return analyzer.Markdown
	}
	return analyzer.Python
}

// newInput returns the setting of a source, without its facts.
func (j *Judge) newInput(source Source, limits runner.Limits, t terms) *policy.Input {
	input := &policy.Input{
		Path: source.Path,
		Limits: policy.Limits{
			Memory: limits.Memory, Timeout: limits.Timeout.Seconds(), CPUs: limits.CPUs, CPUTime: limits.CPUTime.Seconds(),
			Processes: limits.Processes, OpenFiles: limits.OpenFiles,
			Disk: limits.Disk, Files: limits.Files, Tmp: limits.Tmp, Output: limits.Output,
		},
		Grants:           t.grants,
		AllowedHosts:     j.hosts,
		Profile:          t.levels.Profile.Name,
		Workspace:        source.Workspace,
		ForbiddenImports: j.options.ForbiddenImports,
		AllowedImports:   j.options.AllowedImports,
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
func (j *Judge) evaluate(ctx context.Context, source Source, analysis *analyzer.Analysis, input *policy.Input, levels policy.Levels) (File, error) {
	deadline := evaluationDeadline(len(source.Code))
	ruling, err := j.engine.Evaluate(ctx, input, levels, deadline)
	var waivers waiver.Set
	if err == nil && source.Waivers {
		waivers = waiver.Match(analysis, ruling.Findings, j.engine, levels)
	}
	// What a waiver matches is a fact, and is known only once the rules have spoken.
	if input.Waivers = waivers.Facts; len(input.Waivers) > 0 {
		ruling, err = j.engine.Evaluate(ctx, input, levels, deadline)
	}
	if err != nil {
		return File{}, fmt.Errorf("cannot judge %s: %w", source.Path, err)
	}
	return presentFile(source.Path, ruling, waivers, analysis), nil
}
