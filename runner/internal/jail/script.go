//go:build linux && (amd64 || arm64)

package jail

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
)

type arg = initproc.Arg

// script adds the calls that this package makes often.
type script struct{ *initproc.Script }

func number[T ~int | ~int64 | ~uint32 | ~uint64 | ~uintptr](n T) arg { return initproc.Number(n) }

func workingDir() arg { return number(unix.AT_FDCWD) }

// shown is a path as the user knows it.
func shown(path string) string { return strings.TrimPrefix(path, newRoot) }

func (s script) mkdir(path string, mode uint32) {
	s.Call("create "+shown(path), unix.SYS_MKDIRAT, workingDir(), s.Text(path), number(mode))
}

func (s script) chdir(path string) { s.Call("enter "+shown(path), unix.SYS_CHDIR, s.Text(path)) }

func (s script) open(path string, flags int) arg {
	return s.Call("open "+shown(path), unix.SYS_OPENAT, workingDir(), s.Text(path), number(flags|unix.O_CLOEXEC), number(0o644))
}

func (s script) close(file arg) { s.Try(initproc.AnyError, "", unix.SYS_CLOSE, file) }

func (s script) create(path, content string) {
	if content == "" {
		s.Call("create "+shown(path), unix.SYS_MKNODAT, workingDir(), s.Text(path), number(unix.S_IFREG|0o644))
		return
	}
	file := s.open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	s.Call("write "+shown(path), unix.SYS_WRITE, file, s.Text(content), number(len(content)))
	s.close(file)
}

func (s script) sendFolder(path string) {
	s.Send(number(initproc.Socket), func() { s.open(path, unix.O_RDONLY|unix.O_DIRECTORY) })
}

func (s script) mount(kind, target string, flags int, options string) {
	s.Call("mount "+kind+" on "+shown(target), unix.SYS_MOUNT, s.Text(kind), s.Text(target), s.Text(kind),
		number(flags|unix.MS_NOSUID|unix.MS_NODEV), s.Text(options))
}

func (s script) remount(ignored unix.Errno, target, options string) {
	s.Try(ignored, "remount "+target, unix.SYS_MOUNT, arg{}, s.Text(target), arg{},
		number(unix.MS_REMOUNT|unix.MS_NOSUID|unix.MS_NODEV), s.Text(options))
}

// bind mounts source, with the mounts below it, on target.
func (s script) bind(ignored unix.Errno, source, target string, attributes uint64) {
	s.Try(ignored, "mount "+shown(target), unix.SYS_MOUNT, s.Text(source), s.Text(target), arg{}, number(unix.MS_BIND|unix.MS_REC))
	s.restrict(ignored, target, unix.AT_RECURSIVE, attributes)
}

func (s script) restrict(ignored unix.Errno, target string, flags int, attributes uint64) {
	if attributes != 0 {
		s.Try(ignored, "restrict "+shown(target), unix.SYS_MOUNT_SETATTR, workingDir(), s.Text(target), number(flags),
			initproc.Value(s.Script, unix.MountAttr{Attr_set: attributes}), number(unix.MOUNT_ATTR_SIZE_VER0))
	}
}

// yieldToOOMKiller makes the sandbox the first thing that the kernel kills when the host runs out of memory.
func (s script) yieldToOOMKiller() {
	file := s.Try(initproc.AnyError, "", unix.SYS_OPENAT, workingDir(), s.Text("/proc/self/oom_score_adj"), number(unix.O_WRONLY))
	s.Try(initproc.AnyError, "", unix.SYS_WRITE, file, s.Text("1000"), number(4))
	s.close(file)
}
