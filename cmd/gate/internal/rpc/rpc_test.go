package rpc_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/rpc"
	"github.com/gate/gate/gate"
)

func TestForeignInputEndsTheSession(t *testing.T) {
	for input, cause := range map[string]string{
		`{"id":0,"method":"start","params":{"protocol":2,"new":true}}`: "same release",
		`{"id":0,"method":"check","params":{"code":"1"}}`:              "same release",
		`{"id":0,"method":"start","params":{"protocol":1,"new":true}}`: `unknown field "new"`,
		`print(1)`: "reading a call",
	} {
		err := rpc.Serve(t.Context(), gate.Options{}, strings.NewReader(input), io.Discard)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error with %q", input, err, cause)
		}
	}
}

// connect starts a session and returns a function that makes one call and waits for its reply.
func connect(t *testing.T) func(method, params string) string {
	calls, toGate := io.Pipe()
	fromGate, replies := io.Pipe()
	ended := make(chan error)
	options := gate.Options{Run: gate.RunOptions{Workspace: t.TempDir()}}
	go func() {
		err := rpc.Serve(t.Context(), options, calls, replies)
		replies.Close()
		ended <- err
	}()
	t.Cleanup(func() {
		toGate.Close()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	lines := bufio.NewReader(fromGate)
	call := func(method, params string) string {
		fmt.Fprintf(toGate, `{"id": 1, "method": %q, "params": %s}`+"\n", method, params)
		reply, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("%s: %v", method, err)
		}
		return reply
	}
	call("start", `{"protocol": 1}`)
	return call
}

func TestBadRequestsAreRefusedAsOverHTTP(t *testing.T) {
	call := connect(t)
	for _, c := range []struct{ method, params, cause string }{
		{"check", `{}`, "needs"},
		{"check", `{"path": "a.py"}`, "needs"},
		{"check", `{"code": "", "path": "a.py", "limits": {"timeout": 1}}`, "cannot go with"},
		{"check", "{\"code\": \"\xe9\"}", "UTF-8"},
		{"run", `{}`, "needs"},
		{"run", `{"code": "", "path": "a.py"}`, "unknown field"},
		{"run", `{"code": "", "timeout": 5}`, "a limit goes inside"},
		{"repl.run", `{"repl": "a"}`, "needs"},
		{"repl.open", `{"limits": {"memory": "1TiB"}}`, "not raised"},
		{"repl.open", `{"code": ""}`, "unknown field"},
	} {
		if reply := call(c.method, c.params); !strings.Contains(reply, `"code":"bad_request"`) || !strings.Contains(reply, c.cause) {
			t.Errorf("%s %s: got %s, want a bad request with %q", c.method, c.params, reply, c.cause)
		}
	}
}

func TestTheLimitsOfAREPLBindItsSteps(t *testing.T) {
	call := connect(t)
	var opened struct{ Result struct{ ID string } }
	if err := json.Unmarshal([]byte(call("repl.open", `{"limits": {"memory": "100MiB"}}`)), &opened); err != nil {
		t.Fatal(err)
	}
	reply := call("repl.run", fmt.Sprintf(`{"repl": %q, "code": "x = [0] * 10**8"}`, opened.Result.ID))
	if !strings.Contains(reply, "large-allocation") {
		t.Errorf("got %s", reply)
	}
}
