//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/container"
	"github.com/gate/gate/runner/internal/native"
)

// containedProcess is a sandbox in a container, as the host holds it.
type containedProcess struct {
	remote
	spec    Spec // as prepare leaves it
	changes *changes
	// folder holds the copy of the workspace, if there is a workspace.
	folder      *container.Folder
	channels    []*os.File
	enforcement Enforcement
	// exposed says that nothing in the container keeps the program from the agent.
	exposed    bool
	done       chan struct{}
	unwatch    func() bool
	askedToEnd atomic.Bool
	current    atomic.Pointer[containedStep]

	// turns keeps Begin, Pause and the end apart.
	turns   sync.Mutex
	ended   bool
	result  *Result
	failure error
}

func startContained(ctx context.Context, spec Spec) (_ *containedProcess, err error) {
	p := &containedProcess{done: make(chan struct{})}
	if p.spec, err = prepare(spec); err != nil {
		return nil, err
	}
	if len(spec.Hosts) > 0 && !spec.Network {
		return nil, errors.New("a container cannot hold --allow-host; use the native runtime")
	}
	if p.changes, err = newChanges(p.spec); err != nil {
		return nil, err
	}
	if err := p.launch(ctx); err != nil {
		p.release()
		return nil, cmp.Or(ctx.Err(), err)
	}
	p.unwatch = context.AfterFunc(ctx, p.killNow)
	return p, nil
}

func (p *containedProcess) launch(ctx context.Context) (err error) {
	spec := p.spec
	options := containerOptions(spec.Limits)
	if options.Mounts, err = spec.readMounts(); err != nil {
		return err
	}
	var read []string
	for _, mount := range options.Mounts {
		read = append(read, mount.Target)
	}
	if options.Network = spec.Network; spec.Workspace != "" {
		if p.folder, err = container.NewFolder(filepath.Join(p.changes.store.Dir, "copies")); err != nil {
			return fmt.Errorf("there is no place for a copy of the workspace: %w", err)
		}
		if err := p.changes.openCopy(p.folder.Path, container.Owner(), func(*os.File) error { return nil }); err != nil {
			return err
		}
		options.Mounts = append(options.Mounts, container.Mount{Source: p.folder.Path, Target: spec.Workspace, Writable: true})
	}
	if p.Container, err = spec.Python.image.Run(options); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Stop)()
	defer time.AfterFunc(startPatience, p.Stop).Stop()
	life, answer, err := p.open(agentCall{Kind: callStart, Spec: agentSpec{
		Python: spec.Python.image.python, Args: spec.Args, Env: spec.Env, Files: spec.Files, Channels: spec.Channels,
		Workspace: spec.Workspace, Read: read, Limits: spec.Limits, Sockets: spec.Network || spec.Loopback, Subprocess: spec.Subprocess,
		Stepped: spec.Stepped, OnePipe: sameFile(spec.Stdout, spec.Stderr),
	}})
	if err != nil {
		return err
	}
	go func() {
		defer close(p.done)
		_, _ = life.Read(make([]byte, 1))
	}()
	p.exposed, p.enforcement = answer.Enforcement[native.ProcessIsolation] != Hard, p.strengthen(answer.Enforcement)
	if absent := p.enforcement.Absent(); spec.Isolation == IsolationFull && len(absent) > 0 {
		return &Refusal{Advice: Advice{Cause: "full isolation is required, but this container lacks: " + strings.Join(absent, ", ")}}
	}
	for i := 0; i < spec.Channels && err == nil; i++ {
		err = p.bridge(i)
	}
	return err
}

// strengthen adds what the container and the copy hold to what the sandbox inside does.
func (p *containedProcess) strengthen(inside Enforcement) Enforcement {
	e := Enforcement{}
	maps.Copy(e, inside)
	for _, name := range []string{
		native.Filesystem, native.Network, native.ProcessIsolation, native.HostHidden, native.Privileges, native.Environment, native.Cleanup,
		protectionPaths, protectionRollback,
	} {
		e[name] = Hard
	}
	e[string(LimitDisk)], e[string(LimitFiles)] = Polled, Polled
	if p.spec.Network {
		delete(e, native.Network)
	}
	if len(p.spec.Rules.Secrets) > 0 {
		e[protectionSecrets] = Hard
	}
	if p.spec.wantsStaging() {
		e[protectionStaging] = Hard
	}
	return e
}

// bridge joins a socket of the host's to one of the program's channels.
func (p *containedProcess) bridge(i int) error {
	socket, theirs, err := container.NewPair()
	if err != nil {
		return err
	}
	file, err := unix.FcntlInt(theirs.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if _ = theirs.Close(); err != nil {
		_ = socket.Close()
		return err
	}
	_ = unix.SetNonblock(file, true) // which gives it deadlines
	p.channels = append(p.channels, os.NewFile(uintptr(file), "sandbox"))
	heard, _, err := p.open(agentCall{Kind: callListen, Channel: i})
	if err != nil {
		_ = socket.Close()
		return err
	}
	go func() {
		_, _ = io.Copy(socket, heard)
		_ = socket.CloseWrite()
	}()
	go func() {
		defer socket.Close()
		for data, attached, err := socket.Take(); err == nil; data, attached, err = socket.Take() {
			switch stream, _, err := p.open(agentCall{Kind: callWrite, Channel: i, Data: data, Attach: attached.UnixConn != nil}); {
			case err == nil && attached.UnixConn != nil:
				go attached.Join(stream)
			case err == nil:
				_ = stream.Close()
			case attached.UnixConn != nil:
				_ = attached.Close()
			}
		}
	}()
	return nil
}

func (p *containedProcess) Channel(i int) *os.File   { return p.channels[i] }
func (p *containedProcess) Copy() string             { return p.spec.Workspace }
func (p *containedProcess) Enforcement() Enforcement { return maps.Clone(p.enforcement) }
func (p *containedProcess) Done() <-chan struct{}    { return p.done }

func (p *containedProcess) Signal(signal syscall.Signal) {
	if asksToEnd(signal) {
		p.askedToEnd.Store(true)
	}
	_, _ = p.askWithin(agentPatience, agentCall{Kind: callSignal, Signal: signal})
}

func (p *containedProcess) Kill()    { p.kill(callKill) }
func (p *containedProcess) killNow() { p.kill(callKillNow) }

func (p *containedProcess) kill(how callKind) {
	time.AfterFunc(agentPatience, p.Stop) // in case the agent does not obey, or never reports
	_, _ = p.ask(agentCall{Kind: how})
}

func (p *containedProcess) Usage() Usage {
	answer, _ := p.askWithin(agentPatience, agentCall{Kind: callUsage})
	answer.Usage.BlockedSyscalls = append([]string{}, answer.Usage.BlockedSyscalls...)
	return answer.Usage
}

func (p *containedProcess) HoldClock(longest time.Duration) (release func()) {
	st, since := p.current.Load(), time.Now()
	if st != nil {
		st.extension.Add(int64(longest))
	}
	stream, _, err := p.open(agentCall{Kind: callHoldClock, Longest: longest})
	return sync.OnceFunc(func() {
		if st != nil {
			st.extension.Add(int64(time.Since(since) - longest))
		}
		if err == nil {
			_ = stream.Close()
		}
	})
}

func (p *containedProcess) Pause() (*Result, error) {
	p.turns.Lock()
	defer p.turns.Unlock()
	if st := p.current.Load(); st != nil && !p.spec.Stepped {
		return nil, errNotStepped
	} else if st != nil {
		p.checkQuota(st) // a step that has passed it is stopped, however late that shows
	}
	return p.end(callPause)
}

func (p *containedProcess) Wait() (*Result, error) {
	<-p.done
	p.turns.Lock()
	defer p.turns.Unlock()
	return p.end(callWait)
}

// end closes the current step, if there is one. It is called with turns held.
func (p *containedProcess) end(how callKind) (*Result, error) {
	if p.ended {
		return p.result, p.failure
	}
	answer, err := p.ask(agentCall{Kind: how})
	result := answer.Result
	if result == nil { // nothing may write to the copy while it is read
		p.Stop()
		err = cmp.Or(err, p.Lost())
	} else {
		p.complete(result)
	}
	if st := p.current.Swap(nil); st != nil {
		err = errors.Join(err, p.settle(st, result))
	}
	if result == nil || !result.Alive {
		p.ended, p.result, p.failure = true, result, err
		p.changes.end()
	}
	return result, err
}

// complete replaces what the agent cannot know, or need not be believed in.
func (p *containedProcess) complete(result *Result) {
	*result = Result{
		Status: result.Status, ExitCode: result.ExitCode, Signal: result.Signal, Limit: result.Limit, Alive: result.Alive,
		Stdout: result.Stdout, Stderr: result.Stderr, Truncated: result.Truncated, Usage: result.Usage,
		Enforcement: p.Enforcement(), Changes: []Change{}, SetAside: []Change{},
		Advice: slices.DeleteFunc(result.Advice, func(advice Advice) bool { return advice.Kind == Caveat }),
	}
	result.Usage.BlockedSyscalls, result.Usage.Network = append([]string{}, result.Usage.BlockedSyscalls...), nil
	caveats := []string{"the program works on a copy of the workspace, so its locks do not reach other programs"}
	if p.exposed {
		caveats = append(caveats, "this container has neither Landlock nor user namespaces, so the program can tamper with its usage, "+
			"and is firmly held only by the container's limits")
	}
	if p.spec.Network {
		caveats = append(caveats, "network is granted, so whatever the engine's default network reaches is reachable")
	}
	for _, caveat := range caveats {
		result.Advice = append(result.Advice, Advice{Kind: Caveat, Cause: caveat})
	}
}

func (p *containedProcess) Close() {
	p.unwatch()
	p.killNow()
	_, _ = p.Wait()
	p.release()
}

func (p *containedProcess) release() {
	if p.Container != nil {
		p.Stop()
	}
	for _, channel := range p.channels {
		_ = channel.Close()
	}
	if p.changes.close(); p.folder != nil {
		p.folder.Remove()
	}
}
