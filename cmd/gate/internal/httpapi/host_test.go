//go:build linux

package httpapi

import (
	"os/exec"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// host simulates a kernel on which some system calls fail.
type host map[uint32]unix.Errno

// start hands the process a filter through a thread that ends with its goroutine.
func (h host) start(process *exec.Cmd) error {
	if h == nil {
		return process.Start()
	}
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for number, errno := range h {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			started <- err
		} else if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
			started <- errno
		} else {
			started <- process.Start()
		}
	}()
	return <-started
}

func TestHostThatCannotKeepUsersApart(t *testing.T) {
	s := newSite(t)
	s.host = host{unix.SYS_MOUNT: unix.EACCES, unix.SYS_LANDLOCK_CREATE_RULESET: unix.ENOSYS}
	s.refusesToStart("cannot keep users apart")
	s.refusesToStart("cannot keep users apart", "--allow-unconfined")
}

func TestQuotaWhereWritesAreDirect(t *testing.T) {
	s := newSite(t)
	s.host = host{unix.SYS_MOUNT: unix.EACCES}
	s.refusesToStart("isolation", "--require-isolation")
	s.start("--workspace-quota", "5MiB")
	s.admin.run(write("a", 3)).printed("")
	s.admin.run(write("b", 3)).says(`"status":"disk"`).says("workspace quota")
}
