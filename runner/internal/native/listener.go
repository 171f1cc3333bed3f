//go:build linux && (amd64 || arm64)

package native

import (
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/native/seccomp"
)

// ErrNoListener is the error of the launch that finds out that no broker can serve this host. Later jails do without one.
var ErrNoListener = errors.New("gate cannot answer the program's system calls on this host")

// noListener holds that error. Nothing short of a launch shows whether another program holds the listener.
var noListener atomic.Pointer[error]

// NoListener says why no broker can serve this host, once a launch has shown that.
func NoListener() error {
	if initproc.InGVisor() {
		return fmt.Errorf("%w (gVisor offers no seccomp listener)", ErrNoListener)
	}
	if cause := noListener.Load(); cause != nil {
		return *cause
	}
	return nil
}

func doWithoutListener(cause string) error {
	err := fmt.Errorf("%w (%s)", ErrNoListener, cause)
	noListener.Store(&err)
	return err
}

// checkBrokerCalls tries the calls that a broker cannot do without. Neither touches anything.
func (j *Jail) checkBrokerCalls() error {
	var buffer [1]byte
	_, err := unix.ProcessVMReadv(j.init.PID, []unix.Iovec{{Base: &buffer[0], Len: 1}}, []unix.RemoteIovec{{Len: 1}}, 0)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return doWithoutListener("the host does not let it read the program's memory")
	}
	if _, err := unix.Openat2(-1, "", &unix.OpenHow{}); errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return doWithoutListener("the system call openat2 is missing")
	}
	return nil
}

// learnFrom notices a launcher's failure to get the listener.
func learnFrom(failure *initproc.Failure) error {
	switch {
	case failure.Phase != initproc.Listening:
		return failure
	case failure.Errno == unix.EBUSY:
		return doWithoutListener("another program holds the kernel's one seccomp listener, as on WSL2 with mirrored networking")
	case hostRefuses(failure):
		return doWithoutListener("the kernel offers no seccomp listener: " + failure.Errno.Error())
	}
	return failure
}

// unserved is nil if the program has a broker.
func (j *Jail) unserved() *seccomp.Unserved {
	if j.NoListener == nil {
		return nil
	}
	return &seccomp.Unserved{
		AnyFile: j.Isolated || !j.Confined(), Truncating: j.Landlock >= landlockTruncate,
		AnySignal: j.Landlock >= landlockScopes || !j.Confined(), Program: uint32(j.program),
	}
}

// unservedCaveats says what a program without a broker can do, or cannot.
func (j *Jail) unservedCaveats() []string {
	u := j.unserved()
	if u == nil {
		return nil
	}
	caveats := []string{j.NoListener.Error() + ", so refused calls are not named, and some libraries see the host's memory in place of the limit"}
	add := func(applies bool, text string) {
		if applies {
			caveats = append(caveats, text)
		}
	}
	add(!j.Subprocess && j.Landlock > 0, "without the listener, the program can start other programs through the dynamic loader")
	add(j.Landlock > 0 && j.Landlock < landlockRefer, "without the listener, version 1 of Landlock lets no file be renamed into another folder")
	add(!u.AnyFile, "without the listener or user namespaces, changing a file's mode or times does nothing")
	add(!j.Isolated && !u.AnySignal, "without the listener or user namespaces, the program cannot signal its children on this kernel")
	add(u.AnyFile && j.holdsTerminal, "without the listener, the program can change the mode of the terminal that it reads")
	return caveats
}
