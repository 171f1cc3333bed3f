//go:build linux && (amd64 || arm64)

package runner_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/runner"
)

// tree is a folder's content by path. A link is "-> target", and an empty folder "/".
type tree map[string]string

func (files tree) write(root string) {
	for name, content := range files {
		name = filepath.Join(root, name)
		must(os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(os.Symlink(target, name))
		} else {
			must(os.WriteFile(name, []byte(content), 0o644))
		}
	}
}

func readTree(root string) tree {
	files := tree{}
	must(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(root, name)
		switch children, _ := os.ReadDir(full); {
		case err != nil || name == ".":
		case entry.Type()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(full)
			files[name] = "-> " + target
		case entry.Type().IsRegular():
			content, _ := os.ReadFile(full)
			files[name] = string(content)
		case !entry.IsDir():
			files[name] = "special"
		case len(children) == 0:
			files[name] = "/"
		}
		return err
	}))
	return files
}

func wantTree(t *testing.T, root string, want tree) {
	t.Helper()
	if diff := cmp.Diff(want, readTree(root)); diff != "" {
		t.Errorf("the workspace differs (-want +got):\n%s", diff)
	}
}

func changeList(result *runner.Result) string {
	var list []string
	for _, change := range result.Changes {
		list = append(list, fmt.Sprint(change.Kind, " ", change.Path))
	}
	return strings.Join(list, ", ")
}

var sample = tree{"a": "one\ntwo\n", "b": "b", "dir/c": "c", "dir/sub/d": "d"}

var fileWork = []struct{ name, code, changes string }{
	{"nothing", "open('a', 'r+').read()", ""},
	{"create, append and delete", "write('new/x'); open('a', 'a').write('3'); os.remove('b')", "changed a, deleted b, created new/x"},
	{"replace atomically", "write('t'); os.replace('t', 'a')", "changed a"},
	{"rename a file", "os.rename('b', 'dir/e')", "deleted b, created dir/e"},
	{"move a folder", "shutil.move('dir', 'to')", "deleted dir/c, deleted dir/sub/d, created to/c, created to/sub/d"},
	{"empty and refill a folder", "shutil.rmtree('dir'); write('dir/sub/e')", "deleted dir/c, deleted dir/sub/d, created dir/sub/e"},
	{"a folder in place of a file", "os.remove('b'); write('b/x')", "deleted b, created b/x"},
	{"a file in place of a folder", "shutil.rmtree('dir'); write('dir')", "created dir, deleted dir/c, deleted dir/sub/d"},
	{"an empty folder", "os.mkdir('empty')", "created empty/"},
	{"copy over a file", "shutil.copy2('a', 'b'); assert os.stat('a').st_mtime == os.stat('b').st_mtime", "changed b"},
	{"touch", "pathlib.Path('new').touch()", "created new"},
	{"change a mode", "os.chmod('b', 0o755); assert os.access('b', os.X_OK)", "changed b"},
	{"links inside", "os.symlink('../a', 'dir/link'); write('x'); os.link('x', 'y')", "created dir/link, created x, created y"},
	{"awkward names", "write('sp ace,:\\n/\\u00e9')", "created sp ace,:\n/é"},
	{"a program that then fails", "write('x'); os.abort()", "created x"},
}

const fileHelpers = `
import os, pathlib, shutil
def write(name, text="new"):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file: file.write(text)
def attempt(*actions):
    for action in actions:
        try: action()
        except OSError: pass
`

func TestFileWorkEndsAsItWouldUnconfined(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		for _, work := range fileWork {
			t.Run(work.name, func(t *testing.T) {
				spec := h.spec(t, fileHelpers+work.code)
				control := spec
				control.Workspace = t.TempDir()
				control.Args = []string{"-c", fileHelpers + strings.TrimSuffix(work.code, "os.abort()")} // it might dump core
				sample.write(spec.Workspace)
				sample.write(control.Workspace)
				result := run(t, spec)
				if output := unconfined(control); output != "" || len(result.Stderr) > 0 {
					t.Fatalf("%s\n%s", output, describe(result))
				}
				wantTree(t, spec.Workspace, readTree(control.Workspace))
				if got := changeList(result); got != work.changes {
					t.Errorf("changes: %s; want: %s", got, work.changes)
				}
				foreign, _ := exec.Command("find", spec.Workspace, "!", "-uid", fmt.Sprint(os.Geteuid())).Output()
				if len(foreign) > 0 {
					t.Errorf("files of another user: %s", foreign)
				}
			})
		}
	})
}

func TestProtectedPaths(t *testing.T) {
	protected := tree{
		".git/config": "git", "gate.toml": "toml", "sub/.git/config": "git", "venv/pyvenv.cfg": "cfg", "venv/lib/a.py": "py",
		"conf/policy.rego": "rego", "audit.log": "log",
	}
	onHosts(t, everyHost, func(t *testing.T, h host) {
		t.Run("changed", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+fmt.Sprintf(`
for name in %q.split():
    attempt(lambda: write(name), lambda: os.rename(name, "moved"), lambda: os.remove(name))
attempt(lambda: write(".git/hooks/x"), lambda: write("venv/lib/x.pth"), lambda: os.remove("moved"))
write("kept")`, ".git/config gate.toml sub/.git/config venv/pyvenv.cfg venv/lib/a.py conf/policy.rego audit.log"))
			spec.Protect = []string{filepath.Join(spec.Workspace, "conf", "policy.rego"), filepath.Join(spec.Workspace, "audit.log")}
			protected.write(spec.Workspace)
			result := succeed(t, spec)
			if !h.namespaces {
				if result.Enforcement["protected_paths"] != runner.Absent || !mentions(notes(result), `".git/config"`) {
					t.Errorf("the result hides the change: %v %s", result.Enforcement, describe(result))
				}
				return
			}
			want := maps.Clone(protected)
			want["kept"] = "new"
			wantTree(t, spec.Workspace, want)
		})
		t.Run("created", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('.git/hooks/x'); write('gate.toml'); write('sub/gate.toml'); write('sub/kept')")
			result := succeed(t, spec)
			for _, name := range []string{".git", "gate.toml", "sub/gate.toml"} {
				if _, err := os.Lstat(filepath.Join(spec.Workspace, name)); err == nil || !mentions(notes(result), `"`+name+`"`) {
					t.Errorf("%s: %s", name, describe(result))
				}
			}
			if got := changeList(result); got != "created sub/kept" {
				t.Errorf("changes: %s", got)
			}
		})
		t.Run("reached through a replaced folder", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('other/policy.rego'); attempt(lambda: os.symlink('other', 'missing'), lambda: os.rename('conf', 'old'))")
			spec.Protect = []string{filepath.Join(spec.Workspace, "conf", "policy.rego"), filepath.Join(spec.Workspace, "missing", "policy.rego")}
			tree{"conf/policy.rego": "rego"}.write(spec.Workspace)
			result := succeed(t, spec)
			if h.stages() {
				wantTree(t, spec.Workspace, tree{"conf/policy.rego": "rego", "other/policy.rego": "new"})
			} else if _, err := os.Stat(spec.Protect[0]); !mentions(notes(result), `"missing"`) || err != nil && !mentions(notes(result), "conf") {
				t.Error(describe(result))
			}
		})
	})
}

func TestSocketsAndPipesDoNotStay(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+socket+"attempt(lambda: os.mkfifo('pipe'), lambda: socket.socket(socket.AF_UNIX).bind('socket'))")
		succeed(t, spec)
		wantTree(t, spec.Workspace, tree{})
		unconfined(spec)
		wantTree(t, spec.Workspace, tree{"pipe": "special", "socket": "special"})
	})
}

func TestStaging(t *testing.T) {
	onHosts(t, []host{staged}, func(t *testing.T, h host) {
		t.Run("links that lead out are dropped", func(t *testing.T) {
			spec := h.spec(t, "for i, to in enumerate(['/etc', '..', 'here/..', os.getcwd() + '/../x']): os.symlink(to, str(i))\nos.symlink('.', 'here')")
			if result := succeed(t, spec); !mentions(notes(result), `"0", "1", "2", "3"`) {
				t.Error(describe(result))
			}
			wantTree(t, spec.Workspace, tree{"here": "-> ."})
		})
		t.Run("locked files and folders are committed", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('d/f'); os.chmod('d/f', 0); os.chmod('d', 0); os.chmod('.', 0)")
			succeed(t, spec)
			must(os.Chmod(filepath.Join(spec.Workspace, "d", "f"), 0o600))
			wantTree(t, spec.Workspace, tree{"d/f": "new"})
		})
		for name, code := range map[string]string{
			"a sparse file":  "open('f', 'w').truncate(64 << 20)",
			"hard links":     "write('f', 'x' * (1 << 19))\nfor i in range(8): os.link('f', str(i))",
			"deep folders":   "for _ in range(300): os.mkdir('d'); os.chdir('d')",
			"a large append": "open('large', 'a').write('x')",
		} {
			t.Run(name+" overflows", func(t *testing.T) {
				spec := h.spec(t, fileHelpers+"os.remove('b')\n"+code)
				spec.Limits.Disk = mib
				before := tree{"b": "b", "large": strings.Repeat("x", 2*mib)}
				before.write(spec.Workspace)
				if result := run(t, spec); result.Status != runner.StatusDisk || !mentions(notes(result), "--writes direct") {
					t.Error(describe(result))
				}
				if !maps.Equal(readTree(spec.Workspace), before) {
					t.Error("the workspace changed")
				}
			})
		}
		t.Run("the caller can refuse the commit", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('x', '12345'); os.remove('b'); write('y')")
			tree{"b": "b"}.write(spec.Workspace)
			var asked [2]int64
			spec.MayCommit = func(bytes, files int64) bool { asked = [2]int64{bytes, files}; return false }
			if result := run(t, spec); result.Status != runner.StatusDisk || result.Limit != "" || len(notes(result)) > 0 || asked != [2]int64{7, 1} {
				t.Errorf("asked %v: %s", asked, describe(result))
			}
			wantTree(t, spec.Workspace, tree{"b": "b"})
		})
		t.Run("renaming a folder names the flag", func(t *testing.T) {
			spec := h.spec(t, "os.rename('dir', 'to')")
			sample.write(spec.Workspace)
			if result := run(t, spec); !mentions(notes(result), "--writes direct") {
				t.Error(describe(result))
			}
		})
		t.Run("changes made outside meanwhile are kept", testConflicts)
		t.Run("a folder's mode changed outside meanwhile is kept", testFolderModeConflict)
	})
}

// stageAndWait returns once the code has changed the sample, and before that is committed.
func stageAndWait(t *testing.T, code string) (runner.Spec, *runner.Process) {
	spec := staged.spec(t, fileHelpers+code+"\n"+handshake)
	sample.write(spec.Workspace)
	p := startWaiting(t, spec)
	begin(t, p, runner.Step{})
	release(p)
	await(t, p)
	return spec, p
}

func testConflicts(t *testing.T) {
	spec, p := stageAndWait(t, "write('a'); write('new'); write('calm'); os.remove('b'); shutil.rmtree('dir')")
	wantTree(t, spec.Workspace, sample) // nothing shows before the end
	want := tree{"a": "theirs", "new": "theirs", "b": "theirs", "dir/e": "theirs"}
	want.write(spec.Workspace)
	p.Kill()
	result := wait(t, p)
	if result.Status != runner.StatusCancelled || !mentions(notes(result), `"a", "b", "dir/e", "new"`) {
		t.Error(describe(result))
	}
	want["calm"] = "new"
	for _, change := range result.Changes {
		if strings.Contains(change.Path, ".gate-conflict-") {
			want[change.Path] = "new"
		}
	}
	if wantTree(t, spec.Workspace, want); len(want) != 7 {
		t.Errorf("the run's versions were lost: %s", changeList(result))
	}
}

func testFolderModeConflict(t *testing.T) {
	spec, p := stageAndWait(t, "write('dir/new')")
	dir := filepath.Join(spec.Workspace, "dir")
	must(os.Chmod(dir, 0o700))
	p.Kill()
	result := wait(t, p)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 || changeList(result) != "created dir/new" {
		t.Errorf("%v, %v: %s", info, err, describe(result))
	}
}

func TestDirectWritesServeWhatStagingCannot(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		spec := h.spec(t, "open('large', 'a').write('y'); os.rename('dir', 'to')")
		spec.Limits.Disk, spec.Limits.Tmp = mib, mib
		tree{"large": strings.Repeat("x", 4*mib), "dir/c": "c"}.write(spec.Workspace)
		if got := changeList(succeed(t, spec)); got != "deleted dir/c, changed large, created to/c" {
			t.Errorf("changes: %s", got)
		}
	})
}

func TestDryRunKeepsNothing(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+"write('a', 'one\\n2\\n'); os.remove('b'); write('n', 'new\\n'); write('raw', '\\0')")
		spec.DryRun = true
		sample.write(spec.Workspace)
		defer wantTree(t, spec.Workspace, sample)
		if !h.namespaces {
			wantRefusal(t, spec, "dry run")
			return
		}
		result := succeed(t, spec)
		const want = `diff --git a/a b/a
--- a/a
+++ b/a
@@ -1,2 +1,2 @@
 one
-two
+2
diff --git a/b b/b
deleted file mode 100644
--- a/b
+++ /dev/null
@@ -1,1 +0,0 @@
-b
\ No newline at end of file
diff --git a/n b/n
new file mode 100644
--- /dev/null
+++ b/n
@@ -0,0 +1,1 @@
+new
diff --git a/raw b/raw
new file mode 100644
Binary or large files /dev/null and b/raw differ
`
		if diff := cmp.Diff(want, result.Diff); diff != "" || changeList(result) != "changed a, deleted b, created n, created raw" {
			t.Errorf("%s\n%s", diff, changeList(result))
		}
	})
}

func TestWorkspaceAppearsAtItsOwnPath(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, "print(os.getcwd()); open('x', 'w')")
		folder := filepath.Join(spec.Workspace, `a, b:c\d`)
		must(os.Mkdir(folder, 0o700))
		spec.Workspace = filepath.Join(spec.Workspace, "link")
		must(os.Symlink(folder, spec.Workspace))
		if result := succeed(t, spec); string(result.Stdout) != folder+"\n" {
			t.Error(describe(result))
		}
		wantTree(t, folder, tree{"x": ""})
	})
}

func TestWorkspaceMayHoldTheSandboxsOwnFolders(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		for _, folder := range []string{"/", "/tmp"} {
			// No step begins, so nothing walks the folder, and the program only looks.
			spec := h.spec(t, "import os; print(os.getcwd(), os.access(os.environ['TMPDIR'], os.W_OK), os.path.exists(os.environ['OWN']))")
			spec.Workspace, spec.Env = folder, []string{"OWN=" + runner.FilesDir + "/own"}
			spec.Files = map[string][]byte{"own": nil}
			if result := wait(t, start(t, spec)); string(result.Stdout) != folder+" True True\n" {
				t.Error(describe(result))
			}
		}
	})
}
