//go:build linux && (amd64 || arm64)

// Package broker answers the system calls that the seccomp filter hands to the supervisor. It names those that it
// refuses, and serves the few that are safe only after a look at what they point to.
package broker

import (
	"maps"
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/seccomp"
)

// Config describes the sandbox that a broker serves.
type Config struct {
	// Root is the path, in the program's own mount namespace, of the folder that it sees as "/".
	// It is empty when the program shares the host's mounts and process ids.
	Root string
	// Writable lists the folders in which modes and times may be changed, as the program sees them.
	Writable []string
	// Interpreter is the one program that may be started without a grant.
	Interpreter os.FileInfo
}

// Broker serves one sandbox.
type Broker struct {
	config   Config
	listener int
	file     *os.File // keeps listener open while serve runs
	launched bool

	mutex   sync.Mutex
	blocked map[string]bool
}

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	pid, _ uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// An answer is an errno, zero for success, or one of these.
const (
	// proceed lets the kernel carry the call out.
	proceed = ^unix.Errno(0)
	// refuse fails the call and reports it as blocked.
	refuse = proceed - 1
)

// Start serves a filter's listener, which it takes over.
func Start(listener int, config Config) *Broker {
	_ = unix.SetNonblock(listener, true)
	b := &Broker{config: config, listener: listener, file: os.NewFile(uintptr(listener), "seccomp"), blocked: map[string]bool{}}
	raw, _ := b.file.SyscallConn()
	go func() {
		// A signal can make the listener report an error to the runtime's poller, which then fails until the next call.
		for raw.Read(b.serve) != nil && raw.Control(func(listener uintptr) { b.serve(listener) }) == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	return b
}

// Close stops the broker. Calls that would have reached it then fail with ENOSYS.
func (b *Broker) Close() { _ = b.file.Close() }

// Blocked names the calls refused since the last reset.
func (b *Broker) Blocked() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	names := slices.AppendSeq([]string{}, maps.Keys(b.blocked))
	slices.Sort(names)
	return names
}

// Reset forgets the refused calls.
func (b *Broker) Reset() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	clear(b.blocked)
}

// serve answers the waiting calls, and reports whether the last process under the filter is gone.
func (b *Broker) serve(uintptr) bool {
	for {
		// Receiving would block whatever the descriptor's mode, so ask first.
		state := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(state, 0); err != nil || state[0].Revents&unix.POLLERR != 0 { // a signal interrupted it
			continue
		}
		if state[0].Revents&unix.POLLIN == 0 {
			return state[0].Revents != 0
		}
		var call notification
		if b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) {
			b.respond(&call)
		}
	}
}

// ioctl fails when the calling process has been killed or interrupted meanwhile.
func (b *Broker) ioctl(request uintptr, argument unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.listener), request, uintptr(argument))
	return errno == 0
}

func (b *Broker) respond(call *notification) {
	name := seccomp.Native().Name(int(call.number))
	reply := response{id: call.id}
	switch answer := b.answer(name, call); answer {
	case proceed:
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	case refuse:
		b.mutex.Lock()
		b.blocked[name] = true
		b.mutex.Unlock()
		reply.errno = -int32(unix.EPERM)
	default:
		reply.errno = -int32(answer)
	}
	b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
}

func (b *Broker) answer(name string, call *notification) unix.Errno {
	args := call.args
	switch name {
	case "execve":
		return b.execute(call)
	case "chmod":
		return b.changeMode(call, location{dir: unix.AT_FDCWD, path: args[0]}, args[1])
	case "fchmod":
		return b.changeMode(call, location{dir: int32(args[0])}, args[1])
	case "fchmodat":
		return b.changeMode(call, location{dir: int32(args[0]), path: args[1]}, args[2])
	case "fchmodat2":
		return b.changeMode(call, location{int32(args[0]), args[1], args[3]}, args[2])
	case "utimensat":
		return b.changeTimes(call, location{int32(args[0]), args[1], args[3]}, args[2])
	case "kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo",
		"getpgid", "getsid", "sched_getaffinity", "sched_getparam", "sched_getscheduler":
		return b.reach(call, int(int32(args[0])))
	}
	return refuse
}

// reach lets a call name a process, or with a negative number a group, of the program's own session.
// With a PID namespace the filter asks only about init.
func (b *Broker) reach(call *notification, target int) unix.Errno {
	own, err := unix.Getsid(int(call.pid))
	if err != nil || b.config.Root != "" {
		return refuse
	}
	if target < 0 {
		if -target == own {
			return proceed
		}
		return refuse
	}
	switch session, err := unix.Getsid(target); {
	case err != nil:
		return unix.ESRCH
	case session != own:
		return refuse
	}
	return proceed
}
