//go:build linux

package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

func needTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

// The scenarios are in testdata/dashboard. GATE_TEST_SCREENSHOTS names a folder in which to keep pictures of the page.
func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	node, chromium, nginx := needTool(t, "node"), needTool(t, "chromium"), needTool(t, "nginx")
	modules := os.Getenv("GATE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("GATE_TEST_NODE_MODULES does not name a folder with playwright-core")
	}
	for name, prepare := range map[string]func(*site){
		"who": nil, "what": nil, "actions": nil, "access": nil, "crowd": fillWithCrowd,
		"replicas": func(s *site) { s.database = gatetest.StartPostgres(s).NewDatabase(s) },
	} {
		t.Run(name, func(t *testing.T) {
			s := emptySite(t)
			if prepare != nil {
				prepare(s)
			}
			certificate, _ := writeCertificate(t)
			browser := exec.CommandContext(t.Context(), node, "testdata/dashboard/"+name+".js")
			browser.Env = append(os.Environ(), "NODE_PATH="+modules, "CHROMIUM="+chromium, "NGINX="+nginx, "GATE="+gatetest.Binary(t),
				"PREPARED="+s.state, "DATABASE="+s.database,
				"SCRATCH="+t.TempDir(), "CERTIFICATE="+certificate, "PICTURES="+os.Getenv("GATE_TEST_SCREENSHOTS"))
			browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			out, err := browser.CombinedOutput()
			if browser.Process != nil {
				_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL) // whatever a crash of the script left
			}
			if t.Logf("%s", out); err != nil {
				t.Error(err)
			}
		})
	}
}

// fillWithCrowd gives each of 1,000 users 100 past runs. The oldest of all is the only one of its kind.
func fillWithCrowd(s *site) {
	folder, err := store.Create(s.state)
	s.must(err)
	release, err := folder.Claim()
	s.must(err)
	const users, runs = 1000, 100_000
	now := time.Now().UTC().Truncate(time.Second)
	for i := range runs {
		ended := now.Add(time.Duration(i-runs) * 500 * time.Millisecond)
		o := store.Outcome{
			Time: ended, Started: ended, ID: fmt.Sprintf("R%025d", i), User: fmt.Sprintf("user-%d", i%users), Action: "run",
			Verdict: gate.Allow, Path: "<code>", Findings: []store.Finding{}, Status: gate.StatusExited,
			Usage: &gate.Usage{WallSeconds: 0.2, CPUSeconds: 0.1, PeakMemory: 20 << 20, BlockedSyscalls: []string{}},
		}
		if i == 0 {
			o.Verdict, o.Rules, o.Status = gate.Warn, []string{"needle"}, gate.StatusTimeout
			s.must(json.Unmarshal([]byte(`{"hosts": [{"host": "elsewhere.example", "port": 443, "refusals": 3},
				{"host": "api.example.org", "port": 443, "connections": 2, "bytes_sent": 900, "bytes_received": 4096}]}`), &o.Usage.Network))
		}
		s.must(folder.AddOutcome(o))
	}
	for age := range 14 * 60 {
		load := store.Load{Minute: now.Truncate(time.Minute).Add(time.Duration(-age) * time.Minute), Users: map[string]store.Tally{}}
		for i := range 120 + age%7*9 {
			load.Users[fmt.Sprintf("user-%d", (age*120+i)%users)] = store.Tally{Runs: 1, CPU: 0.1, Memory: 20 << 20}
		}
		if load.Reserved = int64(2+age%3) << 30; age < 12 {
			load.Users["user-777"] = store.Tally{Runs: int64(200 - 10*age), LimitHits: int64(cmp.Or(age%4, 9)), Denials: int64(40 - age), CPU: 50}
			load.Reserved, load.Queued = 7<<30, int64(30-2*age)
		}
		s.must(folder.AddLoad(load))
	}
	s.must(release())
}
