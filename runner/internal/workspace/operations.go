//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
)

// Each operation here decides whether the program may do something, saves what that would destroy, and then calls do,
// which makes the system call. Their errors are the errnos that the program gets.

// maxDepth is the deepest nesting of folders that a run may make.
const maxDepth = 200

// deny notes a name for the result, within a bound.
func deny(names map[string]bool, name string) error {
	if len(names) < 100 {
		names[name] = true
	}
	return unix.EACCES
}

// Read decides whether the program may read a regular file, which it asked for by way of the links in via.
// It gives the content to show instead, if there is any.
func (w *Workspace) Read(name string, via []string) (substitute []byte, err error) {
	defer w.enter()()
	source := name
	if each := w.step.diverted[name]; each != nil {
		if each.from == nil {
			return nil, nil
		}
		source = each.path
	}
	state, err := w.tree.glance(source)
	if !state.isFile() {
		return nil, err
	}
	if w.isSecret(name, source, state) || slices.ContainsFunc(via, w.secrets.HidesName) && !w.isOwn(name, state) {
		return nil, deny(w.step.hidden, name)
	}
	return w.secrets.Redact(name, w.tree.content(source, state))
}

// isSecret judges the file at source as if it had the name.
func (w *Workspace) isSecret(name, source string, state *State) bool {
	hides := func(name string) bool { return w.secrets.Hides(name, w.tree.content(source, state)) }
	return state.isFile() && (hides(name) || slices.ContainsFunc(w.step.twins.of(state), hides)) && !w.isOwn(source, state)
}

func (w *Workspace) isOwn(name string, state *State) bool {
	if j := w.step.journal; j != nil {
		if j.made(name, state) {
			return true
		} else if f := j.files[state.FileID]; f != nil && f.original != nil && !f.Shared {
			name, state = f.names[0], f.original
			if f.moved && w.secrets.IsOpened(name) { // the grant follows the file
				return true
			}
		}
	}
	return w.History().madeByRuns(name, state)
}

// permit refuses a change in place to a guarded file, by whichever of its names.
func (w *Workspace) permit(name string, state *State) error {
	if !w.allows(name, state) {
		return deny(w.step.refused, name)
	}
	return nil
}

func (w *Workspace) allows(name string, state *State) bool {
	return w.guard().Class(name) == guard.Ordinary && (state.kind() != unix.S_IFLNK || !w.guard().Leads(name))
}

// prepare checks a change to a file's content or properties, and records its state.
func (w *Workspace) prepare(name string, save func(j *journal, state *State, f *file) error) error {
	state, _ := w.tree.glance(name)
	for _, each := range append(w.step.twins.of(state), name) {
		if w.guard().Class(each) != guard.Ordinary {
			return deny(w.step.refused, name)
		}
	}
	return w.record(func(j *journal) error {
		state, f, err := j.touch(name)
		if err != nil {
			return err
		}
		return save(j, state, f)
	})
}

// Create makes a new file, folder, link or pipe. do must fail if the name exists.
func (w *Workspace) Create(name string, kind uint32, do func() error) error {
	defer w.enter()()
	// A folder does nothing by itself, and the files that are set aside need theirs.
	isHarmless := kind == unix.S_IFDIR && w.guard().Class(name) == guard.Aside && (w.guard().Leads(name) || w.guard().Class(path.Dir(name)) == guard.Aside)
	if !isHarmless {
		if err := w.permit(name, &State{Mode: kind}); err != nil {
			return err
		}
	}
	return w.add(name, func() error {
		err := do()
		if err == nil {
			w.step.journal.adopt(name)
			w.watchSuccessor(name, true)
		}
		return err
	})
}

// watchSuccessor looks out for other writers of a new file in an old one's place, since a rollback would take it away.
// The run's own openings must be known: one if it has just made the file, and otherwise none.
func (w *Workspace) watchSuccessor(name string, justMade bool) {
	s := w.step
	if s.journal.before[name] == nil || s.preview != nil {
		return
	}
	if state, _ := w.tree.glance(name); state.isFile() {
		if f := s.journal.files[state.FileID]; f != nil && f.original == nil && !f.watched && (justMade || tryLease(w.tree, name) == nil) {
			f.names = append(f.names, name)
			s.writers.watch(w.tree, name, f, justMade)
		}
	}
}

func (w *Workspace) add(name string, do func() error) error {
	s := w.step
	if s.files >= s.Quota.Files || strings.Count(name, "/") >= maxDepth {
		s.overflowed = true
		return unix.EDQUOT
	}
	if err := w.record(func(j *journal) error { return j.remember(name, nil) }); err != nil {
		return err
	}
	err := do()
	if err == nil {
		s.files++
	} else {
		w.forget(name)
	}
	return err
}

// forget drops a name that is absent, as it was at first: whoever makes it later, it was not the run.
func (w *Workspace) forget(name string) {
	if j := w.step.journal; j.before[name] == nil {
		delete(j.before, name)
	}
}

// Access describes a descriptor that is open for writing.
type Access struct {
	// Watched promises a call of WriteAt before each write, so that nothing need be copied yet.
	Watched bool
	Appends bool
}

// Write opens an existing regular file for writing.
func (w *Workspace) Write(name string, access Access, do func() error) error {
	defer w.enter()()
	return w.write(name, access, do, func(f *file) bool { return !f.Written && isOpenForWriting(w.tree, name) })
}

// Carry takes a descriptor that an earlier step left open into the step that begins.
func (w *Workspace) Carry(name string, access Access) error {
	defer w.enter()()
	if state, err := w.tree.glance(name); !state.isFile() {
		return err
	}
	return w.write(name, access, func() error { return nil }, func(f *file) bool { return w.shared[f.FileID] })
}

func (w *Workspace) write(name string, access Access, do func() error, isShared func(*file) bool) error {
	var watched *file
	err := w.prepare(name, func(j *journal, state *State, f *file) error {
		if f == nil || !f.original.isFile() && !f.watched {
			return nil
		}
		if watched = f; f.original == nil {
			return nil
		}
		shared := f.Shared || isShared(f)
		if err := j.update(f, func(r *fileRecord) { r.Shared, r.Overwritable = shared, r.Overwritable || !access.Appends }); err != nil {
			return err
		}
		if access.Watched && !f.moved {
			return j.saveContent(name, f, f.original.Size)
		}
		return j.saveContent(name, f, 0)
	})
	if err != nil {
		return err
	}
	if watched == nil || w.step.preview != nil {
		return do()
	}
	w.markShared(w.step.writers.shared())
	if err = do(); err == nil {
		w.step.writers.watch(w.tree, name, watched, true)
	}
	return err
}

// WriteAt must come before a write through a watched descriptor, of which handle is a copy. Anything but a plain write
// counts as one at the start.
func (w *Workspace) WriteAt(handle int, offset func(size int64) int64) error {
	defer w.enter()()
	j := w.step.journal
	state, err := stateOf(handle, false)
	if j == nil || err != nil {
		return nil
	}
	f := j.files[state.FileID]
	if f == nil || f.Common == 0 || offset(state.Size) >= f.Common {
		return nil
	}
	return w.record(func(j *journal) error {
		if name := j.nameOf(f, ""); name != "" {
			return j.saveContent(name, f, 0)
		}
		return nil // another program has taken it away
	})
}

// Alter changes a mode, a time or an attribute.
func (w *Workspace) Alter(name string, do func() error) error {
	defer w.enter()()
	if err := w.prepare(name, func(*journal, *State, *file) error { return nil }); err != nil {
		return err
	}
	return do()
}

// Remove unlinks a file or removes an empty folder.
func (w *Workspace) Remove(name string, do func() error) error {
	defer w.enter()()
	if w.dropDiversion(name) {
		return nil
	}
	state, err := w.tree.glance(name)
	if state == nil {
		return errOr(err, unix.ENOENT)
	}
	if !w.allows(name, state) && !w.guard().IsPackaged(name) {
		return deny(w.step.refused, name)
	}
	if err = w.remove(name, state, do); err == nil && state.isFolder() {
		w.dropDiversionsIn(name)
	}
	return err
}

func (w *Workspace) remove(name string, state *State, do func() error) error {
	if err := w.record(func(j *journal) error { return j.saveForRemoval(name) }); err != nil {
		return err
	}
	err := do()
	if err != nil {
		w.unsave(name, state)
		return err
	}
	w.step.files--
	w.step.preview.replace(name)
	w.forget(name)
	return nil
}

// unsave follows a removal that failed. A saved link would show in the file's link count, and a saved copy could be
// rolled back over another program's work.
func (w *Workspace) unsave(name string, state *State) {
	if s := w.step; state.isFile() {
		_ = unix.Unlink(s.journal.contents.link(state.FileID))
		if f := s.journal.files[state.FileID]; f != nil && f.Written && s.preview == nil {
			s.writers.watch(w.tree, name, f, false)
		}
	}
}

// Link gives a file a further name.
func (w *Workspace) Link(from, to string, do func() error) error {
	defer w.enter()()
	state, err := w.tree.glance(from)
	if state == nil {
		return errOr(err, unix.ENOENT)
	}
	if err := w.prepareMove([]move{{from, to, state}}); err != nil {
		return err
	}
	if err = w.add(to, do); err == nil {
		w.watchSuccessor(to, false)
	}
	return err
}

// Rename moves a file or a whole folder, or with exchange swaps two.
func (w *Workspace) Rename(from, to string, exchange bool, do func() error) error {
	defer w.enter()()
	if handled, err := w.renameDiverted(from, to); handled {
		return err
	}
	moves, err := w.listMoves(from, to)
	if err == nil && exchange {
		var back []move
		back, err = w.listMoves(to, from)
		moves = append(moves, back...)
	}
	if err != nil {
		return err
	}
	replaced, _ := w.tree.glance(to)
	if err := cmp.Or(w.permit(from, moves[0].state), w.permit(to, replaced)); err != nil {
		return err
	}
	if err := w.prepareMove(moves); err != nil {
		return err
	}
	isRemoval := replaced != nil && !exchange && !replaced.isSameFile(moves[0].state)
	if isRemoval {
		if err := w.record(func(j *journal) error { return j.saveForRemoval(to) }); err != nil {
			return err
		}
	}
	if err := do(); err != nil {
		w.unsave(to, replaced)
		return err
	}
	if isRemoval {
		w.step.files--
	}
	if moves[0].state.isFolder() || replaced.isFolder() {
		w.moveDiversions(from, to, exchange)
	}
	for _, each := range moves {
		w.step.preview.replace(each.from)
		w.step.preview.replace(each.to)
		w.watchSuccessor(each.to, false)
	}
	return nil
}

// move is one file or folder getting a new name.
type move struct {
	from, to string
	state    *State
}

func (w *Workspace) listMoves(from, to string) ([]move, error) {
	state, err := w.tree.glance(from)
	if state == nil {
		return nil, errOr(err, unix.ENOENT)
	}
	moves := []move{{from, to, state}}
	if state.isFolder() {
		err = w.tree.walk(from, func(name string, _ bool) error {
			state, err := w.tree.glance(name)
			if state != nil {
				moves = append(moves, move{name, to + strings.TrimPrefix(name, from), state})
				err = w.permit(name, state) // a guarded folder need not be walked to its end
			}
			return err
		})
	}
	return moves, err
}

// prepareMove refuses to carry anything into or out of a guarded place, or a secret to where it would be none.
func (w *Workspace) prepareMove(moves []move) error {
	for _, each := range moves {
		if err := cmp.Or(w.permit(each.from, each.state), w.permit(each.to, each.state)); err != nil {
			return err
		} else if strings.Count(each.to, "/") >= max(maxDepth, strings.Count(each.from, "/")+1) {
			return unix.ENAMETOOLONG
		}
		// An overlay gives a moved file a new identity, under which it would pass for the program's own.
		staysSecret := w.config.Preview == "" && each.state.isFile() && w.secrets.Hides(each.to, w.tree.content(each.from, each.state))
		if w.isSecret(each.from, each.from, each.state) && !staysSecret {
			return deny(w.step.hidden, each.from)
		}
	}
	return w.record(func(j *journal) error {
		for _, each := range moves {
			_, f, err := j.touch(each.from)
			if err == nil {
				_, _, err = j.touch(each.to)
			}
			if err == nil && f != nil {
				f.names = append(f.names, each.to)
				err = j.saveForMove(each.from, f)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func errOr(err error, errno unix.Errno) error {
	if err == nil {
		return errno
	}
	return err
}
