//go:build linux

package httpapi

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/cmd/gate/internal/store"
)

func TestAStateFolderOfVersion1OpensWhole(t *testing.T) {
	s := emptySite(t)
	s.must(os.CopyFS(s.state, os.DirFS(filepath.Join(gatetest.Root(t), "testdata/stored/v1/state"))))

	// A server shows only today's usage.
	folder, err := store.Open(s.state)
	s.must(err)
	damage, err := folder.LoadUsers("user")
	s.must(errors.Join(err, damage["user"]))
	if used := folder.ChargeCPU("user", time.Date(2026, 12, 29, 12, 0, 0, 0, time.UTC), 0); used.Round(time.Microsecond) != 79237*time.Microsecond {
		t.Errorf("the CPU time is %s", used)
	}

	s.servesTheStoredUsers()
}

func (s *site) servesTheStoredUsers() {
	stored := func(name string) *client {
		return &client{s, name, "gate_" + strings.Repeat(strings.ToUpper(name[:1]), 26)}
	}
	s.start()
	stored("user").run("print(open('note.txt').read(), end='')").printed("kept\n")
	stored("user").do("GET", "/v1/admin/status", nil).refused(403, "forbidden")
	stored("ops").do("GET", "/v1/admin/status", nil).want(200)
	stored("barred").run("1").refused(403, "suspended")
}
