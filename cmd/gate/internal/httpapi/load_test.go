//go:build linux

package httpapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gate/gate/gate"
)

// Each hog passes the static check, and ends by itself if no limit stops it.
var hogs = map[gate.Status]string{
	gate.StatusMemory: "import sys\nkept = []\nfor _ in range(64):\n    kept.append(b'x' * (len(sys.argv) * 16 << 20))",
	gate.StatusCPU:    spinner,
	gate.StatusDisk:   "import os, sys\nwith open('large', 'wb') as f:\n    for _ in range(128):\n        f.write(os.urandom(len(sys.argv) << 20))",
}

// load is ten users on one server: seven who do ordinary work and three who hit a limit with every run.
type load struct {
	*site
	workers []*client
	repls   []string
	hogs    map[gate.Status]*client

	mu       sync.Mutex
	requests []string
	hits     map[gate.Status]int
	rounds   int
	runTimes []float64 // the workers', in milliseconds
}

func newLoad(t testing.TB, flags ...string) *load {
	const unlimited = "1000000"
	l := &load{hogs: map[gate.Status]*client{}, hits: map[gate.Status]int{}, site: startSite(t, append(flags,
		"--cpu-time", "1s", "--run-rate", unlimited, "--step-rate", unlimited, "--check-rate", unlimited, "--file-rate", unlimited)...)}
	for i := range 7 {
		l.workers = append(l.workers, l.user(fmt.Sprint("worker", i)))
		l.repls = append(l.repls, l.workers[i].repl())
		l.workers[i].post(l.repls[i]+"/run", "total = 0").printed("")
	}
	for status := range hogs {
		l.hogs[status] = l.user(string(status) + "-hog")
	}
	return l
}

func (l *load) note(a *answer) (result gate.Result) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests = append(l.requests, a.id())
	if a.err != nil || a.status >= 300 || json.Unmarshal(a.body, &result) != nil {
		l.Errorf("%s: %d %v %s", a.request, a.status, a.err, a.body)
	}
	return result
}

// work is one round of a worker: an upload, a run that reads it, a REPL step and a check, each with an answer of its own.
func (l *load) work(worker, round int) {
	user, n := l.workers[worker], 1000*(worker+1)+round
	l.note(user.do("PUT", "/v1/files/n", fmt.Sprint(n)))
	began := time.Now()
	sum := l.note(user.run("n = int(open('n').read())\nopen('out', 'w').write(str(n))\nprint(sum(range(n)))"))
	took := time.Since(began)
	step := l.note(user.post(l.repls[worker]+"/run", fmt.Sprintf("total += %d\nprint(total)", worker+1)))
	for want, result := range map[int]gate.Result{n * (n - 1) / 2: sum, (worker + 1) * (round + 1): step} {
		if result.Run == nil || result.Run.Stdout != fmt.Sprintln(want) {
			l.Errorf("%s in round %d wants %d: %+v", user.name, round, want, result.Run)
		}
	}
	if verdict := l.note(user.post("/v1/check", fmt.Sprintf("print(%d)", n))).Verdict; verdict != gate.Allow {
		l.Errorf("%s in round %d: %s", user.name, round, verdict)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runTimes = append(l.runTimes, float64(took)/float64(time.Millisecond))
}

func (l *load) misbehave(status gate.Status) {
	user := l.hogs[status]
	if result := l.note(user.run(hogs[status])); result.Run == nil || result.Run.Status != status {
		l.Errorf("%s: %s", user.name, result.Feedback)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hits[status]++
}

// play has every worker do more rounds, back to back, and returns how long their runs took.
func (l *load) play(rounds int, withHogs bool) []float64 {
	var done atomic.Bool
	var workers, others sync.WaitGroup
	for status := range l.hogs {
		others.Go(func() {
			for more := withHogs; more; more = !done.Load() && !l.Failed() {
				l.misbehave(status)
			}
		})
	}
	l.runTimes = nil
	for worker := range l.workers {
		workers.Go(func() {
			for round := l.rounds; round < l.rounds+rounds && !l.Failed(); round++ {
				l.work(worker, round)
			}
		})
	}
	workers.Wait()
	done.Store(true)
	others.Wait()
	l.rounds += rounds
	return l.runTimes
}

func (l *load) checkAudit() {
	if missing := l.unaudited(l.requests); missing > 0 {
		l.Errorf("%d of %d requests are not in the audit log", missing, len(l.requests))
	}
}

func TestThreeRunawaysDoNotHurtSevenOthers(t *testing.T) {
	t.Parallel()
	l := newLoad(t, noPool)
	held := func() (goroutines, descriptors float64) {
		l.http.CloseIdleConnections()
		return l.metric("go_goroutines"), l.metric("process_open_fds")
	}
	goroutines, descriptors := held()
	l.play(8, true)
	l.checkAudit()
	l.eventually("the server holds no more than before", func() bool {
		g, d := held()
		return g <= goroutines+5 && d <= descriptors+5
	})
}

// BenchmarkLoad compares the workers' runs beside the hogs with the same runs alone, and the
// server's memory in the last fifth with that in the second. An iteration is ten rounds of each worker.
func BenchmarkLoad(b *testing.B) {
	const roundsPerSample = 10
	l := newLoad(b)
	alone := l.play(5*roundsPerSample, false)
	var beside, resident []float64
	for b.Loop() {
		beside = append(beside, l.play(roundsPerSample, true)...)
		resident = append(resident, l.metric("process_resident_memory_bytes")/(1<<20))
	}
	l.checkAudit()
	fifth := max(len(resident)/5, 1)
	early, late := quantile(resident[min(fifth, len(resident)-1):min(2*fifth, len(resident))], 0.5), quantile(resident[len(resident)-fifth:], 0.5)
	b.ReportMetric(quantile(beside, 0.5)/quantile(alone, 0.5), "median-run/alone")
	b.ReportMetric(late/early, "late/early-memory")
	b.Logf("%d requests, of which %d by workers; limit hits %v", len(l.requests), 4*len(l.workers)*l.rounds, l.hits)
	b.Logf("workers' runs, median and 99th percentile: alone %.0f and %.0f ms, beside the hogs %.0f and %.0f ms",
		quantile(alone, 0.5), quantile(alone, 0.99), quantile(beside, 0.5), quantile(beside, 0.99))
	b.Logf("the server's resident memory: %.1f MiB in the second fifth, %.1f MiB in the last", early, late)
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}
