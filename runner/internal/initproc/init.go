//go:build linux && (amd64 || arm64)

// Package initproc is the sandbox's init: a copy of the running binary, standing between the supervisor and the
// program. It performs the system calls that the supervisor sends, starts the program, reaps its processes, and
// clears everything away when the program ends or the supervisor dies.
//
// As a rule the binary is executed again. Init then takes over in init(), and imports nothing beyond what syscall
// does, so that Go initialises it before any heavy package. [Prestart] only forks, which spares a second start of the
// runtime and leaves init without one: what both kinds of init run may neither allocate nor check the stack.
package initproc

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// marker is the variable that turns the binary into init.
const marker = "GATE_SANDBOX_INIT"

// ChildSocket is where the program's launch script finds [Socket], clear of the descriptors that it arranges.
const ChildSocket = 63

const (
	setChildSubreaper = 36           // PR_SET_CHILD_SUBREAPER
	workingDir        = ^uintptr(99) // AT_FDCWD
)

func init() {
	if _, found := syscall.Getenv(marker); !found {
		return
	}
	if _, err := syscall.GetsockoptUcred(Socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err != nil {
		return
	}
	closeInherited()
	self.hasRuntime = true
	self.serve()
}

// server is init's state. Package initialisation runs on the main thread, so all scripts do.
type server struct {
	hasRuntime bool
	program    uintptr // the launched child, and its process group
	reaped     atomic.Bool
	owned      string  // a folder to remove; only an init that has a runtime is given one
	usage      uintptr // /proc/self/io, opened before the root changes

	// Functions that do not check the stack have little of it, so their larger variables are here.
	inbox
	polls          [2]pollFile
	deadline       syscall.Timespec
	answer, report Reply
	status         syscall.WaitStatus
	used           syscall.Rusage
	text           [512]byte
}

var self server

// pollFile is struct pollfd.
type pollFile struct {
	fd               int32
	events, returned int16
}

// noFile is a descriptor that poll passes over.
const noFile = -1

// serve is init's whole life. Without a runtime it first forks, and returns what that gave in the parent alone.
// Its own frame is thus checked before the fork, and is no part of the little stack that unchecked calls may use.
//
//go:noinline
//go:norace
func (s *server) serve() uintptr {
	children := int32(noFile) // readable when one has ended, unless a goroutine waits for them
	if !s.hasRuntime {
		if pid := fork(); pid != 0 {
			return pid
		}
		children = leaveSupervisor()
	}
	setSignals(ignoreAction)
	raw(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	s.usage = raw(syscall.SYS_OPENAT, workingDir, cText("/proc/self/io\x00"), syscall.O_RDONLY|syscall.O_CLOEXEC)
	s.polls = [2]pollFile{{fd: Socket, events: syscall.EPOLLIN}, {fd: children, events: syscall.EPOLLIN}}
	for {
		var left uintptr // ppoll counts it down
		if s.deadline.Sec|s.deadline.Nsec != 0 {
			left = addressOf(&s.deadline)
		}
		switch ready := s.wait(syscall.SYS_PPOLL, addressOf(&s.polls), 2, left); {
		case ready == 0:
			s.signal(syscall.SIGKILL)
		case failed(ready):
		case s.polls[1].returned != 0:
			raw(syscall.SYS_READ, uintptr(children), addressOf(&s.text), uintptr(len(s.text)))
			s.reap(syscall.WNOHANG)
		case s.receive():
			s.obey()
		case s.program == 0:
			s.exit()
		default:
			s.signal(syscall.SIGKILL)
			s.polls[0].fd = noFile // reaping ends init
		}
	}
}

//go:nosplit
//go:norace
func (s *server) obey() {
	switch value := s.request.Value; s.request.Kind {
	case Perform:
		if s.answer.Call, s.answer.Errno = s.perform(); s.answer.Errno != 0 {
			s.send(Socket, Failed)
		}
		s.send(Socket, Done)
	case Launch:
		s.launch()
	case Signal:
		s.signal(syscall.Signal(value))
	case Deadline:
		s.deadline = syscall.Timespec{Sec: value / 1e3, Nsec: value % 1e3 * 1e6}
	case Own:
		s.own()
	}
}

//go:noinline
func (s *server) own() {
	s.owned = string(unsafe.Slice((*byte)(s.at(0)), s.request.data-1)[4*MaxFiles:])
}

// launch performs the script in a child, and answers once that has called execve or ended.
//
//go:nosplit
//go:norace
func (s *server) launch() {
	pid := raw(syscall.SYS_CLONE, syscall.CLONE_VFORK|uintptr(syscall.SIGCHLD), 0, 0)
	if pid == 0 {
		setSignals(defaultAction)
		maskSignals(0)
		raw(syscall.SYS_DUP3, Socket, ChildSocket, syscall.O_CLOEXEC)
		s.answer.Call, s.answer.Errno = s.perform()
		s.send(ChildSocket, Failed)
		quit(127)
	}
	s.closeFiles()
	if failed(pid) {
		s.answer.Call, s.answer.Errno = -1, syscall.Errno(-pid)
		s.send(Socket, Failed)
	} else {
		s.program, s.answer.PID = pid, int(pid)
	}
	s.send(Socket, Done)
	if s.program != 0 && s.hasRuntime {
		s.startReaper()
	}
}

//go:noinline
func (s *server) startReaper() { go s.reap(0) }

// send answers a request. If that fails the supervisor is gone, which the next read finds out.
//
//go:nosplit
//go:norace
func (s *server) send(socket uintptr, kind ReplyKind) {
	s.answer.Kind = kind
	raw(syscall.SYS_WRITE, socket, addressOf(&s.answer), unsafe.Sizeof(s.answer))
}

// signal reaches every process of the program: the rest of the PID namespace, or else a process group that the
// seccomp filter lets nothing leave.
//
//go:nosplit
//go:norace
func (s *server) signal(signal syscall.Signal) {
	switch {
	case s.program == 0 || s.reaped.Load(): // the group's id may be another's by now
	case raw(syscall.SYS_GETPID, 0, 0, 0) == 1:
		raw(syscall.SYS_KILL, ^uintptr(0), uintptr(signal), 0)
	default:
		raw(syscall.SYS_KILL, -s.program, uintptr(signal), 0)
	}
}

// reap collects children. Once the program has ended it kills and collects the rest, reports, and ends init.
//
//go:nosplit
//go:norace
func (s *server) reap(flags uintptr) {
	for {
		pid := s.wait(syscall.SYS_WAIT4, ^uintptr(0), addressOf(&s.status), syscall.WALL|flags)
		if pid == 0 {
			return
		} else if syscall.Errno(-pid) == syscall.ECHILD {
			break
		} else if pid == s.program {
			s.report.Status, flags = s.status, 0
			s.signal(syscall.SIGKILL)
		}
	}
	s.reaped.Store(true)
	raw(syscall.SYS_GETRUSAGE, ^uintptr(0), addressOf(&s.used), 0) // RUSAGE_CHILDREN
	s.report.CPUNanos = (s.used.Utime.Sec+s.used.Stime.Sec)*1e9 + (s.used.Utime.Usec+s.used.Stime.Usec)*1e3
	s.report.Kind, s.report.PeakMemory = Exited, s.used.Maxrss<<10
	if n := raw(syscall.SYS_READ, s.usage, addressOf(&s.text), uintptr(len(s.text))); n <= uintptr(len(s.text)) {
		s.report.BytesRead, s.report.BytesWritten = ParseIO(s.text[:n])
	}
	raw(syscall.SYS_WRITE, Socket, addressOf(&s.report), unsafe.Sizeof(s.report))
	if s.owned != "" {
		awaitHangUp() // the supervisor still has to look at the folder
	}
	s.exit()
}

//go:noinline
func awaitHangUp() {
	poll := pollFile{fd: Socket, events: syscall.EPOLLRDHUP}
	_, _, _ = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, 0, 0, 0, 0)
}

//go:nosplit
//go:norace
func (s *server) exit() {
	if s.owned != "" {
		RemoveTree(s.owned)
	}
	quit(0)
}

// wait is raw for a call that blocks, which a runtime must be told of.
//
//go:nosplit
//go:norace
func (s *server) wait(trap, a, b, c uintptr) uintptr {
	if s.hasRuntime {
		return waitInRuntime(trap, a, b, c)
	}
	return raw(trap, a, b, c)
}

//go:noinline
func waitInRuntime(trap, a, b, c uintptr) uintptr {
	return outcome(syscall.Syscall6(trap, a, b, c, 0, 0, 0))
}

// ParseIO reads rchar and wchar, the first two lines of /proc/PID/io.
//
//go:nosplit
//go:norace
func ParseIO(text []byte) (read, written int64) {
	var counts [2]int64
	line := 0
	for _, c := range text {
		switch {
		case c == '\n':
			line++
		case line < len(counts) && '0' <= c && c <= '9':
			counts[line] = counts[line]*10 + int64(c-'0')
		}
	}
	return counts[0], counts[1]
}

// closeInherited closes what the supervisor itself inherited: Go passes those descriptors on.
func closeInherited() {
	syscall.CloseOnExec(Socket)
	dir, err := syscall.Open("/proc/self/fd", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		syscall.Exit(1)
	}
	for _, name := range Names(dir) {
		file := 0
		for _, digit := range name {
			file = file*10 + int(digit-'0')
		}
		if file > Socket && raw(syscall.SYS_FCNTL, uintptr(file), syscall.F_GETFD, 0)&syscall.FD_CLOEXEC == 0 {
			_ = syscall.Close(file)
		}
	}
	_ = syscall.Close(dir)
}
