//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/cgroup"
	"github.com/gate/gate/runner/internal/meter"
	"github.com/gate/gate/runner/internal/native/initproc"
)

// step is the state of one timed stretch, or of the wait before or between them, when began is zero.
// The monitor's mutex guards what changes.
type step struct {
	limits   Limits
	grace    time.Duration
	lastCall unix.Signal
	warn     func(Advice)
	began    time.Time
	holds    clockHolds
	base     meter.Sample
	counted  cgroup.Usage // at the start
	output   *output

	last     meter.Sample
	usage    Usage
	memory   meter.MemoryGauge
	throttle throttle
	diskState
	warned   map[Limit]bool
	warnings []Advice

	// hit is the first limit that was passed, and interrupted when that brought a SIGINT rather than a kill.
	hit         Limit
	interrupted time.Time
	// undelivered is set if a host did not take all that the program had sent by its end.
	undelivered bool
	// called is set once the program has had its last call.
	called bool
	// stopped is set while the processes are paused or throttled.
	stopped bool
}

var (
	errInStep     = errors.New("the sandbox is already in a step")
	errNotStepped = errors.New("only a stepped sandbox can be paused during a step")
)

func (st *step) timed() bool { return !st.began.IsZero() }

// backstop is how long after a step's end init kills the program by itself.
const backstop = 2 * time.Second

func (m *monitor) newStep(request Step) (*step, error) {
	if m.step.timed() {
		return nil, errInStep
	}
	limits, err := m.spec.Limits.Lower(request.Limits)
	if err != nil {
		return nil, err
	}
	st := &step{limits: limits, grace: request.Grace, lastCall: request.LastCall, warn: request.OnWarning}
	st.output = &output{limit: limits.Output, listener: request.OnOutput, progress: func(total int64) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.gauge(st, LimitOutput, float64(total))
	}}
	return st, nil
}

// paused lists the processes that an earlier step left.
func (m *monitor) paused() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.step.last.Folders
}

// begin sets the step's limits and starts its clocks.
func (m *monitor) begin(st *step) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	st.base = m.sample()
	st.last, st.counted, st.began = st.base, m.counted, time.Now()
	if err := errors.Join(m.kernel.set(st.limits), m.jail.Apply(initproc.Update{Quota: quota(st.limits), Rlimits: m.stepRlimits(st)})); err != nil {
		m.killTree()
		return err
	}
	m.limitTraffic(st)
	m.jail.KillAfter(st.limits.Timeout + st.grace + backstop)
	if m.step.stopped {
		m.jail.Signal(unix.SIGCONT)
	}
	m.jail.Broker().Reset()
	st.hit, st.throttle.checked = m.step.hit, st.began
	m.step = st
	select {
	case m.wake <- struct{}{}:
	default:
	}
	return nil
}

// pause stops the processes and returns the step that this ends, or nil if the program has ended or is about to.
func (m *monitor) pause() (*step, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	st := m.step
	switch {
	case m.killed || m.jail.Ended():
		return nil, nil
	case st.timed() && !m.spec.Stepped:
		return nil, errNotStepped
	}
	m.jail.Signal(unix.SIGSTOP)
	m.jail.KillAfter(0)
	st.record(m.sample(), time.Now())
	m.step = &step{limits: m.spec.Limits, stopped: true, last: st.last, counted: m.counted}
	return st, nil
}

// end returns the last step, with the totals of the program's exit if that is known.
func (m *monitor) end(exit *initproc.Exit) *step {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	st := m.step
	if exit != nil {
		if st.called {
			exit.Status = syscall.WaitStatus(unix.SIGKILL) // however it answered its last call
		}
		st.record(meter.Sample{CPU: exit.CPU, BytesRead: exit.BytesRead, BytesWritten: exit.BytesWritten}, time.Now())
		if !m.spec.Stepped {
			st.usage.PeakMemory = max(st.usage.PeakMemory, exit.PeakMemory)
		}
		m.settleKernelLimits(st)
	}
	return st
}

// record takes a sample into the step's usage.
func (st *step) record(sample meter.Sample, now time.Time) {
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

// memoryInUse is for the broker, which may ask before the jail knows it.
func (m *monitor) memoryInUse() int64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.step.usage.Memory
}

func (m *monitor) usage() Usage {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	usage := m.step.usage
	usage.BlockedSyscalls = m.jail.Broker().Blocked()
	return usage
}
