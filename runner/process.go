package runner

import (
	"context"
	"os"
	"syscall"

	"github.com/gate/gate/runner/internal/paths"
)

// Process is a running sandbox. Its methods may be called from several goroutines.
type Process struct {
	box backend
}

// backend is one way of containing a program. [Process] documents its methods.
type backend interface {
	channel(i int) *os.File
	enforcement() Enforcement
	begin(Step) error
	pause() (*Result, error)
	wait() (*Result, error)
	done() <-chan struct{}
	signal(syscall.Signal)
	kill()
	usage() Usage
	close()
}

// FindPython describes the interpreter that name stands for: a path, a command on PATH or, when empty, the
// active virtual environment's interpreter or else python3. The interpreter is asked inside a sandbox, and
// the answer is cached where no run can write.
func FindPython(ctx context.Context, name string, isolation Isolation) (*Interpreter, error) {
	return findPython(ctx, name, isolation)
}

// Start sets up a sandbox and starts the interpreter in it. Memory and processes are limited from the start, but
// no clock runs until [Process.Begin]. When ctx ends, the sandbox is killed. The caller must call [Process.Close].
func Start(ctx context.Context, spec Spec) (*Process, error) {
	box, err := start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return &Process{box}, nil
}

// StartEarly does the work of a [Start] that the caller expects to make soon. The next Start takes that sandbox over
// if the specs differ only in Protect, MayCommit and MinFreeDisk, and otherwise ends it. Nothing is polled until then.
// Whatever fails here is left for Start to meet again and report. stop ends the sandbox unless a Start has taken it.
func StartEarly(spec Spec) (stop func()) { return startEarly(spec) }

// Channel is the caller's end of the program's descriptor 3+i. It supports deadlines, gives end of file once the
// sandbox has ended, and is closed by [Process.Close].
func (p *Process) Channel(i int) *os.File { return p.box.channel(i) }

// Enforcement says how firmly each protection holds in this sandbox.
func (p *Process) Enforcement() Enforcement { return p.box.enforcement() }

// Begin starts the clocks and counters from zero, and wakes a paused sandbox. From here the program sees the
// workspace as it is now, however long ago the sandbox was started. If the program has already ended,
// Begin succeeds and [Process.Wait] says how.
func (p *Process) Begin(step Step) error { return p.box.begin(step) }

// Pause ends the current step, stops every process until the next [Process.Begin], and reports the step's output,
// usage and changes. The status is [StatusExited] unless a limit or the program's end came first. Before the
// first step it only stops the processes.
func (p *Process) Pause() (*Result, error) { return p.box.pause() }

// Wait waits for the program to end, ends whatever it started, commits its writes and reports on the current
// step. Writes are kept only if [Process.Begin] was called. Every call returns the same result. An error means
// that the sandbox failed, not the program; if only the commit did, the result comes with it.
func (p *Process) Wait() (*Result, error) { return p.box.wait() }

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.box.done() }

// Signal sends a signal to the program and its children, as a terminal does on Ctrl-C.
func (p *Process) Signal(signal syscall.Signal) { p.box.signal(signal) }

// Kill ends the run with [StatusCancelled].
func (p *Process) Kill() { p.box.kill() }

// Usage reports what the current step has used so far.
func (p *Process) Usage() Usage { return p.box.usage() }

// Close kills the sandbox if it is still running, waits for it, and releases everything that it held.
func (p *Process) Close() { p.box.close() }

// IsCommitLeftover reports whether a workspace's file, by its slash-separated path, is one that a commit writes
// and then renames. One that exists while nothing runs was left by a killed supervisor, and can be deleted.
func IsCommitLeftover(name string) bool { return paths.IsTemporary(name) }
