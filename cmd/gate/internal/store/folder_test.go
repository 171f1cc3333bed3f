package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("want a refusal with %q, got %v", cause, err)
	}
}

// serving reads the folder at path, as a server that starts does.
func serving(t *testing.T, path string) *Folder {
	t.Helper()
	f := must(Create(path))
	check(t, must(f.Claim())())
	return f
}

func TestASwitchActsBeforeItIsSaved(t *testing.T) {
	f := serving(t, t.TempDir())
	check(t, f.SetSwitches(func(s *Switches) { s.Paused = true }, func() {
		if !f.Switches().Paused || serving(t, f.Path()).Switches().Paused {
			t.Error("the switch should be in force, and not yet on disk")
		}
	}))
}

func TestATornOrDamagedLineCostsOnlyItself(t *testing.T) {
	for tail, damage := range map[string]string{`{"version":1,"id":"to`: "", "\x00\x00": "", "junk\n": "line 2", `{"version":2}` + "\n": "upgrade gate"} {
		f := serving(t, t.TempDir())
		check(t, f.AddOutcome(Outcome{ID: "before", User: "ada", Time: time.Now()}))
		path := filepath.Join(f.Path(), "past", "ada", "runs.jsonl")
		check(t, os.WriteFile(path, append(must(os.ReadFile(path)), tail...), 0o600))
		check(t, serving(t, f.Path()).AddOutcome(Outcome{ID: "after", User: "ada", Time: time.Now()}))
		f = serving(t, f.Path())
		if kept := must(f.Outcomes(Filter{Limit: 9})); len(kept) != 2 || damage == "" && len(f.Damage()) > 0 {
			t.Errorf("after %q: %d outcomes, and damage %v", tail, len(kept), f.Damage())
		} else if damage != "" {
			refused(t, f.Damage()["ada"], damage)
		}
	}
}

func TestReplicasShareAFolderThatALoneServerThenRefuses(t *testing.T) {
	path := t.TempDir()
	release := must(must(Create(path)).Claim())
	_, _, err := must(Open(path)).Share("early")
	refused(t, err, "another gate serve")
	check(t, release())

	abandoned := filepath.Join(path, "uploads", "dead", "upload")
	check(t, os.MkdirAll(abandoned, 0o700))
	volumes := map[string]bool{}
	for _, replica := range []string{"a", "b"} {
		volume, release, err := must(Open(path)).Share(replica)
		check(t, err)
		t.Cleanup(func() { check(t, release()) })
		volumes[volume] = true
	}
	if left := must(os.ReadDir(filepath.Join(path, "uploads"))); len(volumes) != 1 || len(left) != 2 || left[0].Name() != "a" {
		t.Errorf("volumes %v, uploads %v", volumes, left)
	}
	_, err = must(Open(path)).Claim()
	refused(t, err, "--database")
	refused(t, must(Open(path)).RevokeToken("ada"), "--database")
}

func TestNames(t *testing.T) {
	for name, valid := range map[string]bool{
		"ada": true, "Agent-7_b.c@example.org": true, strings.Repeat("a", 64): true,
		"": false, ".": false, "..": false, "-": false, "a/b": false, "a b": false, "a\n": false, "é": false, strings.Repeat("a", 65): false,
	} {
		if err := checkName(name); (err == nil) != valid {
			t.Errorf("checkName(%q) = %v", name, err)
		}
	}
}

func TestUnreadableRecordsAreRefused(t *testing.T) {
	dir := serving(t, t.TempDir())
	check(t, os.Mkdir(filepath.Dir(dir.usagePath("ada")), 0o700))
	readers := map[string]func() error{
		dir.MarkerPath():     func() error { _, err := Create(dir.Path()); return err },
		dir.tokensPath():     func() error { _, err := dir.CurrentTokens(); return err },
		dir.usagePath("ada"): func() error { damage, _ := dir.LoadUsers("ada"); return damage["ada"] },
		dir.switchesPath():   func() error { _, err := dir.Claim(); return err },
	}
	for path, read := range readers {
		for content, want := range map[string]string{`{"version": 2}`: "upgrade gate", `{}`: "no format version", ``: "not as gate wrote it"} {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if err := read(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s holding %q: %v", path, content, err)
			}
		}
	}
}
