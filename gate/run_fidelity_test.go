//go:build linux

package gate_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/gate"
)

// forEachPython runs test with python3, and with the other interpreters where they are known.
func forEachPython(t *testing.T, test func(t *testing.T, python string)) {
	t.Run("python3", func(t *testing.T) { test(t, "python3") })
	t.Run("versions", func(t *testing.T) {
		pythons := filepath.SplitList(os.Getenv("GATE_TEST_PYTHONS"))
		if len(pythons) == 0 {
			t.Skip("GATE_TEST_PYTHONS does not list interpreters")
		}
		for _, python := range pythons {
			t.Run(filepath.Base(filepath.Dir(filepath.Dir(python))), func(t *testing.T) {
				t.Parallel()
				test(t, python)
			})
		}
	})
}

// These harmless programs must give the same output and exit code as under plain Python.
var likePlainPython = map[string]string{
	"globals": `
"""The docstring."""
import sys, __main__
print(__name__, __file__, __doc__, __spec__, __package__, sys.argv, sys.path[0], sorted(dir()))
print(vars(__main__).keys() == globals().keys(), open("helper.py").name)`,
	"traceback": `
import helper
try:
    {}["key"]
except KeyError as error:
    helper.fail()`,
	"caught traceback": `
import traceback, helper
try:
    helper.fail()
except ValueError:
    traceback.print_exc()`,
	"mocks": `
import importlib, sys
from unittest import mock
with mock.patch("os.stat") as stat, mock.patch("os.path.abspath") as abspath:
    with mock.patch("builtins.open", mock.mock_open(read_data="mocked")) as opened:
        print(open("absent").read(), importlib.import_module(sys.argv[0][:0] + "".join(reversed("repleh"))).__name__)
print(opened.call_count, stat.call_count, abspath.call_count)`,
	"finalisers": `
class Resource:
    def __init__(self, name): self.name = name
    def __del__(self): print(LABEL, self.name)
first, second = Resource("first"), Resource("second")
LABEL = "released"`,
	"suspended generator": `
def work():
    try: yield
    finally: print(LABEL)
pending = work()
next(pending)
LABEL = "closed"`,
	"own tracer": `
import sys
def show(): print("shown")
sys.settrace(lambda frame, event, _: print(event, frame.f_code.co_name))
show()
done = sys.settrace(None)`,
	"own write": `
import sys
write, seen = sys.stdout.write, []
sys.stdout.write = lambda text: seen.append(text) or write(text)
for _ in range(3000): print()
print(len(seen))`,
	"flushed bytes": `
import os, sys
write, flush = sys.stdout.buffer.write, sys.stdout.buffer.flush
for _ in range(1100): write(b"\n"); flush()
print("end", flush=True)
os._exit(0)`,
	"built-ins in a worker": `
import builtins, multiprocessing
builtins.translate = str.upper
def work(): print(translate("worker"))
if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=work)
    worker.start(); done = worker.join()`,
	"failing import": "import broken",
	"missing import": "import no_such_module",
	"misspelt name":  "value = 1\nprint(valeu)",
	"own excepthook": `
import sys, traceback
sys.excepthook = lambda kind, error, tb: print([frame.name for frame in traceback.extract_tb(tb)])
1 / 0`,
	"source": `
import inspect, helper
class A:
    def f(self): pass
print(inspect.getsource(A), inspect.getsource(helper.fail), helper.__file__, helper.__spec__.name)`,
	"exit": `
import atexit, sys, threading
class Noisy:
    def __del__(self): print("finalised", threading.__name__)
noisy = Noisy()
atexit.register(print, "at exit")
threading.Timer(0.05, print, ["thread"]).start()
sys.exit("the reason")`,
	"exit code":          "raise SystemExit(259)",
	"keyboard interrupt": "raise KeyboardInterrupt",
	"pickle": `
import dataclasses, pickle
@dataclasses.dataclass
class Point:
    x: "int"
print(pickle.loads(pickle.dumps(Point(1))))`,
	"package":        "from pkg import sub; import space.part; print(sub.VALUE, sub.__package__, space.part.__name__)",
	"warning":        "import warnings\nwarnings.warn('careful')",
	"syntax warning": "x = 1\nprint(x is 1)",
	"no tracer":      "import sys; print(sys.gettrace(), sys.getprofile())",
}

func TestRunIsLikePlainPython(t *testing.T) {
	files := map[string]string{
		"helper.py": "def fail():\n    raise ValueError('from helper')\n", "broken.py": "x = 1\nx / 0\n",
		"pkg/__init__.py": "BASE = 1\n", "pkg/sub.py": "from . import BASE\nVALUE = BASE + 1\n", "space/part.py": "",
	}
	forEachPython(t, func(t *testing.T, python string) {
		options := gate.Options{Run: gate.RunOptions{Python: python, WarnOnly: true}}
		cold, workspace := newRunner(t, options, files)
		options.Run.Preload, options.Run.PoolSize = []string{"colorsys"}, -1
		preloading, _ := newRunner(t, options, nil)
		for name, code := range likePlainPython {
			script := filepath.Join(workspace, "main.py")
			putFile(t, script, code+"\n")
			want := runPlainPython(t, python, script)
			for _, way := range []struct {
				name string
				gate *gate.Gate
				bare bool
			}{{"bare", cold, true}, {"reporting", cold, false}, {"preloaded", preloading, false}} {
				request := gate.Request{Path: script, Code: code + "\n", Args: []string{"arg"}, Workspace: workspace, Bare: way.bare}
				run := mustRun(t, way.gate, request).Run
				if diff := cmp.Diff(want, behaviour{run.Stdout, run.Stderr, run.ExitCode}); diff != "" {
					t.Errorf("%s, %s (-plain +gate):\n%s", name, way.name, diff)
				}
			}
		}
	})
}

type behaviour struct {
	Stdout, Stderr string
	ExitCode       int
}

func runPlainPython(t *testing.T, python, script string) behaviour {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(python, "-B", script, "arg")
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(script), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	code := cmd.ProcessState.ExitCode()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		code = 128 + int(status.Signal())
	}
	return behaviour{stdout.String(), stderr.String(), code}
}

func TestBareRunImportsNothingMore(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		const code = "import sys; print(sorted(m for m in sys.modules if m.split('.')[0] not in ('gate_driver', 'zipimport', 'sitecustomize')))"
		g, workspace := newRunner(t, gate.Options{Run: gate.RunOptions{Python: python, WarnOnly: true}}, map[string]string{"main.py": code})
		want := runPlainPython(t, python, filepath.Join(workspace, "main.py"))
		wantStdout(t, mustRun(t, g, gate.Request{Code: code, Bare: true}), want.Stdout)
	})
}

func TestTracebacksShowTheJudgedText(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		g, workspace := newRunner(t, gate.Options{Run: gate.RunOptions{Python: python}}, map[string]string{"main.py": "other\ntext\nhere\n"})
		const code = "import inspect\ndef f(): return 1 / 0\nprint(inspect.getsource(f), end=''); f()"
		for _, path := range []string{"", gate.PathStdin, gate.PathCommand, filepath.Join(workspace, "main.py")} {
			result := mustRun(t, g, gate.Request{Path: path, Code: code, Bare: true})
			wantStdout(t, result, "def f(): return 1 / 0\n")
			if stderr := result.Run.Stderr; !strings.Contains(stderr, "line 2, in f\n    def f(): return 1 / 0\n") || strings.Count(stderr, "File ") != 2 {
				t.Errorf("path %q:\n%s", path, stderr)
			}
		}
	})
}
