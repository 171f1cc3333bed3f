//go:build linux && (amd64 || arm64)

package jail

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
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

// layFoundation has init make a root of its own, with as much of the view as is known.
func (j *Jail) layFoundation(view []entry) (wait func() error) {
	s := script{initproc.NewScript()}
	s.yieldToOOMKiller()
	j.enterNamespaces(s)
	hostCalls := s.Len()
	j.build(s, view)
	for _, folder := range []string{"/proc", filesDir, scratchDir} {
		s.sendFolder(folder)
	}
	performed := j.perform(s, &j.Proc, &j.files, &j.Scratch)
	return func() error {
		err := performed()
		if failed, ok := errors.AsType[*callError](err); ok && failed.index < hostCalls && hostRefuses(err) {
			return fmt.Errorf("%w (%w)", ErrNoNamespaces, err)
		}
		return err
	}
}

// finishMounts builds the rest of the view on the foundation, and shuts the host out.
func (j *Jail) finishMounts() error {
	s := script{initproc.NewScript()}
	if j.Staged {
		if err := j.stage(s); err != nil {
			return err
		}
	}
	stagingCalls := s.Len()
	if j.quota != j.Quota {
		j.quota = j.Quota
		s.remount(0, scratchDir, j.Quota.scratchOptions())
	}
	j.build(s, j.view)
	j.seal(s)
	s.Call("leave the host's file system", unix.SYS_UMOUNT2, s.Text(oldRoot), number(unix.MNT_DETACH))
	if j.Staged {
		s.sendFolder(stageDir + "/upper")
	}

	performed := j.perform(s, &j.Upper)
	unfurnished := j.furnish()
	err := performed()
	if failed, ok := errors.AsType[*callError](err); ok && failed.index < stagingCalls {
		err = fmt.Errorf("%w (%w; that needs Linux 6.6, and no mount inside the workspace)", ErrNoStaging, failed.errno)
	}
	return cmp.Or(err, unfurnished)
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
