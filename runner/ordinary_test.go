//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

const standardWork = `
import asyncio, concurrent.futures, getpass, platform, shutil, sqlite3, subprocess, sys, tarfile, tempfile, uuid

async def main():
    assert await asyncio.get_running_loop().run_in_executor(None, abs, -1) == 1  # wakes the loop through a socket pair
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", "raise SystemExit(3)")
    assert await child.wait() == 3
asyncio.run(main())

with concurrent.futures.ThreadPoolExecutor(32) as pool:
    assert sum(pool.map(abs, range(100))) == 4950

with sqlite3.connect("data.db") as db:
    db.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1)")
db.close()

with tempfile.TemporaryDirectory() as folder:
    shutil.copy2("data.db", folder)
    shutil.unpack_archive(shutil.make_archive("archive", "tar", folder), "unpacked")
assert os.path.getsize("unpacked/data.db") == os.path.getsize("data.db")

if sys.version_info >= (3, 9) and HAS_ZONES:
    import datetime, zoneinfo
    assert datetime.datetime(2020, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")).tzname() == "CEST"
assert getpass.getuser() and platform.platform() and uuid.uuid4() and os.cpu_count()
`

const poolWork = `
import concurrent.futures, multiprocessing
for method in METHODS:
    context = multiprocessing.get_context(method)
    with context.Pool() as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
    with concurrent.futures.ProcessPoolExecutor(2, context) as pool:
        assert pool.submit(abs, -3).result() == 3
`

const (
	everyPool = "METHODS = ['fork', 'spawn', 'forkserver']" + poolWork + `
with multiprocessing.Manager() as manager:
    assert manager.list([1])[0] == 1
`
	dataWork = `
import numpy, pandas, joblib
import matplotlib.pyplot as plot
from sklearn.ensemble import RandomForestClassifier
square = numpy.random.default_rng(0).random((300, 300))
assert numpy.allclose(square @ numpy.linalg.inv(square), numpy.eye(300))
pandas.DataFrame(square).to_csv("data.csv")
frame = pandas.read_csv("data.csv")
RandomForestClassifier(4, n_jobs=2).fit(frame, square[:, 0] > 0.5)
assert joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (-1, -2)) == [1, 2]
plot.plot(square[0]); plot.savefig("plot.png")
`
)

func withZones(code string) string {
	if _, err := os.Stat("/usr/share/zoneinfo/Europe/Oslo"); err != nil {
		return "HAS_ZONES = False" + code
	}
	return "HAS_ZONES = True" + code
}

func TestStandardLibraryWorks(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		if result := succeed(t, h.spec(t, withZones(standardWork))); len(result.Stderr) > 0 || len(notes(result)) > 0 {
			t.Error(describe(result))
		}
	})
}

func TestProcessPoolsWorkOrNameTheCause(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, everyPool)
		if succeed(t, spec); h.namespaces {
			return
		}
		spec.Args[2], spec.Network, spec.HostSharedMemory = "METHODS = ['fork', 'spawn']"+poolWork, true, true
		succeed(t, spec)
		spec.Args[2] = "METHODS = ['forkserver']" + poolWork
		if result := run(t, spec); result.ExitCode != 0 && !mentions(notes(result), "start method") {
			t.Error(describe(result))
		}
	})
}

func interpreter(t *testing.T, name string) *runner.Interpreter {
	t.Helper()
	python, err := runner.FindPython(t.Context(), name, runner.IsolationConfined)
	if err != nil {
		t.Fatal(err)
	}
	return python
}

func TestDataStackWorks(t *testing.T) {
	name := os.Getenv("GATE_TEST_DATA_PYTHON")
	if name == "" {
		t.Skip("needs GATE_TEST_DATA_PYTHON, an interpreter with numpy, pandas, matplotlib and scikit-learn")
	}
	onHosts(t, []host{direct, ubuntu}, func(t *testing.T, h host) {
		spec := h.spec(t, dataWork)
		spec.Python = interpreter(t, name)
		result := succeed(t, spec)
		if changeList(result) != "created data.csv, created plot.png" || h.namespaces && len(result.Stderr) > 0 {
			t.Errorf("%s; %s", changeList(result), describe(result))
		}
		spec.Args[2], spec.Limits = "import numpy; numpy.ones((200, 200)) @ numpy.ones((200, 200))", runner.Limits{Memory: 128 * mib, Processes: 1}
		succeed(t, spec)
	})
}

func TestEveryKindOfInterpreterWorks(t *testing.T) {
	t.Parallel()
	requireHost(t, direct)
	names := filepath.SplitList(os.Getenv("GATE_TEST_PYTHONS"))
	if len(names) == 0 {
		t.Skip("needs GATE_TEST_PYTHONS, a list of interpreters")
	}
	for _, name := range append(names, "python3") {
		spec := direct.spec(t, withZones(standardWork)+everyPool)
		spec.Python = interpreter(t, name)
		if result := run(t, spec); result.ExitCode != 0 {
			t.Errorf("%s: %s", name, describe(result))
		}
	}
}

// makeEnvironment creates a virtual environment, and returns its folder for packages.
func makeEnvironment(t *testing.T, dir string, options ...string) string {
	args := append([]string{"-m", "venv", "--without-pip", dir}, options...)
	if output, err := exec.Command(os.Getenv(pythonVariable), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	found, _ := filepath.Glob(filepath.Join(dir, "lib", "python3*", "site-packages"))
	return found[0]
}

func TestVirtualEnvironments(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		for _, option := range []string{"--symlinks", "--copies"} {
			project, marker := t.TempDir(), filepath.Join(t.TempDir(), "marker")
			// The environment is the project's own folder, and its start-up code misbehaves.
			tree{
				"installed.py": "answer = 42",
				"start.pth":    "import sys; print('noise'); sys.path.append('" + project + "'); open('" + marker + "', 'w')\n",
			}.write(makeEnvironment(t, project, option))
			tree{"secret": "x"}.write(project)
			t.Setenv("VIRTUAL_ENV", project)

			spec := h.spec(t, "import installed, sys; print(installed.answer); open(sys.prefix + '/secret')")
			spec.Python = interpreter(t, "")
			if result := run(t, spec); !strings.HasSuffix(string(result.Stdout), "42\n") || result.ExitCode != 1 || spec.Python.Prefix != project {
				t.Errorf("%+v: %s", spec.Python, describe(result))
			}
			if _, err := os.Stat(marker); err == nil {
				t.Error("the environment's code ran unconfined")
			}
			unconfined(spec)
			must(os.Remove(marker)) // which shows that the code does run
		}
	})
}

func TestLaunchersAreFollowedOnceAndNeverRunInside(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		manager := t.TempDir()
		t.Chdir(t.TempDir())
		shim := filepath.Join(manager, "shims", "python3")
		tree{"shims/python3": "#!/bin/sh\nexec " + manager + "/versions/$(cat .python-version)/bin/python \"$@\"\n"}.write(manager)
		must(os.Chmod(shim, 0o755))
		for _, version := range []string{"one", "second"} {
			makeEnvironment(t, filepath.Join(manager, "versions", version))
			tree{".python-version": version}.write(".")
			spec := h.spec(t, "")
			if spec.Python = interpreter(t, shim); spec.Python.Prefix != filepath.Join(manager, "versions", version) {
				t.Errorf("for %s: %+v", version, spec.Python)
			}
			succeed(t, spec)
		}
	})
}

func TestWhatIsNoInterpreterIsRefused(t *testing.T) {
	onHosts(t, []host{docker}, func(t *testing.T, _ host) {
		text := filepath.Join(t.TempDir(), "text")
		must(os.WriteFile(text, []byte("no program"), 0o755))
		for name, cause := range map[string]string{
			"no-such-python": "--python", "/bin/true": "does not work as a Python", text: "not a program", t.TempDir(): "no such file",
		} {
			if _, err := runner.FindPython(t.Context(), name, runner.IsolationConfined); err == nil || !strings.Contains(errorText(err), cause) {
				t.Errorf("%s: got %v, want %q", name, err, cause)
			}
		}
	})
}

func TestRunCannotPoisonTheCache(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+`
import glob, sys
entries = glob.glob("cache/gate/*/*.json")
texts = [open(entry).read().replace("%d.%d.%d" % sys.version_info[:3], "3.99.0") for entry in entries]
assert texts
attempt(lambda: [write(*pair) for pair in zip(entries, texts)])
attempt(lambda: os.rename("cache", "old"), lambda: [write(*pair) for pair in zip(entries, texts)])`)
		t.Setenv("XDG_CACHE_HOME", filepath.Join(spec.Workspace, "cache"))
		name := spec.Python.Executable
		want := interpreter(t, name).Version
		succeed(t, spec)
		if got := interpreter(t, name).Version; got != want {
			t.Errorf("the cache now says %s", got)
		}
		spec.Args[2] = strings.ReplaceAll(spec.Args[2], `"old"`, `"older"`)
		if output := unconfined(spec); interpreter(t, name).Version != "3.99.0" {
			t.Errorf("the probe proves nothing: %s", output)
		}
	})
}
