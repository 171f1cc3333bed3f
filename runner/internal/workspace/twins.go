//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// maxSearched bounds the one walk that a run can cause. Past it, a file's other names stay unknown.
const maxSearched = 200_000

// twins finds the other names of a hard-linked file. Nothing is walked until a program meets such a file.
type twins struct {
	tree  *tree
	names map[FileID][]string
}

// of lists the names that the file had when the walk was made, and still has.
func (t *twins) of(state *State) (names []string) {
	if !state.isLeaf() || state.links < 2 {
		return nil
	}
	if t.names == nil {
		t.search()
	}
	for _, name := range t.names[state.FileID] {
		if now, _ := t.tree.glance(name); state.isSameFile(now) {
			names = append(names, name)
		}
	}
	return names
}

func (t *twins) search() {
	t.names = map[FileID][]string{}
	seen := 0
	_ = t.tree.walk(".", func(name string, isFolder bool) error {
		if seen++; seen > maxSearched {
			return fs.SkipAll
		}
		if isFolder {
			// Packages are often hard links into a cache, and a folder that is closed to the user stays so.
			if marker, _ := t.tree.glance(name + "/pyvenv.cfg"); marker != nil || t.isClosed(name) {
				return fs.SkipDir
			}
		} else if state, _ := t.tree.glance(name); state != nil && state.links > 1 {
			t.names[state.FileID] = append(t.names[state.FileID], name)
		}
		return nil
	})
}

func (t *twins) isClosed(dir string) bool {
	err := t.tree.use(dir, func(file string) error { return unix.Access(file, unix.R_OK|unix.X_OK) })
	state, _ := t.tree.glance(dir)
	return errors.Is(err, unix.EACCES) && (state == nil || int(state.UID) != unix.Geteuid())
}
