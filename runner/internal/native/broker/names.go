//go:build linux && (amd64 || arm64)

package broker

import (
	"encoding/binary"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// onName calls change for a name that only the broker can make or remove. Any other is left to the kernel.
func (f *files) onName(c *call, at location, change func(t *target, name string, isUsers bool) error) error {
	t, err := f.resolve(c, at)
	if err != nil {
		return unresolved(err)
	}
	defer t.close()
	if f.isPrivate(t.path) {
		return unix.EACCES
	} else if at.path == 0 || t.base == "." || !f.isServed(t.path) || !f.isWritable(t.path) {
		return proceed
	}
	name, isUsers := f.name(t.path)
	return c.changeName(func() error { return change(t, name, isUsers) })
}

func (f *files) add(c *call, at location, kind uint32, do func(t *target) error) error {
	return f.onName(c, at, func(t *target, name string, isUsers bool) error {
		if t.kind != 0 {
			return unix.EEXIST
		} else if !isUsers {
			return do(t)
		}
		return f.Workspace.Create(name, kind, func() error { return do(t) })
	})
}

// create gives what do makes the mode and the owner that it would have had from the program.
func (f *files) create(c *call, t *target, mode uint32, do func(mode uint32) error) error {
	mode &= 0o777 | unix.S_ISVTX
	masked := false
	if f.umaskChanged {
		_, noDefault := unix.Getxattr(byHandle(t.dir), "system.posix_acl_default", nil)
		if masked = noDefault != nil; masked {
			mode &^= umaskOf(c)
		}
	}
	if err := do(mode); err != nil {
		return err
	}
	var stat unix.Stat_t
	if masked && unix.Fstatat(t.dir, t.base, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && stat.Mode&0o777 != mode&0o777 {
		_ = unix.Fchmodat(t.dir, t.base, stat.Mode&unix.S_ISGID|mode, 0) // the supervisor's own umask took more
	}
	f.disown(t)
	return nil
}

// disown gives a temporary file to the program's user. The user's files stay the user's.
func (f *files) disown(t *target) {
	if _, isUsers := f.name(t.path); f.Owner >= 0 && !isUsers {
		_ = unix.Fchownat(t.dir, t.base, f.Owner, f.Owner, unix.AT_SYMLINK_NOFOLLOW)
	}
}

func umaskOf(c *call) uint32 {
	status, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	digits, _, _ := strings.Cut(rest, "\n")
	umask, err := strconv.ParseUint(digits, 8, 32)
	if err != nil {
		return 0o077
	}
	return uint32(umask)
}

func (f *files) makeNode(c *call, at location, kind, mode uint32) error {
	return f.add(c, at, kind, func(t *target) error {
		if kind == unix.S_IFDIR && path.Dir(t.path) == f.SharedMemory {
			return unix.EACCES // the program could not list it, so let it choose another place
		}
		return f.create(c, t, mode, func(mode uint32) error {
			if kind == unix.S_IFDIR {
				return unix.Mkdirat(t.dir, t.base, mode)
			}
			return unix.Mknodat(t.dir, t.spelling(), kind|mode, 0)
		})
	})
}

func (f *files) makeSpecial(c *call, at location, mode uint32) error {
	switch mode & (unix.S_IFMT | setIDBits) {
	case 0, unix.S_IFREG:
		return f.makeNode(c, at, unix.S_IFREG, mode)
	case unix.S_IFIFO:
		return f.makeNode(c, at, unix.S_IFIFO, mode)
	}
	return refuse
}

func (f *files) makeLink(c *call, address uint64, at location) error {
	text, err := c.text(address)
	if err != nil {
		return proceed
	}
	return f.add(c, at, unix.S_IFLNK, func(t *target) error {
		err := unix.Symlinkat(text, t.dir, t.spelling())
		if err == nil {
			f.disown(t)
		}
		return err
	})
}

// bind keeps sockets out of the workspace, which Landlock cannot where that lies inside the temporary folder.
func (f *files) bind(c *call, address uint64, size uint32) error {
	const pathOffset = 2
	var start [pathOffset + 1]byte
	if size <= pathOffset || c.read(address, start[:]) != nil || binary.NativeEndian.Uint16(start[:]) != unix.AF_UNIX || start[pathOffset] == 0 {
		return proceed
	}
	return f.onName(c, location{unix.AT_FDCWD, address + pathOffset, unix.AT_SYMLINK_NOFOLLOW}, func(t *target, _ string, isUsers bool) error {
		if t.kind != 0 {
			return unix.EADDRINUSE
		} else if isUsers {
			return unix.EACCES
		}
		return proceed
	})
}

func (f *files) remove(c *call, at location, flags int) error {
	return f.onName(c, at, func(t *target, name string, isUsers bool) error {
		do := func() error { return unix.Unlinkat(t.dir, t.spelling(), flags) }
		if slices.Contains(f.Scratch, t.path) {
			return unix.EBUSY
		} else if !isUsers {
			return do()
		}
		return f.Workspace.Remove(name, do)
	})
}

// onPair calls change for two places that the program may change. A temporary one has no name. It serves even those that
// the kernel could, because the first version of Landlock refuses every move between folders.
func (f *files) onPair(c *call, from, to location, change func(source, goal *target, fromName, toName string) error) error {
	source, err := f.resolve(c, from)
	if err != nil {
		return unresolved(err)
	}
	defer source.close()
	goal, err := f.resolve(c, to)
	if err != nil {
		return unresolved(err)
	}
	defer goal.close()
	fromName, fromUsers := f.name(source.path)
	toName, toUsers := f.name(goal.path)
	switch {
	case f.isPrivate(source.path) || f.isPrivate(goal.path):
		return unix.EACCES
	case from.path == 0 || to.path == 0 || source.base == "." || goal.base == "." || !f.isWritable(source.path) || !f.isWritable(goal.path):
		return proceed
	case slices.Contains(f.Scratch, source.path) || slices.Contains(f.Scratch, goal.path):
		return unix.EBUSY // as where they are mounts: a folder's rights would move with it
	case c.changedName:
		return nil
	case fromUsers != toUsers && source.kind == 0:
		return unix.ENOENT
	case fromUsers && !toUsers:
		return unix.EXDEV
	case !toUsers:
		fromName, toName = "", ""
	case !fromUsers:
		fromName = ""
	}
	return c.changeName(func() error { return change(source, goal, fromName, toName) })
}

func (f *files) rename(c *call, from, to location, flags uint) error {
	if flags&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) != 0 {
		return unix.EINVAL
	}
	return f.onPair(c, from, to, func(source, goal *target, fromName, toName string) error {
		do := func() error { return unix.Renameat2(source.dir, source.spelling(), goal.dir, goal.spelling(), flags) }
		switch {
		case fromName == "" && toName != "":
			return f.moveIn(c, source, goal, toName, flags)
		case fromName == "" && f.Workspace != nil && (f.Workspace.IsBelow(source.path) || f.Workspace.IsBelow(goal.path)):
			return unix.EBUSY // the workspace would be elsewhere, and pass for a temporary folder
		case fromName == "":
			return do()
		case goal.kind != 0 && flags&unix.RENAME_NOREPLACE != 0:
			return unix.EEXIST
		}
		return f.Workspace.Rename(fromName, toName, flags&unix.RENAME_EXCHANGE != 0, do)
	})
}

func (f *files) link(c *call, from, to location) error {
	return f.onPair(c, from, to, func(source, goal *target, fromName, toName string) error {
		do := func() error { return unix.Linkat(source.dir, source.base, goal.dir, goal.spelling(), 0) }
		switch {
		case source.kind != 0 && source.slash:
			return unix.ENOTDIR
		case source.kind != 0 && goal.kind != 0:
			return unix.EEXIST
		case fromName == "" && toName != "":
			return unix.EXDEV
		case fromName == "" || source.kind == unix.S_IFDIR:
			return do()
		}
		return f.Workspace.Link(fromName, toName, do)
	})
}
