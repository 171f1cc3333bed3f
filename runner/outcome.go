//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
)

// finish reports on a program that has ended. The monitor has stopped.
func (p *Process) finish() (*Result, error) {
	defer p.changes.close()
	exit, err := p.jail.Exit()
	p.streams.releaseStdin()
	st := p.monitor.end(exit)
	if err != nil {
		if st.output != nil {
			_ = st.output.finish()
		}
		return nil, err
	}
	return p.report(st, exit)
}

// report closes a step, at the program's exit or, if that is nil, at a pause.
func (p *Process) report(st *step, exit *initproc.Exit) (*Result, error) {
	out := st.output
	if out == nil {
		// Nothing has been read yet, and the reason why an interpreter did not start is worth having.
		if out = (&output{limit: st.limits.Output, progress: func(int64) {}}); exit != nil {
			p.streams.carry(out, nil, nil)
		}
	}
	err := out.finish()
	result := &Result{
		Status: StatusExited, Alive: exit == nil, Enforcement: p.Enforcement(), Advice: []Advice{}, Changes: []Change{},
		Stdout: out.stdout.Bytes(), Stderr: out.stderr.Bytes(), Truncated: out.total > out.limit,
	}
	for _, caveat := range append(p.jail.Caveats(), p.changes.caveats()...) {
		result.Advice = append(result.Advice, Advice{Kind: Caveat, Cause: caveat})
	}
	if exit != nil {
		result.ExitCode = exit.Status.ExitStatus()
		if exit.Status.Signaled() {
			signal := exit.Status.Signal()
			result.Status, result.ExitCode, result.Signal = StatusSignaled, 128+int(signal), unix.SignalName(signal)
		}
	}
	if st.timed() {
		p.monitor.checkDisksAtEnd(st)
		p.monitor.explainFailure(st, result, string(out.tail))
		err = errors.Join(err, p.changes.settle(st, p.monitor, result))
	}
	p.monitor.conclude(st, result)
	return result, err
}

// explainFailure finds the limit or the part of the sandbox that made the program fail, if the monitor saw none.
func (m *monitor) explainFailure(st *step, result *Result, stderr string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	failed := result.ExitCode != 0 || result.Alive && strings.Contains(stderr, tracebackHeader)
	if !failed || st.hit != "" || m.cancelled {
		return
	}
	failure := programFailure{jail: m.jail, step: st, signal: result.Signal, stderr: stderr, exception: lastException(stderr)}
	if limit := failure.limit(); limit != "" {
		st.hit, st.overflowed = limit, limit == LimitDisk
	} else {
		result.Advice = append(result.Advice, failure.notes()...)
	}
}

// conclude gives the result its usage and warnings, and the limit or cancellation that ended the step.
func (m *monitor) conclude(st *step, result *Result) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	result.Usage, result.Advice = st.usage, append(result.Advice, st.warnings...)
	result.Usage.Memory, result.Usage.Tmp, result.Usage.BlockedSyscalls = 0, 0, m.jail.Broker().Blocked()
	if result.Limit = st.hit; st.hit != "" {
		result.Status = st.hit.status()
	} else if m.cancelled && result.Signal != "" {
		result.Status = StatusCancelled
	}
}

func (n Limit) status() Status {
	switch n {
	case LimitCPUTime:
		return StatusCPU
	case LimitFiles, LimitTmp:
		return StatusDisk
	default:
		return Status(n)
	}
}
