//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

func wantRefusal(t *testing.T, spec runner.Spec, cause string) {
	t.Helper()
	p, err := runner.Start(t.Context(), spec)
	if err == nil {
		p.Close()
	}
	if err == nil || !strings.Contains(errorText(err), cause) {
		t.Errorf("got %v, want an error that names %q", err, cause)
	}
}

func TestEnforcementIsReportedAndRequired(t *testing.T) {
	absent := map[host]string{
		noLandlock: "subprocess",
		docker:     "host_hidden",
		ubuntu:     "host_hidden",
		bare:       "cleanup environment filesystem host_hidden process_isolation protected_paths rollback subprocess",
	}
	onHosts(t, append(slices.Clone(everyHost), bare), func(t *testing.T, h host) {
		spec := h.spec(t, "")
		if h == bare {
			wantRefusal(t, spec, "--allow-unconfined")
			spec.Isolation = runner.IsolationAny
		}
		got := succeed(t, spec).Enforcement
		if strings.Join(got.Absent(), " ") != absent[h] || (got["disk"] == runner.Hard) != h.stages() ||
			(got["processes"] == runner.Hard) != h.namespaces || got["memory"] != byCgroup() {
			t.Errorf("enforcement: %v", got)
		}
		if spec.Isolation = runner.IsolationFull; absent[h] == "" {
			succeed(t, spec)
		} else {
			wantRefusal(t, spec, "HostLacks:true")
		}
	})
}

func TestDoctorFindsWhatIsMissing(t *testing.T) {
	through := map[host]string{
		docker: "host_hidden",
		bare:   "filesystem host_hidden process_isolation environment",
	}
	if os.Geteuid() == 0 { // root's supervisor has capabilities that the program lacks, which closes its /proc entries
		through[bare] = strings.Replace(through[bare], " environment", "", 1)
	}
	onHosts(t, []host{direct, docker, bare}, func(t *testing.T, h host) {
		diagnosis, err := runner.Doctor(t.Context(), os.Getenv(pythonVariable))
		if err != nil {
			t.Fatal(err)
		}
		var failed []string
		for _, trial := range diagnosis.Trials {
			if !trial.Held {
				failed = append(failed, trial.Protection)
			}
		}
		if strings.Join(failed, " ") != through[h] || diagnosis.Full != (h == direct) || diagnosis.Usable == (h == bare) ||
			mentions(diagnosis.Advice, "namespaces") == h.namespaces || mentions(diagnosis.Advice, "Landlock") == h.landlock {
			t.Errorf("got through: %v; %+v", failed, diagnosis)
		}
		if reported := succeed(t, withAnyIsolation(h.spec(t, ""))).Enforcement; len(reported)+1 != len(diagnosis.Trials) {
			t.Errorf("%d trials for %v", len(diagnosis.Trials), reported)
		}
	})
}

func withAnyIsolation(spec runner.Spec) runner.Spec {
	spec.Isolation = runner.IsolationAny
	return spec
}

func TestBadSpecsAreRefused(t *testing.T) {
	onHosts(t, []host{docker}, func(t *testing.T, h host) {
		for cause, spoil := range map[string]func(*runner.Spec){
			"--min-free-disk": func(s *runner.Spec) { s.MinFreeDisk = 1 << 60 },
			"no such file":    func(s *runner.Spec) { s.Workspace += "/missing" },
			"not a folder":    func(s *runner.Spec) { s.Workspace = os.DevNull },
			"absent to read":  func(s *runner.Spec) { s.Read = []string{"absent"} },
			"NAME=VALUE":      func(s *runner.Spec) { s.Env = []string{"=x"} },
			"NUL":             func(s *runner.Spec) { s.Args = []string{"a\x00b"} },
			"too long":        func(s *runner.Spec) { s.Args = []string{strings.Repeat("x", 4*mib)} },
			"above zero":      func(s *runner.Spec) { s.Limits.Memory = -1 },
			"FindPython":      func(s *runner.Spec) { s.Python = &runner.Interpreter{Executable: "/bin/sh"} },
			"escapes":         func(s *runner.Spec) { s.Files = map[string][]byte{"../x": nil} },
			"dry run":         func(s *runner.Spec) { s.Stepped, s.DryRun = true, true },
		} {
			spec := h.spec(t, "")
			spoil(&spec)
			wantRefusal(t, spec, cause)
		}
	})
}

func TestProgramFeelsLikePlainPython(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		for code, want := range map[string]int{
			"raise SystemExit(7)": 7,
			"os.abort()":          128 + int(syscall.SIGABRT),
			"import signal; signal.setitimer(0, 0.001); signal.pause()": 128 + int(syscall.SIGALRM),
		} {
			if result := run(t, h.spec(t, code)); result.ExitCode != want || (result.Status == runner.StatusSignaled) != (want > 128) {
				t.Errorf("%s: %s", code, describe(result))
			}
		}

		spec := h.spec(t, `
import sys
print(sys.stdin.read(), open(sys.argv[1]).read(), open(os.environ["LATER"]).read(), file=open("/dev/stdout", "w"), flush=True)
try: open(sys.argv[1], "w")
except OSError:
    os.write(3, b"?")
    for _ in range(6000): __import__("time").sleep(0.01) # a signal just before one long wait would be missed`)
		spec.Args, spec.Env = append(spec.Args, runner.FilesDir+"/dir/first"), []string{"LATER=" + runner.FilesDir + "/second"}
		spec.Files = map[string][]byte{"dir/first": []byte("1"), "second": []byte("2")}
		var stdout bytes.Buffer
		p := startWaiting(t, spec)
		begin(t, p, runner.Step{Stdin: strings.NewReader("in"), Stdout: &stdout})
		release(p)
		await(t, p)
		p.Signal(syscall.SIGINT)
		if result := wait(t, p); stdout.String() != "in 1 2\n" || result.Signal != "SIGINT" || !bytes.Contains(result.Stderr, []byte("KeyboardInterrupt")) {
			t.Errorf("%q; %s", stdout.String(), describe(result))
		}
	})
}

func TestPipeOnStdinIsOnlyRead(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		leftBy := func(code, input string, execute func(runner.Spec)) string {
			reader, writer, err := os.Pipe()
			must(err)
			defer reader.Close()
			go func() { _, _ = writer.WriteString(input); writer.Close() }()
			spec := h.spec(t, "import os, sys\n"+code)
			spec.Stdin = reader
			execute(spec)
			left, _ := io.ReadAll(reader)
			return string(left)
		}
		confined := func(spec runner.Spec) { succeed(t, spec) }
		const inject = "os.read(0, 4); os.write(os.open('/proc/self/fd/0', os.O_WRONLY | os.O_NONBLOCK), b'!')"
		if got := leftBy("", "abcd", confined) + leftBy("os.read(0, 2)", "abcd", confined); got != "abcdcd" {
			t.Errorf("what the programs did not read: %q", got)
		}
		leftBy("assert sys.stdin.read() == 'abc' * (1 << 20)", strings.Repeat("abc", mib), confined)
		if got := leftBy(inject, "abcd", func(spec runner.Spec) { run(t, spec) }); strings.Contains(got, "!") {
			t.Errorf("the program wrote to its caller's input: %q", got)
		}
		if got := leftBy(inject, "abcd", func(spec runner.Spec) { unconfined(spec) }); got != "!" {
			t.Errorf("the probe proves nothing: %q", got)
		}
	})
}

func TestOneDestinationKeepsTheOrderOfBothStreams(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		both, err := os.Create(filepath.Join(t.TempDir(), "log"))
		must(err)
		defer both.Close()
		spec := h.spec(t, "for _ in range(500): os.write(1, b'1'); os.write(2, b'2')")
		spec.Stdout, spec.Stderr = both, both
		succeed(t, spec)
		if got, _ := os.ReadFile(both.Name()); string(got) != strings.Repeat("12", 500) {
			t.Errorf("got %s", got)
		}
	})
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
		must(err)
		defer full.Close()
		spec := h.spec(t, "open('kept', 'w'); print(1)")
		spec.Stdout = full
		p := startWaiting(t, spec)
		begin(t, p, runner.Step{})
		release(p)
		if result, err := p.Wait(); !errors.Is(err, syscall.ENOSPC) || result == nil || changeList(result) != "created kept" {
			t.Errorf("on a full disk: %+v, %v", result, err)
		}

		reader, writer, err := os.Pipe()
		must(err)
		defer writer.Close()
		must(reader.Close())
		spec = h.spec(t, "for _ in range(1000): print('x' * 1000)")
		spec.Stdout = writer
		if result := run(t, spec); !bytes.Contains(result.Stderr, []byte("BrokenPipeError")) {
			t.Errorf("on a closed pipe: %s", describe(result))
		}
	})
}

func TestProgramGetsItsBytesAndNoIgnoredSignals(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		signal.Ignore(syscall.SIGINT, syscall.SIGHUP, syscall.SIGTTOU) // as in a shell's background job
		spec := h.spec(t, `
import signal, sys
print(os.fsencode(sys.argv[1]), [n.name for n in signal.Signals if signal.getsignal(n) == signal.SIG_IGN], signal.pthread_sigmask(0, []))`)
		spec.Args = append(spec.Args, "\xff")
		if result := succeed(t, spec); string(result.Stdout) != `b'\xff' ['SIGPIPE', 'SIGXFSZ'] set()`+"\n" {
			t.Error(describe(result))
		}
	})
}

func TestLastCallLetsTheProgramFlush(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		for ending, want := range map[string]runner.Status{"os._exit(0)": runner.StatusCancelled, "time.sleep(60)": runner.StatusTimeout} {
			p := startWaiting(t, h.spec(t, `
import signal, time
signal.signal(signal.SIGPWR, lambda *_: (print("last"), `+ending+`))
os.write(3, b"?"); time.sleep(60)`))
			release(p)
			await(t, p)
			if want == runner.StatusTimeout {
				begin(t, p, runner.Step{LastCall: syscall.SIGPWR, Limits: runner.Limits{Timeout: 50 * time.Millisecond}})
			} else {
				begin(t, p, runner.Step{LastCall: syscall.SIGPWR})
				p.Kill()
			}
			if result := wait(t, p); result.Status != want || result.Signal != "SIGKILL" || string(result.Stdout) != "last\n" {
				t.Error(describe(result))
			}
		}
	})
}

func TestCancellingEndsTheRun(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		ctx, cancel := context.WithCancel(t.Context())
		spec := h.spec(t, "import os; open('early', 'w'); os.write(3, b'?'); os.read(3, 1)")
		spec.Channels = 1
		p, err := runner.Start(ctx, spec)
		must(err)
		await(t, p)
		cancel()
		if result := wait(t, p); result.Status != runner.StatusCancelled {
			t.Error(describe(result))
		}
		wantTree(t, spec.Workspace, tree{}) // the run never began
	})
}

func TestWaitingSandboxSeesTheWorkspaceAsItIsAtTheStart(t *testing.T) {
	onHosts(t, []host{direct, staged, docker}, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+`
def look():
    for name in ("new", "replaced", "dir/gone", "gate.toml"):
        try: print(open(name).read())
        except OSError: print("-")
    print(*sorted(os.listdir()))
look(); os.write(3, b"?"); os.read(3, 1); look(); write("replaced")`)
		tree{"replaced": "old", "dir/gone": "old", "gate.toml": "old"}.write(spec.Workspace)
		p := startWaiting(t, spec)
		release(p)
		await(t, p)
		if _, err := p.Pause(); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"replaced", "dir", "gate.toml"} {
			must(os.RemoveAll(filepath.Join(spec.Workspace, name)))
		}
		tree{"new": "fresh", "replaced": "fresh", "gate.toml": "fresh"}.write(spec.Workspace)
		begin(t, p, runner.Step{})
		release(p)
		result := wait(t, p)
		if !strings.HasSuffix(string(result.Stdout), "fresh\nfresh\n-\nfresh\ngate.toml new replaced\n") || changeList(result) != "changed replaced" {
			t.Errorf("%s; %s", changeList(result), describe(result))
		}
	})
}

// stepper executes each line that it is sent, and then says so.
const stepper = `
import threading, time
for line in open(3, closefd=False):
    try: exec(line.strip("\0"))
    except KeyboardInterrupt: print("interrupted")
    os.write(3, b".")`

func TestSteps(t *testing.T) {
	onHosts(t, []host{direct, docker, ubuntu}, func(t *testing.T, h host) {
		spec := h.spec(t, stepper)
		spec.Stepped = true
		p := startWaiting(t, spec)
		release(p)
		step := func(code string, options runner.Step) *runner.Result {
			begin(t, p, options)
			_, _ = p.Channel(0).WriteString(code + "\n")
			_, _ = p.Channel(0).Read(make([]byte, 1))
			result, err := p.Pause()
			must(err)
			return result
		}
		check := func(result *runner.Result, alive bool, status runner.Status, stdout, changes string) {
			t.Helper()
			if result.Alive != alive || result.Status != status || string(result.Stdout) != stdout || changeList(result) != changes {
				t.Fatalf("alive %v, changes %s, %s", result.Alive, changeList(result), describe(result))
			}
		}
		check(step("x = 1; print('a'); open('f', 'w').write('1')", runner.Step{}), true, runner.StatusExited, "a\n", "created f")
		check(step("open('f', 'a').write('2')", runner.Step{Limits: runner.Limits{OpenFiles: 16}}), true, runner.StatusExited, "", "changed f")
		check(step("[os.open('f', 0) for _ in range(32)]", runner.Step{}), true, runner.StatusExited, "", "")

		short := runner.Step{Limits: runner.Limits{Timeout: time.Second}, Grace: time.Minute}
		check(step("time.sleep(60)", short), true, runner.StatusTimeout, "interrupted\n", "")

		step("threading.Thread(target=lambda: any(time.process_time() > 5 for _ in iter(int, 1)), daemon=True).start(); before = time.process_time()", runner.Step{})
		time.Sleep(500 * time.Millisecond)
		check(step("print(x, time.process_time() - before < 0.3)", runner.Step{}), true, runner.StatusExited, "1 True\n", "")

		short.Grace = 10 * time.Millisecond
		check(step("import signal; signal.signal(2, signal.SIG_IGN); time.sleep(60)", short), false, runner.StatusTimeout, "", "")
	})
}

func TestAChildThatOutlivesTheProgramIsNamed(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		for ending, noted := range map[string]bool{"": true, "os.kill(child, 9); os.wait()": false} {
			result := succeed(t, h.spec(t, "import time\nlog = open('log', 'w')\nchild = os.fork()\nif not child: time.sleep(20); os._exit(0)\n"+ending))
			if mentions(notes(result), "still running") != noted {
				t.Error(ending, describe(result))
			}
		}
	})
}

func TestAChildThatOutlivesTheProgramLeavesNoHalfFile(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		for pause, want := range map[string]string{"0.3": "new", "60": "old"} {
			spec := h.spec(t, "import time\nfile = os.open('a', os.O_WRONLY | os.O_TRUNC)\nif not os.fork(): time.sleep("+pause+"); os.write(file, b'new')")
			spec.Limits.Timeout = 2 * time.Minute
			must(os.WriteFile(spec.Workspace+"/a", []byte("old"), 0o644))
			p := startWaiting(t, spec)
			begin(t, p, runner.Step{})
			release(p)
			_, err := p.Wait()
			if content, _ := os.ReadFile(spec.Workspace + "/a"); string(content) != want || (err != nil) != (want == "old") {
				t.Errorf("after a pause of %s s the file holds %q: %v", pause, content, err)
			}
		}
	})
}
