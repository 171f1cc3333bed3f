//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// unfinished leaves a draft that has removed the file "a", by failing to examine the workspace.
func unfinished(t *testing.T) (store Store, dir string) {
	store, dir = Store{Dir: t.TempDir(), MaxBytes: 1 << 30, MaxAge: 1 << 62}, t.TempDir()
	config := Config{Store: store, Hold: func(*os.File) error { return nil }}
	config.Workspace = dir
	w, err := New(config, Stretch{Action: Run, Quota: unlimited})
	if err = errors.Join(err, store.Prepare(), os.WriteFile(dir+"/a", []byte("old"), 0o644)); err != nil {
		t.Fatal(err)
	}
	if err := w.Remove("a", func() error { return os.Remove(dir + "/a") }); err != nil {
		t.Fatal(err)
	}
	w.Close()
	if _, err := w.End(false, unlimited, 0); !errors.Is(err, errUnexamined) {
		t.Fatal(err)
	}
	return store, dir
}

func TestOldFilesOutlastAFailureToExamineTheWorkspace(t *testing.T) {
	store, dir := unfinished(t)
	if _, err := store.Recover(dir); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, dir, map[string]string{"a": "old"})
}

func TestADraftWaitsForAWorkspaceThatWasMoved(t *testing.T) {
	store, dir := unfinished(t)
	moved := t.TempDir() + "/moved"
	if err := os.Rename(dir, moved); err != nil {
		t.Fatal(err)
	}
	for _, place := range []string{filepath.Dir(dir), moved} {
		if _, err := store.Recover(place); err != nil {
			t.Fatal(err)
		}
	}
	wantFiles(t, moved, map[string]string{"a": "old"})
}
