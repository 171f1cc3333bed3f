//go:build linux && (amd64 || arm64)

package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
)

// MaxCopied is the most files and folders that a copy of a workspace starts with.
const MaxCopied = 100_000

// ErrTooLarge says that a workspace's files pass the disk quota, or [MaxCopied].
var ErrTooLarge = errors.New("the workspace is too large to copy")

// Copying describes a preview that is a copy, for a sandbox that has no overlay or no broker.
type Copying struct {
	// Owner, unless negative, is the user and group that the copy must belong to.
	Owner int
	// Installed lists folders that the sandbox shows by itself. Virtual environments are left out too.
	Installed []string
}

// mirror keeps a copy of the workspace without its secrets. Nothing watches the program there, so its changes are
// found by comparing the copy with what it was when the step began.
type mirror struct {
	Copying
	host, copy *tree

	// originals and copies hold each copied name's two states at the start of the step.
	originals, copies map[string]*State
	// withheld marks the names that the copy lacks or shows otherwise, with true for the secrets.
	withheld map[string]bool
	size     Growth
}

// refresh makes the copy equal to the workspace. It writes in place, since a REPL may have the files open.
func (w *Workspace) refresh() error {
	m := w.mirror
	defer m.host.relock()
	m.originals, m.copies, m.withheld, m.size = map[string]*State{}, map[string]*State{}, map[string]bool{}, Growth{}
	substitutes, err := w.listCopied()
	if err != nil {
		return err
	}
	if err := m.walkCopy(func(name string, now *State) error {
		if now.kind() == m.originals[name].kind() {
			return nil
		}
		return cmp.Or(m.discard(name), fs.SkipDir)
	}); err != nil {
		return err
	}
	names, first := slices.SortedFunc(maps.Keys(m.originals), compareNames), map[FileID]string{}
	for _, name := range names {
		if err := m.place(name, substitutes[name], first); err != nil {
			return fmt.Errorf("cannot copy %s: %w", name, err)
		}
	}
	m.copy.relock()
	for _, name := range slices.Backward(names) {
		if m.copies[name], err = m.finish(name); err != nil {
			return fmt.Errorf("cannot copy %s: %w", name, err)
		}
	}
	return nil
}

// listCopied fills in what the copy is to hold, and gives the contents of the files that lose their credentials.
func (w *Workspace) listCopied() (substitutes map[string][]byte, err error) {
	m, substitutes := w.mirror, map[string][]byte{}
	if m.originals["."], err = m.host.observe("."); err != nil {
		return nil, err
	}
	return substitutes, m.host.walk(".", func(name string, _ bool) error {
		state, err := m.host.observe(name)
		if state == nil {
			return cmp.Or(err, fs.SkipDir)
		}
		full := path.Join(w.config.Workspace, name)
		isCopied := state.isFile() || state.kind() == unix.S_IFLNK || state.kind() == unix.S_IFIFO ||
			state.isFolder() && !w.IsPrivate(full) && !slices.Contains(m.Installed, full) && !guard.IsEnvironment(full)
		if isSecret := isCopied && w.isSecretOnHost(name, state); !isCopied || isSecret {
			m.withheld[name] = isSecret
			return fs.SkipDir
		}
		if state.isFile() {
			if substitutes[name], err = w.secrets.Redact(name, m.host.content(name, state)); substitutes[name] != nil {
				m.withheld[name] = false
			}
		}
		m.originals[name] = state
		if m.size.add(nil, state); !m.size.fits(Growth{w.step.Quota.Bytes, MaxCopied}) {
			return ErrTooLarge
		}
		return err
	})
}

func (w *Workspace) isSecretOnHost(name string, state *State) bool {
	hides := func(as string) bool { return w.secrets.Hides(as, w.mirror.host.content(name, state)) }
	return state.isFile() && (hides(name) || slices.ContainsFunc(w.step.twins.of(state), hides)) && !w.History().madeByRuns(name, state)
}

// walkCopy passes over the folders that the sandbox has mounted in the copy.
func (m *mirror) walkCopy(visit func(name string, now *State) error) error {
	return m.copy.walk(".", func(name string, _ bool) error {
		now, err := m.copy.observe(name)
		if _, withheld := m.withheld[name]; now == nil || withheld && now.isFolder() && m.copy.isMount(name) {
			return cmp.Or(err, fs.SkipDir)
		}
		return visit(name, now)
	})
}

func (m *mirror) discard(name string) error {
	if now, _ := m.copy.glance(name); !now.isFolder() {
		return m.copy.at(name, unix.Unlink)
	}
	err := m.copy.walk(name, func(inner string, _ bool) error { return cmp.Or(m.discard(inner), fs.SkipDir) })
	return errors.Join(err, m.copy.at(name, unix.Rmdir))
}

// place gives a name in the copy its content. first holds a name of each file that is placed, for its hard links.
func (m *mirror) place(name string, substitute []byte, first map[FileID]string) error {
	want := m.originals[name]
	now, err := m.copy.observe(name)
	twin := first[want.FileID]
	if first[want.FileID] = name; err != nil || now.looksLike(want) {
		return err
	}
	if now != nil && (!now.isFile() || twin != "") {
		if err := m.discard(name); err != nil {
			return err
		}
		now = nil
	}
	if now == nil {
		err = m.copy.at(name, func(entry string) error {
			switch {
			case want.isFolder():
				return unix.Mkdir(entry, 0o700)
			case twin != "":
				return m.copy.at(twin, func(source string) error { return unix.Link(source, entry) })
			case want.kind() == unix.S_IFLNK:
				return unix.Symlink(string(want.Target), entry)
			}
			return unix.Mknod(entry, want.kind()|0o600, 0)
		})
	}
	if err != nil || !want.isFile() || twin != "" {
		return err
	}
	return m.fill(name, substitute)
}

func (m *mirror) fill(name string, substitute []byte) error {
	target, err := m.copy.open(name, unix.O_WRONLY|unix.O_TRUNC)
	if err != nil {
		return err
	}
	defer target.Close()
	if substitute != nil {
		_, err = target.Write(substitute)
		return err
	}
	source, err := m.host.open(name, unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer source.Close()
	return copyRange(target, source, 0, m.originals[name].Size)
}

// finish gives a copy its mode and times, and the attributes that its file system can hold.
func (m *mirror) finish(name string) (*State, error) {
	want := *m.originals[name]
	want.UID, want.GID = uint32(os.Geteuid()), uint32(os.Getegid())
	if want.Mode &^= setIDBits; m.Owner >= 0 {
		want.UID, want.GID = uint32(m.Owner), uint32(m.Owner)
	}
	set := func(file string) error { return setProperties(file, &want) }
	if m.copy.use(name, set) != nil {
		if want.Attributes = nil; m.copy.use(name, set) != nil {
			return nil, errors.New("its mode and times cannot be set")
		}
	}
	return m.copy.observe(name)
}

const setIDBits = unix.S_ISUID | unix.S_ISGID
