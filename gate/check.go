package gate

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gate/gate/analyzer"
)

var errNoPolicy = errors.New("no policy is loaded")

// ModuleCache remembers imported modules between checks by one [Gate]. It does not notice
// changes on disk, so use one for a single pass over a tree. The zero value is ready, and it is
// safe for concurrent use.
type ModuleCache struct{}

// Check judges source without executing it. The first file of the result is source itself.
func (g *Gate) Check(ctx context.Context, source Source) (*Result, error) {
	judged, err := g.judge(ctx, source, setting{})
	if err != nil {
		return nil, err
	}
	return judged.result, nil
}

// Facts returns, as JSON, the whole input that a policy sees for source.
func (g *Gate) Facts(_ context.Context, _ Source) (json.RawMessage, error) {
	return nil, errNoPolicy
}

// setting is what a run knows about a source beyond its text.
type setting struct {
	// limits, unless zero, replaces the gate's. Every field must be filled in.
	limits Limits
	// prior holds the names that a prelude or earlier steps bound.
	prior *analyzer.Names
	// roots, unless nil, lists the absolute folders that local imports come from, in the order
	// of sys.path. The default is the folder of Source.Path, then Source.Workspace.
	roots []string
	// module is the dotted name of the source when it is itself being imported.
	module string
	// needNames asks for judgement.names.
	needNames bool
}

// judgement is a verdict together with the texts that it is about.
type judgement struct {
	result *Result
	// text is the decoded source: the characters to execute.
	text string
	// names holds the top-level bindings after the source, for the next step's setting.prior.
	names *analyzer.Names
	// modules lists the local modules that were judged with the source, in the order of result.Files[1:].
	modules []judgedModule
	// unjudged says that a fixed rule fired, so that not even a warn-only run may start.
	unjudged bool
}

// judgedModule is a local source file that the code may import.
type judgedModule struct {
	name      string // dotted
	path      string // absolute, as the import system would spell it
	isPackage bool   // path is an __init__.py
	text      string
}

// judge analyses and evaluates source and, if asked, its local imports.
func (g *Gate) judge(_ context.Context, _ Source, _ setting) (*judgement, error) {
	return nil, errNoPolicy
}
