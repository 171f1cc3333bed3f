//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/workspace"
)

// History is the past of one workspace. Its methods take an entry's id, or "" for the latest.
type History struct {
	// Force lets Undo and Apply overwrite later edits, which their own entry then keeps.
	Force bool
	// Allow, if set, is asked before Undo or Apply changes anything, with what that adds less what it removes.
	Allow func(addedBytes, addedFiles int64) error
	// Recovered lists the runs that a killed gate had left unfinished, and that opening the history rolled back.
	Recovered []HistoryEntry

	past workspace.History
}

// OpenHistory first ends whatever a killed gate left unfinished in the folder. No diff shows what rules call a secret.
func OpenHistory(folder string, options HistoryOptions, rules FileRules) (*History, error) {
	folder, err := resolveFolder(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot use the workspace: %w", err)
	}
	store, unusable, err := options.store()
	if err = cmp.Or(err, unusable); err != nil {
		return nil, fmt.Errorf("cannot open the history: %w", err)
	}
	h := &History{past: workspace.History{Store: store, Workspace: folder, Secrets: guard.NewSecrets(guard.Config{Rules: rules, Workspace: folder})}}
	h.Recovered, err = recoverIn(store, folder)
	return h, err
}

// Recover ends whatever a killed gate left unfinished in, above or below a folder. It makes no history where none is.
func Recover(folder string, options HistoryOptions) (recovered []HistoryEntry, err error) {
	for i, store := range options.stores() {
		if unfinished, _ := os.ReadDir(store.Dir + "/open"); len(unfinished) == 0 || store.Prepare() != nil {
			continue
		}
		if folder, err = resolveFolder(folder); err != nil {
			return recovered, err
		}
		store.Off = store.Off || i > 0
		more, err := recoverIn(store, folder)
		if recovered = append(recovered, more...); err != nil {
			return recovered, err
		}
	}
	return recovered, nil
}

func recoverIn(store workspace.Store, folder string) (recovered []HistoryEntry, err error) {
	entries, err := store.Recover(folder)
	for _, entry := range entries {
		recovered = append(recovered, publish(entry))
	}
	if err != nil {
		err = fmt.Errorf("cannot roll back a run whose gate was killed: %w", err)
	}
	return recovered, err
}

// stores gives the history's own store, and the one that holds a run's journal if that cannot be used.
func (o HistoryOptions) stores() [2]workspace.Store {
	dir := o.Dir
	if state := os.Getenv("XDG_STATE_HOME"); dir == "" && filepath.IsAbs(state) {
		dir = filepath.Join(state, "gate")
	} else if dir == "" {
		dir = filepath.Join(cmp.Or(os.Getenv("HOME"), os.DevNull), ".local", "state", "gate")
	}
	own := workspace.Store{
		Dir: filepath.Join(resolveExisting(dir), "history-v1"), Off: o.Off,
		MaxBytes: cmp.Or(o.MaxBytes, DefaultHistoryBytes), MaxAge: cmp.Or(o.MaxAge, DefaultHistoryAge),
	}
	temporary := own
	temporary.Dir, temporary.Off = fmt.Sprintf("%s/gate-journals-v1-%d", resolveExisting(os.TempDir()), os.Geteuid()), true
	return [2]workspace.Store{own, temporary}
}

// store prepares a store. unusable says why that is the temporary one.
func (o HistoryOptions) store() (store workspace.Store, unusable, err error) {
	stores := o.stores()
	if unusable = stores[0].Prepare(); unusable == nil {
		return stores[0], nil, nil
	}
	if err = stores[1].Prepare(); err != nil {
		err = errors.Join(unusable, err)
	}
	return stores[1], unusable, err
}

// resolveExisting makes a path absolute, and resolves its links as far as it exists.
func resolveExisting(name string) string {
	name, _ = filepath.Abs(name)
	if real, err := filepath.EvalSymlinks(name); err == nil || name == "/" || name == "" {
		return cmp.Or(real, name)
	}
	return filepath.Join(resolveExisting(filepath.Dir(name)), filepath.Base(name))
}

func publish(entry *workspace.Entry) HistoryEntry {
	return HistoryEntry{
		ID: entry.ID, Time: entry.Time, Action: string(entry.Action), Label: entry.Label, Stopped: entry.Stopped,
		Changes: listChanges(entry.Kept), SetAside: listChanges(entry.Aside), Left: entry.NotRestored(),
	}
}

func listChanges(changes []workspace.Change) []Change {
	list := []Change{}
	for _, each := range workspace.List(changes) {
		list = append(list, Change{each.Path, ChangeKind(each.Kind), each.Size})
	}
	return list
}

// List gives the entries, the newest first. A run that changed nothing has none.
func (h *History) List() ([]HistoryEntry, error) {
	entries := []HistoryEntry{}
	err := h.past.Each(func(entry *workspace.Entry) bool {
		entries = append(entries, publish(entry))
		return true
	})
	return entries, err
}

// Diff shows an entry's changes as a unified diff, of 10 MiB or so at most.
func (h *History) Diff(id string) (string, error) {
	entry, err := h.past.Find(id)
	if err != nil {
		return "", historyError(err)
	}
	return h.past.Diff(entry, Limits{}.WithDefaults().Output), nil
}

// Undo restores what an entry changed or deleted and removes what it made. It returns its own entry.
func (h *History) Undo(id string) (*HistoryEntry, error) {
	return publishDone(h.past.Undo(id, h.terms()))
}

// Apply makes the changes that an entry set aside. It returns its own entry.
func (h *History) Apply(id string) (*HistoryEntry, error) {
	return publishDone(h.past.Apply(id, h.terms()))
}

func publishDone(entry *workspace.Entry, left []string, err error) (*HistoryEntry, error) {
	if err != nil {
		return nil, historyError(err)
	}
	published := publish(entry)
	published.Left = left
	return &published, nil
}

// Clear removes the workspace's entries.
func (h *History) Clear() error { return h.past.Clear() }

func (h *History) terms() workspace.Terms {
	terms := workspace.Terms{Force: h.Force}
	if h.Allow != nil {
		terms.Allow = func(growth workspace.Growth) error { return h.Allow(growth.Bytes, int64(growth.Files)) }
	}
	return terms
}

// kindOfError keeps an error's words, and lets it match one of this package's.
type kindOfError struct {
	error
	kind error
}

func (e kindOfError) Unwrap() error { return e.kind }

func historyError(err error) error {
	switch {
	case errors.Is(err, workspace.ErrNoEntry):
		return kindOfError{err, ErrNoEntry}
	case errors.Is(err, workspace.ErrConflict):
		return kindOfError{err, ErrConflict}
	}
	return err
}
