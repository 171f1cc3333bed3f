//go:build linux && (amd64 || arm64)

package initproc

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// A Request asks init to do something.
type Request struct {
	Kind   RequestKind
	Setup  Setup
	Update Update
	Signal syscall.Signal
	Delay  time.Duration
	PID    int
	// Family and Type describe a socket.
	Family, Type int
	// Files counts the descriptors that were sent along.
	Files int
}

// RequestKind says what a [Request] asks for. SetUp, Apply, Hold and Socket get a [Reply].
type RequestKind int

const (
	// SetUp builds the file system. The reply brings the launcher's PID, and these folders: /proc, that of the
	// program's given files, that of its temporary files, its root and, if writes are staged, the overlay's upper layer.
	SetUp RequestKind = iota
	// Apply carries out an [Update].
	Apply
	// Hold keeps the descriptor that was sent along, if any, in place of an earlier one. When the socket closes,
	// init sets that file's times to the present, once the program is gone.
	Hold
	// Adopt names the program by its PID, where init has started no launcher.
	Adopt
	// Signal sends a signal to every process of the program.
	Signal
	// KillAfter kills the program after Delay, or never if that is zero. It holds while the supervisor is stopped.
	KillAfter
	// Socket makes a socket, which is then in the program's network namespace. The reply brings it.
	Socket
)

// Setup describes a sandbox's file system.
type Setup struct {
	// Private is set where there are no namespaces, and View, Staged and Quota are then unused. Init creates this folder, with
	// [FilesDir] and [ScratchDir] inside, and removes it when it ends.
	Private string
	// View lists what the program sees, parents before their children.
	View []Entry
	// Staged is the workspace, if an overlay is to hold its changes.
	Staged string
	// Copied asks for [CopyDir], with or without namespaces.
	Copied bool
	// Anchor, if set, is the host folder to mount at [Anchor].
	Anchor string
	Quota  Quota
}

// Quota sizes the file systems that live in memory.
type Quota struct {
	Disk, Tmp       int64
	Files, TmpFiles int
}

// An Entry is one thing in the program's view of the file system.
type Entry struct {
	Path string
	Kind EntryKind
	Dir  bool
	// Text is a link's target, a generated file's content, or the source of one of the sandbox's own mounts.
	Text string
}

// EntryKind says what an [Entry] is.
type EntryKind int

// The kinds of entry. All but the first three are mounts.
const (
	Link        EntryKind = iota
	Generated             // a file with fixed content
	Passage               // an empty folder that a path leads through
	Readable              // the host's file or folder, read-only
	Device                // the host's device
	Writable              // the host's file or folder, writable
	OwnReadable           // something of the sandbox's own, read-only
	OwnWritable           // the same, writable
	OwnFolder             // an empty folder that hides the host's
	Processes             // /proc
	Terminals             // pseudo-terminals of the sandbox's own
)

// FromHost reports whether what lies below the entry is the host's.
func (e Entry) FromHost() bool { return e.Kind == Readable || e.Kind == Writable }

// An Update adjusts a sandbox at the start of a step.
type Update struct {
	Quota   Quota
	Rlimits []Rlimit
}

// Rlimit is one resource limit.
type Rlimit struct {
	Resource   int
	Soft, Hard uint64
}

// A Program tells the launcher what to become. Its paths are as the program sees them.
//
// The launcher sends an empty [Reply] when it is ready for this, and then one that brings the filter's listener, if any.
// Its socket closes when the interpreter has been executed.
type Program struct {
	Argv, Env []string
	// Root, if set, is the folder to shut the program inside.
	Root, Dir string
	// CPUs, if set, lists the processors that it may run on.
	CPUs []int
	// Landlock is applied unless it handles nothing.
	Landlock Ruleset
	// AsNobody switches to the user [Nobody], and KeepOverride keeps CAP_DAC_OVERRIDE, alone of all capabilities.
	AsNobody, KeepOverride bool
	// Filter is a seccomp program, as an array of struct sock_filter. Only a template has none.
	// Listens asks for its listener.
	Filter  []byte
	Listens bool
	Rlimits []Rlimit
}

// A Ruleset is a Landlock domain: the Handled kinds of access are refused wherever no grant allows them.
type Ruleset struct {
	Handled, Scoped uint64
	Grants          []Grant
}

// A Grant allows access to a file, or to everything below a folder.
type Grant struct {
	Path   string
	Access uint64
}

// A Reply is a message from init or the launcher.
type Reply struct {
	Failure *Failure
	// PID is the program's, as init sees it.
	PID int
	// Files counts the descriptors that were sent along.
	Files int
	// Outlived comes unasked, if the program has ended and left processes for the supervisor to kill.
	Outlived bool
	// Exit comes unasked, once the program and all its processes are gone.
	Exit *Exit
}

// Exit describes the program's end, and covers all its processes.
type Exit struct {
	Status                              syscall.WaitStatus
	CPU                                 time.Duration
	PeakMemory, BytesRead, BytesWritten int64
}

// A Failure is an error that can cross the socket.
type Failure struct {
	Message string
	Errno   syscall.Errno
	Phase   Phase
}

// Phase marks the parts of the set-up that a plainer sandbox can do without.
type Phase int

// The phases.
const (
	OtherPhase Phase = iota
	EnteringNamespaces
	Staging
	Listening
)

func (f *Failure) Error() string { return f.Message }
func (f *Failure) Unwrap() error { return f.Errno }

func failure(phase Phase, err error) *Failure {
	if err == nil {
		return nil
	}
	if known, found := errors.AsType[*Failure](err); found {
		return known
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return &Failure{err.Error(), errno, phase}
}

// cannot says what a call was for, if it failed.
func cannot(purpose string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s: %w", purpose, err)
}

// inTurn takes steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// except passes over one kind of error.
func except(harmless syscall.Errno, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
