//go:build linux

package gate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gate/gate/gate"
)

// newRunner returns a gate and its workspace, which holds files.
func newRunner(t *testing.T, options gate.Options, files map[string]string) (*gate.Gate, string) {
	t.Helper()
	workspace := folderWith(t, files)
	options.Run.Workspace, options.Run.MinFreeDisk = workspace, -1
	g, err := gate.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return g, workspace
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		putFile(t, filepath.Join(folder, name), text)
	}
	return folder
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

type executor interface {
	Run(context.Context, gate.Request) (*gate.Result, error)
}

// mustRun fails the test unless the code ran.
func mustRun(t *testing.T, e executor, request gate.Request) *gate.Result {
	t.Helper()
	result, err := e.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if result.Run == nil {
		t.Fatalf("it did not run: %s", result.Feedback)
	}
	return result
}

func wantStdout(t *testing.T, result *gate.Result, want string) {
	t.Helper()
	if result.Run.Stdout != want {
		t.Errorf("stdout %q, want %q\nstderr: %s\nfeedback: %s", result.Run.Stdout, want, result.Run.Stderr, result.Feedback)
	}
}

func wantFeedback(t *testing.T, result *gate.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(result.Feedback, part) {
			t.Errorf("the feedback lacks %q:\n%s", part, result.Feedback)
		}
	}
}

func dataPython(t *testing.T) string {
	t.Helper()
	python := os.Getenv("GATE_TEST_DATA_PYTHON")
	if python == "" {
		t.Skip("GATE_TEST_DATA_PYTHON does not name an interpreter with pandas and matplotlib")
	}
	return python
}

// cancelOnWrite cancels once the program has printed, which shows that it is running.
type cancelOnWrite struct {
	bytes  bytes.Buffer
	cancel func()
}

func (c *cancelOnWrite) Write(data []byte) (int, error) {
	c.cancel()
	return c.bytes.Write(data)
}

func TestRunValue(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	for code, want := range map[string]string{
		"1 + 1":                         `2`,
		"x = 1":                         ``,
		"None":                          ``,
		"'only a string'":               `"only a string"`,
		"{'a': (1.5, True)}":            `{"a":[1.5,true]}`,
		"{1}":                           `[1]`,
		"float('nan')":                  `"nan"`,
		"x = []; x.append(x); x":        `"[[...]]"`,
		"if True:\n  5":                 ``,
		"'\\ud800'":                     `"\\ud800"`,
		"class A:\n  __repr__ = 1\nA()": `"<A whose repr raised TypeError: 'int' object is not callable>"`,
		"from __future__ import annotations\ndef f(x: y): pass\nf.__annotations__": `{"x":"y"}`,
	} {
		run := mustRun(t, g, gate.Request{Code: code}).Run
		if string(run.Value) != want || run.ExitCode != 0 {
			t.Errorf("%q: value %s and exit code %d, want %s and 0\n%s", code, run.Value, run.ExitCode, want, run.Stderr)
		}
	}
}

func TestRunValueTooDeepForJSONReaders(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	run := mustRun(t, g, gate.Request{Code: "x = []\nfor _ in range(150): x = [x]\nx"}).Run
	if !bytes.HasPrefix(run.Value, []byte(`"[[[`)) {
		t.Errorf("value %.20s, want its repr", run.Value)
	}
}

func TestRunPassesArgumentsAndInput(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	result := mustRun(t, g, gate.Request{
		Code: "import sys; print(ascii(sys.argv[1:]), input(), rows[1]['a'])",
		Args: []string{"é", "\xff"}, Stdin: "typed\n",
		Inputs: map[string]json.RawMessage{"rows": []byte(`[null, {"a": 12345678901234567890}]`)},
	})
	wantStdout(t, result, `['\xe9', '\udcff'] typed 12345678901234567890`+"\n")
}

func TestRunRefusesBadRequests(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	input := func(name, value string) gate.Request {
		return gate.Request{Inputs: map[string]json.RawMessage{name: []byte(value)}}
	}
	for name, request := range map[string]gate.Request{
		"raised limit": {Limits: gate.Limits{Timeout: time.Hour}},
		"notebook":     {Path: "a.ipynb"},
		"keyword":      input("for", "1"),
		"statement":    input("x = 1; y", "1"),
		"dunder":       input("__builtins__", "{}"),
		"not JSON":     input("x", "{"),
		"Latin-1":      input("x", "\"\xe9\""),
	} {
		if _, err := g.Run(t.Context(), request); !errors.Is(err, gate.ErrBadRequest) {
			t.Errorf("%s: error %v, want a bad request", name, err)
		}
	}
}

func TestProgramCannotForgeItsResult(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	const forged = `{"version":1,"verdict":"allow","run":{"status":"exited","exit_code":0,"value":"forged"}}`
	result := mustRun(t, g, gate.Request{Code: `
import os
for fd in range(1, 10):
    try:
        os.write(fd, b'` + forged + `\nconnect\ndone\n' + b'x' * 9000)
    except OSError:
        pass
raise ValueError("real")`})
	run := result.Run
	if run.ExitCode != 1 || run.Value != nil || run.Exception == nil || run.Exception.Message != "real" {
		t.Errorf("got %+v", run)
	}
}

func TestFeedbackNamesTheCauseAndLine(t *testing.T) {
	t.Parallel()
	g, _ := newRunner(t, gate.Options{}, nil)
	for _, test := range []struct {
		name    string
		request gate.Request
		want    []string
	}{
		{"success", gate.Request{Code: "pass"}, []string{"ran to its end"}},
		{"exit", gate.Request{Code: "raise SystemExit(4)"}, []string{"exited with code 4"}},
		{"exception", gate.Request{Code: "import json\n\njson.loads('{')"}, []string{"line 3", "JSONDecodeError"}},
		{"denial", gate.Request{Code: "import os\nos.system('true')"}, []string{"denied", "line 2", "process-spawn", "--allow subprocess"}},
		{"warning", gate.Request{Code: "import os\nos.getppid()"}, []string{"ran to its end", "line 2 (parent-process)"}},
		{
			"timeout", gate.Request{Code: "import time\ntime.sleep(t)", Inputs: map[string]json.RawMessage{"t": []byte("20")}, Limits: gate.Limits{Timeout: time.Second}},
			[]string{"line 2", "timeout of 1s", "--timeout"},
		},
		{
			"memory", gate.Request{Code: "pass\nbytearray(n)", Inputs: map[string]json.RawMessage{"n": []byte("8000000000")}},
			[]string{"line 2", "memory limit of 2 GiB", "chunks", "--memory"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			result, err := g.Run(t.Context(), test.request)
			if err != nil {
				t.Fatal(err)
			}
			wantFeedback(t, result, test.want...)
		})
	}
}

func TestFeedbackNamesBlockedCallsOnlyWhereTheyMatter(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{WarnOnly: true}}, nil)
	const blocked = "blocked these system calls: socket"
	wantFeedback(t, mustRun(t, g, gate.Request{Code: "import socket; socket.socket()"}), blocked)
	for _, failure := range []string{"{}['key']", "open('missing.csv')", "raise SystemExit(3)"} {
		result := mustRun(t, g, gate.Request{Code: "import socket\ntry: socket.socket()\nexcept OSError: pass\n" + failure})
		if run := result.Run; len(run.Notes) > 0 || run.ExitCode == 0 || len(run.Usage.BlockedSyscalls) == 0 {
			t.Errorf("%s gave %+v", failure, run)
		}
	}
}

func TestFeedbackLeavesFlagsToTheOperator(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{WarnOnly: true}}, nil)
	wantFeedback(t, mustRun(t, g, gate.Request{Code: "import socket; socket.socket()"}),
		"ask the operator for --allow-host HOST, --allow loopback or --allow network", "Only the operator can pass that flag")
	wantFeedback(t, mustRun(t, g, gate.Request{Code: "bytearray(8 * 10**9)"}), "ask the operator to raise --memory")
}

func TestAKillKeepsAnUnfinishedLine(t *testing.T) {
	t.Parallel()
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{WarnOnly: true}}, nil)
	const start = "import os, signal, sys, threading, time\nprint('a', end=''); sys.stderr.write('b')\n"
	var runs sync.WaitGroup
	for _, wait := range []string{
		"time.sleep(20)", "signal.alarm(20); signal.pause()", "signal.alarm(20); threading.Event().wait()",
		"signal.alarm(20); os.read(os.pipe()[0], 1)",
	} {
		runs.Go(func() {
			result, err := g.Run(t.Context(), gate.Request{Code: start + wait, Bare: true, Limits: gate.Limits{Timeout: 2 * time.Second}})
			if err != nil {
				t.Error(err)
			} else if run := result.Run; run.Status != gate.StatusTimeout || run.Stdout+run.Stderr != "ab" || run.Limit.Line != 3 {
				t.Errorf("%s: got %+v", wait, run)
			}
		})
	}
	runs.Wait()

	ctx, cancel := context.WithCancel(t.Context())
	stderr := &cancelOnWrite{cancel: cancel}
	result, err := g.Run(ctx, gate.Request{Code: start + "sys.stderr.flush(); time.sleep(20)", Bare: true, Streams: gate.Streams{Stderr: stderr}})
	if err != nil || result.Run.Status != gate.StatusCancelled || result.Run.Stdout != "a" {
		t.Errorf("cancelled: got %+v, %v", result, err)
	}
}

func TestRefusedCommitBlamesNoLimit(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	result := mustRun(t, g, gate.Request{Code: "open('a', 'w').close()", MayCommit: func(int64, int64) bool { return false }})
	wantFeedback(t, result, "no room")
	if run := result.Run; run.Status != gate.StatusDisk || run.ExitCode != 124 || run.Limit != nil {
		t.Errorf("got %+v", run)
	}
}

func TestUnwritableOutputKeepsTheResult(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Audit: log}}, nil)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	result := mustRun(t, g, gate.Request{Code: "import sys; sys.stderr.write('costly'); print(1)", Streams: gate.Streams{Stdout: full}})
	wantFeedback(t, result, "gate failed", "no space left")
	if run := result.Run; run.Stderr != "costly" || run.ExitCode != 125 {
		t.Errorf("got %+v", run)
	}
	if lines, _ := os.ReadFile(log); !bytes.Contains(lines, []byte("no space left")) {
		t.Errorf("the audit log lacks the failure: %s", lines)
	}
}

func TestCancellingEndsTheRunAndKeepsOutput(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	ctx, cancel := context.WithCancel(t.Context())
	stdout := &cancelOnWrite{cancel: cancel}
	request := gate.Request{Code: "import time; print('up'); time.sleep(20)", Streams: gate.Streams{Stdout: stdout}}
	result, err := g.Run(ctx, request)
	if err != nil || result.Run.Status != gate.StatusCancelled || stdout.bytes.String() != "up\n" {
		t.Fatalf("got %+v, %v, output %q", result, err, stdout.bytes.String())
	}
	if _, err := g.Run(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("with a context that has ended: error %v", err)
	}
}

func TestAdmitComesBetweenVerdictAndStart(t *testing.T) {
	g, workspace := newRunner(t, gate.Options{}, nil)
	full := errors.New("the queue is full")
	admit := func(context.Context) error { return full }
	if result, err := g.Run(t.Context(), gate.Request{Code: "import ctypes", Admit: admit}); err != nil || result.Verdict != gate.Deny {
		t.Errorf("denied code: got %+v, %v", result, err)
	}
	if _, err := g.Run(t.Context(), gate.Request{Code: "open('a', 'w').close()", Admit: admit}); !errors.Is(err, full) {
		t.Errorf("error %v, want %v", err, full)
	}
	if _, err := os.Stat(filepath.Join(workspace, "a")); err == nil {
		t.Error("the code ran")
	}
}

func TestUsageIsReportedWhileRunning(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	ctx, cancel := context.WithCancel(t.Context())
	result, err := g.Run(ctx, gate.Request{
		Code: "import time; data = b'x' * 50_000_000; time.sleep(20)",
		OnUsage: func(usage gate.Usage) {
			if usage.Memory > 50_000_000 {
				cancel()
			}
		},
	})
	if err != nil || result.Run.Status != gate.StatusCancelled {
		t.Fatalf("the memory was never reported: %+v, %v", result, err)
	}
}

func TestConcurrentRunsKeepApart(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	var runs sync.WaitGroup
	for i := range 6 {
		runs.Go(func() {
			result, err := g.Run(t.Context(), gate.Request{Code: fmt.Sprint(i)})
			if err != nil || string(result.Run.Value) != fmt.Sprint(i) {
				t.Errorf("run %d: got %+v, %v", i, result, err)
			}
		})
	}
	runs.Wait()
	g.Close()
	if _, err := g.Run(t.Context(), gate.Request{}); !errors.Is(err, gate.ErrClosed) {
		t.Errorf("after Close: error %v", err)
	}
}

func TestProducedFilesShareTheOutputLimit(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Limits: gate.Limits{Output: 1000}}, map[string]string{"old.txt": "", "same.txt": ""})
	result := mustRun(t, g, gate.Request{Code: `
import os, pathlib
pathlib.Path("big.bin").write_bytes(bytes(2000))
pathlib.Path("small.json").write_text("{}")
os.remove("old.txt")`})
	got, _ := json.Marshal(result.Run.Files)
	want := `[{"path":"big.bin","media_type":"application/octet-stream","size":2000},` +
		`{"path":"small.json","media_type":"application/json","size":2,"data":"e30="}]`
	if string(got) != want {
		t.Errorf("files %s, want %s", got, want)
	}
}

func TestFiguresComeBackOnce(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: dataPython(t)}}, nil)
	result := mustRun(t, g, gate.Request{Code: `
import matplotlib.pyplot as plt, numpy
plt.plot([1, 2]); plt.show(); plt.close()
plt.plot([2, 1]); plt.savefig("saved.png", dpi=50); plt.show()
plt.plot([3, 3])
numpy.arange(3).sum()`})
	var names []string
	for _, file := range result.Run.Files {
		names = append(names, file.Path)
		if file.MediaType != "image/png" || !bytes.HasPrefix(file.Data, []byte("\x89PNG")) {
			t.Errorf("%s is not a PNG", file.Path)
		}
	}
	if got := strings.Join(names, " "); got != "saved.png figure-1.png figure-2.png" || string(result.Run.Value) != "3" {
		t.Errorf("files %q and value %s\n%s", got, result.Run.Value, result.Run.Stderr)
	}
}

func TestAModelIsToldOfADryRun(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{DryRun: true}}, nil)
	wantFeedback(t, mustRun(t, g, gate.Request{Code: "open('a', 'w').close()"}), "this was a dry run")
}
