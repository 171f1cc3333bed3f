//go:build linux

package gate_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gate/gate/gate"
)

// observe runs steps in one REPL. Each is followed by words that its observation must hold.
func observe(t *testing.T, python string, steps ...string) {
	t.Helper()
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: python}}, nil)
	repl, err := g.NewREPL(gate.REPLOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(steps); i += 2 {
		result, err := repl.Run(t.Context(), gate.Request{Code: steps[i]})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Observation; !strings.Contains(got+"$", steps[i+1]) || len(got) > 16000 || !utf8.ValidString(got) {
			t.Errorf("%q: got %d bytes without %q:\n%.3000s", steps[i], len(got), steps[i+1], got)
		}
	}
}

func TestObservation(t *testing.T) {
	observe(t, "",
		"import os, sys\nprint('hi')\n6 * 7", "The code ran to its end.\n\nOutput:\nhi\n\nValue:\n42$",
		"print('a', end=' ')\nprint('b', file=sys.stderr)\nprint('c')", "Output:\na \nb\nc$",
		"for i in range(101): print(f'\\r\\033[32m{i}%\\033[0m', end='', file=sys.stderr)", "Output:\n100%$",
		"sys.exit('bad column')", "the message: bad column",
		"for i in range(9000): print('row é', i)\n1 / 0", "ZeroDivisionError: division by zero$",
		"raise ValueError('word ' * 20000)", "more characters)",
		"import jsom", "nothing can be installed in the sandbox; similar modules that are there: json",
		"%pip install rich", "Nothing can be installed",
		"open('a.txt', 'w').write('abc')", "Files:\n- created: \"a.txt\" (3 B)$",
		"for i in range(300): open(f'{i}.txt', 'w').close()", "more$",
		"os.write(1, b'caf\\xe9\\0')", "Output:\ncaf\\xe9\n",
		"# /// script\n# dependencies = ['absent']\n# ///\n1", `header asks for "absent" (not installed)`,
	)
}

func TestNotebookHabits(t *testing.T) {
	pythons := filepath.SplitList(os.Getenv("GATE_TEST_PYTHONS"))
	if len(pythons) == 0 {
		pythons = []string{""}
	}
	for _, python := range []string{pythons[0], pythons[len(pythons)-1]} {
		observe(t, python,
			"```python\nimport asyncio, io, logging, os, sys\n1 / 0\n```", "failed at line 3",
			"```python\n%time os.system('true')\n```", "line 2 (process-spawn)",
			"%%time\n%time 6 * 7", "without %%time and %time",
			"await asyncio.sleep(0)\ntask = asyncio.ensure_future(asyncio.sleep(0.01, 'late'))", "ran to its end",
			"await task", "Value:\n'late'",
			"task = asyncio.create_task(asyncio.sleep(0, 'soon'))\nawait task", "Value:\n'soon'",
			"sys.exit(True)", "exited with code 1.",
			"await asyncio.sleep(0)\nawait 5", "Traceback (most recent call last):\n  File \"<step",
			"async with asyncio.Lock(): os.system('true')", "process-spawn",
			"asyncio.run(asyncio.sleep(0, 'plain'))", "'plain'",
			"class Page:\n  def _repr_html_(self): return '<b>'\ndisplay([1], 'text')\nPage()", "shown: figure-1.html",
			"sys.stdout = sys.stderr = io.StringIO()\nprint('hidden')\n1 / 0", "Output:\nTraceback",
			"logging.basicConfig(stream=sys.stdout)\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint(1)", "Output:\n1",
			"sys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nlogging.error(2)", "Output:\nERROR:root:2$",
			"sys.stdout = io.TextIOWrapper(sys.stdout.detach())\nprint(3)\nsys.stderr.close()", "Output:\n3",
			"print(4)\nprint(5, file=sys.stderr)\nsys.stdout = open(1, 'w')\nos.close(2)", "Output:\n4\n5",
			"print(6)\nos.dup2(os.open('log', os.O_WRONLY | os.O_CREAT), 1)", "Output:\n6",
			"print(7)\nprint(8, file=sys.stderr)", "Output:\n7\n8",
		)
	}
}

func TestAnInterruptedAwaitDoesNotGoOn(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	repl, _ := g.NewREPL(gate.REPLOptions{})
	if err := repl.Bind(t.Context(), gate.Request{Inputs: map[string]json.RawMessage{"n": []byte("1")}}); err != nil {
		t.Fatal(err)
	}
	code := "import asyncio\ngo = asyncio.Event()\nprint()\nawait go.wait()\nn = 2"
	interruptSoon := sync.OnceFunc(func() { time.AfterFunc(50*time.Millisecond, repl.Interrupt) })
	first, err := repl.Run(t.Context(), gate.Request{Code: code, OnOutput: func(gate.Output) { interruptSoon() }})
	if err != nil || first.Run.Status != gate.StatusCancelled {
		t.Fatalf("%+v, %v", first, err)
	}
	second, err := repl.Run(t.Context(), gate.Request{Code: "go.set()\nawait asyncio.sleep(0.01)\nn"})
	if err != nil || string(second.Run.Value) != "1" {
		t.Errorf("%+v, %v", second, err)
	}
}

func TestOutputOfFinalisersIsKept(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	run := mustRun(t, g, gate.Request{Code: "import sys\nclass A:\n  def __del__(self): sys.stderr.write('last words')\na = A()"}).Run
	if run.Stderr != "last words" {
		t.Errorf("stderr is %q", run.Stderr)
	}
}

func TestNamesThatAreNotUTF8StayApart(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	run := mustRun(t, g, gate.Request{Code: "import os\nfor n in b'\\xe8', b'\\xe9': open(n, 'w').close()\nsorted(os.listdir())"}).Run
	if string(run.Value) != `["\\udce8","\\udce9"]` || run.Files[0].Path != `\xe8` || run.Changes[1].Path != `\xe9` {
		t.Errorf("%s, %+v, %+v", run.Value, run.Files, run.Changes)
	}
}
