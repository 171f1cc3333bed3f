//go:build linux && (amd64 || arm64)

package broker

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/workspace"
)

const setIDBits = unix.S_ISUID | unix.S_ISGID

// opening is a call of open.
type opening struct {
	*call
	flags int
	mode  uint32
}

func (o opening) has(flags int) bool { return o.flags&flags == flags }
func (o opening) reads() bool        { return o.flags&unix.O_ACCMODE != unix.O_WRONLY }
func (o opening) writes() bool       { return o.flags&(unix.O_ACCMODE|unix.O_TRUNC) != 0 }

func (f *files) open(c *call, at location, flags int, mode uint32) error {
	o := opening{c, c.remainingFlags(flags), mode}
	if o.has(unix.O_NOFOLLOW) || o.has(unix.O_CREAT|unix.O_EXCL) {
		at.flags = unix.AT_SYMLINK_NOFOLLOW
	}
	spelled, err := f.spelling(c, at)
	if err != nil || at.path == 0 {
		return f.leaveToKernel(o)
	} else if c.giveAgain(spelled, flags) {
		return answered
	}
	if !o.writes() && !o.has(unix.O_CREAT) {
		if content := f.Generate(spelled); content != nil {
			return f.openSubstitute(o, content)
		} else if name := f.ownProcessFile(c, spelled); name != "" {
			file, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
			return f.hand(o, file, anyNumber, err)
		}
	}
	for tries := 0; ; tries++ {
		t, err := f.follow(c, spelled, at)
		if err != nil && errnoOf(unresolved(err)) == proceed {
			return f.leaveToKernel(o)
		} else if err != nil {
			return err
		}
		err = f.openTarget(o, t)
		// Another program may have made or removed the file since it was looked at.
		raced := t.kind == 0 && errors.Is(err, unix.EEXIST) && !o.has(unix.O_EXCL) || t.kind != 0 && errors.Is(err, unix.ENOENT)
		if t.close(); !raced || tries == 8 {
			return err
		}
	}
}

// leaveToKernel refuses what Landlock would let through.
func (f *files) leaveToKernel(o opening) error {
	access := o.flags & unix.O_ACCMODE
	if o.mode&setIDBits != 0 && (o.has(unix.O_CREAT) || o.has(unix.O_TMPFILE)) ||
		f.GuardTruncate && o.has(unix.O_TRUNC) && access != unix.O_WRONLY && access != unix.O_RDWR {
		return refuse
	}
	return proceed
}

func (f *files) openTarget(o opening, t *target) error {
	creates := t.kind == 0 && o.has(unix.O_CREAT)
	switch {
	case f.isPrivate(t.path):
		return unix.EACCES
	case !f.isServed(t.path) || (creates || o.writes()) && !f.isWritable(t.path) || creates && o.mode&setIDBits != 0:
		return f.leaveToKernel(o)
	case o.has(unix.O_TMPFILE):
		return unix.EOPNOTSUPP // its callers then make a file and remove it
	case t.slash || o.has(unix.O_DIRECTORY) || t.kind != 0 && t.kind != unix.S_IFREG && t.kind != unix.S_IFIFO:
		// A folder's descriptor from the broker could lead out of the sandbox's mounts.
		return f.leaveToKernel(o)
	case t.kind != 0 && o.has(unix.O_CREAT|unix.O_EXCL):
		return unix.EEXIST
	case t.kind == unix.S_IFIFO:
		return f.openPipe(o, t)
	}
	name, isUsers := f.name(t.path)
	if !isUsers {
		file, err := f.openFile(o, t, creates)
		return f.hand(o, file, anyNumber, err)
	}
	return f.openUsersFile(o, t, name)
}

func (f *files) openUsersFile(o opening, t *target, name string) error {
	creates := t.kind == 0 && o.has(unix.O_CREAT)
	if o.reads() && t.kind != 0 {
		if substitute, err := f.Workspace.Read(name, f.names(t.via)); err != nil {
			return err
		} else if substitute != nil {
			return f.openSubstitute(o, substitute)
		}
	}
	if diverted, err := f.Workspace.Divert(name, creates || t.kind != 0 && o.writes()); err != nil {
		return err
	} else if diverted != "" {
		file, err := unix.Open(diverted, o.flags|unix.O_CLOEXEC, o.mode&0o777)
		return f.hand(o, file, anyNumber, err)
	}
	file, number := -1, anyNumber
	do := func() (err error) {
		file, err = f.openFile(o, t, creates)
		return err
	}
	var err error
	if creates || o.writes() {
		f.wrote, number = true, f.watchedNumber(o, t)
	}
	switch {
	case creates:
		err = f.Workspace.Create(name, unix.S_IFREG, do)
	case t.kind != 0 && o.writes():
		appends := o.has(unix.O_APPEND) && !o.has(unix.O_TRUNC)
		err = f.Workspace.Write(name, workspace.Access{Watched: number != anyNumber && !o.has(unix.O_TRUNC), Appends: appends}, do)
	case t.kind != 0:
		err = do()
	default:
		err = unix.ENOENT
	}
	return f.hand(o, file, number, err)
}

func (f *files) names(paths []string) (names []string) {
	for _, each := range paths {
		if name, isUsers := f.name(each); isUsers {
			names = append(names, name)
		}
	}
	return names
}

// openFile makes a file only if the journal expects that.
func (f *files) openFile(o opening, t *target, creates bool) (file int, err error) {
	flags := o.flags&^(unix.O_CREAT|unix.O_EXCL) | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NOCTTY
	if !creates {
		return retry(func() (int, error) { return unix.Openat(t.dir, t.base, flags, 0) })
	}
	err = f.create(o.call, t, o.mode, func(mode uint32) error {
		file, err = retry(func() (int, error) { return unix.Openat(t.dir, t.base, flags|unix.O_CREAT|unix.O_EXCL, mode) })
		o.changedName = err == nil
		return err
	})
	return file, err
}

func retry(open func() (int, error)) (int, error) {
	for {
		if file, err := open(); !errors.Is(err, unix.EINTR) {
			return file, err
		}
	}
}

// hand gives the program a file that was opened without error, and closes the broker's copy.
func (f *files) hand(o opening, file, number int, err error) error {
	if err != nil {
		return err
	}
	defer unix.Close(file)
	if err = o.give(file, number, o.flags); number == anyNumber || errors.Is(err, answered) {
		return err
	}
	// The program's limit on descriptors is too low for a watched one.
	if err := f.Workspace.WriteAt(file, atStart); err != nil {
		return err
	}
	return o.give(file, anyNumber, o.flags)
}

func (f *files) openSubstitute(o opening, content []byte) error {
	if o.writes() {
		return unix.EACCES
	}
	file, err := unix.MemfdCreate("substitute", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return err
	}
	_, _ = unix.Pwrite(file, content, 0)
	_, _ = unix.FcntlInt(uintptr(file), unix.F_ADD_SEALS, unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	return f.hand(o, file, anyNumber, nil)
}

func (f *files) truncate(c *call, at location, length int64) error {
	t, err := f.resolve(c, at)
	if err != nil {
		return err
	}
	defer t.close()
	file := -1
	err = f.openToTruncate(t, length, func(path string) (err error) {
		file, err = unix.Open(path, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return err
	}
	defer unix.Close(file) // only now, or the workspace would miss the closing and take another program's for it
	return unix.Ftruncate(file, length)
}

func (f *files) openToTruncate(t *target, length int64, do func(path string) error) error {
	name, isUsers := f.name(t.path)
	switch {
	case t.kind != 0 && !f.isWritable(t.path):
		return unix.EACCES
	case t.kind == unix.S_IFDIR:
		return unix.EISDIR
	case t.kind != 0 && t.kind != unix.S_IFREG || length < 0:
		return unix.EINVAL
	case !isUsers && t.kind != 0:
		return do(t.entry())
	case !isUsers:
		return unix.ENOENT
	}
	if diverted, err := f.Workspace.Divert(name, t.kind != 0); err != nil {
		return err
	} else if diverted != "" {
		return do(diverted)
	} else if t.kind == 0 {
		return unix.ENOENT
	}
	return f.Workspace.Write(name, workspace.Access{}, func() error { return do(t.entry()) })
}
