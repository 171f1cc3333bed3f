package rpc_test

import (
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
