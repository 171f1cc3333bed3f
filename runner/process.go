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

// nativeProcess is a [Sandbox] made of the host's own kernel features.
type nativeProcess struct {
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
	if spec.Python != nil && spec.Python.image != nil {
		p.Sandbox, err = startContained(ctx, spec)
	} else {
		p.Sandbox, err = startNative(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func startNative(ctx context.Context, spec Spec) (_ *nativeProcess, err error) {
	p := &nativeProcess{}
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
			return startNative(ctx, spec)
		}
		return nil, err
	}
	p.monitor.running.Go(p.monitor.run)
	p.unwatch = context.AfterFunc(ctx, p.killNow)
	return p, nil
}

func (p *nativeProcess) launch() (err error) {
	spec, kernel := p.spec, findKernelLimits()
	p.jail, err = native.New(native.Config{
		Workspace: spec.Workspace, Write: spec.Write, Hidden: spec.historyDirs(),
		Staged: spec.wantsStaging() && !spec.copied, Copied: spec.copied && spec.Workspace != "", DryRun: spec.DryRun && spec.Workspace != "",
		Installation: spec.Python.roots, Read: spec.Read,
		Network: spec.Network, Reach: spec.reach(), Subprocess: spec.Subprocess, HostSharedMemory: spec.HostSharedMemory,
		Quota: quota(spec.Limits), CPUs: spec.Limits.CPUs, Memory: spec.Limits.Memory, Files: spec.Files, Template: spec.Template.source(spec),
		Descriptors: p.streams.programEnds, Contained: spec.contained, Mounted: spec.mounted,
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
func (p *nativeProcess) acceptHost() error {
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

func (p *nativeProcess) Channel(i int) *os.File { return p.streams.channels[i] }

func (p *nativeProcess) Copy() string {
	if p.jail.Copied {
		return p.jail.Dir
	}
	return ""
}

func (p *nativeProcess) Enforcement() Enforcement {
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

func (p *nativeProcess) Begin(request Step) error {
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

func (p *nativeProcess) Pause() (result *Result, err error) {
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

func (p *nativeProcess) Wait() (*Result, error) {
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

func (p *nativeProcess) Done() <-chan struct{} { return p.jail.Exited() }

func (p *nativeProcess) Signal(signal syscall.Signal) {
	if asksToEnd(signal) {
		p.askedToEnd.Store(true)
	}
	p.jail.Signal(signal)
}

func asksToEnd(signal syscall.Signal) bool {
	return slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}, signal)
}

func (p *nativeProcess) Kill() { p.monitor.cancel(p.monitor.killAfterLastCall) }

func (p *nativeProcess) killNow() { p.monitor.cancel(p.monitor.killTree) }

func (p *nativeProcess) Usage() Usage { return p.monitor.usage() }

func (p *nativeProcess) Close() {
	p.killNow()
	_, _ = p.Wait()
	p.jail.Close()
	p.monitor.kernel.group.Close()
	p.changes.close()
	p.streams.close()
}
