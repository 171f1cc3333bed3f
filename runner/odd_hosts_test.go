//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
	"github.com/gate/gate/runner/internal/native"
)

func TestHostWithoutTheListenerRunsCodeAndSaysWhatIsAbsent(t *testing.T) {
	onHosts(t, []host{listenerTaken, noListener}, func(t *testing.T, h host) {
		spec := h.spec(t, withZones(standardWork)+`
import os, pathlib
assert not os.path.exists(".env")
shutil.rmtree("unpacked"); os.remove("archive.tar"); os.remove("data.db")
pathlib.Path("new").touch()
open("old", "a").write("er")`)
		spec.Rules.Secrets = []string{".env"}
		tree{"old": "old", ".env": "secret"}.write(spec.Workspace)
		result := succeed(t, spec)
		if changeList(result) != "created new, changed old" || !mentions(advice(result, runner.Caveat), "seccomp listener") ||
			!slices.Contains(result.Enforcement.Absent(), "subprocess") || result.Enforcement["secrets"] != runner.Hard {
			t.Errorf("%s; %v; %q", changeList(result), result.Enforcement, advice(result, runner.Caveat))
		}
		spec.Isolation = runner.IsolationFull
		if _, err := runner.Start(t.Context(), spec); !strings.Contains(errorText(err), "subprocess") {
			t.Errorf("full isolation was required, and got %v", err)
		}
	})
}

func TestProgramCannotEscapeWithoutTheListener(t *testing.T) {
	// The first is reported as absent, and the second makes a file of the sandbox's own.
	open := []string{"start a program through the loader", "make a setuid file", "chmod to setuid"}
	// Without namespaces these report success and do nothing.
	pretended := []string{"chmod outside", "chmod through a link", "chmod a readable file", "set times outside"}
	onHosts(t, []host{listenerTaken, noListener}, func(t *testing.T, h host) {
		t.Setenv("TEST_SECRET", "1")
		for _, e := range escapes {
			if e.on != nil && !e.on(h) || slices.Contains(open, e.name) || e.name == "pin an outside process" {
				continue
			}
			t.Run(e.name, func(t *testing.T) {
				spec, secret := world(t, h, e)
				result := run(t, spec)
				if !strings.HasPrefix(string(result.Stdout), "trying") ||
					strings.Contains(string(result.Stdout), "reached") && (h.namespaces || !slices.Contains(pretended, e.name)) {
					t.Error(describe(result))
				}
				outside, _ := secret.Stat()
				readable, _ := os.Stat(spec.Read[0] + "/file")
				if outside.Mode() != 0o600 || readable.Mode() != 0o600 || readable.ModTime().Unix() == 1 {
					t.Error("a file outside has changed")
				}
			})
		}
	})
}

func TestOldUbuntuRunsOrdinaryCalls(t *testing.T) {
	onHosts(t, []host{oldUbuntu}, func(t *testing.T, h host) {
		if got, plain := string(succeed(t, h.spec(t, ordinaryCalls)).Stdout), unconfined(h.spec(t, ordinaryCalls)); got != plain {
			t.Errorf("inside:\n%s\noutside:\n%s", got, plain)
		}
	})
}

// An old kernel itself drops about two answers in these 600 signals, so some repeats are allowed there. Without the broker's
// memory of lost answers, about 80 calls are made twice and 30 descriptors leak.
func TestInterruptedCallsHappenOnce(t *testing.T) {
	onHosts(t, []host{direct, oldUbuntu}, func(t *testing.T, h host) {
		allowed := "most_twice, most_leaked = 0, 0"
		if h == oldUbuntu {
			allowed = "most_twice, most_leaked = 30, 12"
		}
		succeed(t, h.spec(t, allowed+`
import os, signal
signals, twice, descriptors = [], [], len(os.listdir("/proc/self/fd"))
signal.signal(signal.SIGALRM, lambda *_: signals.append(1))
signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
def make(name):
    open(name, "x").close()
for _ in range(20000):
    for call, *names in (os.mkdir, "folder"), (make, "folder/a"), (os.rename, "folder/a", "b"), (os.rmdir, "folder"), (os.remove, "b"):
        try:
            call(*names)
        except (FileExistsError, FileNotFoundError) as error:
            twice.append(error)
    if len(signals) >= 600:
        break
signal.setitimer(signal.ITIMER_REAL, 0)
leaked = len(os.listdir("/proc/self/fd")) - descriptors
assert len(signals) >= 600 and not os.listdir() and len(twice) <= most_twice and leaked <= most_leaked, (len(signals), twice, leaked)`))
	})
}

func TestProcWithoutAccessTimesGivesTheFullSandbox(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		if os.Geteuid() != 0 {
			return // only root can simulate it
		}
		runtime.LockOSThread() // for good: the mounts are this thread's alone
		must(unix.Unshare(unix.CLONE_NEWNS))
		must(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
		for _, flag := range []uintptr{unix.MS_NOATIME, unix.MS_STRICTATIME | unix.MS_NODIRATIME} {
			must(unix.Mount("", "/proc", "", unix.MS_REMOUNT|unix.MS_BIND|flag, ""))
			if result := succeed(t, h.spec(t, "")); len(result.Enforcement.Absent()) > 0 {
				t.Error(advice(result, runner.Caveat))
			}
		}
	})
}

// ownInit finds the init that is this process's child.
func ownInit(t *testing.T) int {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		role, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if string(role) == "sandbox-init\x00" && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			pid, _ := strconv.Atoi(entry.Name())
			return pid
		}
	}
	t.Fatal("there is no init")
	return 0
}

func TestSandboxThatStopsAnsweringIsGivenUp(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		patience := native.Patience
		for name, wait := range map[string]func(p *runner.Process, freeze func()) error{
			"begin": func(p *runner.Process, freeze func()) error {
				freeze()
				return p.Begin(runner.Step{})
			},
			"kill": func(p *runner.Process, freeze func()) error {
				begin(t, p, runner.Step{LastCall: unix.SIGPWR})
				freeze()
				p.Kill()
				_, err := p.Wait()
				return err
			},
			"close": func(p *runner.Process, freeze func()) error {
				freeze()
				p.Close()
				_, err := p.Wait()
				return err
			},
		} {
			native.Patience = patience
			p := startWaiting(t, h.spec(t, ""))
			init := ownInit(t)
			err := wait(p, func() {
				native.Patience = 200 * time.Millisecond
				must(unix.Kill(init, unix.SIGSTOP))
				must(unix.Waitid(unix.P_PID, init, &unix.Siginfo{}, unix.WSTOPPED, nil))
			})
			if p.Close(); !strings.Contains(fmt.Sprint(err), "did not respond") {
				t.Errorf("%s: got %v", name, err)
			}
			eventually(t, "init's end", func() bool { return unix.Kill(init, 0) != nil })
		}
	})
}
