package gate

import (
	"context"

	"github.com/gate/gate/gate/internal/judge"
)

type (
	// Tree is the judgement of files and of the local modules that they import.
	Tree = judge.Tree
	// TreeOptions says how the files of a [Tree] are read and judged. Every function in it must be set.
	TreeOptions = judge.TreeOptions
	// Entry is a file that [CheckTree] is asked to judge.
	Entry = judge.Entry
	// Outcome is a file's judgement, or only its path and why it could not be read.
	Outcome = judge.Outcome
)

// CheckTree judges the entries and the local modules that they import, in parallel and each once, under the
// gate that gateFor gives for its path. A file gets the same findings whichever others are among the entries.
func CheckTree(ctx context.Context, entries []Entry, options TreeOptions, gateFor func(path string) (*Gate, error)) (*Tree, error) {
	return judge.JudgeTree(ctx, entries, options, func(path string) (*judge.Judge, error) {
		g, err := gateFor(path)
		if err != nil {
			return nil, err
		}
		return g.judge, nil
	})
}
