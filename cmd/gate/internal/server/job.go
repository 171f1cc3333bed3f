package server

import (
	"context"
	"sync"
	"time"

	"github.com/gate/gate/gate"
)

// maxSamples is how many points a run's plot has by its timeout.
const maxSamples = 150

// job is a run or a REPL step, from its request to its result.
type job struct {
	holder
	action   string
	code     string
	limits   gate.Limits
	received time.Time
	cancel   context.CancelCauseFunc
	// endInterpreter is set for a step, whose code could catch a mere interrupt.
	endInterpreter func()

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

// liveRun is a job as an admin sees it.
type liveRun struct {
	ID      string      `json:"id"`
	User    string      `json:"user"`
	Action  string      `json:"action"`
	State   string      `json:"state"`
	Seconds float64     `json:"seconds"`
	Limits  gate.Limits `json:"limits"`
	Samples []sample    `json:"samples"`
	Code    string      `json:"code"`
}

func (j *job) kill(reason *apiError) {
	j.cancel(reason)
	if j.endInterpreter != nil && j.running() {
		j.endInterpreter()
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

func (j *job) snapshot() liveRun {
	j.mu.Lock()
	defer j.mu.Unlock()
	live := liveRun{
		ID: j.id, User: j.account.name, Action: j.action, State: "queued", Seconds: time.Since(j.received).Seconds(),
		Limits: j.limits, Samples: append([]sample{}, j.samples...), Code: j.code,
	}
	if !j.started.IsZero() {
		live.State, live.Seconds = "running", time.Since(j.started).Seconds()
	}
	return live
}
