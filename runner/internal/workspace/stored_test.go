//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// storedHistory copies the frozen sample of version 1, and makes a workspace with these files.
func storedHistory(t *testing.T, files map[string]string) (Store, string) {
	store, workspace := Store{Dir: t.TempDir(), MaxBytes: 1 << 30, MaxAge: 1 << 62}, t.TempDir()
	err := os.CopyFS(store.Dir, os.DirFS("../../../testdata/stored/v1/history"))
	for name, content := range files {
		name = workspace + "/" + name
		err = errors.Join(err, os.WriteFile(name, []byte(content), 0o644), os.Chmod(name, 0o644), os.Chtimes(name, time.Time{}, time.Unix(1100000000, 0)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return store, workspace
}

func wantFiles(t *testing.T, workspace string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	entries, _ := os.ReadDir(workspace)
	for _, entry := range entries {
		content, _ := os.ReadFile(workspace + "/" + entry.Name())
		got[entry.Name()] = string(content)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the workspace differs (-want +got):\n%s", diff)
	}
}

func TestStoredEntryIsUndone(t *testing.T) {
	store, workspace := storedHistory(t, map[string]string{"changed.txt": "new\n", "made.txt": "made\n"})
	entry := store.shelf()[0].dir
	if err := os.Rename(entry, strings.Replace(entry, digest("/project"), digest(workspace), 1)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := (History{Store: store, Workspace: workspace}).Undo("3lplv2es", Terms{}); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, workspace, map[string]string{"changed.txt": "old\n", "deleted.txt": "gone\n"})
}

func TestStoredJournalIsRolledBack(t *testing.T) {
	store, workspace := storedHistory(t, map[string]string{"changed.txt": "half"})
	d := &draft{store: store, stop: func() {}}
	d.dir = store.Dir + "/open/zhmqtfdl"
	files, err := openTree(workspace)
	if err = errors.Join(err, d.openFiles(0)); err != nil {
		t.Fatal(err)
	}
	defer files.close()
	replay, err := d.readLog()
	if err != nil {
		t.Fatal(err)
	}
	j := newJournal(files, d.contents(), d.write)
	if replay(j); d.takeBack(j) != nil {
		t.Fatal("the rollback failed")
	}
	wantFiles(t, workspace, map[string]string{"changed.txt": "new\n"})
}
