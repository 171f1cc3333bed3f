//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/jail"
	"github.com/gate/gate/runner/internal/paths"
	"github.com/gate/gate/runner/internal/proctree"
	"github.com/gate/gate/runner/internal/workspace"
)

// step is the state of one timed stretch, or of the wait before or between them, when began is zero.
// The sandbox's mutex guards what changes.
type step struct {
	limits Limits
	grace  time.Duration
	warn   func(string)
	began  time.Time
	base   proctree.Sample
	output *output
	watch  *workspace.Watch // under direct writes

	last     proctree.Sample
	usage    Usage
	memory   memoryGauge
	throttle throttle
	survey   surveyState
	peakDisk int64
	peakTmp  int64
	warned   map[Limit]bool
	warnings []string

	// hit is the first limit that was passed, and interrupted when that brought a SIGINT rather than a kill.
	hit         Limit
	interrupted time.Time
	// overflowed is set when the workspace's quota was passed, first or not.
	overflowed bool
	// stopped is set while the processes are paused or throttled.
	stopped bool
}

func (st *step) timed() bool { return !st.began.IsZero() }

// backstop is how long after a step's end init kills the program by itself.
const backstop = 2 * time.Second

func (s *sandbox) begin(request Step) error {
	s.turns.Lock()
	defer s.turns.Unlock()
	st, err := s.newStep(request)
	if err != nil || s.result != nil || s.failure != nil {
		return err
	}
	update := s.watchWorkspace(st)

	s.mutex.Lock()
	defer s.mutex.Unlock()
	st.base = s.tree.Sample()
	st.last = st.base
	// Noted before the program can see the workspace, so that any later change outside is a conflict.
	st.began = workspace.Now(s.jail.Scratch)
	update.Quota, update.Rlimits = quota(st.limits), s.stepRlimits(st)
	if err := s.jail.Apply(update); err != nil {
		s.killTree()
		return err
	}
	s.jail.KillAfter(st.limits.Timeout + st.grace + backstop)
	if s.step.stopped {
		s.jail.Signal(unix.SIGCONT)
	}
	s.jail.Broker().Reset()
	st.hit, st.throttle.checked = s.step.hit, st.began
	s.exposed = s.exposed || !s.jail.Isolated && len(update.Protect) > 0
	s.step, s.begun = st, true

	s.streams.feed(s.stdin(request))
	s.streams.carry(st.output, destination(request.Stdout, s.spec.Stdout), destination(request.Stderr, s.spec.Stderr))
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return nil
}

func (s *sandbox) newStep(request Step) (*step, error) {
	if s.step.timed() {
		return nil, errors.New("the sandbox is already in a step")
	}
	limits, err := s.spec.Limits.Lower(request.Limits)
	if err != nil {
		return nil, err
	}
	if !s.inSameWorkspace() {
		return nil, fmt.Errorf("the workspace %s was removed or replaced after the sandbox started", s.spec.Workspace)
	}
	st := &step{limits: limits, grace: request.Grace, warn: request.Warn}
	if request.OnWarning != nil {
		st.warn = func(text string) { request.OnWarning(Advice{Kind: Warning, Cause: text}) }
	}
	st.output = &output{limit: limits.Output, progress: func(total int64) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.gauge(st, LimitOutput, float64(total))
	}}
	return st, s.spec.checkFreeDisk()
}

// watchWorkspace records the workspace's state if writes are direct, and says which paths to protect by mounts.
func (s *sandbox) watchWorkspace(st *step) jail.Update {
	switch {
	case s.spec.Workspace == "":
		return jail.Update{}
	case s.jail.Staged:
		return jail.Update{Protect: s.guard.Usual()} // the commit guards all; these few should fail in the program already
	}
	options := workspace.WatchOptions{Sealed: s.jail.Isolated, Adopt: s.jail.SwitchesUser(), Specials: s.jail.AllowsSpecialsInWorkspace()}
	for _, foreign := range []string{s.jail.Private, "/proc", "/sys", "/dev"} {
		if name, within := paths.Relative(foreign, s.spec.Workspace); within {
			options.Skip = append(options.Skip, name)
		}
	}
	st.watch = workspace.NewWatch(s.spec.Workspace, s.guard, options)
	return jail.Update{Protect: st.watch.Protected, Pin: s.guard.Parents()}
}

func (s *sandbox) stdin(request Step) io.Reader {
	switch {
	case s.spec.Stepped:
		return nil
	case s.spec.Stdin != nil:
		return s.spec.Stdin
	}
	return request.Stdin
}

func destination(writer io.Writer, file *os.File) io.Writer {
	if writer == nil && file != nil {
		return file
	}
	return writer
}

func (s *sandbox) pause() (*Result, error) {
	result, err := s.pauseLive()
	if result == nil && err == nil {
		return s.wait()
	}
	return result, err
}

// pauseLive gives neither a result nor an error if the program has ended or is about to.
func (s *sandbox) pauseLive() (*Result, error) {
	s.turns.Lock()
	defer s.turns.Unlock()
	s.mutex.Lock()
	st := s.step
	switch {
	case s.killed || s.ended():
		s.mutex.Unlock()
		return nil, nil
	case st.timed() && !s.spec.Stepped:
		s.mutex.Unlock()
		return nil, errors.New("only a stepped sandbox can be paused during a step")
	}
	s.jail.Signal(unix.SIGSTOP)
	s.jail.KillAfter(0)
	st.record(s.tree.Sample(), time.Now())
	s.step = &step{limits: s.spec.Limits, stopped: true, last: st.last}
	s.mutex.Unlock()

	result, err := s.report(st, nil)
	result.Alive = true
	return result, err
}

// record takes a sample into the step's usage.
func (st *step) record(sample proctree.Sample, now time.Time) {
	st.last = sample
	st.usage.PeakProcesses = max(st.usage.PeakProcesses, sample.Tasks, 1)
	if len(sample.Folders) == 1 {
		st.usage.PeakMemory = max(st.usage.PeakMemory, sample.Resident)
	}
	if st.timed() {
		st.usage.WallSeconds = now.Sub(st.began).Seconds()
		st.usage.CPUSeconds = max(st.usage.CPUSeconds, (sample.CPU - st.base.CPU).Seconds())
		st.usage.BytesRead = max(st.usage.BytesRead, sample.BytesRead-st.base.BytesRead)
		st.usage.BytesWritten = max(st.usage.BytesWritten, sample.BytesWritten-st.base.BytesWritten)
	}
}

func (s *sandbox) usage() Usage {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	usage := s.step.usage
	usage.BlockedSyscalls = s.jail.Broker().Blocked()
	return usage
}
