//go:build linux

package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/server/state"
)

func TestAStateFolderOfVersion1OpensWhole(t *testing.T) {
	s := emptySite(t)
	s.must(os.CopyFS(s.state, os.DirFS(filepath.Join(gatetest.Root(t), "testdata/stored/v1/state"))))
	stored := func(name string) *client {
		return &client{s, name, "gate_" + strings.Repeat(strings.ToUpper(name[:1]), 26)}
	}

	// A server shows only today's usage.
	folder, err := state.Open(s.state)
	s.must(err)
	if usage, err := folder.Usage("user"); err != nil || usage != (state.Usage{Day: "2026-12-29", CPUSeconds: 0.079237}) {
		t.Errorf("usage = %+v, %v", usage, err)
	}

	s.start()
	stored("user").run("print(open('note.txt').read(), end='')").printed("kept\n")
	stored("user").do("GET", "/v1/admin/status", nil).refused(403, "forbidden")
	stored("ops").do("GET", "/v1/admin/status", nil).want(200)
	stored("barred").run("1").refused(403, "suspended")
}
