//go:build linux && (amd64 || arm64)

package workspace

import (
	"slices"
	"strings"
)

// Listed is a change as users see it. A folder's path ends in a slash.
type Listed struct {
	Path, Kind string
	Size       int64
}

// List gives the changes sorted by path. A folder is listed only when nothing inside it is.
func List(changes []Change) []Listed {
	var all []Listed
	add := func(change Change, kind string, state *State) {
		listed := Listed{change.name(), kind, state.bytes()}
		if state.isFolder() {
			listed.Path += "/"
		}
		if kind == "deleted" {
			listed.Size = 0
		}
		all = append(all, listed)
	}
	for _, change := range changes {
		if change.From != nil && change.To != nil && change.From.isFolder() == change.To.isFolder() {
			if !change.isNothing() {
				add(change, "changed", change.To)
			}
			continue
		}
		if change.From != nil {
			add(change, "deleted", change.From)
		}
		if change.To != nil {
			add(change, "created", change.To)
		}
	}
	slices.SortFunc(all, func(a, b Listed) int { return strings.Compare(a.Path, b.Path) })
	kept := all[:0]
	for i, listed := range all {
		if !strings.HasSuffix(listed.Path, "/") || i+1 == len(all) || !strings.HasPrefix(all[i+1].Path, listed.Path) {
			kept = append(kept, listed)
		}
	}
	return kept
}

// Losses counts the files whose content the entry removed from the workspace. Moving and appending remove none.
func (e *Entry) Losses() (deleted, overwritten int) {
	survives := map[FileID]bool{}
	for _, change := range e.Kept {
		if change.To.isLeaf() {
			survives[change.To.FileID] = change.To.Version == 0 || change.Appended || change.Shared
		}
	}
	for _, change := range e.Kept {
		switch {
		case !change.From.isLeaf() || change.Shared || survives[change.From.FileID]:
		case change.To == nil:
			deleted++
		default:
			overwritten++
		}
	}
	return deleted, overwritten
}

// Names lists the changes that match.
func Names(changes []Change, match func(Change) bool) (names []string) {
	for _, change := range changes {
		if !change.isNothing() && match(change) {
			names = append(names, change.name())
		}
	}
	return names
}

// Incomplete lists the new files that a stopped run left.
func (e *Entry) Incomplete() []string {
	return Names(e.Kept, func(c Change) bool { return e.Stopped && c.From == nil && c.To.isFile() })
}

// NotRestored lists the old files that a stopped run left changed.
func (e *Entry) NotRestored() []string {
	return Names(e.Kept, func(c Change) bool { return e.Stopped && c.From.isLeaf() })
}
