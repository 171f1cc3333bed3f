//go:build linux && (amd64 || arm64)

package workspace

import (
	"path"
	"slices"
	"strings"
)

// This file fits an entry's changes to a disk that may have been edited since.

// withFolders adds the folders that the changes need and that have been removed, each like the one above it, and sorts.
func withFolders(t *tree, changes []Change) []Change {
	known := map[string]*State{}
	for _, change := range changes {
		known[change.name()] = change.To
	}
	var provide func(dir string) *State
	provide = func(dir string) *State {
		state, found := known[dir]
		if !found {
			if state, _ = t.observe(dir); state == nil && dir != path.Dir(dir) {
				if state = provide(path.Dir(dir)); state.isFolder() {
					changes = append(changes, Change{Name: rawText(dir), To: state})
				}
			}
			known[dir] = state
		}
		return state
	}
	for _, change := range changes {
		if change.To != nil && !change.isNothing() {
			provide(path.Dir(change.name()))
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return compareNames(a.name(), b.name()) })
	return changes
}

// pending checks that the disk is as the changes expect, and drops those that it shows already.
func pending(t *tree, source *library, changes []Change, action Action, terms Terms) (todo []Change, err error) {
	var edited, busy, blind []string
	var growth Growth
	for _, change := range changes {
		now, err := t.observe(change.name())
		if err != nil {
			return nil, err
		}
		switch expected := now.looksLike(change.From); {
		case !expected && now.looksLike(change.To):
			change.From = change.To
		case expected && (!change.Shared || terms.Force):
		case !now.hasStartOf(change) || !terms.Force && (change.Shared || !source.isIn(t, change.name(), now, change.From)):
			edited = append(edited, change.name())
		default:
			if now.isSameFile(change.From) {
				now.Version = -1 // neither of the entry's two
			}
			change.From = now
		}
		// Another state of a live database must not be written under its application.
		if !terms.Force && now.isFile() && !change.isNothing() && (action == Apply || hasLog(t, change.name())) && isOpenForWriting(t, change.name()) {
			busy = append(busy, change.name())
		}
		if change.Blind && !terms.Force && !change.isNothing() {
			blind = append(blind, change.name())
		}
		growth.add(now, change.To)
		todo = append(todo, change)
	}
	switch {
	case len(edited) > 0:
		return nil, conflict("a later edit would be lost in", edited)
	case len(busy) > 0:
		return nil, conflict("another program is writing to", busy)
	case len(blind) > 0:
		return nil, conflict("the run's version lacks the secrets that are in", blind)
	case terms.Allow != nil:
		err = terms.Allow(growth)
	}
	return withoutIdle(todo), err
}

// hasLog reports whether a file is a database with a companion, or one of those.
func hasLog(t *tree, name string) bool {
	return slices.ContainsFunc(companions, func(ending string) bool {
		companion, _ := t.glance(strings.TrimSuffix(name, ending) + ending)
		return companion != nil
	})
}

// salvage prepares forced changes for contents that are gone. An entry that only moved a file, or changed its mode, saved
// none of it. If the file has been edited since, the edited one takes its place. Otherwise its name is left, and listed.
func salvage(t *tree, source *library, changes []Change) (possible []Change, left []string) {
	disk, intact, successors := make([]*State, len(changes)), map[FileID]bool{}, map[FileID]*State{}
	for i, change := range changes {
		disk[i], _ = t.observe(change.name()) // pending reports a failure
		if from := change.From; from.isFile() && disk[i].looksLike(from) {
			intact[from.FileID] = true
		} else if from.isFile() && !successors[from.FileID].isFile() {
			successors[from.FileID] = disk[i]
		}
	}
	gone := map[FileID]bool{}
	for i, change := range changes {
		if want := change.To; want.isFile() && !disk[i].looksLike(want) && !intact[want.FileID] {
			gone[want.FileID] = !disk[i].hasStartOf(change) || !source.has(want, change.Common)
		}
	}
	for i, change := range changes {
		if want := change.To; want.isFile() && gone[want.FileID] {
			if successor := successors[want.FileID]; successor.isFile() && change.Common == 0 {
				edited := *successor
				edited.Mode, edited.Attributes, change.To = want.Mode, want.Attributes, &edited
			} else if left, change.To = append(left, change.name()), nil; !disk[i].looksLike(change.From) {
				continue
			}
		}
		if change.From.isFile() && gone[change.From.FileID] {
			change.From = disk[i]
		}
		possible = append(possible, change)
	}
	return possible, left
}

// hasStartOf reports whether the file still has the start that a change's two contents share, and that was never saved.
func (s *State) hasStartOf(change Change) bool {
	return change.Common == 0 || s.isSameFile(change.From) && s.bytes() >= change.Common
}
