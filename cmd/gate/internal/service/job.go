package service

import (
	"context"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

// maxSamples is how many points a run's plot has by its timeout.
const maxSamples = 150

// job is a run or a REPL step, from its request to its result.
type job struct {
	call     *Call
	action   string
	repl     *repl // nil for a run
	memory   int64 // what it needs to be admitted
	code     string
	limits   gate.Limits
	received time.Time
	cancel   context.CancelCauseFunc

	// Only the job's own call uses these.
	quotaNotes    map[string]string // by the flag of each limit that a quota lowered
	releaseMemory func()
	reserved      workspace.Size
	overQuota     error

	mu      sync.Mutex
	started time.Time
	cpu     float64 // seconds charged so far
	samples []sample
}

type sample struct {
	Seconds    float64 `json:"seconds"`
	Memory     int64   `json:"memory_bytes"`
	CPUSeconds float64 `json:"cpu_seconds"`
}

// LiveRun is a job as an admin sees it.
type LiveRun struct {
	ID      string      `json:"id"`
	User    string      `json:"user"`
	Replica string      `json:"replica,omitempty"`
	Action  string      `json:"action"`
	State   string      `json:"state"`
	Seconds float64     `json:"seconds"`
	Limits  gate.Limits `json:"limits"`
	Samples []sample    `json:"samples"`
	Code    string      `json:"code"`
}

// kill also closes a step's REPL, since its code could catch a mere interrupt.
func (j *job) kill(reason error) {
	j.cancel(reason)
	if j.repl != nil && j.running() {
		j.call.service.killREPLs(func(r *repl) bool { return r == j.repl })
	}
}

func (j *job) start() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.started = time.Now()
}

func (j *job) running() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.started.IsZero()
}

// measure notes the usage so far and returns the CPU time that is new in it.
func (j *job) measure(usage gate.Usage) time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := sample{time.Since(j.started).Seconds(), usage.Memory, usage.CPUSeconds}
	// The newest point is always current; the ones before it are spaced out.
	if n := len(j.samples); n >= 2 && j.samples[n-1].Seconds-j.samples[n-2].Seconds < j.limits.Timeout.Seconds()/maxSamples {
		j.samples = j.samples[:n-1]
	}
	j.samples = append(j.samples, now)
	fresh := max(usage.CPUSeconds-j.cpu, 0)
	j.cpu += fresh
	return time.Duration(fresh * float64(time.Second))
}

func (j *job) snapshot() LiveRun {
	j.mu.Lock()
	defer j.mu.Unlock()
	live := LiveRun{
		ID: j.call.id, User: j.call.account.name, Action: j.action, State: "queued", Seconds: time.Since(j.received).Seconds(),
		Limits: j.limits, Samples: append([]sample{}, j.samples...), Code: j.code, Replica: j.call.service.cluster.name(),
	}
	if !j.started.IsZero() {
		live.State, live.Seconds = "running", time.Since(j.started).Seconds()
	}
	return live
}
