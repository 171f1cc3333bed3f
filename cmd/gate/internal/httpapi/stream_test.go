//go:build linux

package httpapi

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
)

// callTool starts a run that calls a tool, and returns the path of the answer and the run's further lines.
func (c *client) callTool() (path string, next func() string) { return c.callToolAt("/v1/run") }

func (c *client) callToolAt(route string) (path string, next func() string) {
	s := c.site
	request, err := http.NewRequestWithContext(s.Context(), http.MethodPost, s.url+route, strings.NewReader(`{"code": "ask(1, k=2) + 1", "tools": ["ask"]}`))
	s.must(err)
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := s.http.Do(request)
	s.must(err)
	s.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	next = func() string {
		line, err := lines.ReadString('\n')
		s.must(err)
		s.must(document().validateSchema("/components/schemas/Event", []byte(line)))
		return line
	}
	id := response.Header.Get("X-Request-Id")
	if got, want := next(), `{"tool_call":{"run":"`+id+`","number":1,"name":"ask","args":[1],"kwargs":{"k":2},"order":["k"]}}`+"\n"; got != want {
		s.Fatalf("got %s, want %s", got, want)
	}
	return "/v1/runs/" + id + "/tool-calls/1", next
}

func TestOnlyItsCallerAnswersAToolAndOnlyOnce(t *testing.T) {
	s := startSite(t)
	ada, bob := s.user("ada"), s.user("bob")
	path, next := ada.callTool()
	bob.do("POST", path, object{"value": 0}).want(404)
	ada.do("POST", path, object{}).want(400)
	ada.do("POST", path, object{"value": 41}).want(204)
	if line := next(); !strings.Contains(line, `"value":42`) {
		t.Errorf("the last line is %s", line)
	}
	ada.do("POST", path, object{"value": 41}).want(404)
}

func TestARunThatWaitsForAToolCanBeKilled(t *testing.T) {
	s := startSite(t)
	_, next := s.user("ada").callTool()
	s.admin.do("POST", "/v1/admin/users/ada/kill", nil).want(200)
	if line := next(); !strings.Contains(line, `"status":"cancelled"`) {
		t.Errorf("the last line is %s", line)
	}
}
