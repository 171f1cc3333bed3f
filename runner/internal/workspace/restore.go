//go:build linux && (amd64 || arm64)

package workspace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// restorer gives names the states that a list of changes leads to. It works through a journal, which saves what it
// replaces. Where it can it brings back the file itself and writes into it, so that hard links and descriptors hold.
type restorer struct {
	journal *journal
	source  *library
	// rewritten marks the files that have two contents among the changes.
	rewritten map[FileID]bool
	// holders gives the file that stands for each id now, and finished a name of each that is as it should be.
	holders  map[FileID]*file
	finished map[FileID]string
	thrift
}

// thrift says what a restorer need not save.
type thrift struct {
	// expendable marks the names whose files are simply removed.
	expendable map[string]bool
	// overwrite lets contents be replaced without a copy.
	overwrite bool
}

// restore carries out as many of the changes as it can. The disk must be as their From states say.
func restore(j *journal, source *library, changes []Change, thrift thrift) error {
	r := restorer{j, source, map[FileID]bool{}, map[FileID]*file{}, map[FileID]string{}, thrift}
	defer j.tree.relock()
	if err := r.survey(changes); err != nil {
		return err
	}
	var failures []error
	each := func(changes []Change, do func(Change) error) {
		for _, change := range changes {
			if err := do(change); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", change.name(), err))
			}
		}
	}
	backwards := slices.Clone(changes)
	slices.Reverse(backwards)
	each(backwards, r.makeRoom)
	each(changes, r.place)
	each(backwards, r.removeLeftover)
	each(backwards, r.finishFolder)
	if len(failures) > 0 {
		return failures[0]
	}
	return nil
}

// survey has the journal take every state before anything moves.
func (r *restorer) survey(changes []Change) error {
	versions := map[FileID]int{}
	for _, change := range changes {
		now, err := r.journal.tree.observe(change.name())
		if err != nil {
			return err
		}
		if now.isLeaf() && change.From.isLeaf() {
			now.Version, versions[change.From.FileID] = change.From.Version, change.From.Version
		}
		if err := r.journal.remember(change.name(), now); err != nil {
			return err
		}
		if now.isLeaf() && change.From.isLeaf() {
			r.holders[change.From.FileID] = r.journal.files[now.FileID]
		}
	}
	for _, f := range slices.Collect(maps.Values(r.journal.files)) {
		if err := r.journal.rememberTwins(f.original); err != nil { // so that an undo links them again
			return err
		}
	}
	for _, change := range changes {
		if change.To.isFile() {
			version, found := versions[change.To.FileID]
			r.rewritten[change.To.FileID] = found && version != change.To.Version
		}
	}
	return nil
}

// makeRoom removes first what is only in the way, since the disk may be full.
func (r *restorer) makeRoom(change Change) error {
	if change.From.isLeaf() && change.To == nil && r.expendable[change.name()] {
		return r.clear(change.name())
	}
	return nil
}

// clear removes whatever has the name. A folder goes only if all that is in it is among the changes.
func (r *restorer) clear(name string) error {
	t := r.journal.tree
	now, err := t.glance(name)
	switch {
	case now == nil:
		return err
	case now.isFolder():
		err = t.walk(name, func(inner string, _ bool) error {
			if _, known := r.journal.before[inner]; !known {
				return unix.ENOTEMPTY
			}
			return cmp.Or(r.clear(inner), fs.SkipDir)
		})
		if err != nil {
			return err
		}
		defer delete(t.modes, name)
		return t.at(name, unix.Rmdir)
	case !r.expendable[name]:
		if err := r.journal.saveForRemoval(name); err != nil {
			return err
		}
	}
	return t.at(name, unix.Unlink)
}

func (r *restorer) place(change Change) error {
	name, want, t := change.name(), change.To, r.journal.tree
	if want == nil || change.isNothing() || want.isFolder() && change.From.isFolder() {
		return nil
	}
	stale := r.rewritten[want.FileID]
	if !want.isSameFile(change.From) {
		if err := r.clear(name); err != nil {
			return err
		}
		if want.isFolder() {
			return t.at(name, func(entry string) error { return unix.Mkdir(entry, 0o700) })
		}
		var err error
		if stale, err = r.bring(name, want); err != nil {
			return err
		}
	}
	if r.finished[want.FileID] != "" {
		return nil
	}
	if stale {
		if err := r.fill(change); err != nil {
			return err
		}
	}
	r.finished[want.FileID] = name
	return t.use(name, func(file string) error { return setProperties(file, want) })
}

// bring gives name to the wanted file, or to an empty one. It reports whether the content is still to be written.
func (r *restorer) bring(name string, want *State) (stale bool, err error) {
	j := r.journal
	linkFrom := func(source string) error {
		return j.tree.at(name, func(entry string) error { return unix.Link(source, entry) })
	}
	if other := r.finished[want.FileID]; other != "" {
		if j.tree.at(other, linkFrom) == nil {
			return false, nil
		}
		r.finished[want.FileID] = ""
	} else if holder := r.holders[want.FileID]; holder != nil {
		other := j.nameOf(holder, "")
		if other != "" && j.tree.at(other, linkFrom) == nil || other == "" && linkFrom(j.contents.link(holder.FileID)) == nil {
			holder.names = append(holder.names, name)
			return r.rewritten[want.FileID], nil
		}
	} else if want.isFile() && linkFrom(r.source.own.link(want.FileID)) == nil {
		return exists(r.source.own.copy(want, 0)), nil
	}
	return want.isFile(), j.tree.at(name, func(entry string) error {
		if want.kind() == unix.S_IFLNK {
			return unix.Symlink(string(want.Target), entry)
		}
		return unix.Mknod(entry, want.kind()|0o600, 0)
	})
}

// fill writes the wanted content into the file that has the name.
func (r *restorer) fill(change Change) error {
	name, want, j := change.name(), change.To, r.journal
	common := change.Common
	if !want.isSameFile(change.From) {
		common = 0
	}
	var source *os.File
	if common < want.Size {
		var err error
		if source, err = r.open(want, common); err != nil {
			return err
		}
		defer source.Close()
	}
	now, err := j.tree.glance(name)
	if err != nil || now == nil {
		return errOr(err, unix.ENOENT)
	}
	if !r.overwrite {
		if err := j.saveContent(name, j.files[now.FileID], common); err != nil {
			return err
		}
	}
	target, err := j.tree.open(name, unix.O_WRONLY)
	if err != nil {
		return err
	}
	if err = target.Truncate(common); err == nil {
		err = copyRange(target, source, common, want.Size)
	}
	return errors.Join(err, target.Close())
}

// open finds the wanted content: saved by the entry, or in the file that has it and could not be linked.
func (r *restorer) open(want *State, common int64) (*os.File, error) {
	holder := r.holders[want.FileID]
	if saved := r.source.exact(want, common); saved != "" {
		return os.Open(saved)
	} else if holder == nil || r.rewritten[want.FileID] {
		return r.source.search(want)
	} else if name := r.journal.nameOf(holder, ""); name != "" {
		return r.journal.tree.open(name, unix.O_RDONLY)
	}
	return (&library{own: r.journal.contents}).search(holder.original)
}

func (r *restorer) removeLeftover(change Change) error {
	if change.To != nil {
		return nil
	}
	if change.From.isFolder() {
		// What somebody has put there since keeps the folder.
		if r.journal.tree.at(change.name(), unix.Rmdir) == nil {
			delete(r.journal.tree.modes, change.name())
		}
		return nil
	}
	return r.clear(change.name())
}

// finishFolder comes last, since changing a folder's content changes its time and needs its mode.
func (r *restorer) finishFolder(change Change) error {
	if !change.To.isFolder() {
		return nil
	}
	defer delete(r.journal.tree.modes, change.name())
	return r.journal.tree.use(change.name(), func(file string) error { return setProperties(file, change.To) })
}

// setProperties changes only what differs, because a file of another owner refuses even what would change nothing.
func setProperties(file string, want *State) error {
	handle, err := unix.Open(file, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	now, err := stateOf(handle, true)
	if err != nil || now.kind() != want.kind() {
		return errOr(err, unix.EEXIST)
	}
	if now.UID != want.UID || now.GID != want.GID {
		_ = unix.Chown(file, int(want.UID), int(want.GID)) // only root can give a file away
	}
	for key := range now.Attributes {
		if _, wanted := want.Attributes[key]; !wanted {
			err = errors.Join(err, despiteMode(file, func() error { return unix.Removexattr(file, key) }))
		}
	}
	for key, value := range want.Attributes {
		if old, has := now.Attributes[key]; !has || !bytes.Equal(old, value) {
			err = errors.Join(err, despiteMode(file, func() error { return unix.Setxattr(file, key, value, 0) }))
		}
	}
	if want.kind() != unix.S_IFLNK && (now.Mode != want.Mode || len(now.Attributes)+len(want.Attributes) > 0) {
		if failure := unix.Chmod(file, want.Mode&0o7777); now.Mode != want.Mode {
			err = errors.Join(err, failure)
		}
	}
	if now.Modified != want.Modified {
		times := []unix.Timespec{unix.NsecToTimespec(want.Accessed), unix.NsecToTimespec(want.Modified)}
		if failure := unix.UtimesNano(file, times); !errors.Is(failure, unix.EPERM) { // writing needs less than owning
			err = errors.Join(err, failure)
		}
	}
	return err
}
