//go:build linux

package gate_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/gate"
)

// burst prints enough to fill the spool more than once, and ends inside a burst.
const (
	burstLines = 60_000
	burst      = "import os, sys\nfor i in range(60_000): print(f'{i:40}')\n"
)

func burstText() string {
	var text strings.Builder
	for i := range burstLines {
		fmt.Fprintf(&text, "%40d\n", i)
	}
	return text.String()
}

// runToFile runs bare code with both streams on one file, as a shell's 2>&1 has them.
func runToFile(t *testing.T, g *gate.Gate, code string, limits gate.Limits) (*gate.Run, string) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	result := mustRun(t, g, gate.Request{Code: code, Bare: true, Limits: limits, Streams: gate.Streams{Stdout: file, Stderr: file}})
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return result.Run, string(text)
}

func wantAfterBurst(t *testing.T, code, got, want string) {
	t.Helper()
	if rest, whole := strings.CutPrefix(got, burstText()); !whole || rest != want {
		t.Errorf("%s: got %d lines that end in %q, want the burst and %q", code, strings.Count(got, "\n"), got[max(len(got)-200, 0):], want)
	}
}

func unjudged(t *testing.T, python string) *gate.Gate {
	t.Helper()
	g, _ := newRunner(t, gate.Options{Allow: []string{"subprocess"}, Run: gate.RunOptions{Python: python, WarnOnly: true, PoolSize: -1}}, nil)
	return g
}

func TestABurstIsKeptHoweverTheProgramEnds(t *testing.T) {
	t.Parallel()
	forEachPython(t, func(t *testing.T, python string) {
		g := unjudged(t, python)
		for code, want := range map[string]string{
			"print('spooled' * ('write' in vars(sys.stdout.buffer)), end='')": "spooled",
			"os._exit(0)": "", "os.abort()": "",
		} {
			_, got := runToFile(t, g, burst+code, gate.Limits{})
			wantAfterBurst(t, code, got, want)
		}
	})
}

func TestABurstIsPassedOnWhileTheProgramRuns(t *testing.T) {
	t.Parallel()
	for code, want := range map[string]string{
		"sum(range(10**10))": "", // which never looks for a signal
		"print('unfinished', end=''); import time; time.sleep(60)": "unfinished",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		stdout := &cancelAfter{size: len(burstText()), cancel: func() { time.AfterFunc(time.Second, cancel) }}
		result, err := unjudged(t, "").Run(ctx, gate.Request{Code: burst + code, Bare: true, Streams: gate.Streams{Stdout: stdout}})
		if err != nil || result.Run.Status != gate.StatusCancelled {
			t.Fatalf("%s: %v, %+v", code, err, result)
		}
		wantAfterBurst(t, code, stdout.text.String(), want)
	}
}

type cancelAfter struct {
	text   bytes.Buffer
	size   int
	cancel func()
}

func (c *cancelAfter) Write(data []byte) (int, error) {
	if c.text.Write(data); c.text.Len() == c.size {
		c.cancel()
	}
	return len(data), nil
}

func TestABurstKeepsItsPlaceAmongOtherWriters(t *testing.T) {
	t.Parallel()
	g := unjudged(t, "")
	for code, want := range map[string]string{
		"print('a', file=sys.stderr)":                          "a\n",
		"sys.stdout.flush(); os.write(1, b'a')":                "a",
		"os.system('echo a')":                                  "a\n",
		"os.fork() and os.wait() or (print('a'), os._exit(0))": "a\n",
		"sys.stdout.buffer.write(b'\\0a\\0')":                  "\x00a\x00",
		"print('a' * (3 << 19))":                               strings.Repeat("a", 3<<19) + "\n",
		"saved = os.dup(1); os.dup2(os.open('/dev/null', 1), 1); print('a'); os.dup2(saved, 1)": "",
	} {
		_, got := runToFile(t, g, burst+code+"\nprint('b')", gate.Limits{})
		wantAfterBurst(t, code, got, want+"b\n")
	}
}

func TestABurstMeetsTheOutputLimitAndABrokenPipe(t *testing.T) {
	t.Parallel()
	g := unjudged(t, "")
	const endless = "for i in range(10**7): print(i)"
	if run, got := runToFile(t, g, endless, gate.Limits{Output: 100 << 10}); run.Status != gate.StatusOutput || len(got) > 101<<10 {
		t.Errorf("status %s with %d bytes", run.Status, len(got))
	}
	reader, writer := io.Pipe()
	go func() {
		_, _ = io.CopyN(io.Discard, reader, 100<<10)
		reader.Close()
	}()
	result := mustRun(t, g, gate.Request{Code: endless, Bare: true, Streams: gate.Streams{Stdout: writer}})
	if !strings.Contains(result.Run.Stderr, "BrokenPipeError") {
		t.Errorf("got %+v", result.Run)
	}
}
