//go:build !linux || !(amd64 || arm64)

package runner

import (
	"context"
	"os"
	"syscall"
	"time"
)

// FindPython returns [ErrUnsupported].
func FindPython(context.Context, string, Isolation) (*Interpreter, error) { return nil, ErrUnsupported }

// Doctor returns [ErrUnsupported].
func Doctor(context.Context, string) (*Diagnosis, error) { return nil, ErrUnsupported }

// ReleaseCgroups has nothing to do.
func ReleaseCgroups() {}

// Start returns [ErrUnsupported].
func Start(context.Context, Spec) (*Process, error) { return nil, ErrUnsupported }

// Process is a running sandbox. There is none on this system, and its methods only let callers compile.
type Process struct{}

func (*Process) Channel(int) *os.File     { return nil }
func (*Process) Enforcement() Enforcement { return nil }
func (*Process) Begin(Step) error         { return ErrUnsupported }
func (*Process) Pause() (*Result, error)  { return nil, ErrUnsupported }
func (*Process) Wait() (*Result, error)   { return nil, ErrUnsupported }
func (*Process) Done() <-chan struct{}    { return nil }
func (*Process) Signal(syscall.Signal)    {}
func (*Process) Kill()                    {}
func (*Process) Usage() Usage             { return Usage{} }
func (*Process) Close()                   {}

func (*Process) HoldClock(time.Duration) (release func()) { return func() {} }

// History is the past of one workspace. Nothing runs on this system, so there is none.
type History struct {
	Force     bool
	Allow     func(addedBytes, addedFiles int64) error
	Recovered []HistoryEntry
}

// OpenHistory returns [ErrUnsupported].
func OpenHistory(string, HistoryOptions, FileRules) (*History, error) { return nil, ErrUnsupported }

// Recover has nothing to do.
func Recover(string, HistoryOptions) ([]HistoryEntry, error) { return nil, nil }

func (*History) List() ([]HistoryEntry, error)       { return nil, ErrUnsupported }
func (*History) Diff(string) (string, error)         { return "", ErrUnsupported }
func (*History) Undo(string) (*HistoryEntry, error)  { return nil, ErrUnsupported }
func (*History) Apply(string) (*HistoryEntry, error) { return nil, ErrUnsupported }
func (*History) Clear() error                        { return ErrUnsupported }

// Hides hides nothing, since no program runs.
func (Spec) Hides() func(string) bool { return func(string) bool { return false } }
