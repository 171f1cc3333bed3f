//go:build linux && (amd64 || arm64)

package workspace

import (
	"os"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"

	"github.com/gate/gate/runner/internal/paths"
)

// Watch follows a folder that a program writes to directly.
type Watch struct {
	// Protected lists the protected paths that existed at the start.
	Protected []string
	// Largest is the size of the largest file at the start.
	Largest int64

	root    string
	guard   Guard
	options WatchOptions
	skip    map[string]bool
	before  snapshot
}

type snapshot struct {
	files map[string]fileState
	Growth
}

type fileState struct {
	size      int64
	changed   int64
	inode     uint64
	kind      uint32
	owner     uint32
	protected bool
}

// WatchOptions tells a [Watch] what the sandbox does.
type WatchOptions struct {
	// Sealed promises that the caller makes [Watch.Protected] read-only.
	Sealed bool
	// Adopt is set when the program runs as another user. What it creates is then given to the caller.
	Adopt bool
	// Specials is set when the program can create sockets and pipes here. New ones are then removed.
	Specials bool
	// Skip lists paths that are not the program's work.
	Skip []string
}

// NewWatch records the state of root.
func NewWatch(root string, guard Guard, options WatchOptions) *Watch {
	w := &Watch{root: root, guard: guard, options: options, skip: map[string]bool{}}
	for _, name := range options.Skip {
		w.skip[name] = true
	}
	first := walker{watch: w, first: true}
	w.before = first.walk()
	w.Protected = first.protected
	for _, state := range w.before.files {
		w.Largest = max(w.Largest, state.size)
	}
	return w
}

// Measure counts everything in a folder, which belongs to the program alone.
func Measure(dir *os.File) Growth {
	counter := walker{watch: &Watch{root: "/proc/self/fd/" + strconv.Itoa(int(dir.Fd()))}}
	return counter.walk().Growth
}

// Growth measures what has been added since the start. It may run beside the program.
func (w *Watch) Growth() Growth { return w.growth((&walker{watch: w}).walk()) }

func (w *Watch) growth(now snapshot) Growth {
	return Growth{now.Bytes - w.before.Bytes, now.Files - w.before.Files, now.TooDeep && !w.before.TooDeep}
}

// Finish reports what changed while the program, now stopped, ran. It sets a new .git or gate.toml aside.
func (w *Watch) Finish() (Report, Growth) {
	var report Report
	now := (&walker{watch: w}).walk()
	root, err := os.OpenRoot(w.root)
	if err != nil {
		return report, Growth{}
	}
	defer root.Close()
	var intruders []string
	for name, state := range now.files {
		old, existed := w.before.files[name]
		if existed && (old == state || old.kind == unix.S_IFDIR && state.kind == unix.S_IFDIR && old.owner == state.owner) {
			continue
		}
		if w.options.Adopt && state.owner == initproc.Nobody && (!existed || old.owner != state.owner) {
			_ = root.Lchown(name, os.Geteuid(), os.Getegid())
		}
		switch {
		case !existed && (state.kind == unix.S_IFSOCK || state.kind == unix.S_IFIFO) && w.mayBeProgramsOwn(state):
			_ = root.Remove(name)
			report.Dropped = append(report.Dropped, name)
		case !existed && reserved(path.Base(name)):
			intruders = append(intruders, name)
		case existed && (old.kind == unix.S_IFDIR) != (state.kind == unix.S_IFDIR):
			report.record(name, deleted, fileState{kind: old.kind, protected: old.protected})
			report.record(name, created, state)
		case existed:
			report.record(name, changed, state)
		default:
			report.record(name, created, state)
		}
	}
	for name, state := range w.before.files {
		if _, exists := now.files[name]; !exists {
			report.record(name, deleted, fileState{kind: state.kind, protected: state.protected})
		}
	}
	w.setAside(root, intruders, now, &report)
	report.sort()
	slices.Sort(report.Breached)
	return report, w.growth(now)
}

// mayBeProgramsOwn is false for a socket or pipe that another process certainly made.
func (w *Watch) mayBeProgramsOwn(state fileState) bool {
	owner := os.Geteuid()
	if w.options.Adopt {
		owner = initproc.Nobody
	}
	return w.options.Specials && int(state.owner) == owner
}

// setAside renames rather than deletes, since the user may have made the file during the run.
func (w *Watch) setAside(root *os.Root, names []string, now snapshot, report *Report) {
	slices.Sort(names)
	aside := map[string]bool{}
	for _, name := range slices.Backward(names) {
		moved := func(old string) bool {
			state, known := w.before.files[old]
			return known && state.kind == unix.S_IFDIR && state.inode == now.files[name].inode && reserved(path.Base(old))
		}
		as := name + ".gate-refused-" + paths.Unique()
		switch {
		case slices.ContainsFunc(w.Protected, moved): // along with a folder that was renamed
		case root.Rename(name, as) == nil:
			report.Refused = append(report.Refused, name)
			report.setAside(name, as)
			aside[name] = true
		default:
			report.Breached = append(report.Breached, name)
		}
	}
	report.Changes = slices.DeleteFunc(report.Changes, func(change Change) bool {
		dir := change.Path
		for dir != "." && !aside[dir] {
			dir = path.Dir(dir)
		}
		return aside[dir]
	})
}

func (r *Report) record(name, kind string, state fileState) {
	if state.protected {
		r.Breached = append(r.Breached, name)
	}
	if state.kind == unix.S_IFDIR {
		name += "/"
	}
	r.Changes = append(r.Changes, Change{name, kind, state.size})
}

// walker takes one snapshot. It goes by descriptors, so a program that swaps a folder for a link cannot lead it away.
type walker struct {
	watch     *Watch
	first     bool
	protected []string
	snapshot
}

// maxSealed bounds the read-only mounts that one sandbox needs. Further protected paths are watched instead.
const maxSealed = 256

func (w *walker) walk() snapshot {
	w.files = make(map[string]fileState, len(w.watch.before.files))
	if !w.first {
		unlock(unix.AT_FDCWD, w.watch.root)
	}
	if dir, err := unix.Open(w.watch.root, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
		w.folder(dir, "", 0, false)
	}
	return w.snapshot
}

func (w *walker) folder(dir int, prefix string, depth int, protected bool) {
	defer unix.Close(dir)
	for _, base := range initproc.Names(dir) {
		name := prefix + base
		var stat unix.Stat_t
		if w.watch.skip[name] || unix.Fstatat(dir, base, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		state := fileState{changed: stat.Ctim.Nano(), inode: stat.Ino, kind: stat.Mode & unix.S_IFMT, owner: stat.Uid}
		state.protected = protected || w.protects(dir, base, name, state)
		if state.kind != unix.S_IFDIR {
			state.size = min(stat.Size, hugeFile)
		}
		if w.first && state.protected && !protected {
			w.protected = append(w.protected, name)
			if w.watch.options.Sealed && state.kind != unix.S_IFLNK && len(w.protected) <= maxSealed {
				w.watch.skip[name] = true
				continue
			}
		}
		w.files[name] = state
		w.Bytes += state.size
		w.Files++
		if state.kind == unix.S_IFDIR {
			w.descend(dir, base, name, depth+1, stat.Mode, state.protected)
		}
	}
}

func (w *walker) protects(dir int, base, name string, state fileState) bool {
	guard := w.watch.guard
	if state.kind != unix.S_IFDIR && guard.leadsToListed(name) || slices.Contains(guard.listed, name) {
		return true
	}
	if !w.first {
		return w.watch.before.files[name].protected
	}
	return reserved(base) || state.kind == unix.S_IFDIR &&
		slices.ContainsFunc(environmentMarkers[:], func(marker string) bool {
			return unix.Faccessat(dir, base+"/"+marker, unix.F_OK, 0) == nil
		})
}

func (w *walker) descend(dir int, base, name string, depth int, mode uint32, protected bool) {
	if depth > maxDepth {
		w.TooDeep = true
		return
	}
	// A folder that the program has locked would hide its content. One that the user had locked stays so.
	if mode&0o500 != 0o500 && !w.first && w.watch.before.files[name].changed != w.files[name].changed {
		unlock(dir, base)
	}
	if child, err := unix.Openat(dir, base, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		w.folder(child, name+"/", depth, protected)
	}
}

// unlock gives a folder's owner the right to list it.
func unlock(dir int, base string) {
	handle, err := unix.Openat(dir, base, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(handle)
	var stat unix.Stat_t
	if unix.Fstat(handle, &stat) == nil && stat.Mode&0o500 != 0o500 {
		_ = unix.Chmod("/proc/self/fd/"+strconv.Itoa(handle), stat.Mode&0o7777|0o500)
	}
}
