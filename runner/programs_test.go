//go:build linux && (amd64 || arm64)

package runner_test

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
)

//go:embed testdata/ordinary.py
var ordinaryCalls string

func TestOrdinaryCalls(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		t.Setenv("TZ", "KST-9")
		plain := unconfined(h.spec(t, ordinaryCalls))
		if got := string(succeed(t, h.spec(t, ordinaryCalls)).Stdout); got != plain || !strings.Contains(plain, "+0900") {
			t.Errorf("inside:\n%s\noutside:\n%s", got, plain)
		}
	})
}

func TestProgramSeesAMachineOfItsOwnSize(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, `
import os, re, time
def read(name): return open(name).read()
def memory(name): return int(re.search(name + r": +(\d+)", read("/proc/meminfo"))[1]) >> 10
group = "/sys/fs/cgroup" + read("/proc/self/cgroup").strip()[3:].rstrip("/")
print(memory("MemTotal"), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20, int(read(group + "/memory.max")) >> 20)
own = os.sched_getaffinity(0)
os.sched_setaffinity(0, range(64))
assert os.sched_getaffinity(0) == own == {int(read("/sys/devices/system/cpu/online"))}
assert read("/sys/devices/system/cpu/possible") and read("/sys/devices/system/cpu/present")
print(os.cpu_count(), len(re.findall("(?m)^processor", read("/proc/cpuinfo"))), read(group + "/cpu.max"), end="")
if os.path.exists(old := group + "/cpu/cpu.cfs_quota_us"): assert read(old) == "100000\n"
held = b"x" * (100 << 20)
while memory("MemAvailable") > 200: time.sleep(0.01)`)
		spec.Limits.Memory, spec.Limits.CPUs = 300*mib, 1
		if result := succeed(t, spec); string(result.Stdout) != "300 300 300\n1 1 100000 100000\n" {
			t.Error(describe(result))
		}
	})
}

func TestRefusedCallsLetTheirCallersFallBack(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		result := succeed(t, h.spec(t, libc+`
import errno
for call in lambda: libc.memfd_create(b"m", 0), lambda: libc.shmget(0, 0, 0), lambda: libc.inotify_init1(-1):
    print(call(), errno.errorcode[ctypes.get_errno()])`))
		if string(result.Stdout) != strings.Repeat("-1 ENOSYS\n", 3) {
			t.Error(describe(result))
		}
	})
}

func TestProgramHasTerminalsOfItsOwn(t *testing.T) {
	onHosts(t, []host{direct, forked}, func(t *testing.T, h host) {
		succeed(t, h.spec(t, `
import fcntl, os, pty, struct, termios
child, terminal = pty.fork()
if child == 0:
    fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack("4H", 10, 77, 0, 0))
    os.write(1, b"%d" % os.get_terminal_size().columns)
    os._exit(os.tcgetpgrp(1) != os.getpid())
assert os.read(terminal, 2) == b"77" and os.wait()[1] == 0`))
	})
}

func TestBuildToolsWork(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		spec := h.spec(t, `import subprocess; subprocess.run("make -s", shell=True, check=True)`)
		spec.Subprocess = true
		tree{"Makefile": "all:\n\tgit log --format=%s\n"}.write(spec.Workspace)
		setUp := exec.Command("sh", "-c", "git init -q && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first")
		setUp.Dir = spec.Workspace
		must(setUp.Run())
		if result := succeed(t, spec); string(result.Stdout) != "first\n" {
			t.Error(describe(result))
		}
	})
}

func TestThreadsStartUnderALargeStackLimit(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		must(unix.Setrlimit(unix.RLIMIT_STACK, &unix.Rlimit{Cur: 256 * mib, Max: unix.RLIM_INFINITY}))
		succeed(t, h.spec(t, `
import threading
together = threading.Barrier(33)
for _ in range(32): threading.Thread(target=together.wait, daemon=True).start()
together.wait()`))
	})
}

func TestDeletionsCountAgainstNoQuota(t *testing.T) {
	onHosts(t, []host{direct, staged, docker, copied}, func(t *testing.T, h host) {
		spec, files := h.spec(t, `import shutil; shutil.rmtree("data")`), tree{}
		for i := range 200 {
			files[fmt.Sprint("data/", i)] = ""
		}
		files.write(spec.Workspace)
		spec.Limits.Files = 10
		if result := succeed(t, spec); result.Deleted != len(files) {
			t.Error(describe(result))
		}
	})
}

func TestEnvironmentsThatLeadElsewhere(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		top := t.TempDir()
		cache := top + "/cache/archive-v0/id"
		tree{"linked.py": "", "linked-1.dist-info/METADATA": "", "../other/secret": ""}.write(cache)

		// What `uv run --with` makes, over a project that was installed with --link-mode symlink.
		below, overlay := makeEnvironment(t, top+"/project"), makeEnvironment(t, top+"/overlay")
		must(os.Mkdir(below+"/linked-1.dist-info", 0o755))
		for _, name := range []string{"/linked.py", "/linked-1.dist-info/METADATA"} {
			must(os.Symlink(cache+name, below+name))
		}
		tree{"_uv_ephemeral_overlay.pth": fmt.Sprintf("import site; site.addsitedir(%q)", below)}.write(overlay)
		settings, err := os.ReadFile(top + "/overlay/pyvenv.cfg")
		must(err)
		tree{"pyvenv.cfg": string(settings) + "uv = 0.12\n"}.write(top + "/overlay")

		// Its interpreter was named by way of a folder that the program does not need.
		program, err := filepath.EvalSymlinks(top + "/overlay/bin/python")
		must(err)
		must(os.Remove(top + "/overlay/bin/python"))
		must(os.Symlink(top+"/cache/"+strings.Repeat("../", strings.Count(top, "/")+1)+program, top+"/overlay/bin/python"))

		spec := h.spec(t, fmt.Sprintf("import linked; print('imported'); open(%q)", cache+"/../other/secret"))
		spec.Python = interpreter(t, top+"/overlay")
		if result := run(t, spec); string(result.Stdout) != "imported\n" || result.ExitCode != 1 {
			t.Error(describe(result))
		}
	})
}

func TestFontListIsBuiltOnceAndNoRunCanChangeIt(t *testing.T) {
	name := os.Getenv("GATE_TEST_DATA_PYTHON")
	if name == "" {
		t.Skip("needs GATE_TEST_DATA_PYTHON, an interpreter with matplotlib")
	}
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.spec(t, `
import logging; logging.basicConfig(level=logging.INFO)
import matplotlib.font_manager as fonts
print(fonts.findfont("DejaVu Sans", fallback_to_default=False))
manager, fonts.fontManager.ttflist = fonts.fontManager, []
fonts.json_dump(manager, f"{fonts.mpl.get_cachedir()}/fontlist-v{manager.__version__}.json")`)
		spec.Python, spec.Limits = interpreter(t, name), runner.Limits{Timeout: 5 * spec.Limits.Timeout}
		for range 2 {
			if result := succeed(t, spec); len(result.Stderr) > 0 {
				t.Error(describe(result))
			}
		}
	})
}

func TestLinksThatLeadOutAreNamedIfTheProgramNamesThem(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		outside := t.TempDir()
		tree{"a.csv": ""}.write(outside)
		for _, c := range []struct {
			code  string
			read  []string
			noted bool
		}{
			{code: `import glob; assert not glob.glob("inner/data/*")`, noted: true},
			{code: `open("da" + "ta/a.csv")`, noted: true},
			{code: `import glob; assert glob.glob("data/*")`, read: []string{outside}},
			{code: `print("inner", "system/bin")`},
		} {
			spec := h.spec(t, c.code)
			for link, target := range map[string]string{"data": outside, "inner": ".", "system": "/usr"} {
				must(os.Symlink(target, spec.Workspace+"/"+link))
			}
			spec.Read = c.read
			p := start(t, spec)
			begin(t, p, runner.Step{Text: c.code})
			result := wait(t, p)
			if mentions(notes(result), " is a link to ") != c.noted || c.noted && !mentions(notes(result), `"data" is a link`) || c.read != nil && result.ExitCode != 0 {
				t.Errorf("%s: %s", c.code, describe(result))
			}
		}
	})
}
