//go:build linux

package httpapi

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/gate"
)

const (
	stormRate = 30
	// noteStep needs no step before it, which an outage could refuse.
	noteStep = "try:\n  seen\nexcept NameError:\n  seen = []\nseen.append(%d)\nprint(seen)"
)

// storm is users who send each request to the next of three replicas, and check every answer.
type storm struct {
	*testing.T
	replicas []*site
	killed   atomic.Pointer[site]
	troubled atomic.Bool // from the moment that the database is stopped
	done     atomic.Bool
	turn     atomic.Int64
	rounds   atomic.Int64 // in which all went well

	mu       sync.Mutex
	answers  map[int]int // by status
	executed []string    // the ids of runs and steps that were answered
	admitted map[string][]span
}

type span struct{ sent, answered time.Time }

// send fails the test on any refusal that the faults so far do not explain.
func (s *storm) send(user *client, method, path string, body any) (a *answer, ok bool) {
	replica, sent := s.replicas[s.turn.Add(1)%3], time.Now()
	a = user.at(replica).do(method, path, body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[a.status]++
	switch {
	case a.err == nil && a.status < 300:
		if path == "/v1/run" {
			s.admitted[user.name] = append(s.admitted[user.name], span{sent, time.Now()})
		}
		return a, true
	case a.err != nil && replica == s.killed.Load(), (a.status == 410 || a.status == 502) && s.killed.Load() != nil:
	case a.status == 503 && s.troubled.Load(), a.status == 429 && path == "/v1/run":
	default:
		s.Errorf("%s: %d %v %s", a.request, a.status, a.err, a.body)
	}
	return a, false
}

// execute returns what the code printed.
func (s *storm) execute(user *client, path, code string) (stdout string, status int) {
	a, ok := s.send(user, "POST", path, object{"code": code})
	var result gate.Result
	if !ok {
		return "", a.status
	} else if json.Unmarshal(a.body, &result) != nil || result.Run == nil || result.Run.ExitCode != 0 {
		s.Errorf("%s: %s", a.request, a.body)
		return "", 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.executed = append(s.executed, a.id())
	return result.Run.Stdout, a.status
}

// tracedRun leaves a file, which shows that it ran even if its answer is lost.
func tracedRun(name string) string {
	return fmt.Sprintf("open('ran-%s', 'w').close()\nprint(sum(range(int(open('n').read()))))", name)
}

func (s *storm) work(user *client, repl string) {
	var steps, doubtful []int // that the REPL has acknowledged, and whose connection broke
	for n := 1; !s.done.Load(); n++ {
		time.Sleep(20 * time.Millisecond)
		if _, ok := s.send(user, "PUT", "/v1/files/n", fmt.Sprint(n)); !ok {
			continue
		}
		sum, ran := s.execute(user, "/v1/run", tracedRun(fmt.Sprint(user.name, "-", n)))
		if ran == 200 && sum != fmt.Sprintln(n*(n-1)/2) {
			s.Errorf("%s's sum to %d is %q", user.name, n, sum)
		}
		switch printed, status := s.execute(user, repl+"/run", fmt.Sprintf(noteStep, n)); status {
		case 0, 502:
			doubtful = append(doubtful, n)
		case 200:
			var seen []int
			steps = append(steps, n)
			err := json.Unmarshal([]byte(printed), &seen)
			if err != nil || !slices.Equal(steps, slices.DeleteFunc(seen, func(step int) bool { return slices.Contains(doubtful, step) })) {
				s.Errorf("%s's REPL holds %s after the steps %v", user.name, printed, steps)
			} else if ran == 200 {
				s.rounds.Add(1)
			}
		case 410:
			if a, ok := s.send(user, "POST", "/v1/repls", nil); ok {
				repl, steps = a.header.Get("Location"), nil
			}
		}
	}
}

func (s *storm) awaitRounds(more int64) {
	target := s.rounds.Load() + more
	s.replicas[0].eventually("the users get on", func() bool { return s.rounds.Load() >= target || s.Failed() })
}

func TestThreeReplicasUnderLoadWithOneKilledAndTheDatabaseRestarted(t *testing.T) {
	t.Parallel()
	postgres := usePostgres(t)
	flags := []string{"--audit-code", "--run-rate", fmt.Sprint(stormRate), "--step-rate", "100000", "--file-rate", "100000"}
	first := startSite(t, flags...)
	s := &storm{T: t, replicas: []*site{first, first.replica(flags...), first.replica(flags...)}, answers: map[int]int{}, admitted: map[string][]span{}}
	var clients sync.WaitGroup
	stop := func() {
		s.done.Store(true)
		clients.Wait()
	}
	defer stop()
	var users []*client
	for i := range 6 {
		user := first.user(fmt.Sprint("worker", i)).at(s.replicas[i%3])
		repl := user.repl()
		user.post(repl+"/run", "seen = []").printed("")
		users = append(users, user)
		clients.Go(func() { s.work(user, repl) })
	}
	greedy := first.user("greedy")
	for range 3 {
		clients.Go(func() {
			for ; !s.done.Load(); time.Sleep(50 * time.Millisecond) {
				s.send(greedy, "POST", "/v1/run", object{"code": "import subprocess"})
			}
		})
	}

	s.awaitRounds(18)
	s.killed.Store(first) // the oldest, which also raises the alerts
	first.signal(syscall.SIGKILL)
	s.awaitRounds(12)
	s.troubled.Store(true)
	postgres.Stop(syscall.SIGQUIT)
	time.Sleep(time.Second)
	postgres.Start()
	s.awaitRounds(18)
	first.eventually("the lost REPLs have said so", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.answers[410] >= 2 || s.Failed()
	})
	s.awaitRounds(6)
	stop()

	for _, replica := range s.replicas[1:] {
		replica.signal(syscall.SIGTERM)
		if code := replica.awaitExit(); code != 0 {
			t.Errorf("a replica exited with %d", code)
		}
	}
	s.checkRates()
	traces := s.checkLog(users)
	if t.Logf("answers by status (0 is a broken connection): %v; %d runs left a trace", s.answers, traces); s.answers[429] == 0 || s.answers[503] == 0 {
		t.Error("the load met no rate limit, or no outage")
	}
}

// checkRates looks for one run more than the rate between a request and an answer less than a minute apart.
func (s *storm) checkRates() {
	for user, runs := range s.admitted {
		for _, first := range runs {
			within := 0
			for _, run := range runs {
				if !run.sent.Before(first.sent) && run.answered.Sub(first.sent) < time.Minute {
					within++
				}
			}
			if within > stormRate {
				s.Fatalf("%s made %d runs in a minute", user, within)
			}
		}
	}
}

func (s *storm) checkLog(users []*client) (traces int) {
	lines, decided := map[string]int{}, map[string]bool{}
	for _, record := range s.replicas[0].audit() {
		lines[record.Event+" "+record.ID]++
		decided[record.Code] = true
	}
	for _, id := range s.executed {
		if lines["decision "+id] != 1 || lines["result "+id] != 1 {
			s.Errorf("%s has %d decisions and %d results in the log", id, lines["decision "+id], lines["result "+id])
		}
	}
	for _, user := range users {
		files, err := os.ReadDir(user.path(""))
		user.site.must(err)
		for _, file := range files {
			if name, isTrace := strings.CutPrefix(file.Name(), "ran-"); isTrace {
				if traces++; !decided[tracedRun(name)] {
					s.Errorf("%s ran, and is not in the log", name)
				}
			}
		}
	}
	return traces
}

// databaseWork is what PostgreSQL has done so far.
type databaseWork struct{ cpuSeconds, commits, logBytes, tableBytes float64 }

func measureWork(s *site, postgres *gatetest.Postgres) (w databaseWork) {
	gatetest.SQL(s, s.database, `
		SELECT pg_snapshot_xmax(pg_current_snapshot())::text::float8, (pg_current_wal_lsn() - '0/0')::float8, pg_database_size(current_database())::float8`,
		&w.commits, &w.logBytes, &w.tableBytes)
	all, err := procfs.AllProcs()
	s.must(err)
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && (stat.PID == postgres.Process.Process.Pid || stat.PPID == postgres.Process.Process.Pid) {
			w.cpuSeconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/100
		}
	}
	return w
}

// BenchmarkDatabaseWork sets PostgreSQL's work for a run beside that of the replica and its sandbox,
// and then measures what a replica asks of the database while it is idle.
func BenchmarkDatabaseWork(b *testing.B) {
	postgres := usePostgres(b)
	s := startSite(b, "--run-rate", "1000000")
	var users []*client
	for i := range 20 {
		users = append(users, s.user(fmt.Sprint("user", i)))
	}
	replicaSeconds := func() float64 {
		process, err := procfs.NewProc(s.process.Process.Pid)
		s.must(err)
		stat, err := process.Stat()
		s.must(err)
		seconds := stat.CPUTime()
		for _, user := range s.status().Users {
			seconds += user.CPUSeconds
		}
		return seconds
	}
	replicaBefore, before, runs := replicaSeconds(), measureWork(s, postgres), 0.0
	for ; b.Loop(); runs++ {
		users[int(runs)%len(users)].run("print(1)").printed("1\n")
	}
	after, replicaAfter := measureWork(s, postgres), replicaSeconds()
	b.ReportMetric((after.cpuSeconds-before.cpuSeconds)*1000/runs, "database-ms/run")
	b.ReportMetric((replicaAfter-replicaBefore)*1000/runs, "replica-ms/run")
	b.ReportMetric((after.commits-before.commits)/runs, "commits/run")
	b.ReportMetric((after.logBytes-before.logBytes)/runs, "WAL-bytes/run")
	b.ReportMetric((after.tableBytes-before.tableBytes)/runs, "table-bytes/run")

	const idle = 30 * time.Second
	before = measureWork(s, postgres)
	time.Sleep(idle)
	b.ReportMetric((measureWork(s, postgres).cpuSeconds-before.cpuSeconds)*1000/idle.Seconds(), "idle-database-ms/s")
}
