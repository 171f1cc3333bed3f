//go:build linux && (amd64 || arm64)

package broker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/lease"
)

// moveIn renames a temporary file into the workspace. On most machines the two share a disk, and programs count on it.
// Here it takes a copy, which gets the goal's name only once it is whole.
func (f *files) moveIn(c *call, source, goal *target, name string, flags uint) error {
	switch {
	case source.kind != unix.S_IFREG || source.slash || goal.slash || flags&unix.RENAME_EXCHANGE != 0:
		return unix.EXDEV
	case goal.kind != 0 && flags&unix.RENAME_NOREPLACE != 0:
		return unix.EEXIST
	}
	from, err := os.OpenFile(source.entry(), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return unix.EXDEV
	}
	defer from.Close()
	// What the program still writes through an open descriptor would not reach the copy. A lease shows that there is none.
	if lease.Try(from.Fd()) != nil {
		return unix.EXDEV
	}

	base := ".gate-" + rand.Text()[:10]
	interim := path.Join(path.Dir(name), base)
	var to int
	if f.Workspace.Create(interim, unix.S_IFREG, func() (err error) {
		to, err = unix.Openat(goal.dir, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		return err
	}) != nil {
		return unix.EXDEV
	}
	if err = copyFor(c, os.NewFile(uintptr(to), base), from); err == nil {
		err = f.Workspace.Rename(interim, name, false, func() error { return unix.Renameat2(goal.dir, base, goal.dir, goal.base, flags) })
	}
	if err != nil {
		_ = f.Workspace.Remove(interim, func() error { return unix.Unlinkat(goal.dir, base, 0) })
		return err
	}
	return unix.Unlinkat(source.dir, source.base, 0)
}

// copyFor copies a file's content, mode and times, and closes the copy. It stops if a limit ends the caller.
func copyFor(c *call, to, from *os.File) (err error) {
	const piece = 4 << 20
	var stat unix.Stat_t
	for err = unix.Fstat(int(from.Fd()), &stat); err == nil; {
		if _, err = io.CopyN(to, from, piece); err == nil {
			err = c.stillWaits()
		}
	}
	if errors.Is(err, io.EOF) {
		err = cmp.Or(to.Chmod(os.FileMode(stat.Mode&0o777)),
			unix.UtimesNano(byHandle(int(to.Fd())), []unix.Timespec{stat.Atim, stat.Mtim}))
	}
	return cmp.Or(err, to.Close())
}
