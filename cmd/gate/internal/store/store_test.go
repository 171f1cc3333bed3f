package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func create(t *testing.T) *Folder {
	t.Helper()
	dir, err := Create(filepath.Join(t.TempDir(), "state"))
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCurrentTokensFollowAddAndRevoke(t *testing.T) {
	dir := create(t)
	var earlier string
	for range 20 {
		secret, err := dir.AddToken("ada", RoleAdmin)
		if err != nil {
			t.Fatal(err)
		}
		set, err := dir.CurrentTokens()
		if token, ok := set.Find(secret); err != nil || !ok || token.Name != "ada" || token.Role != RoleAdmin {
			t.Fatalf("Find = %v, %v (%v)", token, ok, err)
		}
		if _, ok := set.Find(earlier); ok {
			t.Fatal("a revoked token still works")
		}
		if stored, _ := os.ReadFile(dir.tokensPath()); strings.Contains(string(stored), secret) {
			t.Fatal("the secret is stored")
		}
		if err := dir.RevokeToken("ada"); err != nil {
			t.Fatal(err)
		}
		earlier = secret
	}
}

func TestConcurrentEditsLoseNoToken(t *testing.T) {
	dir := create(t)
	var editors sync.WaitGroup
	for i := range 16 {
		editors.Go(func() {
			if _, err := dir.AddToken(fmt.Sprint("user", i), RoleUser); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	if tokens, err := dir.Tokens(); len(tokens) != 16 {
		t.Errorf("%d tokens, %v", len(tokens), err)
	}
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
	dir := create(t)
	release, err := dir.Claim()
	if err != nil {
		t.Fatal(err)
	}
	_ = release()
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
