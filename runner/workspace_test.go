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
	onHosts(t, []host{direct, staged, ubuntu, copied, copiedInDocker}, func(t *testing.T, h host) {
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

func TestSocketsDoNotStay(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+socket+"attempt(lambda: socket.socket(socket.AF_UNIX).bind('socket'))")
		succeed(t, spec)
		wantTree(t, spec.Workspace, tree{})
		unconfined(spec)
		wantTree(t, spec.Workspace, tree{"socket": "special"})
	})
}

func TestOverflowLeavesOldFilesAlone(t *testing.T) {
	onHosts(t, []host{direct, staged, docker}, func(t *testing.T, h host) {
		for name, code := range map[string]string{
			"a sparse file":  "open('f', 'w').truncate(64 << 20)",
			"hard links":     "write('f', 'x' * (2 << 20))\nfor i in range(8): os.link('f', str(i))",
			"a large append": "open('large', 'a').write('x' * (2 << 20))",
		} {
			t.Run(name, func(t *testing.T) {
				spec := h.spec(t, fileHelpers+"os.remove('b')\n"+code)
				spec.Limits.Disk = mib
				before := tree{"b": "b", "large": strings.Repeat("x", 5*mib)}
				before.write(spec.Workspace)
				if result := run(t, spec); result.Status != runner.StatusDisk || !maps.Equal(readTree(spec.Workspace), before) {
					t.Error(changeList(result), describe(result))
				}
			})
		}
		t.Run("deep folders", func(t *testing.T) {
			if result := run(t, h.spec(t, "for _ in range(300): os.mkdir('d'); os.chdir('d')")); result.Limit != runner.LimitFiles {
				t.Error(describe(result))
			}
		})
		t.Run("the caller can refuse what was added", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('x', '12345'); os.remove('b'); write('y')")
			tree{"b": "b"}.write(spec.Workspace)
			var asked [2]int64
			spec.MayCommit = func(bytes, files int64) bool { asked = [2]int64{bytes, files}; return false }
			if result := run(t, spec); result.Status != runner.StatusDisk || result.Limit != "" || asked != [2]int64{7, 1} {
				t.Errorf("asked %v: %s", asked, describe(result))
			}
			wantTree(t, spec.Workspace, tree{"b": "b"})
		})
	})
}

// startAndWait returns once the code has run, while the program is still there.
func startAndWait(t *testing.T, spec runner.Spec) *runner.Process {
	spec.Args = []string{"-u", "-c", spec.Args[2] + "\n" + handshake}
	p := startWaiting(t, spec)
	begin(t, p, runner.Step{})
	release(p)
	await(t, p)
	return p
}

func TestStagedWritesAreHeldBackByAnEditOutside(t *testing.T) {
	onHosts(t, []host{staged, copied}, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+"write('a'); write('new'); os.remove('b')")
		sample.write(spec.Workspace)
		p := startAndWait(t, spec)
		wantTree(t, spec.Workspace, sample) // nothing shows before the end
		want := maps.Clone(sample)
		want["a"] = "theirs"
		tree{"a": "theirs"}.write(spec.Workspace)
		release(p)
		if result, err := p.Wait(); err == nil || !strings.Contains(err.Error(), `"a"`) || len(result.SetAside) != 3 {
			t.Error(err, describe(result))
		}
		wantTree(t, spec.Workspace, want)
	})
}

func TestDryRunKeepsNothing(t *testing.T) {
	onHosts(t, everyHost, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+"write('a', 'one\\n2\\n'); os.remove('b'); write('n', 'new\\n'); write('raw', '\\0')")
		spec.DryRun = true
		sample.write(spec.Workspace)
		defer wantTree(t, spec.Workspace, sample)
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
