//go:build !linux || !(amd64 || arm64)

package runner

import (
	"context"
	"os"
	"syscall"
)

// FindPython returns [ErrUnsupported].
func FindPython(context.Context, string, Isolation) (*Interpreter, error) { return nil, ErrUnsupported }

// Doctor returns [ErrUnsupported].
func Doctor(context.Context, string) (*Diagnosis, error) { return nil, ErrUnsupported }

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
