//go:build linux

package httpapi

import (
	"slices"
	"syscall"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/service"
)

// past follows the pages of a query, and returns the ids oldest first.
func (s *site) past(query string) (ids []string) {
	s.Helper()
	for page := (service.Page{}); ; {
		next := page.Next
		page = service.Page{}
		s.admin.do("GET", "/v1/admin/runs?limit=2&"+query+"&before="+next, nil).want(200).into(&page)
		for _, run := range page.Runs {
			ids = slices.Insert(ids, 0, run.ID)
		}
		if page.Next == "" {
			return ids
		}
	}
}

func TestThePastIsFilteredPagedAndKept(t *testing.T) {
	s := startSite(t, "--audit-code")
	ada, bob := s.user("ada"), s.user("bob")
	ids := []string{
		ada.run("print('a\\0b')").id(), ada.run("import subprocess").id(), bob.post("/v1/check", "import subprocess").id(),
		ada.do("POST", "/v1/run", object{"code": sleeper, "limits": object{"timeout": 0.05}}).id(),
	}
	s.admin.do("GET", "/v1/admin/runs/"+ids[0], nil).want(200).says(`"stdout":"a\u0000b\n"`)
	s.signal(syscall.SIGTERM)
	s.awaitExit()
	s.start()

	for query, want := range map[string][]string{
		"since=1h": ids, "until=1h": nil, "user=ada": {ids[0], ids[1], ids[3]}, "verdict=deny": ids[1:3], "action=check": ids[2:3],
		"rule=process-spawn&user=ada": ids[1:2], "status=limit": ids[3:], "status=exited": ids[:1],
	} {
		if got := s.past(query); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	var kept object
	if s.admin.do("GET", "/v1/admin/runs/"+ids[0], nil).want(200).into(&kept); kept["code"] != `print('a\0b')` || kept["stdout"] != nil {
		t.Errorf("--audit-code should keep the code and not the output: %v", kept)
	}
	if user := s.status().Users[0]; user.Runs != 2 || user.Denials != 1 || user.LimitHits != 1 || user.CPU == 0 {
		t.Errorf("after a restart: %+v", user)
	}
	for _, query := range []string{"usr=ada", "user=a&user=b", "verdict=denied", "limit=0", "limit=501", "before=x", "before=1-%00", "rule=%ff", "since=soon", "%zz"} {
		s.admin.do("GET", "/v1/admin/runs?"+query, nil).refused(400, "bad_request")
	}
	s.admin.do("GET", "/v1/admin/status?period=25h", nil).refused(400, "bad_request")
	s.admin.do("GET", "/v1/admin/runs/%00", nil).refused(404, "not_found")
	ada.post("/v1/repls/%ff/run", "").refused(404, "not_found")
}
