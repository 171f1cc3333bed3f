//go:build linux

package httpapi

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gate/gate/gate"
)

// overwriteAndStop changes the file a, and then meets the output limit.
const overwriteAndStop = "import sys, time\nwith open('a', 'w') as a:\n    a.write('half')\nprint('x' * (len(sys.argv) * 20 << 20))\ntime.sleep(100)"

func (c *client) holds(name, content string) {
	c.site.Helper()
	if got := c.do("GET", "/v1/files/"+name, nil).want(200).body; string(got) != content {
		c.site.Errorf("%s holds %.100q, want %q", name, got, content)
	}
}

func TestUndoAndApply(t *testing.T) {
	s := startSite(t, "--output-limit", "1MiB")
	ada := s.user("ada")
	ada.do("PUT", "/v1/files/a", "first").want(201)
	step := ada.post(ada.repl()+"/run", "import os\nos.remove('a')").result().Run.History
	ada.do("GET", "/v1/history", nil).want(200).says(`"id":"` + step + `"`).says(`"kind":"deleted"`)
	ada.do("GET", "/v1/history/"+step+"/diff", nil).want(200).says("-first")
	ada.do("POST", "/v1/history/"+step+"/undo", nil).want(200).says(`"action":"undo"`)
	ada.holds("a", "first")

	ada.run(overwriteAndStop).ended(gate.StatusOutput).says(`"set_aside"`)
	ada.holds("a", "first")
	ada.do("PUT", "/v1/files/a", "edited").want(200)
	ada.do("POST", "/v1/history/latest/apply", nil).refused(409, "conflict")
	ada.do("POST", "/v1/history/latest/apply", `{"forse": true}`).refused(400, "bad_request")
	ada.do("POST", "/v1/history/latest/apply", object{"force": true}).want(200)
	ada.holds("a", "half")
	ada.do("POST", "/v1/history/latest/undo", nil).want(200)
	ada.holds("a", "edited")

	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200)
	ada.do("POST", "/v1/history/latest/undo", nil).refused(403, "suspended")
	if log := s.command("audit", "--user", "ada"); !strings.Contains(log, "200 POST /v1/history/"+step+"/undo") {
		t.Errorf("the undo is not in the audit log:\n%s", log)
	}
}

func TestAHistoryIsPrivateAndGoesWithItsWorkspace(t *testing.T) {
	s := startSite(t, "--warn-only", "--preload", "fractions")
	ada, bob := s.user("ada"), s.user("bob")
	var id string
	for _, user := range []*client{bob, ada} {
		user.do("PUT", "/v1/files/.env", "classified").want(201)
		user.run("print(open('.env').read())").printed("classified\n")
		id = user.run("import os\nos.remove('.env')").result().Run.History
	}
	ada.do("GET", "/v1/history/"+id+"/diff", nil).want(200).says("classified")
	bob.do("GET", "/v1/history/"+id+"/diff", nil).refused(404, "not_found")
	bob.do("POST", "/v1/history/"+id+"/undo", nil).refused(404, "not_found")
	history := func(user *client) string { return filepath.Join(s.state, "history", user.name) }
	const probe = "import os\ntry: os.listdir(%q); print('open')\nexcept OSError: print('closed')"
	ada.run(fmt.Sprintf(probe, ada.path(""))).printed("open\n")
	ada.run(fmt.Sprintf(probe, history(ada))).printed("closed\n")

	s.must(os.RemoveAll(ada.path("")))
	ada.do("GET", "/v1/history", nil).want(200).says(`{"entries":[]}`)
	ada.run("open('new', 'w').close()").printed("")
	ada.holds("new", "")

	s.command("token", "revoke", "bob")
	s.signal(syscall.SIGTERM)
	s.awaitExit()
	s.must(os.Rename(bob.path(""), filepath.Join(t.TempDir(), "archived")))
	_, before := os.Stat(history(bob))
	s.start()
	if _, after := os.Stat(history(bob)); before != nil || !errors.Is(after, fs.ErrNotExist) {
		t.Errorf("bob's history before the start: %v, and after it: %v", before, after)
	}
	ada.do("POST", "/v1/history/latest/undo", nil).want(200)
}

func TestUndoKeepsToTheQuota(t *testing.T) {
	s := startSite(t, "--workspace-quota", "5MiB")
	ada := s.user("ada")
	ada.run(write("a", 3)).printed("")
	deletion := "/v1/history/" + ada.run("import os\nos.remove('a')").result().Run.History + "/undo"
	ada.run(write("b", 3)).printed("")
	ada.do("POST", deletion, nil).refused(507, "workspace_quota")
	ada.do("DELETE", "/v1/files/b", nil).want(204)
	ada.do("POST", deletion, nil).want(200)
	if used := ada.usage().Workspace; used.Bytes != 3<<20 || used.Files != 1 {
		t.Errorf("used: %+v", used)
	}
}

func TestUndoWaitsForRuns(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	made := ada.run("open('a', 'w').close()").result().Run.History
	running := ada.later("/v1/run", "import os, time\ntime.sleep(1)\nprint(os.path.exists('a'))")
	s.awaitRuns(1, 0)
	ada.do("POST", "/v1/history/"+made+"/undo", nil).want(200)
	running().printed("True\n")
	ada.do("GET", "/v1/files/a", nil).refused(404, "not_found")
}

func TestEachHistoryHasItsOwnBound(t *testing.T) {
	s := startSite(t, "--history-size", "3MiB")
	ada, bob := s.user("ada"), s.user("bob")
	overwrite := func(user *client) string {
		user.do("PUT", "/v1/files/a", strings.Repeat("x", 2<<20))
		return "/v1/history/" + user.run("open('a', 'w').close()").result().Run.History + "/undo"
	}
	bobs, first, second := overwrite(bob), overwrite(ada), overwrite(ada)
	ada.do("POST", first, nil).refused(404, "not_found")
	ada.do("POST", second, nil).want(200)
	bob.do("POST", bobs, nil).want(200)
}

func TestARestartRollsBackWhatWasRunning(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	ada.do("PUT", "/v1/files/a", "whole").want(201)
	running := ada.later("/v1/run", "open('a', 'w').close()\n"+sleeper)
	s.eventually("the file is emptied", func() bool { return len(ada.do("GET", "/v1/files/a", nil).body) == 0 })
	sandboxes := s.sandboxes()
	s.signal(syscall.SIGKILL)
	s.awaitExit()
	running()
	s.awaitGone(sandboxes)
	s.start()
	ada.holds("a", "whole")
}
