//go:build linux && (amd64 || arm64)

// Package initproc is the sandbox's init: the running binary, executed again, standing between the supervisor and
// the program. It performs the system calls that the supervisor sends, starts the program, reaps its processes,
// and clears everything away when the program ends or the supervisor dies.
//
// It takes over in init() and imports nothing beyond what syscall does, so that Go initialises it before any heavy package.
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
	setChildSubreaper = 36 // PR_SET_CHILD_SUBREAPER
	lastSignal        = 64
	defaultAction     = 0 // SIG_DFL
	ignoreAction      = 1 // SIG_IGN
	setMask           = 2 // SIG_SETMASK
)

func init() {
	if _, found := syscall.Getenv(marker); !found {
		return
	}
	if _, err := syscall.GetsockoptUcred(Socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED); err != nil {
		return
	}
	new(server).serve()
}

// server is init's state. Package initialisation runs on the main thread, so all scripts do.
type server struct {
	program int // the launched child, and its process group
	reaped  atomic.Bool
	owned   string // a folder to remove
	usage   int    // /proc/self/io, opened before the root changes
}

func (s *server) serve() {
	setSignals(ignoreAction)
	closeInherited()
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	s.usage, _ = syscall.Open("/proc/self/io", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)

	var deadline syscall.Timespec
	for {
		if !awaitRequest(&deadline) {
			s.signal(syscall.SIGKILL)
			continue
		}
		request, script, files, err := receiveRequest()
		if err != nil {
			break
		}
		switch request.Kind {
		case Perform:
			if failed, errno := script.perform(); errno != 0 {
				send(Socket, &Reply{Kind: Failed, Call: failed, Errno: errno})
			}
			send(Socket, &Reply{Kind: Done})
		case Launch:
			s.launch(script, files)
		case Signal:
			s.signal(syscall.Signal(request.Value))
		case Deadline:
			deadline = syscall.NsecToTimespec(request.Value * 1e6)
		case Own:
			s.owned = string(script.data[4*MaxFiles : len(script.data)-1])
		}
	}
	if s.program == 0 {
		s.exit()
	}
	s.signal(syscall.SIGKILL)
	select {} // the reaper exits
}

// pollFile is struct pollfd.
type pollFile struct {
	fd        int32
	events, _ int16
}

// awaitRequest waits for the supervisor and counts left down, unless it is zero. It is false when left ran out.
func awaitRequest(left *syscall.Timespec) bool {
	if left.Nano() == 0 {
		return true
	}
	poll := pollFile{fd: Socket, events: syscall.EPOLLIN}
	ready, _, errno := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, uintptr(unsafe.Pointer(left)), 0, 0, 0)
	return ready != 0 || errno != 0
}

func (s *server) launch(script *Script, files []int) {
	pid, errno := fork(script)
	for _, file := range files {
		_ = syscall.Close(file)
	}
	if errno != 0 {
		send(Socket, &Reply{Kind: Failed, Call: -1, Errno: errno})
	}
	send(Socket, &Reply{Kind: Done, PID: pid})
	if errno == 0 {
		s.program = pid
		go s.reap()
	}
}

// fork performs the script in a child, and returns once that has called execve or ended. The child has no
// runtime: it may only call functions that neither allocate nor check the stack.
//
//go:nosplit
//go:norace
func fork(script *Script) (int, syscall.Errno) {
	pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, syscall.CLONE_VFORK|uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return int(pid), errno
	}
	setSignals(defaultAction)
	var unblocked uint64
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&unblocked)), 0, 8, 0, 0)
	_, _, _ = syscall.RawSyscall6(syscall.SYS_DUP3, Socket, ChildSocket, syscall.O_CLOEXEC, 0, 0, 0)
	failure := Reply{Kind: Failed}
	failure.Call, failure.Errno = script.perform()
	send(ChildSocket, &failure)
	for {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_EXIT_GROUP, 127, 0, 0, 0, 0, 0)
	}
}

// setSignals replaces the runtime's handlers, which no signal from the program or a terminal should reach.
//
//go:nosplit
//go:norace
func setSignals(handler uintptr) {
	for signal := uintptr(1); signal <= lastSignal; signal++ {
		action := [4]uintptr{handler}
		if signal == uintptr(syscall.SIGCHLD) {
			action[0] = defaultAction // ignoring it would discard the children's status
		}
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
	}
}

// signal reaches every process of the program: the rest of the PID namespace, or else a process group that the
// seccomp filter lets nothing leave.
func (s *server) signal(signal syscall.Signal) {
	switch {
	case s.program == 0 || s.reaped.Load(): // the group's id may be another's by now
	case syscall.Getpid() == 1:
		_ = syscall.Kill(-1, signal)
	default:
		_ = syscall.Kill(-s.program, signal)
	}
}

// reap collects children until the program ends, then kills and collects the rest, and reports.
func (s *server) reap() {
	report := Reply{Kind: Exited}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if err == syscall.ECHILD {
			break
		}
		if pid == s.program {
			report.Status = status
			s.signal(syscall.SIGKILL)
		}
	}
	s.reaped.Store(true)
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used)
	report.CPUNanos, report.PeakMemory = used.Utime.Nano()+used.Stime.Nano(), used.Maxrss<<10
	text := make([]byte, 512)
	n, _ := syscall.Pread(s.usage, text, 0)
	report.BytesRead, report.BytesWritten = ParseIO(text[:max(n, 0)])
	send(Socket, &report)
	if s.owned != "" {
		awaitHangUp() // the supervisor still has to look at the folder
	}
	s.exit()
}

func awaitHangUp() {
	poll := pollFile{fd: Socket, events: syscall.EPOLLRDHUP}
	_, _, _ = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&poll)), 1, 0, 0, 0, 0)
}

func (s *server) exit() {
	if s.owned != "" {
		RemoveTree(s.owned)
	}
	syscall.Exit(0)
}

// ParseIO reads rchar and wchar, the first two lines of /proc/PID/io.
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
		flags, _, _ := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(file), syscall.F_GETFD, 0)
		if file > Socket && flags&syscall.FD_CLOEXEC == 0 {
			_ = syscall.Close(file)
		}
	}
	_ = syscall.Close(dir)
}
