//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

const victimVariable = "GATE_TEST_VICTIM"

// litter leaves a daemon, a pipe, and temporary files that are locked and deeply nested.
const litter = `
import os, signal, time
os.chdir(os.environ["TMPDIR"])
os.mkfifo("pipe")
for _ in range(100): os.mkdir("deep"); os.chdir("deep")
os.mkdir("locked"); open("locked/file", "w"); os.chmod("locked", 0)
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0: signal.signal(15, signal.SIG_IGN); print("ready", flush=True); time.sleep(60)
    os._exit(0)
time.sleep(60)`

// superviseUntilKilled is the main function of a supervisor that the test kills.
func superviseUntilKilled(workspace string) {
	python, err := findPython()
	must(err)
	p, err := runner.Start(context.Background(), runner.Spec{
		Python: python, Args: []string{"-c", litter, workspace}, Workspace: workspace, MinFreeDisk: -1, Stdout: os.Stdout,
	})
	must(err)
	must(p.Begin(runner.Step{}))
	_, _ = p.Wait()
	os.Exit(1)
}

// processesNaming lists the live processes that have mark on their command line.
func processesNaming(mark string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), mark) {
			found = append(found, file)
		}
	}
	return found
}

func TestNothingSurvivesAKilledSupervisor(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		workspace, tmp := t.TempDir(), t.TempDir()
		supervisor := exec.Command(os.Args[0])
		supervisor.Env = append(os.Environ(), victimVariable+"="+workspace, "TMPDIR="+tmp)
		stdout, err := supervisor.StdoutPipe()
		must(err)
		must(supervisor.Start())
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		seen := len(processesNaming(workspace))
		_, _ = supervisor.Process.Kill(), supervisor.Wait()
		if line != "ready\n" || seen < 2 {
			t.Fatalf("the program said %q and had %d processes", line, seen)
		}
		eventually(t, "the processes and files to go", func() bool {
			left, _ := os.ReadDir(tmp)
			return len(left)+len(processesNaming(workspace)) == 0
		})
	})
}

// resources lists what this process holds that a run could leak.
func resources(tmp string) string {
	descriptors, _ := os.ReadDir("/proc/self/fd")
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	files, _ := os.ReadDir(tmp)
	children := 0
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, status := range statuses {
		if text, _ := os.ReadFile(status); strings.Contains(string(text), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			children++
		}
	}
	return fmt.Sprintf("%d descriptors, %d mounts, %d files, %d children", len(descriptors), strings.Count(string(mounts), "\n"), len(files), children)
}

func TestTwoHundredRunsLeakNothing(t *testing.T) {
	const leave = "open('f', 'w'); open(os.environ['TMPDIR'] + '/f', 'w')\nif os.fork() == 0: os.setsid(); os.read(3, 1)\n"
	endings := []struct {
		code string
		want runner.Status
	}{
		{"", runner.StatusExited},
		{"os.abort()", runner.StatusSignaled},
		{"print('x' * 2000); os.read(3, 1)", runner.StatusOutput},
		{"os.read(3, 1)", runner.StatusTimeout},
		{"os.read(3, 1)", runner.StatusCancelled},
	}
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		base, tmp := h.spec(t, ""), t.TempDir()
		t.Setenv("TMPDIR", tmp)
		succeed(t, base) // the runtime opens its poller once
		before, goroutines := resources(tmp), runtime.NumGoroutine()
		// A finalizer would hide a file left open, so collect only in an emergency.
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(1 << 30)

		var workers sync.WaitGroup
		for worker := range 8 {
			workers.Go(func() {
				for i := range 25 {
					ending, spec := endings[i%len(endings)], base
					spec.Workspace = filepath.Join(base.Workspace, fmt.Sprint(worker))
					must(os.MkdirAll(spec.Workspace, 0o700))
					spec.Args, spec.Channels = []string{"-uSc", "import os\n" + leave + ending.code, base.Workspace}, 1
					spec.Limits.Output = 1000
					if ending.want == runner.StatusTimeout {
						spec.Limits.Timeout = 50 * time.Millisecond
					}
					p, err := runner.Start(t.Context(), spec)
					must(err)
					must(p.Begin(runner.Step{Stdout: io.Discard}))
					if ending.want == runner.StatusCancelled {
						p.Kill()
					}
					if result, err := p.Wait(); err != nil || result.Status != ending.want {
						t.Errorf("want %s, got %+v, %v", ending.want, result, err)
					}
					p.Close()
				}
			})
		}
		workers.Wait()
		if left := processesNaming(base.Workspace); len(left) > 0 {
			t.Errorf("still running: %v", left)
		}
		if after := resources(tmp); after != before {
			t.Errorf("before: %s; after: %s", before, after)
		}
		eventually(t, "the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	})
}
