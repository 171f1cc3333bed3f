//go:build linux && (amd64 || arm64)

package broker

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/seccomp"
	"github.com/gate/gate/runner/internal/paths"
	"github.com/gate/gate/runner/internal/workspace"
)

// A large file is not copied when it is opened, since the program may only append to it or, like a query on a database,
// never write at all. It gets one of the descriptors whose writes the filter reports, and is copied before the first
// write that would destroy something.

// largeFile is the size from which a copy costs more than watching.
const largeFile = 4 << 20

// watchedNumber finds a free watched descriptor, if the file needs one.
func (f *files) watchedNumber(o opening, t *target) int {
	// Databases and logs stay open from step to step, and would be copied for each.
	staysOpen := f.Stepped && (o.reads() || o.has(unix.O_APPEND))
	if staysOpen || t.size >= largeFile && !o.has(unix.O_TRUNC) {
		for number := int32(seccomp.FirstWatched); isWatched(uint64(number)); number++ {
			if _, err := readLink(unix.AT_FDCWD, o.descriptor(number)); err != nil {
				return int(number)
			}
		}
	}
	return anyNumber
}

func isWatched(descriptor uint64) bool {
	return uint32(descriptor)-seccomp.FirstWatched < seccomp.WatchedCount
}

func atStart(int64) int64 { return 0 }

// watch answers the calls that can write through a watched descriptor, or move it to one that is not watched.
func (f *files) watch(name string, c *call) error {
	argument, found := seccomp.WatchedCalls[name]
	if !found || !isWatched(c.args[argument]) || name == "fcntl" && !seccomp.IsPlainControl(uint32(c.args[1]), uint32(c.args[2])) {
		return refuse
	}
	number := int32(c.args[argument])
	handle, err := unix.Open(c.descriptor(number), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return unix.EBADF
	}
	defer unix.Close(handle)
	offset := atStart
	switch name {
	case "write", "writev":
		offset = func(size int64) int64 {
			position, flags := describe(c.proc("fdinfo/" + strconv.Itoa(int(number))))
			if flags&unix.O_APPEND != 0 {
				return size
			}
			return position
		}
	case "pwrite64", "pwritev":
		offset = func(int64) int64 { return int64(c.args[3]) }
	case "ftruncate":
		offset = func(int64) int64 { return int64(c.args[1]) }
	}
	if f.Workspace != nil {
		if err := f.Workspace.WriteAt(handle, offset); err != nil {
			return err
		}
	}
	return proceed
}

// describe reads a descriptor's entry in fdinfo.
func describe(info string) (position int64, flags int) {
	text, _ := os.ReadFile(info)
	_, _ = fmt.Sscanf(string(text), "pos:\t%d\nflags:\t%o", &position, &flags)
	return position, flags
}

func (f *files) carry(proc *os.File, processes []string) {
	if !f.wrote {
		return
	}
	for _, process := range processes {
		folder := byHandle(int(proc.Fd())) + "/" + process
		dir, err := unix.Open(folder+"/fd", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		for _, descriptor := range paths.Names(dir) {
			shown, err := f.shown(folder + "/fd/" + descriptor)
			name, isUsers := f.name(shown)
			if err != nil || !isUsers {
				continue
			}
			if _, flags := describe(folder + "/fdinfo/" + descriptor); flags&unix.O_ACCMODE != unix.O_RDONLY {
				number, _ := strconv.ParseUint(descriptor, 10, 32)
				// A failure is the step's, which ends with it.
				_ = f.Workspace.Carry(name, workspace.Access{Watched: isWatched(number), Appends: flags&unix.O_APPEND != 0})
			}
		}
		_ = unix.Close(dir)
	}
}
