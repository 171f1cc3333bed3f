//go:build linux

package httpapi

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// pause is a part of a body that calls a function and holds nothing.
type pause func()

func (p pause) Read([]byte) (int, error) {
	time.Sleep(500 * time.Millisecond) // for the server to begin the call
	p()
	return 0, io.EOF
}

func heldBack(start string, meanwhile pause, rest string) io.Reader {
	return io.MultiReader(strings.NewReader(start+strings.Repeat(" ", 8192)), meanwhile, strings.NewReader(rest))
}

func TestABodyThatComesAfterItsSenderWasBarredDoesNothing(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	ada.do("PUT", "/v1/files/a", "old").want(201)
	suspend := func() { s.admin.do("POST", "/v1/admin/users/ada/kill", nil) }
	ada.do("PUT", "/v1/files/a", heldBack("new", suspend, "er")).refused(403, "suspended")
	s.admin.do("POST", "/v1/admin/users/ada/resume", nil).want(204)
	revoke := func() { s.command("token", "revoke", "ada") }
	ada.do("POST", "/v1/run", heldBack(`{"code":`, revoke, `"open('a', 'w')"}`)).refused(401, "unauthorized")
	s.user("ada").do("GET", "/v1/files/a", nil).want(200).says("old")
}

func TestAPartOfAFileIsNotTakenForTheWhole(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, s.url+"/v1/files/a", strings.NewReader("6789"))
	s.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + ada.token}, "Content-Range": {"bytes 6-9/10"}}
	response, err := s.http.Do(request)
	s.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusBadRequest {
		t.Error(response.Status)
	}
	ada.do("GET", "/v1/files/a", nil).want(404)
}

func TestKillingAStepCountsItsREPL(t *testing.T) {
	s := startSite(t)
	ada := s.user("ada")
	step := ada.later(ada.repl()+"/run", sleeper)
	s.admin.do("POST", "/v1/admin/runs/"+s.awaitRuns(1, 0)[0].ID+"/kill", nil).want(200).says(`{"runs":1,"repls":1}`)
	step()
	s.admin.do("GET", "/v1/admin/runs?status=timeot", nil).refused(400, "bad_request")
}
