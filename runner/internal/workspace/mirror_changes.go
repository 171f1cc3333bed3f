//go:build linux && (amd64 || arm64)

package workspace

import (
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// growth may be called while the program runs.
func (m *mirror) growth() (growth Growth) {
	t := &tree{m.copy.root, map[string]uint32{}}
	growth = measure(t, func(name string) bool { _, withheld := m.withheld[name]; return withheld && t.isMount(name) })
	return Growth{growth.Bytes - m.size.Bytes, growth.Files - m.size.Files}
}

// compare has the step's journal and preview take in what the program has changed in the copy.
func (w *Workspace) compare() error {
	m, changed, seen := w.mirror, map[string]*State{}, map[string]bool{".": true}
	if err := m.walkCopy(func(name string, now *State) error {
		if now.kind() == unix.S_IFSOCK {
			return nil // it ends with the program
		}
		if seen[name] = true; !m.isUnchanged(name, now) {
			changed[name] = now
		}
		return nil
	}); err != nil {
		return err
	}
	for name := range m.copies {
		if !seen[name] {
			changed[name] = nil
		}
	}
	for name, now := range changed {
		if err := w.record(func(j *journal) error { return j.remember(name, m.copies[name]) }); err != nil {
			return err
		}
		if _, withheld := m.withheld[name]; !withheld {
			w.step.preview.before[name] = m.originals[name]
		}
		was := m.copies[name]
		w.step.preview.replaced[name] = !now.isSameFile(was) || now.isFile() && now.Size == was.Size && now.Modified == was.Modified && !m.hasSameContent(name)
	}
	return nil
}

func (m *mirror) isUnchanged(name string, now *State) bool {
	was := m.copies[name]
	if !(Change{From: was, To: now}).isNothing() {
		return false
	}
	// A program can put the time back, and a coarse clock may not have moved.
	const clockStep = 20e6
	_, isRedacted := m.withheld[name]
	return !now.isFile() || isRedacted || now.Touched == was.Touched && was.Touched-was.Modified > clockStep || m.hasSameContent(name)
}

func (m *mirror) hasSameContent(name string) bool {
	defer m.host.relock()
	if now, _ := m.host.glance(name); !now.looksLike(m.originals[name]) {
		return true // the original cannot tell any more
	}
	original, err := m.host.open(name, unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer original.Close()
	return m.copy.holds(name, original)
}

// translate turns a state in the copy into the one that the user's file is to have, and says whether the change
// concerns something that the program could not see.
func (m *mirror) translate(change *Change) (isBlind bool) {
	name, from, to := change.name(), change.From, change.To
	if to != nil {
		to.UID, to.GID = uint32(os.Geteuid()), uint32(os.Getegid())
		if !to.isFolder() {
			to.Mode &^= setIDBits
		}
	}
	if was := m.copies[name]; was != nil && (to.isSameFile(from) || to.isFolder() && from.isFolder()) {
		if to.UID, to.GID = from.UID, from.GID; to.Mode == was.Mode {
			to.Mode = from.Mode
		}
		attributes := map[string][]byte{}
		maps.Copy(attributes, from.Attributes)
		maps.DeleteFunc(attributes, func(key string, _ []byte) bool { _, wasCopied := was.Attributes[key]; return wasCopied })
		maps.Copy(attributes, to.Attributes)
		to.Attributes = attributes
	}
	for withheld := range m.withheld {
		if paths.Within(name, withheld) || paths.Within(withheld, name) && !to.isFolder() {
			return true
		}
	}
	return false
}

// secrets lists the secrets that the copy lacks.
func (m *mirror) secrets() (names []string) {
	for name, isSecret := range m.withheld {
		if isSecret {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
