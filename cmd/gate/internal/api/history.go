package api

import (
	"errors"

	"github.com/gate/gate/gate"
)

// History is a workspace's history, with the answers and errors that callers get. Its methods
// take the id of an entry, or "latest": an id that was left out must never undo something.
type History struct{ *gate.History }

// Entries lists the history, newest first.
func (h History) Entries() (map[string][]gate.HistoryEntry, error) {
	entries, err := h.List()
	return map[string][]gate.HistoryEntry{"entries": entries}, err
}

// Diff shows what an entry changed or set aside.
func (h History) Diff(id string) (map[string]string, error) {
	diff, err := withEntry(id, h.History.Diff)
	return map[string]string{"diff": diff}, err
}

// Restore qualifies an undo or an apply.
type Restore struct {
	Force bool `json:"force"` // overwrite later edits
}

// Undo takes an entry's changes back, and returns the entry that records this.
func (h History) Undo(id string, request Restore) (*gate.HistoryEntry, error) {
	h.Force = request.Force
	return withEntry(id, h.History.Undo)
}

// Apply makes the changes that an entry set aside, and returns the entry that records this.
func (h History) Apply(id string, request Restore) (*gate.HistoryEntry, error) {
	h.Force = request.Force
	return withEntry(id, h.History.Apply)
}

func withEntry[T any](id string, act func(id string) (T, error)) (answer T, err error) {
	switch id {
	case "":
		return answer, BadRequest.Errorf(`name an entry by its id, or as "latest"`)
	case "latest":
		id = ""
	}
	switch answer, err = act(id); {
	case errors.Is(err, gate.ErrNoEntry):
		err = NotFound.Errorf("%v", err)
	case errors.Is(err, gate.ErrConflict):
		err = Conflict.Errorf("%v", err)
	}
	return answer, err
}
