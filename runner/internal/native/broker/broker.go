//go:build linux && (amd64 || arm64)

// Package broker answers the system calls that the seccomp filter hands to the supervisor. It names those that it
// refuses, and performs for the program those that touch the user's files.
//
// Landlock closes the served folders to the program itself. So the broker never has to trust what it has read of the
// program's memory: it either acts on its own copy, or lets the kernel go on with a call that cannot reach those folders.
package broker

import (
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/seccomp"
	"github.com/gate/gate/runner/internal/network"
	"github.com/gate/gate/runner/internal/workspace"
)

// Config describes the sandbox that a broker serves. Its folders are given as the program sees them.
type Config struct {
	// Root is the folder that the program sees as "/", and Prefix its path in the program's mount namespace.
	// Prefix is empty when the program shares the host's mounts and process ids.
	Root   *os.File
	Prefix string
	// Served lists the folders whose files only the broker can open, and Scratch those that end with the run.
	Served, Scratch []string
	// Workspace is nil if the program has none.
	Workspace *workspace.Workspace
	// Owner, unless negative, is the user and group that the program runs as in place of the supervisor's.
	Owner int
	// Stepped says that descriptors can stay open from one step to the next.
	Stepped bool
	// GuardTruncate is set when nothing else keeps the program from truncating files that it may not write.
	GuardTruncate bool
	// Gateway makes the program's connections, if it has named hosts or a private loopback.
	Gateway *network.Gateway
	// Interpreter is the one program that may be started without a grant.
	Interpreter os.FileInfo
	// SharedMemory, if set, is the scratch folder that holds what the program puts in /dev/shm.
	SharedMemory string
	// Sockets, if set, is the served folder in which the broker binds and connects the program's Unix sockets.
	Sockets string
	// CPUs are the processors that the program may run on.
	CPUs unix.CPUSet
	// Memory gives the program's limit and what it uses, in bytes.
	Memory func() (limit, used int64)
	// Generate gives the content to show for a path, or nil for the file itself.
	Generate func(path string) []byte
}

// Broker serves one sandbox.
type Broker struct {
	config   Config
	listener int
	// closing becomes readable, and closed is closed, when the broker is to stop.
	closing int
	closed  chan struct{}
	running sync.WaitGroup

	// turn is held while a call is answered.
	turn       sync.Mutex
	launched   bool
	files      files
	unanswered unanswered
	groups     groups

	mutex   sync.Mutex
	blocked map[string]bool
}

// An answer is an errno, zero for success, or one of these.
const (
	// proceed lets the kernel carry the call out.
	proceed = ^unix.Errno(0)
	// refuse fails the call and reports it as blocked.
	refuse = proceed - 1
	// answered means that the program has had its answer, or will have it later.
	answered = proceed - 2
)

// Start serves a filter's listener, which it takes over. Given -1, it makes a broker that is never asked.
func Start(listener int, config Config) (*Broker, error) {
	closing, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		_ = unix.Close(listener)
		return nil, err
	}
	b := &Broker{config: config, listener: listener, closing: closing, closed: make(chan struct{}), blocked: map[string]bool{}, unanswered: unanswered{}, groups: groups{}}
	b.files = files{view: view{config}, closed: b.closed, running: &b.running}
	// From Linux 6.6 the program and the broker can take turns on one core, which is several times quicker.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	b.running.Go(b.serve)
	return b, nil
}

// Close stops the broker. Calls that would have reached it then fail with ENOSYS.
func (b *Broker) Close() {
	close(b.closed)
	_, _ = unix.Write(b.closing, []byte{1, 0, 0, 0, 0, 0, 0, 0})
	b.running.Wait()
	_, _ = unix.Close(b.listener), unix.Close(b.closing)
}

// Between runs do while no call is being answered.
func (b *Broker) Between(do func()) {
	b.turn.Lock()
	defer b.turn.Unlock()
	do()
}

// Carry takes the files that paused processes have open for writing into the step that begins. They are named by their
// folders in proc.
func (b *Broker) Carry(proc *os.File, processes []string) {
	b.Between(func() { b.files.carry(proc, processes) })
}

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

// serve answers calls until the last process under the filter is gone.
func (b *Broker) serve() {
	for {
		// Receiving cannot be interrupted by Close, so ask first.
		state := []unix.PollFd{{Fd: int32(b.listener), Events: unix.POLLIN}, {Fd: int32(b.closing), Events: unix.POLLIN}}
		if _, err := unix.Poll(state, -1); state[1].Revents != 0 {
			return
		} else if err != nil || state[0].Revents&unix.POLLERR != 0 { // a signal interrupted it
			continue
		} else if state[0].Revents&unix.POLLIN == 0 {
			return
		}
		c := &call{listener: b.listener}
		if c.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)) == nil {
			b.respond(c)
		}
	}
}

func (b *Broker) respond(c *call) {
	b.turn.Lock()
	defer b.turn.Unlock()
	name := seccomp.Native().Name(int(c.number))
	b.unanswered.resume(c)
	defer b.unanswered.note(c)
	answer := errnoOf(b.answer(name, c))
	if answer == refuse {
		b.mutex.Lock()
		b.blocked[name] = true
		b.mutex.Unlock()
		answer = seccomp.Refusal(name)
	}
	c.reply(answer, 0)
}

func errnoOf(err error) unix.Errno {
	if errno, found := errors.AsType[unix.Errno](err); found || err == nil {
		return errno
	}
	return refuse
}

func (b *Broker) answer(name string, c *call) error {
	if b.config.Sockets != "" && (name == "bind" || name == "connect") {
		return b.localSocket(c, name == "bind")
	}
	switch name {
	case "connect":
		return b.connect(c)
	case "execve":
		return b.execute(c)
	case "setsid", "setpgid", "getpgid", "getpgrp", "kill":
		if b.config.Prefix == "" && (name != "kill" || int32(c.args[0]) <= 0) {
			return b.answerGroups(name, c)
		}
	case "getpriority", "setpriority", "ioprio_get", "ioprio_set":
		return b.files.prioritise(name, c)
	case "sched_setaffinity":
		return b.files.pin(c)
	case "sysinfo":
		return b.files.describeSystem(c)
	}
	if seccomp.NamesProcess(name) {
		return b.files.reach(c, int(int32(c.args[0])))
	}
	return b.files.answer(name, c)
}

// execute lets only the interpreter start. Another thread could swap the path after this look, and Landlock then
// refuses. The look is for the dynamic loader, which Landlock must allow and which runs any program given to it.
func (b *Broker) execute(c *call) error {
	if !b.launched {
		b.launched = true
		return proceed
	}
	t, err := b.files.resolve(c, location{dir: unix.AT_FDCWD, path: c.args[0]})
	if errors.Is(err, errUnreadable) {
		return proceed
	} else if err != nil {
		return err
	}
	defer t.close()
	if info, err := os.Lstat(t.entry()); err != nil {
		return err
	} else if !os.SameFile(info, b.config.Interpreter) {
		return refuse
	}
	return proceed
}
