//go:build linux

package gate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

func newPool(t *testing.T, files map[string]string) (*gate.Gate, string) {
	t.Helper()
	// Importing "this" prints a poem, which must not reach any run's output.
	g, workspace := newRunner(t, gate.Options{Run: gate.RunOptions{Preload: []string{"colorsys", "this"}, WarnOnly: true}}, files)
	if err := g.Warm(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	return g, workspace
}

func TestPooledSandboxesAreUsedOnce(t *testing.T) {
	g, _ := newPool(t, nil)
	for range 4 {
		const code = "import sys; m = sys.modules['colorsys']; print(hasattr(m, 'used')); m.used = True"
		wantStdout(t, mustRun(t, g, gate.Request{Code: code}), "False\n")
	}
}

func TestPooledSandboxSeesTheWorkspaceAsTheRunBegins(t *testing.T) {
	g, workspace := newPool(t, map[string]string{"changed": "old", "deleted": ""})
	putFile(t, filepath.Join(workspace, "changed"), "new")
	putFile(t, filepath.Join(workspace, "h.py"), "X = 1")
	if err := os.Remove(filepath.Join(workspace, "deleted")); err != nil {
		t.Fatal(err)
	}
	const code = "import os, h; print(sorted(os.listdir()), open('changed').read()); open('made', 'w').close()"
	wantStdout(t, mustRun(t, g, gate.Request{Code: code}), "['changed', 'h.py'] new\n")
	wantStdout(t, mustRun(t, g, gate.Request{Code: code}), "['changed', 'h.py', 'made'] new\n")
}

func TestPoolServesEachWorkspaceItsOwnFiles(t *testing.T) {
	g, _ := newPool(t, nil)
	folders := map[string]string{}
	for _, name := range []string{"a", "b", "c"} {
		folders[name] = folderWith(t, map[string]string{"name": name})
	}
	for _, name := range []string{"a", "b", "c", "c", "a"} {
		wantStdout(t, mustRun(t, g, gate.Request{Code: "print(open('name').read())", Workspace: folders[name]}), name+"\n")
	}
}

func TestPooledRunFinishesWhatWasLeftOpen(t *testing.T) {
	g, workspace := newPool(t, nil)
	mustRun(t, g, gate.Request{Code: `
import colorsys, gzip, zipfile
plain = open("plain", "w"); plain.write("a")
colorsys.kept = open("kept", "w"); colorsys.kept.write("b")
packed = gzip.open("packed", "wt"); packed.write("c")
archive = zipfile.ZipFile("archive", "w"); archive.writestr("name", "d")`})
	wantStdout(t, mustRun(t, g, gate.Request{Workspace: workspace, Code: `
import gzip, zipfile
print(open("plain").read(), open("kept").read(), gzip.open("packed").read(), zipfile.ZipFile("archive").read("name"))`}), "a b b'c' b'd'\n")
}

func TestPreloadNeverComesFromTheWorkspace(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Preload: []string{"local"}}}, map[string]string{"local.py": ""})
	if err := g.Warm(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "cannot preload local: ModuleNotFoundError") {
		t.Errorf("error %v", err)
	}
}

func TestForkedRunsDrawTheirOwnNumbers(t *testing.T) {
	python := os.Getenv("GATE_TEST_DATA_PYTHON")
	if python == "" {
		t.Skip("needs GATE_TEST_DATA_PYTHON, an interpreter with numpy and scikit-learn")
	}
	preload := []string{"numpy.random", "sklearn.linear_model"}
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: python, Preload: preload}}, nil)
	if err := g.Warm(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	const code = `
import concurrent.futures, joblib, numpy, random
square = numpy.ones((300, 300))
with concurrent.futures.ThreadPoolExecutor(2) as threads: assert all((each == 300).all() for each in threads.map(square.dot, [square] * 2))
assert joblib.Parallel(2)(joblib.delayed(abs)(-i) for i in range(3)) == [0, 1, 2]
print(hash("shared"), random.random(), numpy.random.rand())`
	first := strings.Fields(mustRun(t, g, gate.Request{Code: code}).Run.Stdout)
	second := strings.Fields(mustRun(t, g, gate.Request{Code: code}).Run.Stdout)
	if len(first) != 3 || len(second) != 3 || first[0] != second[0] || first[1] == second[1] || first[2] == second[2] {
		t.Errorf("want one hash seed and fresh numbers: %q, %q", first, second)
	}
}
