package driver

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

func TestBytecodeIsCachedMendedAndPruned(t *testing.T) {
	python, err := runner.FindPython(t.Context(), "", runner.IsolationConfined)
	if err != nil {
		t.Fatal(err)
	}
	python.CacheDir = ""
	if program := For(t.Context(), python, runner.IsolationConfined); program.Script != asSource().Script {
		t.Errorf("without a cache the script is %s", program.Script)
	}

	python.CacheDir = t.TempDir()
	path, err := cachePath(python)
	if err != nil {
		t.Fatal(err)
	}
	for n := range maxCachedFiles + 5 {
		stale := filepath.Join(python.CacheDir, fmt.Sprint("driver-", n))
		if err := errors.Join(os.WriteFile(stale, nil, 0o600), os.Chtimes(stale, time.Time{}, time.Unix(1, 0))); err != nil {
			t.Fatal(err)
		}
	}
	for _, state := range []string{"missing", "cut short"} {
		program := For(t.Context(), python, runner.IsolationConfined)
		cached, _ := os.ReadFile(path)
		if program.Script == asSource().Script || !bytes.HasSuffix(cached, program.Files[program.Script]) {
			t.Fatalf("%s: the script is %s, and the cache has %d bytes", state, program.Script, len(cached))
		}
		if err := os.Truncate(path, int64(len(cached)/2)); err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := os.ReadDir(python.CacheDir); len(left) != maxCachedFiles {
		t.Errorf("the cache holds %d files", len(left))
	}
}
