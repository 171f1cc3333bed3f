package runner

import (
	"errors"
	"time"

	"github.com/gate/gate/runner/internal/guard"
)

// FileRules say which files are secrets, and which make other programs start commands.
type FileRules = guard.Rules

// FileText is a regular expression for the content of some files.
type FileText = guard.Text

// The default bounds of a history, over all the workspaces that share its folder.
const (
	DefaultHistoryBytes = 5 << 30
	DefaultHistoryAge   = 30 * 24 * time.Hour
)

// HistoryOptions says where what runs destroy is kept, and for how long.
type HistoryOptions struct {
	// Dir holds the history. Empty means gate under $XDG_STATE_HOME, or else under ~/.local/state.
	Dir string
	// Off keeps nothing once a run has ended. A stopped run is still rolled back.
	Off bool
	// MaxBytes and MaxAge bound the history. The oldest entries go first, and size alone never removes the newest.
	MaxBytes int64
	MaxAge   time.Duration
}

// The errors of a [History] that are no fault of gate's.
var (
	// ErrNoEntry means that the history has no such entry, or that the entry has nothing to undo or apply.
	ErrNoEntry = errors.New("no such change")
	// ErrConflict means that a later edit would be lost, so nothing was changed.
	ErrConflict = errors.New("conflict")
)

// HistoryEntry is what one run, step, undo or apply did to a workspace. Its lists are never nil.
type HistoryEntry struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// Action is "run", "step", "dry-run", "undo" or "apply".
	Action string `json:"action"`
	// Label names the program, or the entry that was undone or applied.
	Label string `json:"label"`
	// Stopped says that the run did not end by itself.
	Stopped bool `json:"stopped"`
	// Changes reached the workspace. SetAside did not, and can be applied.
	Changes  []Change `json:"changes"`
	SetAside []Change `json:"set_aside"`
	// Left names the files that an undo or a rollback left alone, because another program changed or removed them.
	Left []string `json:"left,omitempty"`
}

// RecoveryNote tells of a run that was rolled back after its gate was killed.
func (e HistoryEntry) RecoveryNote() Advice {
	note := Advice{Cause: "an earlier gate was killed during a " + e.Action + ", whose changes to existing files have now been rolled back"}
	var created []string
	for _, change := range e.Changes {
		if change.Kind == Created {
			created = append(created, change.Path)
		}
	}
	if len(e.Left) > 0 {
		note.Cause += ", but for these, which another program has written: " + listed(e.Left)
	}
	if len(created) > 0 {
		note.Cause += "; its new files may be incomplete: " + listed(created)
	}
	if e.ID != "" {
		note.Remedy = "see `gate history " + e.ID + "`"
	}
	return note
}
