//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// Init's root is a small tmpfs with these folders. The program is shut inside newRoot.
const (
	oldRoot    = "/old"
	newRoot    = "/new"
	scratchDir = "/scratch"
	stageDir   = "/stage"
	filesDir   = "/files"
	// pinsDir is a second view of a workspace that is not staged. The kernel refuses to rename a folder that is
	// a mount point in any view, so a mount there pins it without splitting the program's view.
	pinsDir = "/pins"
)

const (
	safe     = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY
)

// A file system is a little larger than its quota, so that going over shows, and the overlay has room for its own files.
const (
	spareBytes  = 64 << 10
	spareInodes = 36
)

// hostSecrets are the files in /proc that tell about the host, or that CAP_DAC_OVERRIDE would open.
const hostSecrets = `cmdline keys kpagecgroup kpagecount kpageflags pagetypeinfo slabinfo timer_list vmallocinfo`

func (j *Jail) setUpMounts() error {
	j.view = j.withOwnEntries(hostView(j.Config))
	s := script{initproc.NewScript()}
	s.yieldToOOMKiller()
	j.enterNamespaces(s)
	hostCalls := s.Len()
	if j.Staged {
		if err := j.stage(s); err != nil {
			return err
		}
	}
	stagingCalls := s.Len()
	j.buildView(s)
	s.Call("leave the host's file system", unix.SYS_UMOUNT2, s.Text(oldRoot), number(unix.MNT_DETACH))
	for _, folder := range []string{newRoot + "/proc", filesDir, scratchDir} {
		s.sendFolder(folder)
	}
	if j.Staged {
		s.sendFolder(stageDir + "/upper")
	}

	err := j.perform(s, &j.Proc, &j.files, &j.Scratch, &j.Upper)
	switch failed, _ := errors.AsType[*callError](err); {
	case failed == nil:
	case failed.index < hostCalls && hostRefuses(err):
		return fmt.Errorf("%w (%w)", ErrNoNamespaces, err)
	case hostCalls <= failed.index && failed.index < stagingCalls:
		return fmt.Errorf("%w (%w; that needs Linux 6.6, and no mount inside the workspace)", ErrNoStaging, failed.errno)
	}
	return err
}

// enterNamespaces makes every kind of call that a host may forbid: where AppArmor restricts namespaces,
// creating one succeeds and the first mount fails.
func (j *Jail) enterNamespaces(s script) {
	s.Call("make the mounts private", unix.SYS_MOUNT, arg{}, s.Text("/"), arg{}, number(unix.MS_REC|unix.MS_PRIVATE))
	const hostname = "sandbox"
	s.Call("set the host name", unix.SYS_SETHOSTNAME, s.Text(hostname), number(len(hostname)))

	s.mount("tmpfs", "/dev", 0, "mode=755") // any folder would do: the pivot uncovers it again
	s.chdir("/dev")
	s.mkdir("."+oldRoot, 0o755)
	s.Call("change the root", unix.SYS_PIVOT_ROOT, s.Text("."), s.Text("."+oldRoot))
	for _, dir := range []string{newRoot, scratchDir, filesDir, "/proc"} {
		s.mkdir(dir, 0o755)
	}
	s.bind(0, newRoot, newRoot, safe)
	s.mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NOEXEC, "hidepid=ptraceable")
	s.mount("tmpfs", scratchDir, 0, j.Quota.scratchOptions())
	for _, dir := range []string{"/tmp", "/shm", "/home"} {
		s.mkdir(scratchDir+dir, 0o700)
	}
}

func (q Quota) scratchOptions() string { return tmpfsOptions(q.Tmp, q.TmpFiles) }
func (q Quota) stageOptions() string   { return tmpfsOptions(q.Disk, q.Files) }

func tmpfsOptions(bytes int64, files int) string {
	return fmt.Sprintf("size=%d,nr_inodes=%d,huge=never", bytes+spareBytes, files+spareInodes)
}

// stage lays a tmpfs over the workspace.
func (j *Jail) stage(s script) error {
	info, err := os.Stat(j.Workspace)
	if err != nil {
		return err
	}
	s.mkdir(stageDir, 0o755)
	s.mount("tmpfs", stageDir, 0, j.Quota.stageOptions())
	for _, dir := range []string{"/upper", "/work", "/merged"} {
		s.mkdir(stageDir+dir, uint32(info.Mode().Perm()))
	}
	// Before Linux 6.6 the mount would succeed, and replacing a folder would later fail.
	s.Call("set an extended attribute on tmpfs", unix.SYS_SETXATTR, s.Text(stageDir), s.Text("user.probe"), s.Text(""))
	s.chdir(oldRoot + j.Workspace) // so that no character of its name needs escaping
	s.mount("overlay", stageDir+"/merged", 0, "lowerdir=.,upperdir="+stageDir+"/upper,workdir="+stageDir+"/work,userxattr")
	s.chdir("/")
	return nil
}

// withOwnEntries adds the sandbox's own files and folders to the host's, and puts parents before their children.
func (j *Jail) withOwnEntries(view []entry) []entry {
	base := "/run/gate"
	var own []entry
	if shows(view, "/") || shows(view, "/run") || shows(view, "/dev") {
		base = "/dev/gate" // nothing can be created inside the host's folders
		own = append(own, entry{path: "/dev", kind: ownFolder, dir: true})
	}
	j.FilesDir, j.Home, j.TmpDir = base+"/files", base+"/home", "/tmp"
	if shows(view, "/tmp") {
		j.TmpDir = base + "/tmp"
	}
	uid, gid := j.user()
	users, groups := fmt.Sprintf("sandbox:x:%d:%d::%s:/bin/sh\n", uid, gid, j.Home), fmt.Sprintf("sandbox:x:%d:\n", gid)
	if j.SwitchesUser() { // the caller's files need a name for their owner too
		users, groups = users+"owner:x:0:0::/:/bin/false\n", groups+"owner:x:0:\n"
	}
	own = append(own,
		entry{"/proc", processes, true, "/proc"},
		entry{j.FilesDir, ownReadable, true, filesDir},
		entry{j.Home, ownWritable, true, scratchDir + "/home"},
		entry{j.TmpDir, ownWritable, true, scratchDir + "/tmp"},
		entry{"/dev/fd", link, false, "/proc/self/fd"},
		entry{"/dev/stdin", link, false, "/proc/self/fd/0"},
		entry{"/dev/stdout", link, false, "/proc/self/fd/1"},
		entry{"/dev/stderr", link, false, "/proc/self/fd/2"},
		entry{"/etc/passwd", generated, false, users},
		entry{"/etc/group", generated, false, groups},
		// os.cpu_count() reads this, and Pool() would otherwise start a worker for every core of a large host.
		entry{"/sys/devices/system/cpu/online", generated, false, fmt.Sprintf("0-%d\n", min(j.Cores, runtime.NumCPU())-1)},
	)
	if !shows(view, "/dev/shm") {
		own = append(own, entry{"/dev/shm", ownWritable, true, scratchDir + "/shm"})
	}
	if !j.Network {
		own = append(own, entry{"/etc/hosts", generated, false, "127.0.0.1 localhost sandbox\n"})
	}
	view = slices.DeleteFunc(view, func(e entry) bool { return paths.Within(e.path, "/proc") })
	view = append(own, view...)
	slices.SortStableFunc(view, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	// Of two entries with one path the earlier stays, but a file that the user asked for replaces a generated one.
	for i := 1; i < len(view); i++ {
		if view[i].path == view[i-1].path && view[i-1].kind == generated {
			view[i-1] = view[i]
		}
	}
	return slices.CompactFunc(view, func(a, b entry) bool { return a.path == b.path })
}

// buildView makes each entry appear below newRoot.
func (j *Jail) buildView(s script) {
	var mounts []entry
	made := map[string]bool{"/": true}
	var makeFolder func(name string)
	makeFolder = func(name string) {
		if !made[name] {
			makeFolder(path.Dir(name))
			s.mkdir(newRoot+name, 0o755)
			made[name] = true
		}
	}
	for _, e := range j.view {
		exists := enclosing(mounts, e.path).fromHost()
		switch {
		case exists && e.kind <= readable:
			continue
		case exists:
		case e.dir:
			makeFolder(e.path)
		default:
			makeFolder(path.Dir(e.path))
			s.makeFile(e)
		}
		if e.kind > generated {
			j.mountEntry(s, e)
			mounts, made[e.path] = append(mounts, e), true
		}
	}
	for _, e := range append(mounts, entry{kind: ownFolder}) {
		if e.kind == ownFolder && (e.path != "" || j.Workspace != "/") {
			s.restrict(0, newRoot+e.path, 0, readOnly)
		}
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

// An Update adjusts a sandbox at the start of a step.
type Update struct {
	Quota   Quota
	Rlimits []Rlimit
	// Protect lists paths to make read-only, and Pin folders to keep in place under direct writes. Both are
	// relative to the workspace, and are passed over if they do not exist.
	Protect, Pin []string
}

// Apply makes the update, and makes the program see the workspace as it is now.
func (j *Jail) Apply(update Update) error {
	s := script{initproc.NewScript()}
	for _, limit := range update.Rlimits {
		s.setLimit(j.program, limit)
	}
	if j.Isolated {
		j.resize(s, update.Quota)
		if j.Staged {
			s.remount(0, stageDir+"/merged", "") // this drops the overlay's cached lookups
		}
		j.cover(s, newRoot+j.Workspace, update.Protect, readOnly)
		j.cover(s, pinsDir, update.Pin, 0)
	}
	if err := j.perform(s); !errors.Is(err, ErrEnded) {
		return err
	}
	return nil
}

// resize changes the quotas. Shrinking below what is in use fails, and polling then ends the run.
func (j *Jail) resize(s script, quota Quota) {
	if quota == j.quota {
		return
	}
	j.quota = quota
	s.remount(unix.EINVAL, scratchDir, quota.scratchOptions())
	if j.Staged {
		s.remount(unix.EINVAL, stageDir, quota.stageOptions())
	}
}

// cover mounts paths of the workspace on themselves, in the view at root, unless an earlier step did.
func (j *Jail) cover(s script, root string, names []string, attributes uint64) {
	for _, name := range names {
		onHost, target := path.Join(j.Workspace, name), path.Join(root, name)
		var stat unix.Stat_t
		if resolved, _ := filepath.EvalSymlinks(onHost); resolved == onHost && unix.Lstat(onHost, &stat) == nil && j.covered[target] != stat.Ino {
			j.covered[target] = stat.Ino
			s.bind(unix.ENOENT, target, target, attributes)
		}
	}
}

func (s script) remount(ignored unix.Errno, target, options string) {
	s.Try(ignored, "remount "+target, unix.SYS_MOUNT, arg{}, s.Text(target), arg{},
		number(unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV), s.Text(options))
}
