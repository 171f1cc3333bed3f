//go:build linux && (amd64 || arm64)

package workspace

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/paths"
)

// divertedDir is where a draft keeps its diversions.
const divertedDir = "diverted"

// A diversion is the file that a program gets in place of one that must not change even for a moment, since an editor,
// a shell or an agent might act on it at once.
type diversion struct {
	path string
	from *State
}

// Divert gives the path of the file that stands in for name, or "" if none does. For a change it makes one if need be.
// The path does not exist yet if the name does not.
func (w *Workspace) Divert(name string, forChange bool) (string, error) {
	defer w.enter()()
	if each := w.step.diverted[name]; each != nil {
		return each.path, nil
	}
	if !forChange || w.guard().Class(name) != guard.Aside {
		return "", nil
	}
	return w.divert(name, name)
}

// IsDiversion reports whether a path is one that Divert gave.
func (w *Workspace) IsDiversion(path string) bool {
	defer w.enter()()
	return w.step.draft != nil && filepath.Dir(path) == w.step.draft.dir+"/"+divertedDir
}

// divert makes a diversion that starts as a copy of source.
func (w *Workspace) divert(name, source string) (path string, err error) {
	s := w.step
	from, err := w.tree.observe(name)
	if err != nil || from != nil && !from.isFile() {
		return "", deny(s.refused, name)
	} else if len(s.diverted) >= s.Quota.Files {
		return "", unix.EDQUOT
	}
	err = w.record(func(*journal) error {
		path = s.draft.dir + "/" + divertedDir + "/" + rand.Text()
		if err := os.MkdirAll(s.draft.dir+"/"+divertedDir, 0o700); err != nil {
			return err
		}
		s.diverted[name] = &diversion{path, from}
		return w.copyOut(source, path)
	})
	return path, err
}

func (w *Workspace) copyOut(name, path string) error {
	state, err := w.tree.observe(name)
	if state == nil {
		return err
	}
	source, err := w.tree.open(name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(copyRange(target, source, 0, state.Size), target.Close(), setProperties(path, state))
}

// dropDiversion removes a file that exists only as a diversion.
func (w *Workspace) dropDiversion(name string) bool {
	each := w.step.diverted[name]
	if each == nil || each.from != nil {
		return false
	}
	delete(w.step.diverted, name)
	return os.Remove(each.path) == nil
}

// moveDiversions lets those in a folder follow its renaming, or its exchange with another.
func (w *Workspace) moveDiversions(from, to string, exchange bool) {
	moved := map[string]*diversion{}
	for name, each := range w.step.diverted {
		if rest, found := paths.Relative(name, from); found {
			name = filepath.Join(to, rest)
		} else if rest, found := paths.Relative(name, to); found && exchange {
			name = filepath.Join(from, rest)
		}
		moved[name] = each
	}
	w.step.diverted = moved
}

// dropDiversionsIn follows the removal of a folder, whose listing did not show them.
func (w *Workspace) dropDiversionsIn(folder string) {
	for name := range w.step.diverted {
		if paths.Within(name, folder) {
			w.dropDiversion(name)
		}
	}
}

// renameDiverted serves the usual way to write a file whole: under another name first.
func (w *Workspace) renameDiverted(from, to string) (handled bool, err error) {
	s := w.step
	if w.guard().Class(to) != guard.Aside {
		return false, nil
	}
	if each := s.diverted[from]; each != nil && each.from == nil {
		if _, err = w.divert(to, each.path); err == nil && from != to {
			w.dropDiversion(from)
		}
		return true, err
	}
	state, _ := w.tree.glance(from)
	if !state.isFile() || s.journal == nil || !s.journal.made(from, state) {
		return false, nil
	}
	if _, err = w.divert(to, from); err != nil {
		return true, err
	}
	return true, w.remove(from, state, func() error { return w.tree.at(from, unix.Unlink) })
}

// divertedChanges saves the diversions as changes that wait to be applied.
func (w *Workspace) divertedChanges() (changes []Change, err error) {
	s := w.step
	for _, name := range slices.Sorted(maps.Keys(s.diverted)) {
		each := s.diverted[name]
		change, err := w.setAside(name, each.from, each.path, true)
		if err != nil {
			return nil, err
		}
		change.Blind = w.dropsCredentials(change, each.path)
		if change.Guarded = true; !change.isNothing() {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// dropsCredentials reports whether the new content, which is at source, lacks a line that the program could not read whole.
func (w *Workspace) dropsCredentials(change Change, source string) bool {
	if !change.From.isFile() || !change.To.isFile() {
		return false
	}
	return w.secrets.Drops(change.name(), w.tree.content(change.name(), change.From), w.tree.content(source, change.To))
}

// unfinishedDiversions lists those that the program still has open. What it writes to them after this step is lost.
func (w *Workspace) unfinishedDiversions() (names []string) {
	for name, each := range w.step.diverted {
		if isOpenForWriting(w.tree, each.path) {
			names = append(names, name)
		}
	}
	return names
}

// setAside makes a change from a state of the user's file to what source holds, and saves that content. inPlace says
// that source began as a copy of the user's file.
func (w *Workspace) setAside(name string, from *State, source string, inPlace bool) (Change, error) {
	to, err := w.tree.observe(source)
	change := Change{Name: rawText(name), From: from, To: to}
	if !to.isLeaf() {
		return change, err
	}
	if inPlace && from.kind() == to.kind() {
		to.FileID, to.UID, to.GID = from.FileID, from.UID, from.GID
		if !to.isFile() || to.Size == from.Size && to.Modified == from.Modified {
			return change, nil
		}
		to.Version = 1
	}
	if !to.isFile() {
		return change, nil
	}
	file, err := w.tree.open(source, unix.O_RDONLY)
	if err != nil {
		return change, err
	}
	defer file.Close()
	return change, w.step.draft.contents().save(file, to, 0)
}
