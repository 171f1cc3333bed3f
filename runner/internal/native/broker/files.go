//go:build linux && (amd64 || arm64)

package broker

import (
	"sync"

	"golang.org/x/sys/unix"
)

// files performs the calls that open, make, remove or change files.
type files struct {
	view
	// umaskChanged is set once a process may have another umask than the supervisor, and wrote once one has opened a
	// file of the user's for writing.
	umaskChanged, wrote bool
	// pipes counts the opens that wait for a pipe's other end.
	pipes   chan struct{}
	closed  <-chan struct{}
	running *sync.WaitGroup
}

func (f *files) answer(name string, c *call) error {
	const here, noFollow = unix.AT_FDCWD, unix.AT_SYMLINK_NOFOLLOW
	a := c.args
	path := func(i int) location { return location{here, a[i], 0} }
	entry := func(i int) location { return location{here, a[i], noFollow} }
	at := func(i int, flags uint64) location { return location{int32(a[i]), a[i+1], flags} }
	descriptor := location{int32(a[0]), 0, noFollow}
	switch name {
	case "open":
		return f.open(c, path(0), int(int32(a[1])), uint32(a[2]))
	case "openat":
		return f.open(c, at(0, 0), int(int32(a[2])), uint32(a[3]))
	case "creat":
		return f.open(c, path(0), unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, uint32(a[1]))
	case "truncate":
		return f.truncate(c, path(0), int64(a[1]))
	case "umask":
		f.umaskChanged = true
		return proceed

	case "mkdir":
		return f.makeNode(c, entry(0), unix.S_IFDIR, uint32(a[1]))
	case "mkdirat":
		return f.makeNode(c, at(0, noFollow), unix.S_IFDIR, uint32(a[2]))
	case "mknod":
		return f.makeSpecial(c, entry(0), uint32(a[1]))
	case "mknodat":
		return f.makeSpecial(c, at(0, noFollow), uint32(a[2]))
	case "symlink":
		return f.makeLink(c, a[0], entry(1))
	case "symlinkat":
		return f.makeLink(c, a[0], at(1, noFollow))
	case "bind":
		return f.bind(c, a[1], uint32(a[2]))
	case "unlink":
		return f.remove(c, entry(0), 0)
	case "rmdir":
		return f.remove(c, entry(0), unix.AT_REMOVEDIR)
	case "unlinkat":
		return f.remove(c, at(0, noFollow), int(int32(a[2])))
	case "rename":
		return f.rename(c, entry(0), entry(1), 0)
	case "renameat":
		return f.rename(c, at(0, noFollow), at(2, noFollow), 0)
	case "renameat2":
		return f.rename(c, at(0, noFollow), at(2, noFollow), uint(uint32(a[4])))
	case "link":
		return f.link(c, entry(0), entry(1))
	case "linkat":
		if a[4]&unix.AT_SYMLINK_FOLLOW != 0 {
			return f.link(c, at(0, 0), at(2, noFollow))
		}
		return f.link(c, at(0, noFollow), at(2, noFollow))

	case "chmod":
		return f.changeMode(c, path(0), a[1])
	case "fchmod":
		return f.changeMode(c, descriptor, a[1])
	case "fchmodat":
		return f.changeMode(c, at(0, 0), a[2])
	case "fchmodat2":
		return f.changeMode(c, at(0, a[3]), a[2])
	case "chown":
		return f.changeOwner(c, path(0), a[1], a[2])
	case "lchown":
		return f.changeOwner(c, entry(0), a[1], a[2])
	case "fchown":
		return f.changeOwner(c, descriptor, a[1], a[2])
	case "fchownat":
		return f.changeOwner(c, at(0, a[4]), a[2], a[3])
	case "utimensat":
		return f.changeTimes(c, at(0, a[3]), a[2])
	case "setxattr":
		return f.setAttribute(c, path(0))
	case "lsetxattr":
		return f.setAttribute(c, entry(0))
	case "fsetxattr":
		return f.setAttribute(c, descriptor)
	case "removexattr":
		return f.removeAttribute(c, path(0))
	case "lremovexattr":
		return f.removeAttribute(c, entry(0))
	case "fremovexattr":
		return f.removeAttribute(c, descriptor)
	case "getxattr", "listxattr":
		return f.readAttributes(c, path(0))
	case "lgetxattr", "llistxattr":
		return f.readAttributes(c, entry(0))
	}
	return f.watch(name, c)
}
