//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gate/gate/runner/internal/container"
	"github.com/gate/gate/runner/internal/workspace"
)

// containedStep is the host's share of a step: its output, its files, and the limits that protect the host.
type containedStep struct {
	step
	// extension is the time for which the clock has been held, or may be.
	extension atomic.Int64
	overQuota atomic.Pointer[Limit]
	over      chan struct{}
	running   sync.WaitGroup
}

func (p *containedProcess) Begin(request Step) error {
	p.turns.Lock()
	defer p.turns.Unlock()
	if p.current.Load() != nil {
		return errInStep
	}
	limits, err := p.spec.Limits.Lower(request.Limits)
	if err == nil {
		err = p.changes.check()
	}
	if err != nil || p.ended {
		return err
	}
	p.askedToEnd.Store(false)
	const cutMark = 256 // room for the line that says so
	st := &containedStep{step: step{limits: limits, grace: request.Grace}, over: make(chan struct{})}
	st.output = &output{limit: limits.Output + cutMark, progress: func(int64) {}}
	if err := p.changes.begin(&st.step, request.Label, nil); err != nil {
		return err
	}
	request.Stdout, request.Stderr = destination(request.Stdout, p.spec.Stdout), destination(request.Stderr, p.spec.Stderr)
	if request.Stdout != nil || request.Stderr != nil {
		request.OnOutput = nil
	}
	late := time.AfterFunc(agentPatience, p.Stop)
	stream, _, err := p.open(agentCall{Kind: callBegin, Step: agentStep{limits, request.Grace, request.LastCall, request.OnOutput != nil}})
	if late.Stop(); err != nil {
		return err
	}
	st.began = time.Now()
	p.current.Store(st)
	st.running.Go(func() { p.hear(st, stream, request) })
	st.running.Go(func() { p.watch(st) })
	go p.feed(stream, request.Stdin)
	return nil
}

func (p *containedProcess) feed(stream *container.Stream, stdin io.Reader) {
	if p.spec.Stdin != nil {
		stdin = p.spec.Stdin
	}
	if stdin != nil && !p.spec.Stepped {
		_, _ = io.Copy(stream, stdin)
	}
	_ = stream.Close()
}

// hear passes a step's events on until it ends.
func (p *containedProcess) hear(st *containedStep, stream *container.Stream, request Step) {
	out := st.output
	for {
		var event agentEvent
		if stream.Receive(&event) != nil {
			return
		}
		if event.Warning != nil {
			if request.OnWarning != nil {
				request.OnWarning(*event.Warning)
			}
			continue
		}
		to, kept := request.Stdout, &out.stdout
		if event.IsStderr {
			to, kept = request.Stderr, &out.stderr
		}
		if request.OnOutput != nil {
			to = io.MultiWriter(kept, listening{request.OnOutput, event.IsStderr})
		} else if to == nil {
			to = kept
		}
		if !out.write(to, event.Data, event.IsStderr || sameFile(p.spec.Stdout, p.spec.Stderr)) {
			_, _ = p.askWithin(agentPatience, agentCall{Kind: callHangUp, IsStderr: event.IsStderr})
		}
	}
}

// watch polls the copy, which is on the host's disk, and removes a container that the agent has let run far too long.
func (p *containedProcess) watch(st *containedStep) {
	for rest := pollInterval; ; {
		select {
		case <-st.over:
			return
		case <-p.done:
			return
		case <-time.After(rest):
		}
		started := time.Now()
		if started.Sub(st.began) > st.limits.Timeout+st.grace+time.Duration(st.extension.Load())+agentPatience {
			p.Stop()
		}
		p.checkQuota(st)
		rest = max(10*time.Since(started), pollInterval)
	}
}

func (p *containedProcess) checkQuota(st *containedStep) (growth workspace.Growth) {
	if st.files != nil {
		growth = st.files.Growth()
	}
	limit := LimitDisk
	if growth.Bytes <= st.limits.Disk {
		limit = LimitFiles
	}
	if (growth.Bytes > st.limits.Disk || growth.Files > st.limits.Files) && st.overQuota.CompareAndSwap(nil, &limit) {
		p.killNow()
	}
	return growth
}

// settle adds a step's output and changes to its result, which is nil if the container was lost.
func (p *containedProcess) settle(st *containedStep, result *Result) error {
	close(st.over)
	st.running.Wait()
	err := st.output.finish()
	if result == nil {
		if st.files == nil {
			return err
		}
		return errors.Join(err, p.changes.settle(&st.step, true, workspace.Growth{}, &Result{}))
	}
	result.Stdout, result.Stderr, st.usage = st.output.stdout.Bytes(), st.output.stderr.Bytes(), result.Usage
	if st.files == nil {
		return err
	}
	growth := p.checkQuota(st)
	if limit := st.overQuota.Load(); limit != nil && result.Limit == "" {
		result.Status, result.Limit = StatusDisk, *limit
	}
	stopped := p.changes.wasStopped(&st.step, growth, result, p.askedToEnd.Load())
	return errors.Join(err, p.changes.settle(&st.step, stopped, growth, result))
}
