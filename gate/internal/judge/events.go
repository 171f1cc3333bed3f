package judge

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/policy"
)

// EventKind says what an event's source stands for.
type EventKind string

// The kinds of event.
const (
	// Act is a call, spelt out. Its import only gives the name a meaning.
	Act EventKind = "act"
	// Text is what the program gave to eval or exec, and Evaluated what a package evaluates for it.
	Text      EventKind = "text"
	Evaluated EventKind = "evaluated"
	// Import is an import by a computed name.
	Import EventKind = "import"
	// Implied is what a pickle or C code imports. The program did not name it, so it need not be among the allowed imports.
	Implied EventKind = "implied"
)

// Event is something that a running program is about to do, as Python with the real values. It goes through the
// same analysis as any source, and so becomes the same facts.
type Event struct {
	Kind   EventKind
	Source []byte
	// Bindings is Python that binds the program's names which Source uses.
	Bindings []byte
	// Path, Line and SourceLine say where the program is.
	Path       string
	Line       int
	SourceLine string
}

// JudgeEvent returns the findings on an event, each placed at the program's line.
func (j *Judge) JudgeEvent(ctx context.Context, event Event, workspace string, s Setting) (File, error) {
	source := Source{Path: event.Path, Code: bytes.TrimLeft(event.Source, " \t"), Decoded: utf8.Valid(event.Source), Workspace: workspace}
	if len(event.Bindings) > 0 {
		bound, err := j.Judge(ctx, Source{Code: event.Bindings, Decoded: true}, Setting{Trusted: true, NeedNames: true})
		if err != nil {
			return File{}, err
		}
		s.Prior = bound.Names
	}
	// Following tells which modules are local. Their own findings are left until they are loaded.
	source.FollowImports = event.Kind != Act && event.Kind != Implied
	s.amend = event.amend
	judged, err := j.Judge(ctx, source, s)
	if err != nil {
		return File{}, err
	}
	findings := judged.Files[0].Findings
	indent := len(event.SourceLine) - len(strings.TrimLeftFunc(event.SourceLine, unicode.IsSpace))
	for i := range findings {
		f := &findings[i]
		f.Runtime, f.SourceLine, f.Line, f.EndLine = true, event.SourceLine, event.Line, event.Line
		f.Column, f.EndColumn = utf8.RuneCountInString(event.SourceLine[:indent])+1, utf8.RuneCountInString(event.SourceLine)+1
	}
	return NewFile(event.Path, findings), nil
}

func (e Event) amend(input *policy.Input) {
	switch e.Kind {
	case Act:
		input.Imports, input.Origins, input.Literals = nil, nil, nil // its values are not spelt out in any source
	case Implied:
		input.AllowedImports, input.Origins = nil, nil
	case Text:
		const name = "builtins.exec"
		if input.Evaluations == nil {
			input.Evaluations = map[string][]facts.Evaluation{}
		}
		at := facts.Place{Line: 1, Column: 1, EndLine: 1, EndColumn: 1}
		input.Evaluations[name] = append(input.Evaluations[name], facts.Evaluation{At: at, Name: name, Known: true})
	}
}

// Interest says which of a program's frequent events the rules could object to, so that the rest cost nothing.
type Interest struct {
	// EveryImport asks for computed imports of modules that are loaded already.
	EveryImport bool
	// EveryPath asks for every file. Otherwise a read, or a change in the workspace or /tmp, matters only if its path
	// has one of PathWords or a whole tree is deleted: the built-in rules object to no other.
	EveryPath bool
	PathWords []string
}

// Interest returns what the rules want to hear of a running program.
func (j *Judge) Interest() Interest {
	listed := len(j.options.ForbiddenImports) + len(j.options.AllowedImports) + len(j.terms.levels.Profile.AllowedImports)
	interest := Interest{EveryImport: listed > 0 || slices.Contains(j.options.Allow, "dynamic-code"), PathWords: j.vocabulary.PathWords()}
	for _, task := range j.users.Tasks {
		for _, read := range task.Reads {
			opens := read.Keys == nil || slices.Contains(read.Keys, "builtins.open")
			interest.EveryPath = interest.EveryPath || read.Kind == "files" || read.Kind == "calls" && opens
			interest.EveryImport = interest.EveryImport || read.Kind == "imports" || read.Kind == "origins"
		}
	}
	return interest
}
