//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/runner"
)

const mib = 1 << 20

// A glutton goes well past one small limit, by a bounded amount, and then lingers for the poller.
type glutton struct {
	name, code string
	limits     runner.Limits
	want       runner.Limit
	status     runner.Status
}

const forks = `
def fork(count, work):
    for _ in range(count):
        if os.fork() == 0: work(); linger(); os._exit(0)
def spin(seconds):
    while time.process_time() < seconds: pass
`

var gluttons = []glutton{
	{"memory at once", "held = bytearray(200 * MIB)", runner.Limits{Memory: 64 * mib}, runner.LimitMemory, runner.StatusMemory},
	{
		"memory beyond the address space", "import mmap; mmap.mmap(-1, 3 << 30, flags=mmap.MAP_PRIVATE)",
		runner.Limits{Memory: 64 * mib}, runner.LimitMemory, runner.StatusMemory,
	},
	{
		"memory over several processes", "held = []; fork(4, lambda: held.append(b'x' * 30 * MIB))",
		runner.Limits{Memory: 80 * mib}, runner.LimitMemory, runner.StatusMemory,
	},
	{
		"shared memory", "import mmap; held = mmap.mmap(-1, 128 * MIB)\nfor _ in range(128): held.write(b'x' * MIB)",
		runner.Limits{Memory: 64 * mib}, runner.LimitMemory, runner.StatusMemory,
	},
	{"memory behind a dead first thread", libc + `
import platform, threading
def work(): time.sleep(0.1); held = bytearray(128 * MIB); linger(); print("finished"); os._exit(0)
threading.Thread(target=work).start()
libc.syscall({"x86_64": 60, "aarch64": 93}[platform.machine()], 0)`,
		runner.Limits{Memory: 64 * mib}, runner.LimitMemory, runner.StatusMemory},
	{
		"wall time with signals ignored", "import signal; signal.signal(2, signal.SIG_IGN); signal.signal(15, signal.SIG_IGN); fork(2, os.setsid)",
		runner.Limits{Timeout: 500 * time.Millisecond}, runner.LimitTimeout, runner.StatusTimeout,
	},
	{"CPU time over several processes", "fork(3, lambda: spin(0.12))", runner.Limits{CPUTime: 200 * time.Millisecond}, runner.LimitCPUTime, runner.StatusCPU},
	{
		"CPU time of reaped children", "for _ in range(20):\n    if os.fork() == 0: spin(0.015); os._exit(0)\n    os.wait()",
		runner.Limits{CPUTime: 150 * time.Millisecond}, runner.LimitCPUTime, runner.StatusCPU,
	},
	{"processes", "fork(24, int)", runner.Limits{Processes: 8}, runner.LimitProcesses, runner.StatusProcesses},
	{
		"threads", "import threading\nfor _ in range(24): threading.Thread(target=linger, daemon=True).start()",
		runner.Limits{Processes: 8}, runner.LimitProcesses, runner.StatusProcesses,
	},
	{"one large file", "open('f', 'wb').write(b'x' * 8 * MIB)", runner.Limits{Disk: mib}, runner.LimitDisk, runner.StatusDisk},
	{
		"many files together", "for i in range(16): open(str(i), 'wb').write(b'x' * (MIB // 2))",
		runner.Limits{Disk: mib}, runner.LimitDisk, runner.StatusDisk,
	},
	{
		"a file with no name", "held = open('f', 'wb', 0); os.remove('f'); held.write(b'x' * 8 * MIB)",
		runner.Limits{Disk: mib}, runner.LimitDisk, runner.StatusDisk,
	},
	{
		"a file in a locked folder", "os.mkdir('d', 0o300); open('d/f', 'wb').write(b'x' * 8 * MIB)",
		runner.Limits{Disk: mib}, runner.LimitDisk, runner.StatusDisk,
	},
	{"number of files", "for i in range(200): open(str(i), 'w').close()", runner.Limits{Files: 20}, runner.LimitFiles, runner.StatusDisk},
	{
		"temporary files", "open(os.environ['TMPDIR'] + '/f', 'wb').write(b'x' * 8 * MIB)",
		runner.Limits{Tmp: mib}, runner.LimitTmp, runner.StatusDisk,
	},
	{
		"a temporary file with no name", "import tempfile; held = tempfile.TemporaryFile(); held.write(b'x' * 8 * MIB)",
		runner.Limits{Tmp: mib}, runner.LimitTmp, runner.StatusDisk,
	},
	{"files at home", "open(os.environ['HOME'] + '/f', 'wb').write(b'x' * 8 * MIB)", runner.Limits{Tmp: mib}, runner.LimitTmp, runner.StatusDisk},
	{"output", "print('x' * MIB)", runner.Limits{Output: 1000}, runner.LimitOutput, runner.StatusOutput},
}

func (g glutton) spec(t *testing.T, h host, linger string) runner.Spec {
	return h.spec(t, "import os, time\nMIB = 1 << 20\ndef linger(): time.sleep("+linger+")"+forks+
		"print('partial')\n"+g.code+"\nlinger()\nprint('finished')")
}

func TestLimitsEndTheRun(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		for _, g := range gluttons {
			if h.isGVisor() && strings.Contains(g.name, "dead first thread") {
				continue // its /proc does not show that memory, so only the container's limit holds
			}
			t.Run(g.name, func(t *testing.T) {
				spec := g.spec(t, h, "30")
				p := startWaiting(t, spec)
				begin(t, p, runner.Step{Limits: g.limits})
				release(p)
				result := wait(t, p)
				if result.Limit != g.want || result.Status != g.status || strings.Contains(string(result.Stdout), "finished") {
					t.Error(describe(result))
				}
				if g.want != runner.LimitTimeout && !strings.HasPrefix(string(result.Stdout), "partial\n") {
					t.Errorf("the output so far was lost: %s", describe(result))
				}
				if left, _ := os.ReadDir(spec.Workspace); h.stages() && len(left) > 0 {
					t.Errorf("a run that overflowed left %v", left)
				}
			})
		}
	})
}

func TestEveryGluttonFinishesUnconfined(t *testing.T) {
	onHosts(t, []host{{name: "unsimulated"}}, func(t *testing.T, h host) {
		for _, g := range gluttons {
			spec := g.spec(t, h, "0")
			if output := unconfined(spec); !strings.Contains(output, "finished") {
				t.Errorf("%s proves nothing: %.500s", g.name, output)
			}
			_ = os.Chmod(spec.Workspace+"/d", 0o700) // the locked folder
		}
	})
}

func TestHardLimitsHoldWithoutPolling(t *testing.T) {
	onHosts(t, []host{staged}, func(t *testing.T, h host) {
		mostChildren := 8
		if os.Geteuid() != 0 {
			mostChildren += 4 // the room that init has not used
		}
		// Each attempt is undone at once, so a poll seldom sees it. If one does, the limit is named.
		for limit, code := range map[runner.Limit]string{
			runner.LimitProcesses: `
import signal
children = []
try:
    while len(children) < 30:
        children.append(os.fork() or signal.pause())
except BlockingIOError: pass
for child in children: os.kill(child, 9)
assert 7 <= len(children) <= ` + strconv.Itoa(mostChildren) + `, len(children)`,
			runner.LimitDisk: `
with open("f", "wb", 0) as file:
    os.remove("f")
    assert 1 << 20 <= file.write(b"x" * (8 << 20)) < 1.1 * (1 << 20)`,
		} {
			spec := h.spec(t, code)
			spec.Limits.Processes, spec.Limits.Disk = 8, mib
			if result := run(t, spec); result.ExitCode != 0 && (result.Limit != limit || result.Signal != "SIGKILL") {
				t.Error(describe(result))
			}
		}
	})
}

func TestWithinTheLimits(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		t.Run("descriptors", func(t *testing.T) {
			spec := h.spec(t, "held = []\nfor i in range(100): held.append(open(os.devnull)); print(i)")
			spec.Limits.OpenFiles = 32
			if result := run(t, spec); strings.Count(string(result.Stdout), "\n") != 28 || !mentions(notes(result), "--open-files") {
				t.Error(describe(result))
			}
		})
		t.Run("a share of one core", func(t *testing.T) {
			spec := h.spec(t, "import time\nstart = time.process_time()\nwhile time.process_time() - start < 0.25: pass\nprint(os.cpu_count())")
			spec.Limits.CPUs = 0.25
			result := succeed(t, spec)
			if usage := result.Usage; usage.CPUSeconds < 0.25 || usage.CPUSeconds > 0.6*usage.WallSeconds {
				t.Errorf("used %+v", usage)
			}
			if result.Enforcement["cpus"] != byCgroup() || h.namespaces && string(result.Stdout) != "1\n" {
				t.Error(describe(result))
			}
		})
		t.Run("whole cores", func(t *testing.T) {
			spec := h.spec(t, "assert len(os.sched_getaffinity(0)) == 1")
			spec.Limits.CPUs = 1
			if result := succeed(t, spec); result.Enforcement["cpus"] != runner.Hard {
				t.Errorf("on %d cores: %v", runtime.NumCPU(), result.Enforcement)
			}
		})
		t.Run("pages shared by forks count once", func(t *testing.T) {
			spec := h.spec(t, "import time\ndef linger(): time.sleep(0.3)"+forks+"held = b'x' * (60 << 20); fork(6, int); linger()")
			spec.Limits.Memory = 128 * mib
			if usage := succeed(t, spec).Usage; usage.PeakMemory < 60*mib || usage.PeakMemory > 128*mib {
				t.Errorf("used %+v", usage)
			}
		})
		t.Run("a quota can be filled exactly", func(t *testing.T) {
			spec := h.spec(t, "for name in 'abcd': open(name, 'wb').write(b'x' * (1 << 18))\nprint('x' * 99)")
			spec.Limits.Disk, spec.Limits.Files, spec.Limits.Output = mib, 4, 100
			if result := succeed(t, spec); len(result.Changes) != 4 || result.Truncated || result.Usage.BytesWritten < mib {
				t.Errorf("%+v", result)
			}
		})
	})
}

func TestWarningComesOnceAndUsageIsLive(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		spec := h.spec(t, "open(os.environ['TMPDIR'] + '/f', 'wb').write(b'x' * (9 << 20)); os.read(3, 1)")
		spec.Limits.Tmp = 10 * mib
		warnings := make(chan runner.Advice, 100)
		p := startWaiting(t, spec)
		begin(t, p, runner.Step{OnWarning: func(warning runner.Advice) { warnings <- warning }})
		release(p)
		eventually(t, "live usage", func() bool { return p.Usage().Tmp >= 9*mib && p.Usage().Memory > 0 })
		release(p)
		result := wait(t, p)
		if kept := advice(result, runner.Warning); len(warnings) != 1 || len(kept) != 1 || !mentions(kept, "--tmp") || result.Limit != "" {
			t.Errorf("%d warnings: %q; %s", len(warnings), kept, describe(result))
		}
	})
}

func TestOutputIsCutAndMarked(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.spec(t, "for _ in range(1000): os.write(1, b'x' * 1000)")
		spec.Limits.Output = 1500
		result := run(t, spec)
		kept, mark, _ := strings.Cut(string(result.Stdout), "\n")
		if len(kept) != 1500 || !result.Truncated || !strings.Contains(mark, "truncated") || !strings.Contains(mark, "--output-limit") {
			t.Errorf("kept %d bytes, then %q", len(kept), mark)
		}
	})
}
