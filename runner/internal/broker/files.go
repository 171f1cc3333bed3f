//go:build linux && (amd64 || arm64)

package broker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// location is how a call names a file: an address in the caller's memory, relative to one of its descriptors.
type location struct {
	dir   int32
	path  uint64
	flags uint64
}

// execute lets only the interpreter start. Another thread could swap the path after this look, and Landlock then
// refuses. The look is for the dynamic loader, which Landlock must allow and which runs any program given to it.
func (b *Broker) execute(call *notification) unix.Errno {
	if !b.launched {
		b.launched = true
		return proceed
	}
	file, err := b.open(call, location{dir: unix.AT_FDCWD, path: call.args[0]})
	if errors.Is(err, errUnreadable) {
		return proceed
	} else if err != nil {
		return errnoOf(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !os.SameFile(info, b.config.Interpreter) {
		return refuse
	}
	return proceed
}

func (b *Broker) changeMode(call *notification, at location, mode uint64) unix.Errno {
	return b.change(call, at, func(path string) error { return unix.Chmod(path, uint32(mode)&(0o777|unix.S_ISVTX)) })
}

func (b *Broker) changeTimes(call *notification, at location, address uint64) unix.Errno {
	return b.change(call, at, func(path string) error {
		if address == 0 {
			return unix.UtimesNanoAt(unix.AT_FDCWD, path, nil, 0)
		}
		var times [2]unix.Timespec
		buffer := unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times))
		if n, _ := readMemory(call, address, buffer); n < len(buffer) {
			return unix.EFAULT
		}
		return unix.UtimesNanoAt(unix.AT_FDCWD, path, times[:], 0)
	})
}

// change acts for the program on a file that the supervisor has opened and checked itself, so that nothing the
// program does meanwhile can redirect it.
func (b *Broker) change(call *notification, at location, apply func(path string) error) unix.Errno {
	file, err := b.open(call, at)
	if errors.Is(err, os.ErrNotExist) && at.path == 0 {
		return 0 // an open file with no name: nobody else will see it
	} else if err != nil {
		return errnoOf(err)
	}
	defer file.Close()
	handle := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	path, err := b.readLink(handle)
	if err != nil || !slices.ContainsFunc(b.config.Writable, func(dir string) bool { return paths.Within(path, dir) }) {
		return refuse
	}
	return errnoOf(apply(handle))
}

var errUnreadable = errors.New("the host does not let the supervisor read the program's memory")

// open finds the file that a call names, as the program would.
func (b *Broker) open(call *notification, at location) (*os.File, error) {
	path, err := b.absolutePath(call, at)
	if err != nil {
		return nil, err
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if at.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		flags |= unix.O_NOFOLLOW
	}
	var file int
	if b.config.Root == "" {
		file, err = unix.Open(path, flags, 0)
	} else {
		file, err = openInRoot(call, path, flags)
	}
	if err != nil {
		return nil, err
	}
	// The process id may have been reused since the call was made.
	if !b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&call.id)) {
		_ = unix.Close(file)
		return nil, unix.ESRCH
	}
	return os.NewFile(uintptr(file), path), nil
}

func openInRoot(call *notification, path string, flags int) (int, error) {
	root, err := unix.Open(fmt.Sprintf("/proc/%d/root", call.pid), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(root)
	how := unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	for tries := 0; ; tries++ {
		// Any rename on the machine while ".." is followed gives EAGAIN.
		if file, err := unix.Openat2(root, path, &how); !errors.Is(err, unix.EAGAIN) || tries == 16 {
			return file, err
		}
	}
}

func (b *Broker) absolutePath(call *notification, at location) (string, error) {
	var path string
	if at.path != 0 {
		buffer := make([]byte, unix.PathMax)
		n, err := readMemory(call, at.path, buffer)
		if err != nil {
			return "", err
		}
		text, _, terminated := bytes.Cut(buffer[:n], []byte{0})
		if !terminated {
			return "", unix.ENAMETOOLONG
		}
		if path = string(text); path == "" && at.flags&unix.AT_EMPTY_PATH == 0 {
			return "", unix.ENOENT
		}
	}
	// libc changes the mode of an O_PATH descriptor by this name.
	if own, found := strings.CutPrefix(path, "/proc/self/"); found {
		return b.readLink(fmt.Sprintf("/proc/%d/%s", call.pid, own))
	}
	if strings.HasPrefix(path, "/") {
		return path, nil
	}
	link := fmt.Sprintf("/proc/%d/fd/%d", call.pid, at.dir)
	if at.dir == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", call.pid)
	}
	dir, err := b.readLink(link)
	if path == "" {
		return dir, err
	}
	return dir + "/" + path, err
}

// readLink gives the path, as the program sees it, that a link in /proc stands for.
func (b *Broker) readLink(link string) (string, error) {
	target, err := os.Readlink(link)
	if err != nil {
		return "", unix.EBADF
	}
	if target == b.config.Root {
		return "/", nil
	}
	path, inside := strings.CutPrefix(target, b.config.Root+"/")
	if !inside {
		return "", unix.EPERM
	}
	return "/" + path, nil
}

// readMemory reads up to the end of the buffer or of the caller's mapping.
func readMemory(call *notification, address uint64, buffer []byte) (int, error) {
	memory, err := unix.Open(fmt.Sprintf("/proc/%d/mem", call.pid), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, errUnreadable
	}
	defer unix.Close(memory)
	n, err := unix.Pread(memory, buffer, int64(address))
	if err != nil {
		return 0, unix.EFAULT
	}
	return n, nil
}

func errnoOf(err error) unix.Errno {
	if err == nil {
		return 0
	}
	if errno, found := errors.AsType[unix.Errno](err); found {
		return errno
	}
	return refuse
}
