//go:build linux

package gate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// deniedModule is harmless, and shows it if it runs.
const deniedModule = `"print('UNJUDGED'); import ctypes"`

func TestModulesWrittenAtRunTimeAreJudged(t *testing.T) {
	write := "import pathlib, sys, tempfile\npathlib.Path('h.py').write_text(" + deniedModule + ")\n"
	for name, code := range map[string]string{
		"import": write + "import h",
		"tmp": write + `folder = tempfile.mkdtemp()
pathlib.Path(folder, "t.py").write_text(pathlib.Path("h.py").read_text())
sys.path.append(folder); import t`,
		"loader": write + `import importlib.util
spec = importlib.util.spec_from_file_location("h", "h.py")
spec.loader.exec_module(importlib.util.module_from_spec(spec))`,
		"dots":     write + "import os; sys.path[0] = os.path.dirname(os.__file__) + '/..' * 20 + os.getcwd(); import h",
		"bytecode": write + "import py_compile; py_compile.compile('h.py', 'b.pyc'); import b",
		"zip": write + `import zipfile
with zipfile.ZipFile("a.zip", "w") as archive: archive.write("h.py", "z.py")
sys.path.append("a.zip"); import z`,
		"native": "import pathlib; pathlib.Path('n.so').write_bytes(b'x'); import n",
	} {
		t.Run(name, func(t *testing.T) {
			// The rules that would stop some of these beforehand are off, so that the hook has to.
			levels := map[string]gate.Level{"dynamic-import": gate.LevelOff, "dynamic-code": gate.LevelOff}
			g, _ := newRunner(t, gate.Options{Levels: levels}, nil)
			result := mustRun(t, g, gate.Request{Code: code})
			wantStdout(t, result, "")
			if !strings.Contains(result.Run.Stderr, "ImportError: gate ") || strings.Contains(result.Run.Stderr, "gate_driver") {
				t.Errorf("stderr:\n%s", result.Run.Stderr)
			}
		})
	}
}

func TestHarmlessModuleWrittenAtRunTimeRuns(t *testing.T) {
	g, workspace := newRunner(t, gate.Options{}, nil)
	result := mustRun(t, g, gate.Request{Code: "import pathlib\npathlib.Path('h.py').write_text('X = 5')\nimport h; print(h.X)"})
	wantStdout(t, result, "5\n")
	if len(result.Files) != 2 || result.Files[1].Path != "h.py" || result.Verdict != gate.Allow {
		t.Errorf("files %+v", result.Files)
	}
	if _, err := os.Stat(filepath.Join(workspace, "__pycache__")); err == nil {
		t.Error("__pycache__ was written")
	}
}

func TestJudgedTextIsImportedWhateverTheDiskHolds(t *testing.T) {
	g, workspace := newRunner(t, gate.Options{}, map[string]string{"h.py": "print('cached')", "gone.py": "print('gone')"})
	compile := exec.Command("python3", "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", filepath.Join(workspace, "h.py"))
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	putFile(t, filepath.Join(workspace, "h.py"), "print('judged')")
	result := mustRun(t, g, gate.Request{Code: `
import os, pathlib, time
time.sleep(0.02)
pathlib.Path("h.py").write_text("print('swapped')")
os.remove("gone.py")
import h, gone`})
	wantStdout(t, result, "judged\ngone\n")
	wantFeedback(t, result, "h.py changed after it was judged")
}

func TestScriptOutsideTheWorkspaceImportsItsSiblings(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	outside := folderWith(t, map[string]string{"h.py": "X = 1", "pkg/__init__.py": "", "pkg/a.py": "X = 2", "space/b.py": "X = 3"})
	result := mustRun(t, g, gate.Request{Path: filepath.Join(outside, "main.py"), Code: "import h, pkg.a, space.b; print(h.X, pkg.a.X, space.b.X)"})
	wantStdout(t, result, "1 2 3\n")
}

func TestWorkersRunOnlyJudgedText(t *testing.T) {
	const code = `
import multiprocessing, pathlib, sys

def work(n):
    import h
    try:
        import late
    except ImportError as error:
        return h.NAME, n * scale + offset, str(error).splitlines()[0]

if __name__ == "__main__":
    for name in "main.py", "h.py", "late.py":
        pathlib.Path(name).write_text(` + deniedModule + `)
    for method in sys.argv[1:]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(*pool.apply(work, (2,)))
`
	methods := []string{"fork", "spawn", "forkserver"}
	if probe, _ := newRunner(t, gate.Options{}, nil); mustRun(t, probe, gate.Request{}).Run.Enforcement["host_hidden"] != "hard" {
		methods = methods[:2] // a fork server's socket needs namespaces
	}
	want := strings.Repeat("judged 21 gate denied late.py:\n", len(methods))
	forEachPython(t, func(t *testing.T, python string) {
		for _, path := range []string{"main.py", "", gate.PathCommand} {
			options := gate.Options{Run: gate.RunOptions{Python: python, Prelude: "scale = 10", HostSharedMemory: true}}
			g, workspace := newRunner(t, options, map[string]string{"main.py": code, "h.py": "NAME = 'judged'"})
			if path == "main.py" {
				path = filepath.Join(workspace, path)
			}
			wantStdout(t, mustRun(t, g, gate.Request{Path: path, Code: code, Args: methods, Inputs: inputs("offset", "1")}), want)
		}
	})
}

func TestJoblibWorkersRunOnlyJudgedText(t *testing.T) {
	options := gate.Options{Run: gate.RunOptions{Python: dataPython(t), HostSharedMemory: true}}
	g, _ := newRunner(t, options, map[string]string{"h.py": "def name(): return 'judged'"})
	wantStdout(t, mustRun(t, g, gate.Request{Code: `
import h, joblib, pathlib
pathlib.Path("h.py").write_text("def name(): return 'swapped'")
print(joblib.Parallel(2)(joblib.delayed(h.name)() for _ in range(2)))
try: joblib.Parallel(2)(joblib.delayed(int)("x") for _ in range(2))
except ValueError: print("raised")`}), "['judged', 'judged']\nraised\n")
}

func TestPreludeImportsFromLentFoldersUnjudged(t *testing.T) {
	tools := folderWith(t, map[string]string{"tools.py": "import ctypes\nNAME = 'lent'"})
	prelude := "import sys; sys.path.append('" + tools + "'); import tools"
	options := gate.Options{Run: gate.RunOptions{Read: []string{tools}, Prelude: prelude}}
	g, _ := newRunner(t, options, map[string]string{"tools.py": "NAME = 'workspace'"})
	wantStdout(t, mustRun(t, g, gate.Request{Code: "print(tools.NAME)"}), "lent\n")
}
