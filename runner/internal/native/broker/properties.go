//go:build linux && (amd64 || arm64)

package broker

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/workspace"
)

// alter changes a mode, a time or an attribute. Landlock covers none of these, so none is ever left to the kernel.
// change gets a path that stands for the file itself, even if that is a link.
func (f *files) alter(c *call, at location, change func(file string) error) error {
	if at.path == 0 {
		at.flags |= unix.AT_SYMLINK_NOFOLLOW
		if diverted, _ := readLink(unix.AT_FDCWD, c.descriptor(at.dir)); f.Workspace != nil && f.Workspace.IsDiversion(diverted) {
			return change(diverted)
		}
	}
	t, err := f.resolve(c, at)
	if err == errNameless && at.path == 0 { //nolint:errorlint // it must not match the ENOENT that it wraps
		return nil // nobody else will see it
	} else if errors.Is(err, unix.EPERM) {
		return refuse
	} else if err != nil {
		return err
	}
	defer t.close()
	name, isUsers := f.name(t.path)
	if isUsers {
		if diverted, err := f.Workspace.Divert(name, t.kind == unix.S_IFREG); err != nil {
			return err
		} else if diverted != "" {
			return change(diverted)
		}
	}
	handle, err := unix.Openat(t.dir, t.base, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	switch {
	case t.slash && t.kind != unix.S_IFDIR:
		return unix.ENOTDIR
	case !f.isWritable(t.path):
		return refuse
	case !isUsers:
		return change(byHandle(handle))
	}
	return f.Workspace.Alter(name, func() error { return change(byHandle(handle)) })
}

func (f *files) changeMode(c *call, at location, mode uint64) error {
	return f.alter(c, at, func(file string) error {
		var stat unix.Stat_t
		if unix.Stat(file, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			return unix.EOPNOTSUPP
		} else if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			mode &^= setIDBits // on a folder they give nobody any right
		}
		return unix.Chmod(file, uint32(mode)&0o7777)
	})
}

// changeOwner changes nothing, but fails where the supervisor's own call would.
func (f *files) changeOwner(c *call, at location, user, group uint64) error {
	const unchanged, unmapped = -1, 65534 // the second is how a user namespace shows the ids that it lacks
	var stat unix.Stat_t
	t, err := f.resolve(c, at)
	switch {
	case at.path == 0 && (err == errNameless || errors.Is(err, unix.EPERM)): //nolint:errorlint // as in alter
		return nil // a removed file, a pipe or a socket
	case err != nil:
		return err
	}
	defer t.close()
	if err := unix.Fstatat(t.dir, t.spelling(), &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	groups, _ := unix.Getgroups()
	self := unix.Geteuid()
	keepsUser := slices.Contains([]int{unchanged, self}, int(int32(user)))
	ownGroup := slices.Contains(append(groups, unchanged, unmapped, unix.Getegid(), int(stat.Gid)), int(int32(group)))
	if !f.isWritable(t.path) {
		return refuse
	} else if self != 0 && (!keepsUser || !ownGroup) {
		return unix.EPERM
	}
	return nil
}

func (f *files) changeTimes(c *call, at location, address uint64) error {
	var times []unix.Timespec
	if address != 0 {
		times = make([]unix.Timespec, 2)
		if err := c.read(address, unsafe.Slice((*byte)(unsafe.Pointer(&times[0])), 2*unsafe.Sizeof(times[0]))); err != nil {
			return err
		}
	}
	return f.alter(c, at, func(file string) error { return unix.UtimesNanoAt(unix.AT_FDCWD, file, times, 0) })
}

func attributeKey(c *call) (string, error) {
	key, err := c.text(c.args[1])
	if err == nil && !workspace.IsOwnAttribute(key) {
		return "", unix.EOPNOTSUPP
	}
	return key, err
}

func (f *files) setAttribute(c *call, at location) error {
	const maxValue = 64 << 10
	key, err := attributeKey(c)
	if err != nil {
		return err
	} else if c.args[3] > maxValue {
		return unix.E2BIG
	}
	value := make([]byte, c.args[3])
	if err := c.read(c.args[2], value); err != nil {
		return err
	}
	return f.alter(c, at, func(file string) error { return unix.Setxattr(file, key, value, int(int32(c.args[4]))) })
}

func (f *files) removeAttribute(c *call, at location) error {
	key, err := attributeKey(c)
	if err != nil {
		return err
	}
	return f.alter(c, at, func(file string) error { return unix.Removexattr(file, key) })
}

// readAttributes is asked where the program can name all of the host's files.
func (f *files) readAttributes(c *call, at location) error {
	t, err := f.resolve(c, at)
	if err != nil {
		return err
	}
	defer t.close()
	if t.kind != 0 && !f.isWritable(t.path) {
		return unix.EOPNOTSUPP
	}
	return proceed
}
