package driver

import (
	"bytes"
	"os"
	"testing"

	"github.com/gate/gate/runner"
)

func TestBytecodeIsCachedAndMended(t *testing.T) {
	python, err := runner.FindPython(t.Context(), "", runner.IsolationConfined)
	if err != nil {
		t.Fatal(err)
	}
	python.CacheDir = ""
	if program := For(t.Context(), python, runner.IsolationConfined); program.Script != Source().Script {
		t.Errorf("without a cache the script is %s", program.Script)
	}

	python.CacheDir = t.TempDir()
	path, err := cachePath(python)
	if err != nil {
		t.Fatal(err)
	}
	for _, state := range []string{"missing", "cut short"} {
		program := For(t.Context(), python, runner.IsolationConfined)
		cached, _ := os.ReadFile(path)
		if program.Script == Source().Script || !bytes.HasSuffix(cached, program.Files[program.Script]) {
			t.Fatalf("%s: the script is %s, and the cache has %d bytes", state, program.Script, len(cached))
		}
		if err := os.Truncate(path, int64(len(cached)/2)); err != nil {
			t.Fatal(err)
		}
	}
}
