//go:build linux

package gate_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gate/gate/gate"
)

func inputs(name, value string) map[string]json.RawMessage {
	return map[string]json.RawMessage{name: []byte(value)}
}

func newREPL(t *testing.T, options gate.Options) (*gate.REPL, string) {
	t.Helper()
	g, workspace := newRunner(t, options, nil)
	repl, err := g.NewREPL(gate.REPLOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return repl, workspace
}

func wantValue(t *testing.T, repl *gate.REPL, code, want string) {
	t.Helper()
	if run := mustRun(t, repl, gate.Request{Code: code}).Run; string(run.Value) != want {
		t.Errorf("%q gave %s, want %s\n%s", code, run.Value, want, run.Stderr)
	}
}

func wantDenied(t *testing.T, repl *gate.REPL, request gate.Request) {
	t.Helper()
	result, err := repl.Run(t.Context(), request)
	if err != nil || result.Verdict != gate.Deny || result.Run != nil {
		t.Errorf("%q: got %+v, %v; want a denial", request.Code, result, err)
	}
}

func TestREPLKeepsState(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Python: python}})
		wantStdout(t, mustRun(t, repl, gate.Request{Code: "def f(n): return 12 // n\nprint('one', end='')"}), "one")
		result := mustRun(t, repl, gate.Request{Code: "x = 3\nf(0)"})
		wantStdout(t, result, "")
		if run := result.Run; run.ExitCode != 1 || run.Exception.Line != 2 || !strings.Contains(run.Stderr, "\"<step 1>\", line 1, in f\n    def f(n)") {
			t.Errorf("got %+v", run)
		}
		if run := mustRun(t, repl, gate.Request{Code: "exit(3)"}).Run; run.ExitCode != 3 || run.StateLost {
			t.Errorf("got %+v", run)
		}
		wantValue(t, repl, "f(x)", "4")
	})
}

func TestREPLJudgesWithEarlierSteps(t *testing.T) {
	repl, _ := newREPL(t, gate.Options{})
	wantValue(t, repl, "import os as o; size = 10**9; text = '1'", "")
	wantDenied(t, repl, gate.Request{Code: "o = None; import ctypes"})
	wantDenied(t, repl, gate.Request{Code: "o.system('true')"})
	wantDenied(t, repl, gate.Request{Code: "[0] * size"})

	mustRun(t, repl, gate.Request{Code: "1 / 0; o = None"})
	wantDenied(t, repl, gate.Request{Code: "o.system('true')"})

	wantValue(t, repl, "eval(text)", "1")
	wantDenied(t, repl, gate.Request{Code: "eval(text)", Inputs: inputs("text", `"2"`)})

	wantValue(t, repl, "open('h.py', 'w').write('import ctypes')", "13")
	wantDenied(t, repl, gate.Request{Code: "import h"})
	wantValue(t, repl, "open('h.py', 'w').write('X = 1')", "5")
	wantValue(t, repl, "import h; h.X", "1")

	if result, err := repl.Check(t.Context(), gate.Request{Code: "o.system('true')"}); err != nil || result.Verdict != gate.Deny {
		t.Errorf("Check: got %+v, %v", result, err)
	}
	if err := repl.Reset(); err != nil {
		t.Fatal(err)
	}
	if run := mustRun(t, repl, gate.Request{Code: "o.system"}).Run; run.Exception.Type != "NameError" {
		t.Errorf("after Reset: got %+v", run)
	}
}

func TestREPLTimeoutKeepsStateIfItCan(t *testing.T) {
	t.Parallel()
	repl, _ := newREPL(t, gate.Options{})
	wantValue(t, repl, "import signal, time; x = 1", "")
	slow := gate.Request{Code: "print('partial')\ntime.sleep(t)", Inputs: inputs("t", "20"), Limits: gate.Limits{Timeout: time.Second}}
	result := mustRun(t, repl, slow)
	wantStdout(t, result, "partial\n")
	wantFeedback(t, result, "line 2", "--timeout", "state was kept")
	wantValue(t, repl, "x", "1")

	slow.Code = "signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(t)"
	result = mustRun(t, repl, slow)
	if result.Run.Status != gate.StatusTimeout || !result.Run.StateLost {
		t.Errorf("got %+v", result.Run)
	}
	wantFeedback(t, result, "state was lost")
	wantValue(t, repl, "'x' in dir()", "false")
}

func TestREPLInterruptAndClose(t *testing.T) {
	repl, _ := newREPL(t, gate.Options{})
	sleep := func(end func()) *gate.Run {
		streams := gate.Streams{Stdout: &cancelOnWrite{cancel: end}}
		return mustRun(t, repl, gate.Request{Code: "import time; x = 1; print('up'); time.sleep(20)", Streams: streams}).Run
	}
	if run := sleep(repl.Interrupt); run.Status != gate.StatusCancelled || run.StateLost {
		t.Errorf("interrupted: got %+v", run)
	}
	repl.Interrupt()
	wantValue(t, repl, "x", "1")
	if run := sleep(func() { go repl.Close() }); run.Status != gate.StatusCancelled {
		t.Errorf("closed: got %+v", run)
	}
	if _, err := repl.Run(t.Context(), gate.Request{}); !errors.Is(err, gate.ErrClosed) {
		t.Errorf("after Close: error %v", err)
	}
}

func TestREPLStartsFreshAfterACrash(t *testing.T) {
	repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Prelude: "base = 7"}})
	if run := mustRun(t, repl, gate.Request{Code: "import os; base = 0; os._exit(5)"}).Run; run.ExitCode != 5 || !run.StateLost {
		t.Errorf("got %+v", run)
	}
	wantValue(t, repl, "base", "7")
}

func TestNothingRunsBetweenSteps(t *testing.T) {
	repl, workspace := newREPL(t, gate.Options{})
	mustRun(t, repl, gate.Request{Code: `
import threading, time
log = open("ticks", "wb", buffering=0)
def tick():
    for _ in range(5000):
        log.write(b".")
        time.sleep(0.002)
threading.Thread(target=tick, daemon=True).start()`})
	ticks := func() int64 {
		info, err := os.Stat(filepath.Join(workspace, "ticks"))
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	before := ticks()
	time.Sleep(200 * time.Millisecond)
	if after := ticks(); after > before+1 { // a write may have been under way
		t.Errorf("the thread ticked %d times between steps", after-before)
	}
	before = ticks()
	mustRun(t, repl, gate.Request{Code: "seen = log.tell()\nwhile log.tell() == seen: time.sleep(0.01)"})
	if ticks() == before {
		t.Error("the thread did not go on in the next step")
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q: %v", filepath.Base(path), got, want, err)
	}
}

func TestREPLExitsAsPythonDoes(t *testing.T) {
	const code = `
import atexit, gzip, zipfile
plain = open("plain", "w"); plain.write("a")
packed = gzip.open("packed", "wt"); packed.write("b")
archive = zipfile.ZipFile("archive", "w"); archive.writestr("name", "c")
open("late.py", "w").write("WORD = 'bye'")
atexit.register(lambda: print(__import__("late").WORD) or plain.write("z"))
raise SystemExit(3)`
	const read = `
import gzip, zipfile
print(open("plain").read(), gzip.open("packed").read(), zipfile.ZipFile("archive").read("name"))`
	forEachPython(t, func(t *testing.T, python string) {
		for _, preload := range [][]string{nil, {"colorsys"}} {
			repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Python: python, Preload: preload}})
			mustRun(t, repl, gate.Request{Code: code})
			exit, err := repl.Exit()
			if err != nil || exit.ExitCode != 0 || exit.Stdout != "bye\n" || exit.Stderr != "" || len(exit.Changes) != 3 {
				t.Fatalf("preload %q: got %+v, %v", preload, exit, err)
			}
			wantStdout(t, mustRun(t, repl, gate.Request{Code: read}), "az b'b' b'c'\n")
		}
	})
}

func TestEveryOrderlyEndFlushesFiles(t *testing.T) {
	for name, end := range map[string]func(*gate.Gate, *gate.REPL) error{
		"Reset":      func(_ *gate.Gate, r *gate.REPL) error { return r.Reset() },
		"Close":      func(_ *gate.Gate, r *gate.REPL) error { return r.Close() },
		"Gate.Close": func(g *gate.Gate, _ *gate.REPL) error { return g.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			log := filepath.Join(t.TempDir(), "audit.jsonl")
			g, workspace := newRunner(t, gate.Options{Run: gate.RunOptions{Audit: log}}, nil)
			repl, err := g.NewREPL(gate.REPLOptions{})
			if err != nil {
				t.Fatal(err)
			}
			ended := make(chan error, 1)
			duringTheStep := sync.OnceFunc(func() { go func() { ended <- end(g, repl) }() })
			mustRun(t, repl, gate.Request{
				Code:    "import time; f = open('out', 'w'); f.write('x'); print('up'); time.sleep(20)",
				Streams: gate.Streams{Stdout: &cancelOnWrite{cancel: duringTheStep}},
			})
			if err := <-ended; err != nil {
				t.Error(err)
			}
			wantFile(t, filepath.Join(workspace, "out"), "x")
			if records := auditRecords(t, log); records[len(records)-1].Action != "exit" {
				t.Errorf("the log ends with %+v", records[len(records)-1])
			}
		})
	}
}

func TestREPLExitHasADeadline(t *testing.T) {
	t.Parallel()
	repl, workspace := newREPL(t, gate.Options{Limits: gate.Limits{Timeout: time.Second}, Run: gate.RunOptions{WarnOnly: true}})
	mustRun(t, repl, gate.Request{Code: "import threading, time; f = open('out', 'w'); f.write('x'); threading.Thread(target=time.sleep, args=[20]).start()"})
	if exit, err := repl.Exit(); err != nil || exit.Status != gate.StatusTimeout || !strings.Contains(exit.Ending(), "did not finish") {
		t.Errorf("got %+v, %v", exit, err)
	}
	wantFile(t, filepath.Join(workspace, "out"), "x")
}

func TestREPLKillRunsNothingMore(t *testing.T) {
	repl, workspace := newREPL(t, gate.Options{})
	mustRun(t, repl, gate.Request{Code: "import atexit; f = open('out', 'w'); atexit.register(f.write, 'x')"})
	repl.Kill()
	if exit, err := repl.Exit(); exit != nil || err != nil {
		t.Errorf("after Kill: got %+v, %v", exit, err)
	}
	wantFile(t, filepath.Join(workspace, "out"), "")
	wantValue(t, repl, "'f' in dir()", "false")
}

func TestAnInterruptedStepNamesItsChangesAndCanBeUndone(t *testing.T) {
	g, workspace := newRunner(t, gate.Options{}, map[string]string{"data": "old"})
	repl, err := g.NewREPL(gate.REPLOptions{})
	if err != nil {
		t.Fatal(err)
	}
	result := mustRun(t, repl, gate.Request{
		Code:    "import time, pathlib; pathlib.Path('data').write_text('new'); print('up'); time.sleep(20)",
		Streams: gate.Streams{Stdout: &cancelOnWrite{cancel: repl.Interrupt}},
	})
	wantFeedback(t, result, "data", "gate undo "+result.Run.History, "state was kept")
	wantFile(t, filepath.Join(workspace, "data"), "new")
	history, err := g.History("")
	if err == nil {
		_, err = history.Undo(result.Run.History)
	}
	if err != nil {
		t.Fatal(err)
	}
	wantFile(t, filepath.Join(workspace, "data"), "old")
}
