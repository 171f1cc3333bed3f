//go:build linux

package httpapi

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/gate"
)

// waiter runs until a file named go appears.
const waiter = "import os, time\nfor _ in range(2000):\n    if os.path.exists('go'): break\n    time.sleep(0.05)\nprint('done')"

// replica starts another server on the site's state.
func (s *site) replica(flags ...string) *site {
	s.Helper()
	other := &site{TB: s.TB, state: s.state, database: s.database, http: &http.Client{Transport: &http.Transport{}}}
	other.admin = s.admin.at(other)
	other.start(flags...)
	return other
}

func (c *client) at(replica *site) *client { return &client{replica, c.name, c.token} }

// startPair returns a user at each of two replicas.
func startPair(t *testing.T, flags ...string) (here, there *client) {
	s := startSite(t, flags...)
	here = s.user("ada")
	return here, here.at(s.replica(flags...))
}

func TestReplicas(t *testing.T) {
	t.Parallel()
	usePostgres(t)
	runEach(t, anyReplicaReachesAREPL, streamsAndToolsCrossTheLink, killsReachEveryReplica, killsNeedNoLink, aDeadReplicaLosesItsREPLs,
		aFrozenReplicaIsGivenUp, ratesAndQuotasAreShared, writersTakeTurnsAcrossReplicas, replicasNeedOneVolume)
}

func anyReplicaReachesAREPL(t *testing.T) {
	here, there := startPair(t, "--user-repls", "2")
	s := here.site
	first, second := here.repl(), there.repl()
	here.do("POST", "/v1/repls", nil).refused(429, "too_many_repls")
	there.post(first+"/run", "x = 41").printed("")
	step := there.post(first+"/run", "print(x + 1)")
	step.printed("42\n")
	if lines := s.audit("--id", step.id()); len(lines) != 2 || len(step.header.Values("X-Request-Id")) != 1 {
		t.Errorf("the step has the ids %v, and in the log %v", step.header.Values("X-Request-Id"), lines)
	}
	there.site.admin.do("GET", "/v1/admin/runs/"+step.id(), nil).want(200).says(`"stdout":"42\n"`)
	s.user("bob").at(there.site).post(first+"/run", "x").refused(404, "not_found")
	there.do("POST", first+"/run", io.MultiReader(strings.NewReader(`{"code": "print(x)"}`))).printed("41\n") // of no stated length
	there.do("POST", first+"/run", `{"cod": 1}`).refused(400, "bad_request")
	there.post(first+"/run", strings.Repeat("#", 5<<20)).refusedOrCut(413, "too_large")
	var listed struct{ REPLs []service.REPLInfo }
	if there.do("GET", "/v1/repls", nil).want(200).into(&listed); len(listed.REPLs) != 2 || !strings.HasSuffix(first, listed.REPLs[0].ID) {
		t.Errorf("listed %+v", listed)
	}

	sleeping := there.later(first+"/run", sleeper)
	s.awaitRuns(1, 0)
	there.do("POST", first+"/interrupt", nil).want(204)
	sleeping().ended(gate.StatusCancelled)
	ctx, leave := context.WithCancel(t.Context())
	go there.try(ctx, "POST", first+"/run", object{"code": sleeper})
	s.awaitRuns(1, 0)
	leave()
	s.awaitRuns(0, 0)

	here.do("DELETE", second, nil).want(204)
	here.post(second+"/run", "").refused(404, "not_found")
	here.repl()
}

func streamsAndToolsCrossTheLink(t *testing.T) {
	here, there := startPair(t)
	for _, route := range []string{"/v1/run", there.repl() + "/run", here.repl() + "/run"} {
		path, next := here.callToolAt(route)
		there.do("POST", path, object{"value": 41}).want(204)
		if line := next(); !strings.Contains(line, `"value":42`) {
			t.Errorf("%s: the last line is %s", route, line)
		}
	}
}

func killsReachEveryReplica(t *testing.T) {
	here, there := startPair(t)
	s := here.site
	running := there.later("/v1/run", sleeper)
	s.admin.do("POST", "/v1/admin/runs/"+s.awaitRuns(1, 0)[0].ID+"/kill", nil).want(200).says(`{"runs":1,"repls":0}`)
	running().ended(gate.StatusCancelled).says("killed")

	there.repl()
	runs := []func() *answer{here.later("/v1/run", sleeper), there.later("/v1/run", sleeper)}
	s.awaitRuns(2, 0)
	if status := s.status(); len(status.Replicas) != 2 || status.MemoryBudget != 16<<30 || status.Users[0].REPLs != 1 {
		t.Errorf("the status is %+v", status)
	}
	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200).says(`{"runs":2,"repls":1}`)
	for _, run := range runs {
		run().ended(gate.StatusCancelled).says("suspended")
	}
	there.run("").refused(403, "suspended")
	s.admin.do("POST", "/v1/admin/users/ada/resume", nil).want(204)

	running = there.later("/v1/run", sleeper)
	s.awaitRuns(1, 0)
	s.command("token", "revoke", "ada")
	there.run("").refused(401, "unauthorized")
	running().ended(gate.StatusCancelled).says("revoked")
}

// killsNeedNoLink gives the other replica a wrong key, so that the link to it fails.
func killsNeedNoLink(t *testing.T) {
	here, there := startPair(t)
	s := here.site
	running := there.later("/v1/run", sleeper)
	id := s.awaitRuns(1, 0)[0].ID
	gatetest.SQL(t, s.database, `UPDATE gate_replicas SET key = 'wrong' WHERE joined = (SELECT max(joined) FROM gate_replicas)`)
	s.admin.do("GET", "/v1/admin/status", nil).want(200).says(`"mode":"unreachable"`)
	s.admin.do("POST", "/v1/admin/runs/"+id+"/kill", nil).refused(503, "unavailable")
	s.admin.do("POST", "/v1/admin/kill", nil).want(200).says(`"unreached_replicas":1`)
	running().ended(gate.StatusCancelled).says("paused")
}

func aDeadReplicaLosesItsREPLs(t *testing.T) {
	flags := []string{"--user-repls", "1", "--user-runs", "1"}
	here, there := startPair(t, flags...)
	s, repl := here.site, there.repl()
	here.do("PUT", "/v1/files/data", "old").want(201)
	step := here.later(repl+"/run", "with open('data', 'w') as f: f.write('half')\n"+sleeper)
	s.eventually("the step has written", func() bool { return string(here.do("GET", "/v1/files/data", nil).body) == "half" })
	waiting := here.later("/v1/run", "print(open('data').read())")
	s.eventually("the run waits for the step", func() bool {
		return slices.ContainsFunc(s.status().Runs, func(run service.LiveRun) bool { return run.State == "queued" })
	})
	there.site.signal(syscall.SIGKILL)
	step().refused(410, "state_lost")
	waiting().printed("old\n")
	here.post(repl+"/run", "1").refused(410, "state_lost")
	here.do("GET", "/v1/repls", nil).want(200).says(`{"repls":[]}`)
	here.do("DELETE", repl, nil).want(204)

	there = here.at(s.replica(flags...))
	repl = there.repl()
	there.site.signal(syscall.SIGTERM)
	there.site.awaitExit()
	here.post(repl+"/run", "1").refused(410, "state_lost")
	here.repl()
}

func aFrozenReplicaIsGivenUp(t *testing.T) {
	here, there := startPair(t)
	repl := there.repl()
	here.post(repl+"/run", "").printed("")
	there.site.signal(syscall.SIGSTOP)
	here.post(repl+"/run", "").refused(410, "state_lost")
}

func ratesAndQuotasAreShared(t *testing.T) {
	here, there := startPair(t, "--check-rate", "12", "--cpu-quota", "1s", "--workspace-quota", "5MiB")
	s, both := here.site, []*client{here, there}
	for i := range 12 {
		both[i%2].post("/v1/check", "import subprocess").want(200)
	}
	there.post("/v1/check", "").refused(429, "rate_limited")
	s.eventually("six denials on each replica raise an alert", func() bool { return len(there.site.status().Alerts) == 1 })

	there.usage()
	here.do("PUT", "/v1/files/a", strings.Repeat("x", 3<<20)).want(201)
	there.do("PUT", "/v1/files/b", strings.Repeat("x", 3<<20)).refusedOrCut(507, "workspace_quota")
	there.do("GET", "/v1/files/b", nil).want(404)
	there.do("DELETE", "/v1/files/a", nil).want(204)
	here.do("PUT", "/v1/files/b", strings.Repeat("x", 3<<20)).want(201)

	here.run(spinner).ended(gate.StatusCPU)
	there.run("").refused(429, "cpu_quota")
}

func writersTakeTurnsAcrossReplicas(t *testing.T) {
	here, there := startPair(t, "--workspace-quota", "5MiB")
	s := here.site
	entry := here.run("open('made', 'w').close()").result().Run.History
	runs := []func() *answer{here.later("/v1/run", write("a", 3)+waiter), here.later("/v1/run", waiter)}
	s.awaitRuns(2, 0)
	undone := make(chan *answer)
	go func() { undone <- there.do("POST", "/v1/history/"+entry+"/undo", nil) }()
	for range 20 {
		s.status()
	}
	if _, err := os.Stat(here.path("made")); err != nil {
		t.Errorf("the undo did not wait for the runs: %v", err)
	}
	s.must(os.WriteFile(here.path("go"), nil, 0o644))
	for _, run := range runs {
		run().printed("done\n")
	}
	(<-undone).want(200)
	here.do("GET", "/v1/files/made", nil).want(404)

	here.do("DELETE", "/v1/files/a", nil).want(204)
	for i, user := range []*client{here, there} {
		runs[i] = user.later("/v1/run", write(fmt.Sprint(i), 3)+"import time\ntime.sleep(1)")
	}
	if runs[0]().want(200); runs[1]().status != 200 || there.usage().Workspace.Bytes > 5<<20 {
		t.Errorf("two runs have passed the quota together: %+v", there.usage())
	}
}

func replicasNeedOneVolume(t *testing.T) {
	s := startSite(t)
	s.refusesToStart("must mount one volume", "--state", t.TempDir())
	s.refusesToStart("pass --database", "--database", "")
}
