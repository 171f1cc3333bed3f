//go:build linux && (amd64 || arm64)

package cgroup

import (
	"os"
	"strings"
	"testing"
)

func TestScopeEscapesNoLimit(t *testing.T) {
	const (
		user     = "user.slice/user-1000.slice"
		terminal = user + "/user@1000.service/app.slice/terminal.scope"
	)
	for _, c := range []struct {
		own, limited string
		uid          int
		networked    bool
		want         string
	}{
		{own: "system.slice/cron.service", want: "system.slice"},
		{own: "system.slice/cron.service", limited: "system.slice", want: "system.slice"},
		{own: "system.slice/cron.service", limited: "system.slice/cron.service", want: "refused"},
		{own: "system.slice/cron.service", networked: true, want: "refused"},
		{own: "system.slice/cron.service", limited: "system.slice", uid: 1000, want: "refused"},
		{own: user + "/session-1.scope", limited: user, uid: 1000, networked: true, want: ""},
		{own: terminal, uid: 1000, networked: true, want: "app.slice"},
		{own: terminal, networked: true, want: "user-1000.slice"},
		{own: terminal, limited: user + "/user@1000.service/app.slice", want: "refused"},
		{own: "by-hand", want: ""},
	} {
		root := folder(t.TempDir())
		if err := os.MkdirAll(string(root.child(c.own)), 0o700); err != nil {
			t.Fatal(err)
		}
		if c.limited != "" {
			if err := os.WriteFile(string(root.child(c.limited+"/memory.max")), []byte("4096\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got, err := sliceToJoin(root.child(c.own), c.uid, c.networked)
		if err != nil && strings.Contains(err.Error(), "would escape") {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
