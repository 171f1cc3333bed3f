//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gate/gate/runner/internal/native"
)

// Process is a running sandbox. Its methods may be called from several goroutines.
type Process struct {
	spec    Spec // as prepare leaves it
	jail    *native.Jail
	streams *streams
	monitor *monitor
	changes *changes
	unwatch func() bool
	// askedToEnd is set when the step has been sent a signal that ends a program which does not handle it.
	askedToEnd atomic.Bool

	// turns keeps Begin, Pause and the end apart. It is taken before the monitor's mutex.
	turns    sync.Mutex
	text     string // the present step's source
	finished sync.Once
	result   *Result
	failure  error
}

// Start sets up a sandbox and starts the interpreter in it. Memory and processes are limited from the start, but
// no clock runs until [Process.Begin]. When ctx ends, the sandbox is killed. The caller must call [Process.Close].
func Start(ctx context.Context, spec Spec) (_ *Process, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := &Process{}
	if p.spec, err = prepare(spec); err != nil {
		return nil, err
	}
	if p.streams, err = openStreams(p.spec, native.LandlockVersion() > 0 && native.NoListener() == nil); err != nil {
		return nil, fmt.Errorf("cannot connect the program's streams: %w", err)
	}
	defer p.streams.closeProgramEnds()
	if p.changes, err = newChanges(p.spec); err == nil {
		err = p.launch()
	}
	if err != nil {
		if p.streams.close(); spec.Template != nil || errors.Is(err, native.ErrNoListener) && p.jail.NoListener == nil {
			// A fresh start may work where a fork did not, and the next jail does without the listener.
			spec.Template = nil
			return Start(ctx, spec)
		}
		return nil, err
	}
	p.monitor.running.Go(p.monitor.run)
	p.unwatch = context.AfterFunc(ctx, p.killNow)
	return p, nil
}

func (p *Process) launch() (err error) {
	spec, kernel := p.spec, findKernelLimits()
	p.jail, err = native.New(native.Config{
		Workspace: spec.Workspace, Write: spec.Write, Hidden: spec.historyDirs(),
		Staged: spec.wantsStaging() && !spec.copied, Copied: spec.copied && spec.Workspace != "", DryRun: spec.DryRun && spec.Workspace != "",
		Installation: spec.Python.roots, Read: spec.Read,
		Network: spec.Network, Reach: spec.reach(), Subprocess: spec.Subprocess, HostSharedMemory: spec.HostSharedMemory,
		Quota: quota(spec.Limits), CPUs: spec.Limits.CPUs, Memory: spec.Limits.Memory, Files: spec.Files, Template: spec.Template.source(spec),
		Descriptors: p.streams.programEnds,
	})
	if err != nil {
		return err
	}
	err = kernel.enclose(p.jail, spec.Limits)
	p.monitor = newMonitor(spec, p.jail, kernel)
	if err == nil {
		err = p.changes.open(p.jail)
	}
	if err == nil {
		err = p.acceptHost()
	}
	if err == nil {
		err = p.jail.OpenGateway()
	}
	if err == nil {
		err = p.jail.Launch(p.program())
	}
	if err != nil {
		p.jail.Close()
		kernel.group.Close()
		p.changes.close()
	}
	return err
}

// acceptHost refuses a sandbox that is weaker than the caller accepts.
func (p *Process) acceptHost() error {
	var noLandlock error
	if p.jail.Landlock == 0 {
		noLandlock = errors.New("the kernel does not offer Landlock")
	}
	absent := p.Enforcement().Absent()
	refusal := &Refusal{HostLacks: true}
	switch cause := cmp.Or(p.jail.NoNamespaces, p.jail.NoStaging, p.jail.NoListener, noLandlock); {
	case p.spec.Isolation == IsolationFull && (len(absent) > 0 || noLandlock != nil || p.jail.NoListener != nil):
		cause = cmp.Or(cause, p.monitor.kernel.rateLack(p.spec))
		refusal.Cause = fmt.Sprintf("full isolation is required, but %v; absent: %s", cause, cmp.Or(strings.Join(absent, ", "), "Landlock"))
	case p.spec.Isolation != IsolationAny && !p.jail.Confined():
		refusal.Cause = fmt.Sprintf("nothing can confine the program's files: %v, and %v", cause, noLandlock)
		refusal.Flag = "--allow-unconfined"
	default:
		return nil
	}
	return refusal
}

// Channel is the caller's end of the program's descriptor 3+i. It supports deadlines, gives end of file once the
// sandbox has ended, and is closed by [Process.Close].
func (p *Process) Channel(i int) *os.File { return p.streams.channels[i] }

// Copy is the path at which the program sees a copy of its workspace, or "" if it has the workspace itself. Where there
// are user namespaces, that is the workspace's own path.
func (p *Process) Copy() string {
	if p.jail.Copied {
		return p.jail.Dir
	}
	return ""
}

// Enforcement says how firmly each protection holds in this sandbox.
func (p *Process) Enforcement() Enforcement {
	e := Enforcement{}
	for name, held := range p.jail.Protections() {
		e[name] = hardIf(held, Absent)
	}
	p.monitor.addEnforcement(e)
	p.changes.addEnforcement(e)
	return e
}

func hardIf(condition bool, otherwise Strength) Strength {
	if condition {
		return Hard
	}
	return otherwise
}

// Begin starts the clocks and counters from zero, and wakes a paused sandbox. From here the program sees the
// workspace as it is now, however long ago the sandbox was started. If the program has already ended,
// Begin succeeds and [Process.Wait] says how.
func (p *Process) Begin(request Step) error {
	p.turns.Lock()
	defer p.turns.Unlock()
	st, err := p.monitor.newStep(request)
	if err == nil {
		err = p.changes.check()
	}
	if err != nil || p.result != nil || p.failure != nil {
		return err
	}
	p.askedToEnd.Store(false)
	p.text = request.Text
	if err := p.changes.begin(st, request.Label, p.monitor.paused()); err != nil {
		return err
	}
	if err := p.monitor.begin(st); err != nil {
		return err
	}
	switch {
	case p.spec.Stepped:
		p.streams.feed(nil)
	case p.spec.Stdin != nil:
		p.streams.feed(p.spec.Stdin)
	default:
		p.streams.feed(request.Stdin)
	}
	p.streams.carry(st.output, destination(request.Stdout, p.spec.Stdout), destination(request.Stderr, p.spec.Stderr))
	return nil
}

func destination(writer io.Writer, file *os.File) io.Writer {
	if writer == nil && file != nil {
		return file
	}
	return writer
}

// Pause ends the current step, stops every process until the next [Process.Begin], and reports the step's output,
// usage and changes. The status is [StatusExited] unless a limit or the program's end came first. Before the
// first step it only stops the processes.
func (p *Process) Pause() (result *Result, err error) {
	p.turns.Lock()
	p.monitor.checkWorkspace() // a step that has passed its quota is stopped, however late that shows
	st, err := p.monitor.pause()
	if st != nil {
		result, err = p.report(st, nil)
	}
	p.turns.Unlock()
	if result == nil && err == nil {
		return p.Wait()
	}
	return result, err
}

// Wait waits for the program to end, ends whatever it started and reports on the current step. If the program was
// stopped, its changes to existing files are rolled back. Every call returns the same result. An error means that the
// sandbox failed, not the program; if only keeping the changes or writing the output did, the result comes with it.
func (p *Process) Wait() (*Result, error) {
	<-p.Done()
	p.finished.Do(func() {
		p.turns.Lock()
		defer p.turns.Unlock()
		p.unwatch()
		p.monitor.running.Wait()
		p.result, p.failure = p.finish()
	})
	return p.result, p.failure
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.jail.Exited() }

// Signal sends a signal to the program and its children, as a terminal does on Ctrl-C.
func (p *Process) Signal(signal syscall.Signal) {
	if slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}, signal) {
		p.askedToEnd.Store(true)
	}
	p.jail.Signal(signal)
}

// Kill ends the run with [StatusCancelled].
func (p *Process) Kill() { p.monitor.cancel(p.monitor.killAfterLastCall) }

func (p *Process) killNow() { p.monitor.cancel(p.monitor.killTree) }

// Usage reports what the current step has used so far.
func (p *Process) Usage() Usage { return p.monitor.usage() }

// Close kills the sandbox if it is still running, waits for it, and releases everything that it held.
func (p *Process) Close() {
	p.killNow()
	_, _ = p.Wait()
	p.jail.Close()
	p.monitor.kernel.group.Close()
	p.changes.close()
	p.streams.close()
}
