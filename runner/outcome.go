//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/workspace"
)

// finish reports on a program that has ended. The monitor has stopped.
func (p *nativeProcess) finish() (*Result, error) {
	defer p.changes.end()
	exit, err := p.jail.Exit()
	p.streams.releaseStdin()
	st := p.monitor.end(exit)
	if err != nil {
		if st.output != nil {
			_ = st.output.finish()
		}
		if st.files != nil {
			err = errors.Join(err, p.changes.settle(st, true, workspace.Growth{}, &Result{}))
		}
		return nil, err
	}
	p.monitor.drainTraffic(st)
	return p.report(st, exit)
}

// report closes a step, at the program's exit or, if that is nil, at a pause.
func (p *nativeProcess) report(st *step, exit *initproc.Exit) (*Result, error) {
	out := st.output
	if out == nil {
		// Nothing has been read yet, and the reason why an interpreter did not start is worth having.
		if out = (&output{limit: st.limits.Output, progress: func(int64) {}}); exit != nil {
			p.streams.carry(out, nil, nil)
		}
	}
	err := out.finish()
	result := &Result{
		Status: StatusExited, Alive: exit == nil, Enforcement: p.Enforcement(), Advice: []Advice{}, Changes: []Change{}, SetAside: []Change{},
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
	var growth workspace.Growth
	if st.timed() {
		growth = p.monitor.checkDisksAtEnd(st)
		p.monitor.explainFailure(st, result, string(out.tail))
		result.Advice = append(result.Advice, p.noteTemporaryFiles(st)...)
	}
	p.monitor.conclude(st, result)
	if st.files != nil {
		err = errors.Join(err, p.changes.settle(st, p.changes.wasStopped(st, growth, result, p.askedToEnd.Load()), growth, result))
		if p.jail.Outlived() && result.Status == StatusExited && len(result.Changes) > 0 {
			result.Advice = append(result.Advice, Advice{
				Cause: "processes were still running when the program ended, and are not left to finish, so their files may be incomplete", Remedy: "wait for them",
			})
		}
		result.Advice = append(result.Advice, p.noteOutwardLinks(p.text, lastException(string(out.tail)))...)
	}
	return result, err
}

// wasStopped reports whether something other than the program itself ended it. A step that keeps its state may still
// have its files open, so it never counts.
func (c *changes) wasStopped(st *step, growth workspace.Growth, result *Result, askedToEnd bool) bool {
	failure := ""
	if result.ExitCode != 0 {
		failure = lastException(string(st.output.tail))
	}
	switch {
	case result.Alive:
		return false
	case result.Status != StatusExited && result.Status != StatusSignaled:
		return true
	case c.diskIsFull(st, growth, failure):
		result.Status = StatusDisk
		result.Advice = append(result.Advice, Advice{Cause: "the workspace's disk is full", Remedy: "free some space"})
		return true
	}
	return result.Signal == "SIGKILL" || result.ExitCode != 0 && askedToEnd
}

func (p *nativeProcess) noteTemporaryFiles(st *step) []Advice {
	var names []string
	for folder, shown := range map[string]string{initproc.TmpDir: p.jail.TmpDir, initproc.HomeDir: "~"} {
		for _, name := range workspace.Named(p.jail.Scratch, path.Base(folder), st.began) {
			names = append(names, shown+"/"+name)
		}
	}
	if len(names) == 0 || st.files == nil || st.hit == LimitTmp {
		return nil
	}
	return []Advice{{
		Cause:  "these files are in the sandbox's temporary folders, which end with the interpreter: " + listed(names),
		Remedy: "write to the workspace what should last",
	}}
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
		st.hit = limit
	} else {
		result.Advice = append(result.Advice, failure.notes()...)
	}
}

// conclude gives the result its usage and warnings, and the limit or cancellation that ended the step.
func (m *monitor) conclude(st *step, result *Result) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	result.Usage, result.Advice = st.usage, slices.Concat(result.Advice, m.rateNotes(st), st.warnings)
	result.Usage.Memory, result.Usage.Tmp, result.Usage.BlockedSyscalls = 0, 0, m.jail.Broker().Blocked()
	m.reportTraffic(st, result)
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
	case LimitNetworkBytes:
		return StatusNetwork
	case LimitFiles, LimitTmp:
		return StatusDisk
	default:
		return Status(n)
	}
}
