//go:build linux

package httpapi

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

const spinner = "import time\nwhile time.process_time() < 20:\n    pass"

func TestDefaultRates(t *testing.T) {
	s := newSite(t)
	s.launch([]string{"serve", "--state", s.state, "--database", s.database, "--listen", "127.0.0.1:0", "--step-rate", "2"})
	ada, bob := s.user("ada"), s.user("bob")
	// Denied code counts too, and needs none of the host's RAM.
	const denied = "import subprocess"
	for range 5 {
		ada.run(denied).want(200)
	}
	a := ada.run(denied).refused(429, "rate_limited")
	if wait, _ := strconv.Atoi(a.header.Get("Retry-After")); wait < 1 || wait > 60 {
		t.Errorf("Retry-After: %q", a.header.Get("Retry-After"))
	}
	if lines := s.audit("--id", a.id()); len(lines) != 1 || lines[0].User != "ada" || lines[0].Detail["answer"] != "429" {
		t.Errorf("audit lines: %+v", lines)
	}
	bob.run(denied).want(200)
	for range 20 {
		ada.post("/v1/check", denied).want(200)
	}
	step := ada.repl() + "/run"
	ada.post(step, denied).want(200)
	ada.post(step, denied).want(200)
	ada.post(step, denied).refused(429, "rate_limited")
	ada.do("GET", "/v1/usage", nil).says(`"workspace_quota":{"bytes":10737418240,"files":50000}`).says(`"timeout":30`)
}

// write hides its size from the static check, so that the quota has to stop it.
func write(name string, mebibytes int) string {
	return fmt.Sprintf("import sys\nwith open(%q, 'wb') as f:\n    f.write(bytes(len(sys.argv) * %d << 20))\n", name, mebibytes)
}

func TestWorkspaceQuota(t *testing.T) {
	s := startSite(t, "--workspace-quota", "5MiB", "--workspace-files", "10")
	ada, bob := s.user("ada"), s.user("bob")
	ada.run(write("a", 3)).printed("")
	ada.do("PUT", "/v1/files/b", strings.NewReader(strings.Repeat("x", 3<<20))).refusedOrCut(507, "workspace_quota")
	ada.run(write("b", 3)).ended(gate.StatusDisk).says("workspace quota")
	ada.do("GET", "/v1/files/b", nil).want(404)
	ada.run("import sys\nfor i in range(len(sys.argv) * 12):\n    open(f'f{i}', 'w').close()").ended(gate.StatusDisk)
	bob.post(bob.repl()+"/run", write("a", 8)).ended(gate.StatusDisk).says("workspace quota")
	ada.do("DELETE", "/v1/files/a", nil).want(204)
	for i := range 12 {
		ada.do("DELETE", fmt.Sprint("/v1/files/f", i), nil)
	}
	ada.run(write("b", 3)).printed("")
	if used := ada.usage().Workspace; used.Bytes != 3<<20 || used.Files != 1 {
		t.Errorf("used: %+v", used)
	}
}

// refusedOrCut allows for a client that is still sending when the server refuses and closes.
func (a *answer) refusedOrCut(status int, code string) {
	a.Helper()
	if a.err == nil {
		a.refused(status, code)
	}
}

func TestOverlappingRunsShareTheWorkspaceQuota(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--workspace-quota", "5MiB")
	ada := s.user("ada")
	// Each writes once both have begun, and they end together. The small files make a rollback last.
	overlap := func(own, other string) string {
		return fmt.Sprintf(`import os, time
own, other = %q, %q
os.mkdir(own)
while not os.path.exists(other):
    time.sleep(0.001)
%s
for i in range(200):
    open(f"{own}/{i}", "w").close()
while os.path.exists(other) and not os.path.exists(f"{other}/199"):
    time.sleep(0.001)`, own, other, write(own+"/large", 3))
	}
	first, second := ada.later("/v1/run", overlap("a", "b")), ada.later("/v1/run", overlap("b", "a"))
	statuses := []gate.Status{first().result().Run.Status, second().result().Run.Status}
	used := ada.usage().Workspace
	if !slices.Contains(statuses, gate.StatusExited) || !slices.Contains(statuses, gate.StatusDisk) || used.Bytes != 3<<20 || used.Files != 202 {
		t.Errorf("the runs ended as %v: %+v", statuses, used)
	}
}

func TestDailyCPUQuota(t *testing.T) {
	s := startSite(t, "--cpu-quota", "500ms")
	ada, bob := s.user("ada"), s.user("bob")
	ada.run(spinner).ended(gate.StatusCPU).says("daily CPU quota")
	ada.run("").refused(429, "cpu_quota")
	ada.post(ada.repl()+"/run", "").refused(429, "cpu_quota")
	ada.post("/v1/check", "").want(200)
	bob.post(bob.repl()+"/run", spinner).ended(gate.StatusCPU)
	bob.run("").refused(429, "cpu_quota")
}

func TestQueueAdmitsWhatFitsTheMemory(t *testing.T) {
	s := startSite(t, "--memory-budget", "400MiB", "--queue", "1")
	ada, bob, eve := s.user("ada"), s.user("bob"), s.user("eve")
	running := ada.later("/v1/run", sleeper)
	id := s.awaitRuns(1, 0)[0].ID
	small := object{"code": "print(1)", "limits": object{"memory": "64MiB", "disk": "1MiB", "tmp": "1MiB"}}
	eve.do("POST", "/v1/run", small).printed("1\n")
	queued := bob.later("/v1/run", "print(2)")
	s.awaitRuns(1, 1)
	eve.run("print(3)").refused(503, "busy")
	eve.run("import subprocess").want(200)
	s.admin.do("POST", "/v1/admin/runs/"+id+"/kill", nil).want(200)
	running().ended(gate.StatusCancelled)
	queued().printed("2\n")
	if reserved := s.metric("gate_memory_reserved_bytes"); reserved != 0 {
		t.Errorf("%v bytes are still reserved", reserved)
	}
}

func TestRunThatCanNeverFit(t *testing.T) {
	s := startSite(t, "--memory-budget", "280MiB")
	s.admin.run("").refused(503, "no_room")
	if !strings.Contains(s.log(), "can never be admitted") {
		t.Error("the operator was not warned")
	}
}

func TestREPLs(t *testing.T) {
	s := startSite(t, "--user-repls", "2", "--repls", "3")
	ada, bob := s.user("ada"), s.user("bob")
	first, second := ada.repl(), ada.repl()
	ada.do("POST", "/v1/repls", nil).refused(429, "too_many_repls")
	bob.repl()
	bob.do("POST", "/v1/repls", nil).refused(503, "busy")

	ada.post(first+"/run", "import os as o\nx = 41").printed("")
	ada.post(first+"/run", "o.system('true')").says(`"rule":"process-spawn"`)
	ada.post(second+"/run", "x").says("NameError")
	sleeping := ada.later(first+"/run", "open('begun', 'w').close()\n"+sleeper)
	s.eventually("the step has begun", func() bool { return ada.do("GET", "/v1/files/begun", nil).status == 200 })
	ada.do("POST", first+"/interrupt", nil).want(204)
	sleeping().ended(gate.StatusCancelled)
	ada.post(first+"/run", "x + 1").says(`"value":42`)
	ada.do("POST", first+"/reset", nil).want(204)
	ada.post(first+"/run", "x").says("NameError")

	ada.do("DELETE", first, nil).want(204)
	ada.do("DELETE", second, nil).want(204)
	ada.post(first+"/run", "1").refused(404, "not_found")
	s.awaitNoSandbox()
	if reserved := s.metric("gate_memory_reserved_bytes"); reserved != 0 {
		t.Errorf("%v bytes are still reserved", reserved)
	}
}

func TestAnInterpreterExitsUnlessItIsKilled(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	const pending = "import atexit, time\nf = open(%q, 'w')\nf.write('x')\n@atexit.register\ndef spin():\n    while time.process_time() < 0.3: pass\n    f.write('y')"
	repl := ada.repl()
	ada.post(repl+"/run", fmt.Sprintf(pending, "closed")).printed("")
	ada.do("DELETE", repl, nil).want(204)
	if used := ada.usage(); used.Workspace.Bytes != 2 || used.CPUSeconds < 0.2 {
		t.Errorf("the exit is not accounted for: %+v", used)
	}
	ada.post(ada.repl()+"/run", fmt.Sprintf(pending, "killed")).printed("")
	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200)
	if content, _ := os.ReadFile(ada.path("killed")); strings.Contains(string(content), "y") {
		t.Error("code ran after the kill")
	}
}

func TestIdleREPLsExpire(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--repl-idle", "2s")
	repl := s.admin.repl()
	s.admin.post(repl+"/run", "import time\ntime.sleep(2.5)").printed("")
	s.awaitNoSandbox()
	s.admin.post(repl+"/run", "1").refused(404, "not_found")
}

func TestIdleREPLsGiveWayLargestFirst(t *testing.T) {
	s := startSite(t, "--repl-idle-memory", "80MiB")
	ada, bob := s.user("ada"), s.user("bob")
	small, large := ada.repl(), bob.repl()
	ada.post(small+"/run", "x = 1").printed("")
	bob.post(large+"/run", "x = b'x' * (80 << 20)").printed("")
	s.eventually("one REPL is left", func() bool { return s.metric("gate_repls") == 1 })
	ada.post(small+"/run", "print(x)").printed("1\n")
}

func TestOneUserCannotHoldEveryConnection(t *testing.T) {
	s := startSite(t, "--client-timeout", "5m")
	ada, bob := s.user("ada"), s.user("bob")
	for range 64 {
		connection, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		s.must(err)
		defer connection.Close()
		// The server asks for the body only once it has counted the request.
		fmt.Fprintf(connection, "POST /v1/check HTTP/1.1\r\nHost: gate\r\nContent-Length: 9\r\nExpect: 100-continue\r\nAuthorization: Bearer %s\r\n\r\n", ada.token)
		_, err = connection.Read(make([]byte, 64))
		s.must(err)
	}
	ada.post("/v1/check", "").refused(429, "rate_limited").says("under way")
	bob.post("/v1/check", "").want(200)
}

func TestStrangersCannotFillTheAuditLog(t *testing.T) {
	s := startSite(t)
	stranger := &client{site: s}
	s.eventually("refusals are only counted", func() bool {
		for range 100 {
			stranger.do("GET", "/v1/usage", nil).want(401)
		}
		return float64(len(s.audit("--user", "-"))) < s.metric(`gate_requests_total{action="get_usage",code="401"}`)
	})
}
