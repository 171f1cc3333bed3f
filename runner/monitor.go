//go:build linux && (amd64 || arm64)

package runner

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/cgroup"
	"github.com/gate/gate/runner/internal/meter"
	"github.com/gate/gate/runner/internal/native"
)

const (
	pollInterval = 20 * time.Millisecond
	// slowInterval serves a single thread that is far from every polled limit, and fastInterval a program close to one.
	slowInterval = 100 * time.Millisecond
	fastInterval = 4 * time.Millisecond
	// idleInterval serves a sandbox that waits for its first or next step.
	idleInterval = 250 * time.Millisecond
	// lastCallDelay is how long a program has after [Step.LastCall].
	lastCallDelay = 200 * time.Millisecond
	// touchRate is generous for how many bytes of fresh memory one core can touch in a second.
	touchRate = 3 << 30
	// warnShare of a limit brings a warning.
	warnShare = 0.8
)

// monitor keeps a sandbox's clocks and gauges, and ends a step that passes a limit.
type monitor struct {
	spec    Spec
	jail    *native.Jail
	kernel  kernelLimits
	wake    chan struct{}
	running sync.WaitGroup

	mutex     sync.Mutex
	tree      *meter.Tree
	counted   cgroup.Usage // at the last sample
	step      *step
	killed    bool
	cancelled bool
}

func newMonitor(spec Spec, jail *native.Jail, kernel kernelLimits) *monitor {
	init, session := jail.Processes()
	return &monitor{
		spec: spec, jail: jail, kernel: kernel, wake: make(chan struct{}, 1),
		tree: meter.New(jail.Proc, init, session), step: &step{limits: spec.Limits},
	}
}

// addEnforcement reports on the limits that the monitor polls, or has the kernel hold.
func (m *monitor) addEnforcement(e Enforcement) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for name, hard := range map[Limit]bool{
		LimitMemory:    m.kernel.group.Holds(cgroup.Memory),
		LimitCPUTime:   false,
		LimitTimeout:   true,
		LimitOpenFiles: true,
		LimitOutput:    true,
		LimitCPUs:      !m.throttled(m.step.limits),
		LimitProcesses: m.jail.LimitsTasks() || m.kernel.group.Holds(cgroup.Processes),
		LimitTmp:       m.jail.Isolated,
	} {
		e[string(name)] = hardIf(hard, Polled)
	}
	m.addTrafficEnforcement(e)
	if m.step.limits.IORate > 0 {
		e[string(LimitIORate)] = hardIf(m.kernel.rateLack(m.spec) == nil, Absent)
	}
}

// cancel ends the run at the caller's wish, by one of the two ways to kill.
func (m *monitor) cancel(kill func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.jail.Ended() {
		m.cancelled = m.cancelled || !m.killed
		kill()
	}
}

// killAfterLastCall is called with mutex held.
func (m *monitor) killAfterLastCall() {
	switch st := m.step; {
	case m.killed:
	case st.lastCall == 0:
		m.killTree()
	default:
		m.killed, st.called = true, true
		m.jail.KillAfter(lastCallDelay)
		m.jail.Signal(st.lastCall)
		m.jail.Signal(unix.SIGCONT) // it may be throttled
		m.kernel.group.Hasten()
	}
}

// killTree is called with mutex held.
func (m *monitor) killTree() {
	m.killed = true
	m.jail.Signal(unix.SIGKILL)
	m.kernel.group.Hasten()
}

// run polls the process tree until the program ends.
func (m *monitor) run() {
	timer := time.NewTimer(idleInterval)
	defer timer.Stop()
	for {
		select {
		case <-m.jail.Exited():
			return
		case <-m.wake:
			timer.Reset(fastInterval * 2)
		case <-timer.C:
			timer.Reset(m.poll())
		}
	}
}

// poll checks every limit once, and says when to do so again.
func (m *monitor) poll() time.Duration {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	st, now := m.step, time.Now()
	spent := st.last.CPU
	st.record(m.sample(), now)
	spent = st.last.CPU - spent

	m.gaugeTasksAndMemory(st)
	if !st.timed() {
		if st.stopped && spent > 0 {
			m.jail.Signal(unix.SIGSTOP) // a process was sending SIGCONT just as the others were stopped
		}
		return idleInterval
	}

	m.checkClocks(st, now)
	m.checkMemoryDisks(st)
	m.checkTraffic(st)
	m.shareCPU(st, spent, now)
	m.startSurvey(st, now)
	return m.nextPoll(st, st.charged(now))
}

// nextPoll is as late as it can be without a limit being far behind by then.
func (m *monitor) nextPoll(st *step, age time.Duration) time.Duration {
	interval := pollInterval
	if m.jail.Isolated && !m.throttled(st.limits) && st.last.Tasks == 1 && (st.files == nil || st.files.Untouched()) {
		interval = min(max(age/4, pollInterval), slowInterval) // the kernel holds the quotas and the process count
	}
	running := float64(cores(st.limits))
	room := float64(st.limits.Memory - st.usage.Memory)
	if m.kernel.group.Holds(cgroup.Memory) {
		room = math.Inf(1)
	}
	for _, seconds := range []float64{
		room / touchRate / running,
		(st.limits.CPUTime.Seconds() - st.usage.CPUSeconds) / running,
		(st.limits.Timeout - age).Seconds(),
	} {
		interval = time.Duration(min(interval.Seconds(), seconds) * float64(time.Second))
	}
	return max(interval, fastInterval)
}

func (m *monitor) checkClocks(st *step, now time.Time) {
	m.gauge(st, LimitTimeout, st.charged(now).Seconds())
	// The timeout and the share of cores imply this much, and rounding must not make it come first.
	// A clock that was held implies nothing.
	if implied := st.limits.Timeout.Seconds() * st.limits.CPUs; st.limits.CPUTime.Seconds() < implied*0.999 || st.holds.total(now) > 0 {
		m.gauge(st, LimitCPUTime, st.usage.CPUSeconds)
	}
	if !st.interrupted.IsZero() && now.Sub(st.interrupted) > st.grace {
		m.killAfterLastCall()
	}
}

// gauge warns of a limit that is near, and ends the step at one that is passed. It is called with mutex held.
func (m *monitor) gauge(st *step, name Limit, used float64) {
	limit := st.limits.amount(name)
	if used > limit {
		m.exceed(st, name)
		return
	}
	if used < warnShare*limit || st.warned[name] || st.hit != "" {
		return
	}
	if st.warned == nil {
		st.warned = map[Limit]bool{}
	}
	st.warned[name] = true
	warning := Advice{
		Kind: Warning, Cause: fmt.Sprintf("the run has used 80%% of its %s limit of %s", name, st.limits.Text(name)), Flag: name.Flag(),
	}
	st.warnings = append(st.warnings, warning)
	if st.warn != nil {
		st.warn(warning)
	}
}

func (m *monitor) exceed(st *step, name Limit) {
	first := st.hit == ""
	if first {
		st.hit = name
	}
	switch canWait := name == LimitTimeout || name == LimitCPUTime || name == LimitOutput || name == LimitNetworkBytes; {
	case st != m.step: // the step is over, and its result names the limit
	case !canWait:
		st.hit = firstFatal(st, name)
		m.killTree()
	case st.grace == 0:
		m.killAfterLastCall()
	case first:
		st.interrupted = time.Now()
		m.jail.Signal(unix.SIGINT)
	}
}

// firstFatal lets a limit that kills outrank an earlier one that only interrupted.
func firstFatal(st *step, name Limit) Limit {
	if st.interrupted.IsZero() {
		return st.hit
	}
	st.interrupted = time.Time{}
	return name
}

// throttle is a bucket of CPU time that fills at the step's share of cores.
type throttle struct {
	credit  time.Duration
	checked time.Time
}

// shareCPU stops and continues the processes to give them a share that pinning to whole cores cannot.
func (m *monitor) shareCPU(st *step, spent time.Duration, now time.Time) {
	if !m.throttled(st.limits) || m.killed {
		return
	}
	const burst = 100 * time.Millisecond
	earned := time.Duration(float64(now.Sub(st.throttle.checked)) * st.limits.CPUs)
	st.throttle = throttle{min(st.throttle.credit+earned-spent, burst), now}
	switch {
	case st.throttle.credit < 0:
		m.jail.Signal(unix.SIGSTOP)
	case st.stopped:
		m.jail.Signal(unix.SIGCONT)
	}
	st.stopped = st.throttle.credit < 0
}

func (m *monitor) throttled(limits Limits) bool {
	return !m.kernel.group.Holds(cgroup.CPU) && limits.CPUs < float64(min(cores(m.spec.Limits), runtime.NumCPU()))
}
