package gate

import (
	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/runner"
)

type (
	// HistoryOptions says where what runs destroy is kept, and for how long.
	HistoryOptions = runner.HistoryOptions
	// History is the past of one workspace. It lists, shows, undoes and applies changes.
	History = runner.History
	// HistoryEntry is what one run, step, undo or apply did to a workspace.
	HistoryEntry = runner.HistoryEntry
)

var (
	// ErrNoEntry means that a [History] has no such entry, or that the entry has nothing to undo or apply.
	ErrNoEntry = runner.ErrNoEntry
	// ErrConflict means that a later edit would be lost, so nothing was changed.
	ErrConflict = runner.ErrConflict
)

// History opens the history of a workspace, or of the gate's own if that is empty.
func (g *Gate) History(workspace string) (*History, error) {
	return g.HistoryWith(workspace, g.options.Run.History)
}

// HistoryWith is [Gate.History] for runs that had a [Request.History] of their own.
func (g *Gate) HistoryWith(workspace string, options HistoryOptions) (*History, error) {
	workspace, err := g.workspace(workspace, false)
	if err != nil {
		return nil, err
	}
	return runner.OpenHistory(workspace, options, g.fileRules())
}

// Recover rolls back the runs that a killed gate left unfinished in, above or below a folder, and returns a note on
// each. A run or a step does so by itself. Call it before you read a script or a configuration from the folder.
func Recover(folder string, options HistoryOptions) (notes []string, err error) {
	advice, err := recoverFolder(folder, options)
	return feedback.AllAdvice(advice, runner.Note), err
}

func recoverFolder(folder string, options HistoryOptions) (notes []runner.Advice, err error) {
	recovered, err := runner.Recover(folder, options)
	for _, entry := range recovered {
		notes = append(notes, entry.RecoveryNote())
	}
	return notes, err
}
