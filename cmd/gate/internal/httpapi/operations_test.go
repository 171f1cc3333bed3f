//go:build linux

package httpapi

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

func TestKillSwitches(t *testing.T) {
	s := startSite(t, "--user-runs", "2", noPool)
	ada, bob := s.user("ada"), s.user("bob")
	const stubborn = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(100)"
	adas, step, bobs := ada.later("/v1/run", sleeper), ada.later(ada.repl()+"/run", stubborn), bob.later("/v1/run", sleeper)
	s.awaitRuns(3, 0)
	queued := ada.later("/v1/run", sleeper)
	s.awaitRuns(3, 1)

	s.admin.do("POST", "/v1/admin/users/adda/kill", nil).refused(404, "not_found")
	s.admin.do("POST", "/v1/admin/runs/none/kill", nil).refused(404, "not_found")
	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200).says(`"runs":3`)
	adas().ended(gate.StatusCancelled).says("suspended")
	step().ended(gate.StatusCancelled).says(`"state_lost":true`)
	queued().refused(403, "suspended")
	ada.do("PUT", "/v1/files/a", "").refused(403, "suspended")
	if left := s.awaitRuns(1, 0); left[0].User != "bob" {
		t.Errorf("left: %+v", left)
	}

	bob.post(bob.repl()+"/run", "").printed("")
	s.admin.do("POST", "/v1/admin/kill", nil).want(200).says(`{"runs":1,"repls":1}`)
	bobs().ended(gate.StatusCancelled)
	s.awaitNoSandbox()

	s.signal(syscall.SIGKILL)
	s.awaitExit()
	s.start()
	bob.run("").refused(503, "paused")
	bob.do("POST", "/v1/repls", nil).refused(503, "paused")
	bob.do("GET", "/healthz", nil).want(200).says("paused")
	s.admin.do("POST", "/v1/admin/resume", nil).want(204)
	bob.run("").printed("")
	ada.run("").refused(403, "suspended")
	s.admin.do("POST", "/v1/admin/users/ada/resume", nil).want(204)
	ada.run("").printed("")
	if log := s.command("audit", "--user", "ops"); !strings.Contains(log, "200 POST /v1/admin/users/ada/kill") {
		t.Errorf("the kill is not in the audit log:\n%s", log)
	}
}

func TestAlertsAreLoggedAndCounted(t *testing.T) {
	s := startSite(t)
	ada, bob := s.user("ada"), s.user("bob")
	for range 15 {
		ada.post("/v1/check", "import subprocess").want(200)
		bob.post("/v1/check", "print(1)").want(200)
	}
	for range 3 {
		ada.do("POST", "/v1/run", object{"code": sleeper, "limits": object{"timeout": 0.05}}).ended(gate.StatusTimeout)
	}
	for _, signal := range []string{"denials", "limit_hits"} {
		series := `gate_alerts_total{signal="` + signal + `",user="%s"}`
		if s.metric(fmt.Sprintf(series, "ada")) != 1 || s.metric(fmt.Sprintf(series, "bob")) != 0 {
			t.Errorf("%s: wrong counts", signal)
		}
		if !strings.Contains(s.log(), "msg=alert user=ada signal="+signal) {
			t.Errorf("%s: not logged", signal)
		}
	}
	if audited, shown := s.audit("--event", "alert"), s.status().Alerts; len(audited) != 2 || len(shown) != 2 {
		t.Errorf("audited %+v and shown %+v", audited, shown)
	}
}

func TestNothingRunsWithoutTheAuditLog(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	log := filepath.Join(s.state, "audit.jsonl")
	s.must(os.Rename(log, log+".1"))
	s.must(os.Mkdir(log, 0o700))
	if a := ada.run("open('ran', 'w')").refused(500, "internal"); strings.Contains(string(a.body), s.state) {
		t.Errorf("the error shows the server's paths: %s", a.body)
	}
	ada.post("/v1/check", "").refused(500, "internal")
	ada.do("GET", "/v1/files/ran", nil).want(404)
	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200)
	if s.metric("gate_storage_errors_total") == 0 {
		t.Error("no storage error was counted")
	}
	s.must(os.Remove(log))
	if id := ada.post("/v1/check", "").want(200).id(); len(s.audit("--id", id)) != 1 {
		t.Error("the log did not start again after being moved")
	}
}

func TestSIGTERMDrains(t *testing.T) {
	s := startSite(t, "--user-runs", "1")
	ada := s.user("ada")
	running := ada.later(ada.repl()+"/run", waiter)
	s.awaitRuns(1, 0)
	queued := ada.later("/v1/run", "")
	s.awaitRuns(1, 1)
	s.signal(syscall.SIGTERM)
	queued().refused(503, "draining")
	ada.run("").refused(503, "draining")
	ada.do("GET", "/healthz", nil).refused(503, "draining")
	sandboxes := s.sandboxes()
	s.must(os.WriteFile(ada.path("go"), nil, 0o644))
	running().printed("done\n")
	if code := s.awaitExit(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	s.awaitGone(sandboxes)
}

func TestDrainingCanBeCutShort(t *testing.T) {
	t.Parallel()
	for _, timeout := range []string{"100ms", "10m"} {
		s := startSite(t, "--drain-timeout", timeout)
		running := s.admin.later("/v1/run", sleeper)
		s.awaitRuns(1, 0)
		s.signal(syscall.SIGTERM)
		if timeout == "10m" {
			s.eventually("the server drains", func() bool { return strings.Contains(s.log(), "draining") })
			s.signal(syscall.SIGTERM)
		}
		running().ended(gate.StatusCancelled).says("shutting down")
		s.awaitExit()
	}
}

func (s *site) awaitGone(processes []procfs.ProcStat) {
	s.Helper()
	if len(processes) == 0 {
		s.Fatal("there was no sandbox to watch")
	}
	s.eventually("the sandboxes are gone", func() bool {
		return !slices.ContainsFunc(processes, func(before procfs.ProcStat) bool {
			process, err := procfs.NewProc(before.PID)
			if err != nil {
				return false
			}
			now, err := process.Stat()
			return err == nil && now.Starttime == before.Starttime && now.State != "Z"
		})
	})
}

func TestSIGKILLAtAnyMoment(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ada, bob, revoked := s.user("ada"), s.user("bob"), s.user("eve")
	s.command("token", "revoke", "eve")
	random := rand.New(rand.NewPCG(1, 2))
	const size = 200_000
	var answered []string
	var cpu float64
	for round := 0; ; round++ {
		s.start("--check-rate", "100000", "--file-rate", "100000")
		revoked.post("/v1/check", "").refused(401, "unauthorized")
		if now := bob.usage().CPUSeconds; now < cpu && time.Now().UTC().Format("15:04") > "00:05" {
			t.Errorf("bob's CPU time fell from %v to %v", cpu, now)
		}
		s.checkWhole(ada, size, answered)
		if round == 5 {
			break
		}
		// A new file may stay incomplete, so the runs that are killed get an existing one.
		ada.run(fmt.Sprintf("open('run', 'w').write('z' * %d)", size)).printed("")
		bob.post(bob.repl()+"/run", "sum(range(10**6))").printed("")
		cpu = bob.usage().CPUSeconds
		sleeping := bob.later("/v1/run", sleeper)
		s.awaitRuns(1, 0)

		var mu sync.Mutex
		var clients sync.WaitGroup
		for _, request := range []func(letter string) *answer{
			func(letter string) *answer { return ada.do("PUT", "/v1/files/put", strings.Repeat(letter, size)) },
			func(letter string) *answer {
				return ada.run(fmt.Sprintf("import time\nwith open('run', 'w') as file:\n    time.sleep(0.2)\n    file.write(%q * %d)", letter, size))
			},
			func(letter string) *answer { return ada.post("/v1/check", letter) },
		} {
			clients.Go(func() {
				for i := range 2000 {
					a := request(string(rune('a' + i%26)))
					if a.err != nil {
						return
					}
					mu.Lock()
					answered = append(answered, a.id())
					mu.Unlock()
				}
			})
		}
		time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
		sandboxes := s.sandboxes()
		s.signal(syscall.SIGKILL)
		s.awaitExit()
		clients.Wait()
		sleeping()
		s.awaitGone(sandboxes)
	}
}

// checkWhole expects each file to be one letter repeated, and every answered request to be on record.
func (s *site) checkWhole(user *client, size int, answered []string) {
	s.Helper()
	var list workspace.Listing
	user.do("GET", "/v1/files", nil).want(200).into(&list)
	for _, entry := range list.Files {
		content := string(user.do("GET", "/v1/files/"+entry.Path, nil).want(200).body)
		if entry.Path != "put" && entry.Path != "run" || len(content) != size || content != strings.Repeat(content[:1], size) {
			s.Errorf("%s is left over or torn: %d bytes", entry.Path, len(content))
		}
	}
	if used := user.usage().Workspace.Bytes; used != int64(len(list.Files)*size) {
		s.Errorf("the quota counts %d bytes in %d files", used, len(list.Files))
	}
	if missing := s.unaudited(answered); missing > 0 {
		s.Errorf("%d of %d answered requests are not in the audit log", missing, len(answered))
	}
}

func (s *site) unaudited(ids []string) (missing int) {
	s.Helper()
	logged := map[string]bool{}
	for _, record := range s.audit() {
		logged[record.ID] = true
	}
	for _, id := range ids {
		if id == "" || !logged[id] {
			missing++
		}
	}
	return missing
}
