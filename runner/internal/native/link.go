//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/workspace"
)

// These are the answers to a request made after its addressee has gone.
var (
	errEnded         = errors.New("the sandbox's init has ended")
	errLauncherEnded = errors.New("the sandbox's launcher has ended")
)

// initLink is the supervisor's side of the socket to init.
type initLink struct {
	*initproc.Started
	replies chan reply // closed when the socket is
	exited  chan struct{}
	exit    *initproc.Exit // set before exited is closed; nil if init died first

	// group is the program's process group, if no namespace would die with init.
	group atomic.Int64
	// files is the program's workspace, if it has one. outlived is set once the program has left processes behind.
	files    atomic.Pointer[workspace.Workspace]
	outlived atomic.Bool

	asking        sync.Mutex // one answered request at a time
	launcherHeard sync.Once
	watchdog
}

type reply struct {
	initproc.Reply
	files []int
}

// namespaces holds what the first attempt to create namespaces showed. A refusal is not tried again, since the
// standard library leaks a pipe each time. After a success, a failure is an error and not a reason to do without.
var namespaces struct {
	sync.Mutex
	granted bool
	refusal error
}

func startInit(isolated bool, config Config) (*initLink, error) {
	if !isolated {
		return spawn(0, config.Descriptors)
	}
	var flags uintptr = unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS
	if !config.Network {
		flags |= unix.CLONE_NEWNET
	}
	namespaces.Lock()
	if namespaces.granted {
		namespaces.Unlock()
		return spawn(flags, config.Descriptors)
	}
	defer namespaces.Unlock()
	if namespaces.refusal != nil {
		return nil, namespaces.refusal
	}
	link, err := spawn(flags, config.Descriptors)
	if namespaces.granted = err == nil; hostRefuses(err) {
		errno, _ := errors.AsType[unix.Errno](err)
		namespaces.refusal = &initproc.Failure{Message: err.Error(), Errno: errno, Phase: initproc.EnteringNamespaces}
		return nil, namespaces.refusal
	}
	return link, err
}

// hostRefuses tells a host's policy from a passing shortage, which must not cost a run its isolation.
func hostRefuses(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return slices.Contains([]unix.Errno{unix.EPERM, unix.EACCES, unix.ENOSYS, unix.EINVAL, unix.ENOSPC, unix.EUSERS}, errno)
}

func spawn(flags uintptr, descriptors []int) (*initLink, error) {
	started, err := initproc.Spawn(flags, descriptors)
	if err != nil {
		return nil, fmt.Errorf("cannot start the sandbox's init: %w", err)
	}
	link := &initLink{Started: started, replies: make(chan reply, 1), exited: make(chan struct{})}
	link.silent = make(chan struct{})
	go link.read()
	return link, nil
}

func (l *initLink) read() {
	defer close(l.replies)
	for {
		next, err := receive(l.Init)
		switch {
		case err != nil && l.exit == nil:
			if group := l.group.Load(); group != 0 {
				_ = unix.Kill(-int(group), unix.SIGKILL)
			}
			close(l.exited)
			return
		case err != nil:
			return
		case next.Outlived:
			l.outlived.Store(true)
			go l.killSurvivors()
		case next.Exit != nil:
			l.exit = next.Exit
			close(l.exited)
		default:
			l.replies <- next
		}
	}
}

func (l *initLink) killSurvivors() {
	if files := l.files.Load(); files != nil {
		files.AwaitWriters()
	}
	l.signal(unix.SIGKILL)
}

func (l *initLink) signal(signal unix.Signal) {
	if signal == unix.SIGKILL {
		go l.await(l.exited, Patience)
	}
	l.tell(initproc.Request{Kind: initproc.Signal, Signal: signal})
}

// receive fails only at the end of the stream.
func receive(conn *initproc.Conn) (next reply, err error) {
	if err := conn.Receive(&next.Reply); err != nil {
		return next, err
	}
	if next.files, err = conn.TakeFiles(next.Files); err != nil {
		next.Failure = &initproc.Failure{Message: "cannot take a descriptor from the sandbox: " + err.Error()}
	}
	return next, nil
}

// awaitLauncher returns once the launcher has started or ended. Giving it its program shows which.
func (l *initLink) awaitLauncher() {
	l.launcherHeard.Do(func() {
		defer l.expect(3 * Patience)()
		_ = l.Launcher.Receive(&initproc.Reply{})
	})
}

// order gives the launcher its program.
func (l *initLink) order(program initproc.Program) error {
	if l.awaitLauncher(); l.Launcher.Send(program) != nil {
		return l.blame(errLauncherEnded)
	}
	return nil
}

// isStatic reports whether this binary started without a dynamic loader.
func isStatic() bool {
	const loaderAddress = 7 // AT_BASE
	values, _ := unix.Auxv()
	return slices.Contains(values, [2]uintptr{loaderAddress, 0})
}

// tell sends a request that has no reply.
func (l *initLink) tell(request initproc.Request) {
	defer l.expect(Patience)()
	_ = l.Init.Send(request)
}

// ask sends a request and waits for its reply.
func (l *initLink) ask(request initproc.Request, files ...int) (reply, error) {
	l.asking.Lock()
	defer l.asking.Unlock()
	defer l.expect(Patience)()
	_ = l.Init.Send(request, files...) // an init that could not start has left its reason to be read
	switch next, open := <-l.replies; {
	case !open:
		return next, l.blame(errEnded)
	case next.Failure != nil:
		return next, next.Failure
	default:
		return next, nil
	}
}

// close makes init kill the program and clear up, and waits for it to end.
func (l *initLink) close() {
	defer l.expect(Patience)()
	l.expectExit(0)
	l.group.Store(0) // init is about to kill it, and the id may then be another's
	l.Init.HangUp()
	for unclaimed := range l.replies { // until the reader has stopped
		for _, file := range unclaimed.files {
			_ = unix.Close(file)
		}
	}
	l.Init.Close()
	l.Launcher.Close()
	l.reap()
}
