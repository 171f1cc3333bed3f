//go:build linux && (amd64 || arm64)

package initproc

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// Init's root is a small tmpfs with these folders. Without namespaces, the private folder has those that it needs.
const (
	// NewRoot is what the program sees as "/". The folder above it is a template's, if the program is forked from one.
	Anchor  = "/anchor"
	NewRoot = Anchor + "/new"
	// FilesDir holds the files that the program is given.
	FilesDir = "/files"
	// ScratchDir holds the folders that end with the run.
	ScratchDir = "/rw"
	TmpDir     = ScratchDir + "/tmp"
	HomeDir    = ScratchDir + "/home"
	ShmDir     = ScratchDir + "/shm"
	// CopyDir holds a copy of the workspace.
	CopyDir = "/workspace"

	oldRoot   = "/old"
	stageDir  = "/stage"
	upperDir  = stageDir + "/upper"
	workDir   = stageDir + "/work"
	mergedDir = stageDir + "/merged"
)

const (
	safe     = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = unix.MOUNT_ATTR_RDONLY
)

// hostSecrets are the files in /proc that tell about the host, or that CAP_DAC_OVERRIDE would open.
const hostSecrets = `cmdline keys kpagecgroup kpagecount kpageflags pagetypeinfo slabinfo timer_list vmallocinfo`

// root is the file system of a sandbox that has namespaces.
type root struct {
	Setup
	mounts  []Entry
	folders map[string]bool // those that exist below NewRoot
}

func (r *root) build() *Failure {
	if err := r.enter(); err != nil {
		return failure(EnteringNamespaces, err)
	}
	if err := r.stage(); err != nil {
		return failure(Staging, err)
	}
	for _, entry := range r.View {
		if err := r.add(entry); err != nil {
			return failure(OtherPhase, err)
		}
	}
	return failure(OtherPhase, r.seal())
}

// enter gives init a root of its own, with the host's at oldRoot. It makes every kind of call that a host may
// forbid: where AppArmor restricts namespaces, creating one succeeds and the first mount fails.
func (r *root) enter() error {
	const base = "/dev" // any folder would do: the pivot uncovers it again
	return inTurn(
		func() error {
			return cannot("make the mounts private", unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
		},
		// Podman forbids this alone, and the name is then a container's.
		func() error {
			return cannot("set the host name", except(unix.EPERM, unix.Sethostname([]byte("sandbox"))))
		},
		func() error { return mount("tmpfs", base, 0, "mode=755") },
		func() error { return makeFolders(0o755, base+oldRoot) },
		func() error { return cannot("change the root", unix.PivotRoot(base, base+oldRoot)) },
		func() error { return makeFolders(0o755, Anchor, NewRoot, ScratchDir, FilesDir, "/proc") },
		func() error {
			if r.Anchor == "" {
				return nil
			}
			return bind(oldRoot+r.Anchor, Anchor, safe)
		},
		func() error { return mount("tmpfs", NewRoot, 0, "mode=755") },
		mountProcesses,
		func() error { return mount("tmpfs", ScratchDir, 0, tmpfsOptions(r.Quota.Tmp, r.Quota.TmpFiles)) },
		func() error { return makeFolders(0o700, TmpDir, ShmDir, HomeDir) },
		r.makeRoomForCopy,
	)
}

// mountProcesses keeps access times as the host's /proc does, since the kernel allows no other choice.
func mountProcesses() error {
	var host unix.Statfs_t
	_ = unix.Statfs(oldRoot+"/proc", &host)
	flags := unix.MS_RDONLY | unix.MS_NOEXEC | uintptr(host.Flags)&(unix.MS_NOATIME|unix.MS_NODIRATIME)
	if host.Flags&(unix.ST_NOATIME|unix.ST_RELATIME) == 0 {
		flags |= unix.MS_STRICTATIME
	}
	return mount("proc", "/proc", flags, "hidepid=ptraceable")
}

// makeRoomForCopy allows for the copy, the run's quota and the rounding of small files. The supervisor polls the quota.
func (r *root) makeRoomForCopy() error {
	if !r.Copied {
		return nil
	}
	const copiedFiles, page = 100_000, 4096
	files := copiedFiles + r.Quota.Files
	return cmp.Or(makeFolders(0o755, CopyDir), mount("tmpfs", CopyDir, 0, tmpfsOptions(2*r.Quota.Disk+int64(files)*page, files)))
}

// stage lays a tmpfs over the workspace.
func (r *root) stage() error {
	if r.Staged == "" {
		return nil
	}
	var stat unix.Stat_t
	return inTurn(
		func() error { return unix.Stat(oldRoot+r.Staged, &stat) },
		func() error { return makeFolders(0o755, stageDir) },
		func() error { return mount("tmpfs", stageDir, 0, stageOptions(r.Quota)) },
		func() error { return makeFolders(stat.Mode&0o777, upperDir, workDir, mergedDir) },
		// Before Linux 6.6 the mount would succeed, and replacing a folder would later fail.
		func() error { return unix.Setxattr(stageDir, "user.probe", nil, 0) },
		func() error { return unix.Chdir(oldRoot + r.Staged) }, // so that no character of its name needs escaping
		func() error {
			return mount("overlay", mergedDir, 0, "lowerdir=.,upperdir="+upperDir+",workdir="+workDir+",userxattr")
		},
		func() error { return unix.Chdir("/") },
	)
}

// add makes an entry appear below NewRoot.
func (r *root) add(e Entry) (err error) {
	isMount := e.Kind != Link && e.Kind != Generated && e.Kind != Passage
	outer := r.enclosing(e.Path)
	switch exists := outer.FromHost(); {
	case outer.Kind == Processes:
		return cover(e)
	case exists && (!isMount || e.Kind == Readable):
		return nil
	case exists:
	case e.Dir:
		err = r.makeFolder(e.Path)
	default:
		err = cmp.Or(r.makeFolder(path.Dir(e.Path)), makeFile(e))
	}
	if err != nil || !isMount {
		return err
	}
	r.mounts, r.folders[e.Path] = append(r.mounts, e), true
	return r.mountEntry(e)
}

// enclosing finds the innermost of the mounts that holds name.
func (r *root) enclosing(name string) Entry {
	for _, mount := range slices.Backward(r.mounts) {
		if paths.Within(name, mount.Path) {
			return mount
		}
	}
	return Entry{}
}

func (r *root) makeFolder(name string) error {
	if name == "/" || r.folders[name] {
		return nil
	}
	r.folders[name] = true
	return cmp.Or(r.makeFolder(path.Dir(name)), makeFolders(0o755, NewRoot+name))
}

func makeFile(e Entry) error {
	switch e.Kind {
	case Link:
		return cannot("link "+e.Path, unix.Symlink(e.Text, NewRoot+e.Path))
	case Generated:
		return cannot("create "+e.Path, os.WriteFile(NewRoot+e.Path, []byte(e.Text), 0o644))
	default:
		return cannot("create "+e.Path, unix.Mknod(NewRoot+e.Path, unix.S_IFREG|0o644, 0))
	}
}

// cover lays a generated file over one of the kernel's.
func cover(e Entry) error {
	source := "/" + path.Base(e.Path)
	return cmp.Or(cannot("create "+e.Path, os.WriteFile(source, []byte(e.Text), 0o644)), bind(source, NewRoot+e.Path, readOnly))
}

func (r *root) mountEntry(e Entry) error {
	target := NewRoot + e.Path
	switch e.Kind {
	case Readable:
		return bind(oldRoot+e.Path, target, safe|readOnly)
	case Device:
		return bind(oldRoot+e.Path, target, readOnly) // a device stays writable; its mode and times do not
	case OwnReadable:
		return bind(e.Text, target, readOnly)
	case OwnWritable:
		return bind(e.Text, target, 0)
	case OwnFolder:
		return mount("tmpfs", target, 0, "mode=755")
	case Terminals: // a host without them still runs everything else
		_ = unix.Mount("devpts", target, "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,max=16")
		return nil
	case Processes:
		err := bind("/proc", target, 0)
		for name := range strings.FieldsSeq(hostSecrets) {
			err = cmp.Or(err, except(unix.ENOENT, bind(NewRoot+"/dev/null", target+"/"+name, 0)))
		}
		return err
	default:
		if e.Path == r.Staged {
			return bind(mergedDir, target, 0)
		}
		return bind(oldRoot+e.Path, target, safe)
	}
}

// seal makes the sandbox's own folders read-only, and shuts the host out.
func (r *root) seal() (err error) {
	if InGVisor() {
		err = cannot("close init's streams", dropNullStreams())
	}
	for _, e := range r.mounts {
		if e.Kind == OwnFolder {
			err = cmp.Or(err, restrict(NewRoot+e.Path, 0, readOnly))
		}
	}
	if r.enclosing("/").Kind != Writable {
		err = cmp.Or(err, restrict(NewRoot, 0, readOnly))
	}
	return cmp.Or(err, cannot("leave the host's file system", unix.Unmount(oldRoot, unix.MNT_DETACH)))
}

// update also makes the program see the workspace as it is now.
func (r *root) update(update Update) (err error) {
	if quota := update.Quota; quota != r.Quota {
		// Shrinking below what is in use fails, and polling then ends the run.
		r.Quota = quota
		err = except(unix.EINVAL, remount(ScratchDir, tmpfsOptions(quota.Tmp, quota.TmpFiles)))
		if r.Staged != "" {
			err = cmp.Or(err, except(unix.EINVAL, remount(stageDir, stageOptions(quota))))
		}
	}
	if r.Staged != "" {
		err = cmp.Or(err, remount(mergedDir, "")) // this drops the overlay's cached lookups
	}
	return err
}

// tmpfsOptions makes a file system a little larger than its quota, so that going over shows, and the overlay has
// room for its own files.
func tmpfsOptions(bytes int64, files int) string {
	const spareBytes, spareInodes = 64 << 10, 36
	if InGVisor() { // it knows no other option
		return fmt.Sprintf("size=%d", bytes+spareBytes)
	}
	return fmt.Sprintf("size=%d,nr_inodes=%d,huge=never", bytes+spareBytes, files+spareInodes)
}

// stageOptions leaves room for the marks of deleted files, which no quota counts.
func stageOptions(quota Quota) string {
	const deletions = 200_000
	return tmpfsOptions(quota.Disk, quota.Files+deletions)
}

// shown is a path as the user knows it.
func shown(name string) string { return strings.TrimPrefix(name, NewRoot) }

func makeFolders(mode uint32, names ...string) error {
	for _, name := range names {
		if err := unix.Mkdir(name, mode); err != nil {
			return cannot("create "+shown(name), err)
		}
	}
	return nil
}

func mount(kind, target string, flags uintptr, options string) error {
	return cannot("mount "+kind+" on "+shown(target), unix.Mount(kind, target, kind, flags|unix.MS_NOSUID|unix.MS_NODEV, options))
}

func remount(target, options string) error {
	return cannot("remount "+target, unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV, options))
}

// bind mounts source, with the mounts below it, on target.
func bind(source, target string, attributes uint64) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil || attributes == 0 {
		return cannot("mount "+shown(target), err)
	}
	return restrict(target, unix.AT_RECURSIVE, attributes)
}

func restrict(target string, flags uint, attributes uint64) error {
	if InGVisor() {
		return cannot("restrict "+shown(target), restrictEach(target, flags == unix.AT_RECURSIVE, attributes))
	}
	return cannot("restrict "+shown(target), unix.MountSetattr(unix.AT_FDCWD, target, flags, &unix.MountAttr{Attr_set: attributes}))
}
