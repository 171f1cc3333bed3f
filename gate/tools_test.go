//go:build linux

package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/gate"
)

func TestTools(t *testing.T) {
	tools := map[string]gate.Tool{
		"first": func(_ context.Context, call gate.ToolCall) (any, error) { return call.Args[0], nil },
		"day": func(context.Context, gate.ToolCall) (any, error) {
			return gate.Value{Plain: []byte(`"2030-01-31"`), Types: []byte(`{"type":"date"}`)}, nil
		},
		"absent": func(context.Context, gate.ToolCall) (any, error) {
			return nil, &gate.ToolError{Type: "KeyError", Message: "city"}
		},
		"broken": func(context.Context, gate.ToolCall) (any, error) { return nil, errors.New("no luck") },
	}
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Tools: tools}}, nil)
	for code, want := range map[string]string{
		"first([1, 'é'], k=2)": "Value:\n[1, 'é']",
		"day().year":           "Value:\n2030",
		"absent()":             "line 1 with KeyError: 'city'",
		"broken()":             "RuntimeError: no luck",
		"first()":              "RuntimeError: first() panicked",
		"import multiprocessing as m\nm.get_context('spawn').Pool(1).map(first, [5]) if __name__ == '__main__' else 0": "Value:\n[5]",
	} {
		if got := mustRun(t, g, gate.Request{Code: code}).Observation; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
	if run := mustRun(t, g, gate.Request{Code: "print(first(n))", Bare: true, Inputs: map[string]json.RawMessage{"n": []byte("3")}}).Run; run.Stdout != "3\n" {
		t.Errorf("a bare run printed %q and %q", run.Stdout, run.Stderr)
	}
}

func TestAToolDoesNotStopTheCPULimit(t *testing.T) {
	wait := func(ctx context.Context, _ gate.ToolCall) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	g, _ := newRunner(t, gate.Options{}, nil)
	code := "import threading, time\nthreading.Thread(target=wait).start()\nwhile time.process_time() < 20: pass"
	limits := gate.Limits{Timeout: 3 * time.Second, CPUs: 1, CPUTime: 3 * time.Second}
	if run := mustRun(t, g, gate.Request{Code: code, Limits: limits, Tools: map[string]gate.Tool{"wait": wait}}).Run; run.Status != gate.StatusCPU {
		t.Errorf("the status is %s: %s", run.Status, run.Stderr)
	}
}

func TestAStepCanBeInterruptedWhileItWaitsForATool(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Python: python}})
		wait := func(ctx context.Context, _ gate.ToolCall) (any, error) {
			time.Sleep(300 * time.Millisecond) // Python misses a signal that comes just before it starts to wait
			repl.Interrupt()
			<-ctx.Done()
			return nil, ctx.Err()
		}
		run := mustRun(t, repl, gate.Request{Code: "wait()", Tools: map[string]gate.Tool{"wait": wait}}).Run
		if run.StateLost || !strings.HasSuffix(run.Stderr, "KeyboardInterrupt\n") {
			t.Errorf("state lost: %v; %s", run.StateLost, run.Stderr)
		}
	})
}

func TestACallThatCannotBeLoggedIsNotMade(t *testing.T) {
	called := false
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{
		OnAudit: func(record gate.AuditRecord) error { return map[string]error{"tool": errors.New("full")}[record.Event] },
		Tools:   map[string]gate.Tool{"act": func(context.Context, gate.ToolCall) (any, error) { called = true; return 1, nil }},
	}}, nil)
	if result := mustRun(t, g, gate.Request{Code: "act()"}); called || !strings.Contains(result.Feedback, "could not log") {
		t.Errorf("called: %v; %s", called, result.Feedback)
	}
}
