//go:build linux && (amd64 || arm64)

package jail

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// hostSecrets are the files in /proc that tell about the host, or that CAP_DAC_OVERRIDE would open.
const hostSecrets = `cmdline keys kpagecgroup kpagecount kpageflags pagetypeinfo slabinfo timer_list vmallocinfo`

// A layout is the part of a view that has been made to appear below newRoot.
type layout struct {
	entries, mounts []entry
	folders         map[string]bool
}

// admits reports whether adding to the layout can give the view. What is there cannot be taken away or put inside
// something else.
func (l *layout) admits(view []entry) bool {
	added := l.lacks(view)
	return len(view)-len(added) == len(l.entries) && !slices.ContainsFunc(added, func(outer entry) bool {
		return slices.ContainsFunc(l.entries, func(e entry) bool { return paths.Within(e.path, outer.path) })
	})
}

func (l *layout) lacks(view []entry) []entry {
	return slices.DeleteFunc(slices.Clone(view), func(e entry) bool { return slices.Contains(l.entries, e) })
}

// build adds the entries of the view that the layout lacks.
func (j *Jail) build(s script, view []entry) {
	l := &j.layout
	for _, e := range l.lacks(view) {
		l.entries = append(l.entries, e)
		exists := enclosing(l.mounts, e.path).fromHost()
		switch {
		case exists && e.kind <= readable:
			continue
		case exists:
		case e.dir:
			l.makeFolder(s, e.path)
		default:
			l.makeFolder(s, path.Dir(e.path))
			s.makeFile(e)
		}
		if e.kind > generated {
			j.mountEntry(s, e)
			l.mounts, l.folders[e.path] = append(l.mounts, e), true
		}
	}
}

func (l *layout) makeFolder(s script, name string) {
	if name != "/" && !l.folders[name] {
		l.makeFolder(s, path.Dir(name))
		s.mkdir(newRoot+name, 0o755)
		l.folders[name] = true
	}
}

// seal makes the sandbox's own folders read-only, so nothing can be built after it.
func (j *Jail) seal(s script) {
	for _, e := range j.layout.mounts {
		if e.kind == ownFolder {
			s.restrict(0, newRoot+e.path, 0, readOnly)
		}
	}
	if j.Workspace != "/" {
		s.restrict(0, newRoot, 0, readOnly)
	}
}

// enclosing finds the innermost of the mounts that holds name.
func enclosing(mounts []entry, name string) entry {
	for _, mount := range slices.Backward(mounts) {
		if paths.Within(name, mount.path) {
			return mount
		}
	}
	return entry{}
}

func (s script) makeFile(e entry) {
	switch e.kind {
	case link:
		s.Call("link "+e.path, unix.SYS_SYMLINKAT, s.Text(e.text), workingDir(), s.Text(newRoot+e.path))
	case generated:
		s.create(newRoot+e.path, e.text)
	default:
		s.create(newRoot+e.path, "")
	}
}

func (j *Jail) mountEntry(s script, e entry) {
	target := newRoot + e.path
	switch e.kind {
	case readable:
		s.bind(0, oldRoot+e.path, target, safe|readOnly)
	case device:
		s.bind(0, oldRoot+e.path, target, readOnly) // a device stays writable; its mode and times do not
	case ownReadable:
		s.bind(0, e.text, target, readOnly)
	case ownWritable:
		s.bind(0, e.text, target, 0)
	case ownFolder:
		s.mount("tmpfs", target, 0, "mode=755")
	case processes:
		s.bind(0, e.text, target, 0)
		for name := range strings.FieldsSeq(hostSecrets) {
			s.bind(unix.ENOENT, newRoot+"/dev/null", target+"/"+name, 0)
		}
	case workspace:
		if j.Staged {
			s.bind(0, stageDir+"/merged", target, 0)
		} else {
			s.bind(0, oldRoot+e.path, target, safe)
			s.mkdir(pinsDir, 0o700)
			s.bind(0, target, pinsDir, 0)
		}
	}
}
