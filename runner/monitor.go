//go:build linux && (amd64 || arm64)

package runner

import (
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/proctree"
)

const (
	pollInterval = 20 * time.Millisecond
	// slowInterval serves a single thread that is far from every polled limit, and fastInterval a program close to one.
	slowInterval = 100 * time.Millisecond
	fastInterval = 4 * time.Millisecond
	// idleInterval serves a sandbox that waits for its first or next step.
	idleInterval = 250 * time.Millisecond
	// touchRate is generous for how many bytes of fresh memory one core can touch in a second.
	touchRate = 3 << 30
	// warnShare of a limit brings a warning.
	warnShare = 0.8
)

// monitor polls the process tree until the program ends.
func (s *sandbox) monitor() {
	timer := time.NewTimer(idleInterval)
	defer timer.Stop()
	for {
		select {
		case <-s.done():
			return
		case <-s.wake:
			timer.Reset(fastInterval * 2)
		case <-timer.C:
			timer.Reset(s.poll())
		}
	}
}

// poll checks every limit once, and says when to do so again.
func (s *sandbox) poll() time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	st, now := s.step, time.Now()
	spent := st.last.CPU
	st.record(s.tree.Sample(), now)
	spent = st.last.CPU - spent

	s.gauge(st, LimitProcesses, float64(st.last.Tasks))
	st.usage.Memory = st.memory.read(s.tree, st, now)
	st.usage.PeakMemory = max(st.usage.PeakMemory, st.usage.Memory)
	s.gauge(st, LimitMemory, float64(st.usage.Memory))
	if !st.timed() {
		if st.stopped && spent > 0 {
			s.jail.Signal(unix.SIGSTOP) // a process was sending SIGCONT just as the others were stopped
		}
		return idleInterval
	}

	s.checkClocks(st, now)
	s.checkMemoryDisks(st)
	s.shareCPU(st, spent, now)
	s.startSurvey(st, now)
	return s.nextPoll(st, now.Sub(st.began))
}

// nextPoll is as late as it can be without a limit being far behind by then.
func (s *sandbox) nextPoll(st *step, age time.Duration) time.Duration {
	interval := pollInterval
	if s.jail.Staged && !s.throttled(st.limits) && st.last.Tasks == 1 {
		interval = min(max(age/4, pollInterval), slowInterval) // the kernel holds the quotas and the process count
	}
	running := float64(cores(st.limits))
	for _, seconds := range []float64{
		float64(st.limits.Memory-st.usage.Memory) / touchRate / running,
		(st.limits.CPUTime.Seconds() - st.usage.CPUSeconds) / running,
		(st.limits.Timeout - age).Seconds(),
	} {
		interval = time.Duration(min(interval.Seconds(), seconds) * float64(time.Second))
	}
	return max(interval, fastInterval)
}

func (s *sandbox) checkClocks(st *step, now time.Time) {
	s.gauge(st, LimitTimeout, st.usage.WallSeconds)
	// The timeout and the share of cores imply this much, and rounding must not make it come first.
	if implied := st.limits.Timeout.Seconds() * st.limits.CPUs; st.limits.CPUTime.Seconds() < implied*0.999 {
		s.gauge(st, LimitCPUTime, st.usage.CPUSeconds)
	}
	if !st.interrupted.IsZero() && now.Sub(st.interrupted) > st.grace {
		s.killTree()
	}
}

// gauge warns of a limit that is near, and ends the step at one that is passed. It is called with mutex held.
func (s *sandbox) gauge(st *step, name Limit, used float64) {
	limit := st.limits.amount(name)
	if used > limit {
		s.exceed(st, name)
		return
	}
	if used < warnShare*limit || st.warned[name] || st.hit != "" {
		return
	}
	if st.warned == nil {
		st.warned = map[Limit]bool{}
	}
	st.warned[name] = true
	message := fmt.Sprintf("the run has used 80%% of its %s limit of %s (%s)", name, st.limits.Text(name), name.Flag())
	st.warnings = append(st.warnings, message)
	if st.warn != nil {
		st.warn(message)
	}
}

func (s *sandbox) exceed(st *step, name Limit) {
	st.overflowed = st.overflowed || name == LimitDisk || name == LimitFiles
	first := st.hit == ""
	if first {
		st.hit = name
	}
	switch gentle := st.grace > 0 && (name == LimitTimeout || name == LimitCPUTime || name == LimitOutput); {
	case st != s.step: // the step is over, and its result names the limit
	case !gentle:
		st.hit = firstFatal(st, name)
		s.killTree()
	case first:
		st.interrupted = time.Now()
		s.jail.Signal(unix.SIGINT)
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
func (s *sandbox) shareCPU(st *step, spent time.Duration, now time.Time) {
	if !s.throttled(st.limits) {
		return
	}
	const burst = 100 * time.Millisecond
	earned := time.Duration(float64(now.Sub(st.throttle.checked)) * st.limits.CPUs)
	st.throttle = throttle{min(st.throttle.credit+earned-spent, burst), now}
	switch {
	case st.throttle.credit < 0:
		s.jail.Signal(unix.SIGSTOP)
	case st.stopped:
		s.jail.Signal(unix.SIGCONT)
	}
	st.stopped = st.throttle.credit < 0
}

func (s *sandbox) throttled(limits Limits) bool {
	return limits.CPUs < float64(min(cores(s.spec.Limits), runtime.NumCPU()))
}

// memoryGauge estimates a tree's memory from cheap resident sizes, and corrects that by exact measurements,
// which take milliseconds for each gigabyte.
type memoryGauge struct {
	exact, resident int64 // at the last measurement
	folders         int
	due             time.Time
}

func (g *memoryGauge) read(tree *proctree.Tree, st *step, now time.Time) int64 {
	sample := st.last
	near := float64(sample.Resident) >= warnShare*float64(st.limits.Memory)
	if !near && len(sample.Folders) <= 1 {
		return sample.Resident
	}
	estimate := g.exact
	if len(sample.Folders) == g.folders {
		estimate = max(g.exact+sample.Resident-g.resident, 0)
	}
	// Only a measurement may end a run. Pages copied on write change no resident size, so one is also made regularly.
	if now.Before(g.due) && estimate <= st.limits.Memory {
		return estimate
	}
	exact := tree.Memory(sample)
	if len(sample.Folders) > 1 && exact > st.usage.PeakMemory {
		// Between vfork and exec a child shows its parent's memory as its own. A second look settles it.
		time.Sleep(time.Millisecond)
		exact = min(exact, tree.Memory(sample))
	}
	cost, rest := time.Since(now), time.Duration(50)
	if near {
		rest = 4
	}
	*g = memoryGauge{exact, sample.Resident, len(sample.Folders), now.Add(rest * cost)}
	return exact
}
