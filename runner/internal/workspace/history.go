//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/gate/gate/runner/internal/guard"
)

// The errors of a [History] that are no fault of gate's.
var (
	ErrNoEntry  = errors.New("nothing in the history")
	ErrConflict = errors.New("nothing was changed")
)

// History is one workspace's part of a store.
type History struct {
	Store     Store
	Workspace string
	// Secrets, if set, names the files whose content no diff shows.
	Secrets *guard.Secrets
}

func (h History) shelf() []shelved {
	own := digest(h.Workspace)
	return slices.DeleteFunc(h.Store.shelf(), func(each shelved) bool { return each.workspace != own })
}

// Each visits the entries, the newest first, for as long as visit returns true.
func (h History) Each(visit func(*Entry) bool) error {
	for _, each := range h.shelf() {
		entry, err := each.read()
		if errors.Is(err, fs.ErrNotExist) {
			continue // pruned meanwhile
		} else if err != nil || !visit(entry) {
			return err
		}
	}
	return nil
}

// Clear removes all entries.
func (h History) Clear() (err error) {
	for _, each := range h.shelf() {
		err = errors.Join(err, each.remove())
	}
	return err
}

// Forget removes one entry.
func (h History) Forget(id string) {
	for _, each := range h.shelf() {
		if each.id == id {
			_ = each.remove()
		}
	}
}

// find gives the entry with the id or, without one, the newest that suits.
func (h History) find(id string, suits func(*Entry) bool) (found *Entry, err error) {
	if id != "" {
		return h.byID(id)
	}
	err = h.Each(func(entry *Entry) bool {
		if suits(entry) {
			found = entry
		}
		return found == nil
	})
	if err == nil && found == nil {
		err = fmt.Errorf("%w of this workspace can be used for that", ErrNoEntry)
	}
	return found, err
}

func (h History) byID(id string) (*Entry, error) {
	missing := fmt.Errorf("%w of this workspace has the id %q", ErrNoEntry, id)
	for _, each := range h.Store.shelf() {
		if each.id == id {
			entry, err := each.read()
			if err == nil && each.workspace != digest(h.Workspace) && !entry.hasMovedTo(h.Workspace) {
				return nil, fmt.Errorf("%w, which is of a run in %q", missing, entry.Workspace)
			}
			return entry, err
		}
	}
	return nil, missing
}

// Find gives an entry, or the newest.
func (h History) Find(id string) (*Entry, error) {
	return h.find(id, func(*Entry) bool { return true })
}

func (h History) library(entry *Entry) *library {
	l := &library{own: entry.contents()}
	for _, each := range h.shelf() {
		if each.id != entry.ID {
			l.others = append(l.others, (&Entry{dir: each.dir}).contents())
		}
	}
	return l
}

// Terms qualify an undo or an apply.
type Terms struct {
	// Force overwrites later edits. The new entry keeps them.
	Force bool
	// Allow, if set, may refuse what the workspace would grow by.
	Allow func(Growth) error
}

// Undo takes back what an entry, or the newest, did to the workspace. It leaves, and lists, the files that another
// program was writing at the time, or has taken away.
func (h History) Undo(id string, terms Terms) (_ *Entry, left []string, err error) {
	entry, err := h.find(id, func(e *Entry) bool { return e.Action != DryRun })
	if err != nil {
		return nil, nil, err
	}
	var changes []Change
	all := newPlanner(entry.Kept)
	for i, change := range entry.Kept {
		if all.isShared(i) && !terms.Force {
			left = append(left, change.name())
		} else {
			changes = append(changes, change.reversed())
		}
	}
	if len(changes) == 0 && len(left) > 0 {
		return nil, nil, conflict("another program was writing to", left)
	}
	done, gone, err := h.carryOut(Undo, entry, changes, terms)
	return done, append(left, gone...), err
}

// Apply makes the changes that an entry, or the newest that has any, set aside.
func (h History) Apply(id string, terms Terms) (_ *Entry, left []string, err error) {
	entry, err := h.find(id, func(e *Entry) bool { return len(e.Aside) > 0 })
	if err != nil {
		return nil, nil, err
	}
	return h.carryOut(Apply, entry, slices.Clone(entry.Aside), terms)
}

func conflict(cause string, names []string) error {
	const most = 8
	text := fmt.Sprintf("%q", names[:min(len(names), most)])
	if text = strings.Trim(text, "[]"); len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return fmt.Errorf("%w, because %s %s", ErrConflict, cause, text)
}

func (h History) carryOut(action Action, entry *Entry, changes []Change, terms Terms) (_ *Entry, left []string, err error) {
	turn := flock.New(h.Store.Dir + "/undo.lock")
	if err := turn.Lock(); err != nil {
		return nil, nil, err
	}
	defer turn.Close()
	t, err := openTree(h.Workspace)
	if err != nil {
		return nil, nil, err
	}
	defer t.close()
	defer t.relock()
	source := h.library(entry)
	if terms.Force {
		changes, left = salvage(t, source, changes)
	}
	if changes, err = pending(t, source, withFolders(t, changes), action, terms); err != nil {
		return nil, nil, err
	} else if len(changes) == 0 {
		return nil, nil, fmt.Errorf("%w is left to %s of %s", ErrNoEntry, action, entry.ID)
	}
	store := h.Store
	store.Off = false // or this could not be undone
	d, err := store.begin(t, Entry{Workspace: rawText(h.Workspace), Action: action, Label: entry.ID}, unlimited)
	if err != nil {
		return nil, nil, err
	}
	j := newJournal(t, d.contents(), d.write)
	j.twins = &twins{tree: t}
	if err := restore(j, source, changes, thrift{}); err != nil {
		err = errors.Join(fmt.Errorf("cannot %s %s: %w", action, entry.ID, err), d.takeBack(j))
		if len(d.Kept) == 0 {
			h.Forget(d.ID)
		}
		return nil, nil, err
	}
	entry.contents().tidy(func(string) bool { return true })
	e := ending{draft: d, journal: j, judge: func(*Change) {}}
	return &d.Entry, left, e.conclude()
}

// madeByRuns reports whether runs alone, and none that could read a secret, have brought a file to its state, from nothing.
func (h History) madeByRuns(name string, state *State) (made bool) {
	_ = h.Each(func(entry *Entry) bool {
		i := slices.IndexFunc(entry.Kept, func(c Change) bool { return c.name() == name })
		if i < 0 {
			return true
		}
		change := entry.Kept[i]
		if entry.Action != Run && entry.Action != Step || entry.Trusted || change.Shared || !state.isSameFile(change.To) || !state.looksLike(change.To) {
			return false
		}
		if state.isSameFile(change.From) {
			state = change.From
			return true
		}
		made = !slices.ContainsFunc(entry.Kept, func(c Change) bool { return state.isSameFile(c.From) })
		return false
	})
	return made
}
