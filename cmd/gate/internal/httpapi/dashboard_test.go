//go:build linux

package httpapi

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// markup would change the page's title, if anything let it become HTML.
const markup = `</pre><img src=x onerror="document.title=1"><script>document.title=1</script>`

func needTool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
	return path
}

// GATE_TEST_SCREENSHOTS names a folder in which to keep pictures of the page.
func TestDashboardInChromium(t *testing.T) {
	t.Parallel()
	node, chromium, modules := needTool(t, "node"), needTool(t, "chromium"), os.Getenv("GATE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("GATE_TEST_NODE_MODULES does not name a folder with playwright-core")
	}
	s := startSite(t, "--user-runs", "1", "--cpu-time", "5s", "--queue-timeout", "5m", "--cpu-quota", "10m", "--workspace-quota", "4MiB")
	ada, bob, eve := s.user("ada"), s.user("bob"), s.user("eve")
	for range 10 {
		eve.post("/v1/check", "import os\nos.system('curl example.org')").want(200)
	}
	ada.run(write("table.bin", 3)).printed("")
	bob.run(hogs[gate.StatusMemory]).ended(gate.StatusMemory)
	ada.post("/v1/check", "import pickle\nmodel = pickle.load(open('model.pkl', 'rb'))").want(200)
	eve.run("print('" + markup + "', '\\u202e')").printed(markup + " \u202e\n")
	eve.post("/v1/check", "open('/etc/"+markup+"', 'w')").want(200)

	growing := ada.later("/v1/run", "import time\nrows = []\nfor _ in range(43):\n    rows.append(b'x' * 5_000_000)\n    time.sleep(0.05)\ntime.sleep(100)")
	busy := bob.later("/v1/run", "# "+markup+"\nimport time\nwhile time.process_time() < 2:\n    pass\ntime.sleep(100)")
	sleeping := eve.later(eve.repl()+"/run", sleeper)
	s.awaitRuns(3, 0)
	queued := bob.later("/v1/run", "print('next')")
	s.awaitRuns(3, 1)

	browser := exec.CommandContext(t.Context(), node, "testdata/dashboard.js")
	browser.Env = append(os.Environ(), "NODE_PATH="+modules, "CHROMIUM="+chromium, "URL="+s.url, "MARKUP="+markup,
		"ADMIN_TOKEN="+s.admin.token, "USER_TOKEN="+ada.token, "PICTURES="+cmp.Or(os.Getenv("GATE_TEST_SCREENSHOTS"), t.TempDir()))
	if out, err := browser.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, strings.TrimSpace(string(out)))
	}
	growing().ended(gate.StatusCancelled).says("killed this run")
	busy().ended(gate.StatusCancelled).says("suspended")
	queued().refused(403, "suspended")
	sleeping().ended(gate.StatusCancelled).says("paused")
	bob.run("").printed("")
}
