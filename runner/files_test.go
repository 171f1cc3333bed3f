//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
)

var bothKinds = []host{direct, docker}

func appendTo(name, text string) {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	must(err)
	_, err = file.WriteString(text)
	must(errors.Join(err, file.Close()))
}

func TestOtherProgramsKeepTheirLocksAndDescriptors(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		for _, stopped := range []bool{false, true} {
			t.Run(fmt.Sprint("a live database, stopped: ", stopped), func(t *testing.T) {
				spec := h.spec(t, "import sqlite3; db = sqlite3.connect('db'); db.execute('insert into t values (0)'); db.commit(); db.close()")
				application := exec.Command(spec.Python.Executable, "-uc", `
import sqlite3
db = sqlite3.connect("db"); db.execute("pragma journal_mode=wal"); db.execute("create table t (n)"); print(); input()
db.executemany("insert into t values (?)", [[n] for n in range(100)]); db.commit()
print(*sqlite3.connect("db").execute("select count(*) from t").fetchone())`)
				application.Dir = spec.Workspace
				input, _ := application.StdinPipe()
				output, _ := application.StdoutPipe()
				must(application.Start())
				defer func() { _, _ = input.Close(), application.Wait() }()
				lines := bufio.NewReader(output)
				skipLines(lines, 1)
				p := startAndWait(t, spec)
				if stopped {
					p.Kill()
				} else {
					release(p)
				}
				result := wait(t, p)
				_, _ = input.Write([]byte("\n"))
				if count, _ := lines.ReadString('\n'); count != "101\n" || mentions(notes(result), "not rolled back") != stopped || result.Overwritten > 0 {
					t.Errorf("%q rows; %s", count, describe(result))
				}
			})
		}
		t.Run("a log that is open outside", func(t *testing.T) {
			spec := h.spec(t, "open('log', 'a').write('run ')")
			log, err := os.OpenFile(filepath.Join(spec.Workspace, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
			must(err)
			defer log.Close()
			succeed(t, spec)
			_, _ = log.WriteString("later")
			if _, err := history(t, spec).Undo(""); !errors.Is(err, runner.ErrConflict) {
				t.Error(err)
			}
			wantTree(t, spec.Workspace, tree{"log": "run later"})
		})
		t.Run("a counter under a lock", func(t *testing.T) {
			spec := h.spec(t, `
import fcntl, time
with open("n", "r+") as file:
    fcntl.flock(file, fcntl.LOCK_EX); n = int(file.read()); time.sleep(0.02); file.seek(0); file.write(str(n + 1))`)
			tree{"n": "0"}.write(spec.Workspace)
			var runs sync.WaitGroup
			for range 4 {
				p := startWaiting(t, spec)
				begin(t, p, runner.Step{})
				runs.Go(func() { release(p); _, _ = p.Wait() })
			}
			runs.Wait()
			wantTree(t, spec.Workspace, tree{"n": "4"})
		})
		t.Run("a named pipe", func(t *testing.T) {
			spec := h.spec(t, `
import threading
os.mkfifo("pipe"); os.mkfifo("idle"); threading.Thread(target=open, args=["idle"], daemon=True).start()
threading.Thread(target=lambda: open("pipe", "w").write("x")).start()
assert open("pipe").read() == "x"; os._exit(0)`)
			succeed(t, spec)
			wantTree(t, spec.Workspace, tree{"pipe": "special", "idle": "special"})
		})
	})
}

func TestStoppedRunIsRolledBack(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		t.Run("at a limit", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('a', 'half'); os.rename('dir', 'to'); write('new'); print('x' * 5000); __import__('time').sleep(60)")
			spec.Limits.Output = 100
			sample.write(spec.Workspace)
			result := run(t, spec)
			want := maps.Clone(sample)
			want["new"] = "new"
			wantTree(t, spec.Workspace, want)
			if changeList(result) != "created new" || !mentions(notes(result), `incomplete: "new"`) || !mentions(notes(result), "gate apply "+result.History) {
				t.Error(changeList(result), describe(result))
			}
			if _, err := history(t, spec).Apply(""); err != nil {
				t.Fatal(err)
			}
			wantTree(t, spec.Workspace, tree{"a": "half", "b": "b", "to/c": "c", "to/sub/d": "d", "new": "new"})
		})
		t.Run("but not over another program's work", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('a'); held = open('b', 'a'); write('dir/c'); os.remove('dir/sub/d'); write('calm')")
			sample.write(spec.Workspace)
			tree{"calm": "old"}.write(spec.Workspace)
			p := startAndWait(t, spec)
			appendTo(filepath.Join(spec.Workspace, "a"), "+")
			appendTo(filepath.Join(spec.Workspace, "b"), "+")
			tree{"saved": "editor", "dir/sub/d": "again"}.write(spec.Workspace)
			must(os.Rename(filepath.Join(spec.Workspace, "saved"), filepath.Join(spec.Workspace, "dir", "c")))
			readTree(spec.Workspace) // reading is no conflict
			p.Kill()
			if result := wait(t, p); !mentions(notes(result), `too: "a", "b", "dir/c", "dir/sub/d"`) {
				t.Error(describe(result))
			}
			wantTree(t, spec.Workspace, tree{"a": "new+", "b": "b+", "dir/c": "editor", "dir/sub/d": "again", "calm": "old"})
		})
		t.Run("and invents nothing for a moved file that another program took", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"os.rename('a', 'a2'); os.rename('b', 'b2'); os.chmod('dir/c', 0o600); write('dir/sub/d')")
			sample.write(spec.Workspace)
			p, at := startAndWait(t, spec), func(name string) string { return filepath.Join(spec.Workspace, name) }
			tree{"saved": "editor"}.write(spec.Workspace)
			must(errors.Join(os.Rename(at("saved"), at("a2")), os.Rename(at("b2"), at("b3")), os.Remove(at("dir/c"))))
			p.Kill()
			if result := wait(t, p); !mentions(notes(result), `too: "a", "b", "dir/c"`) {
				t.Error(describe(result))
			}
			if _, err := history(t, spec).Undo(""); !errors.Is(err, runner.ErrConflict) {
				t.Error(err)
			}
			wantTree(t, spec.Workspace, tree{"a2": "editor", "b3": "b", "dir/sub/d": "d"})
		})
		t.Run("to the file that a moved one replaced", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"os.replace('a', 'b')")
			tree{"a": "a", "b": "b"}.write(spec.Workspace)
			p := startAndWait(t, spec)
			must(os.Remove(filepath.Join(spec.Workspace, "b")))
			p.Kill()
			wait(t, p)
			wantTree(t, spec.Workspace, tree{"b": "b"})
		})
		t.Run("with its database's log", func(t *testing.T) {
			const connect = "import sqlite3; db = sqlite3.connect('db'); "
			spec := h.spec(t, connect+"db.execute('pragma journal_mode=wal'); db.execute('create table t (n)'); db.close()")
			unconfined(spec)
			before := readTree(spec.Workspace)
			spec.Args[2] = connect + "db.execute('insert into t values (1)'); db.commit(); db.execute('pragma wal_checkpoint'); db.execute('drop table t')"
			p := startAndWait(t, spec)
			p.Kill()
			wait(t, p)
			wantTree(t, spec.Workspace, before)
		})
		t.Run("with the history off or out of order", func(t *testing.T) {
			for options, note := range map[runner.HistoryOptions]string{{Off: true}: "discarded", {Dir: os.DevNull}: "not recorded"} {
				spec := h.spec(t, fileHelpers+"write('a'); os.remove('b')")
				spec.History = options
				sample.write(spec.Workspace)
				p := startAndWait(t, spec)
				p.Kill()
				if result := wait(t, p); result.History != "" || !mentions(notes(result), note) {
					t.Error(describe(result))
				}
				wantTree(t, spec.Workspace, sample)
			}
		})
	})
}

// TestFullDiskLeavesTheOldState fills a small tmpfs, in a mount namespace of the test's own.
func TestFullDiskLeavesTheOldState(t *testing.T) {
	const diskVariable = "GATE_TEST_SMALL_DISK"
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		disk := os.Getenv(diskVariable)
		if disk == "" {
			inner := exec.Command(os.Args[0], "-test.run=^TestFullDiskLeavesTheOldState$")
			inner.Env = append(os.Environ(), diskVariable+"="+t.TempDir())
			inner.SysProcAttr = ownMounts()
			if output, err := inner.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, output)
			}
			return
		}
		must(unix.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"))
		const fill = "\nwith open(%q, 'w') as file:\n    for _ in range(64): file.write('y' * 65536)"
		for i, code := range []string{
			"os.mkdir('backup'); os.rename('data', 'backup/data')" + fmt.Sprintf(fill, "data"),
			fmt.Sprintf(fill, "data"),
			"open('data', 'w')" + fmt.Sprintf(fill, "other"),
		} {
			for _, dir := range []string{filepath.Join(disk, "state"), t.TempDir()} {
				spec := h.spec(t, code)
				spec.Workspace, spec.History.Dir = filepath.Join(disk, "work"), dir
				old := strings.Repeat("x", 400_000)
				tree{"data": old}.write(spec.Workspace)
				p := startWaiting(t, spec)
				begin(t, p, runner.Step{})
				release(p)
				result, err := p.Wait()
				p.Close()
				if result.Status != runner.StatusDisk || readTree(spec.Workspace)["data"] != old {
					t.Errorf("case %d, history in %s: %v, %s", i, dir, err, describe(result))
				}
				must(errors.Join(os.RemoveAll(spec.Workspace), os.RemoveAll(dir)))
			}
		}
	})
}

func TestLargeFileIsCopiedOnlyBeforeItIsOverwritten(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		for code, copied := range map[string]bool{
			"open('f', 'a').write('+')":                                  false,
			"f = open('f', 'r+'); f.read(9); f.seek(0, 2); f.write('+')": false,
			"open('f', 'r+').write('+')":                                 true,
			"os.write(os.dup(os.open('f', os.O_WRONLY)), b'+')":          true,
		} {
			spec := h.spec(t, code)
			spec.History.Dir, spec.Limits.Disk = t.TempDir(), mib
			before := tree{"f": strings.Repeat("x", 6*mib)}
			before.write(spec.Workspace)
			result := succeed(t, spec)
			saved := 0
			for _, content := range readTree(spec.History.Dir) {
				saved += len(content)
			}
			if undo(t, spec, ""); saved > mib != copied || changeList(result) != "changed f" || !maps.Equal(readTree(spec.Workspace), before) {
				t.Errorf("%s: saved %d bytes; %s", code, saved, describe(result))
			}
		}
	})
}

func TestStepsAreUndoneOneByOne(t *testing.T) {
	onHosts(t, bothKinds, func(t *testing.T, h host) {
		spec := h.spec(t, `
files = open("plain", "w", 1), open("log", "a", 1)
for n in range(3):
    for file in files: print(n, file=file)
    os.write(3, b"?"); os.read(3, 1)`)
		spec.Stepped = true
		p := startWaiting(t, spec)
		var ids []string
		for range 3 {
			begin(t, p, runner.Step{})
			release(p)
			await(t, p)
			result, err := p.Pause()
			must(err)
			ids = append(ids, result.History)
		}
		if _, err := history(t, spec).Undo(ids[1]); !errors.Is(err, runner.ErrConflict) {
			t.Errorf("a later step was overwritten: %v", err)
		}
		undo(t, spec, ids[2])
		undo(t, spec, ids[1])
		wantTree(t, spec.Workspace, tree{"plain": "0\n", "log": "0\n"})
	})
}

func TestHistory(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		t.Run("a later edit is overwritten only by force, and kept", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('a'); os.remove('b'); write(os.fsdecode(b'caf\\xe9')); shutil.move('dir/c', os.environ['TMPDIR'] + '/c.csv')")
			sample.write(spec.Workspace)
			if result := succeed(t, spec); result.Deleted != 2 || result.Overwritten != 1 || !mentions(notes(result), "/c.csv") {
				t.Errorf("%+v", result)
			}
			tree{"a": "edited"}.write(spec.Workspace)
			edited, past := readTree(spec.Workspace), history(t, spec)
			if diff, _ := past.Diff(""); !strings.Contains(diff, "-one\n-two\n+new") {
				t.Error(diff)
			}
			if _, err := past.Undo(""); !errors.Is(err, runner.ErrConflict) || !strings.Contains(err.Error(), `"a"`) {
				t.Error(err)
			}
			wantTree(t, spec.Workspace, edited)
			past.Force = true
			_, err := past.Undo("")
			must(err)
			wantTree(t, spec.Workspace, sample)
			undo(t, spec, "")
			wantTree(t, spec.Workspace, edited)
		})
		t.Run("force takes back a move, whatever has become of the file", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+`
os.mkdir("tidy"); os.remove("b"); os.chmod("a", 0o600)
for name in "appended", "replaced", "removed": os.rename(name, "tidy/" + name)`)
			tree{"a": "a", "b": "b", "appended": "1", "replaced": "2", "removed": "3"}.write(spec.Workspace)
			succeed(t, spec)
			at := func(name string) string { return filepath.Join(spec.Workspace, name) }
			appendTo(at("a"), "+")
			appendTo(at("tidy/appended"), "+")
			tree{"saved": "editor"}.write(spec.Workspace)
			must(errors.Join(os.Rename(at("saved"), at("tidy/replaced")), os.Remove(at("tidy/removed"))))
			edited, past := readTree(spec.Workspace), history(t, spec)
			past.Force = true
			if entry, err := past.Undo(""); err != nil || !slices.Equal(entry.Left, []string{"removed"}) {
				t.Fatal(entry, err)
			}
			wantTree(t, spec.Workspace, tree{"a": "a+", "b": "b", "appended": "1+", "replaced": "editor"})
			if info, _ := os.Stat(at("a")); info.Mode() == 0o600 {
				t.Error("the mode was not restored")
			}
			undo(t, spec, "")
			wantTree(t, spec.Workspace, edited)
		})
		t.Run("a folder that was removed since is made again", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"os.remove('dir/c'); os.remove('dir/sub/d')")
			sample.write(spec.Workspace)
			succeed(t, spec)
			must(os.RemoveAll(filepath.Join(spec.Workspace, "dir")))
			undo(t, spec, "")
			wantTree(t, spec.Workspace, sample)
		})
		t.Run("the same bytes written anew are no edit", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('a'); write('b'); os.utime('a', (0, 0))")
			sample.write(spec.Workspace)
			succeed(t, spec)
			must(os.Remove(filepath.Join(spec.Workspace, "a")))
			tree{"a": "new", "b": "new"}.write(spec.Workspace)
			undo(t, spec, "")
			wantTree(t, spec.Workspace, sample)
		})
		t.Run("a database in use is not undone", func(t *testing.T) {
			spec := h.spec(t, "import sqlite3; db = sqlite3.connect('db'); db.execute('pragma journal_mode=wal'); db.execute('create table t (n)')")
			spec.Stepped = true
			_, err := startAndWait(t, spec).Pause()
			must(err)
			if _, err := history(t, spec).Undo(""); !errors.Is(err, runner.ErrConflict) {
				t.Error(err)
			}
		})
		t.Run("an id holds after the folder is moved, and in no other", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"os.remove('a')")
			sample.write(spec.Workspace)
			id, former := succeed(t, spec).History, spec.Workspace
			spec.Workspace = t.TempDir()
			if _, err := history(t, spec).Undo(id); !errors.Is(err, runner.ErrNoEntry) || !strings.Contains(err.Error(), former) {
				t.Error(err)
			}
			must(unix.Rename(former, spec.Workspace))
			undo(t, spec, id)
			wantTree(t, spec.Workspace, sample)
		})
		t.Run("a name may be too long for one system call", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+`
write("a"); os.remove("b")
def descend():
    for _ in range(25): os.mkdir("d" * 250); os.chdir("d" * 250)
attempt(descend)`)
			sample.write(spec.Workspace)
			succeed(t, spec)
			undo(t, spec, "")
			wantTree(t, spec.Workspace, sample)
		})
		t.Run("a dry run can be applied", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"open('a', 'a').write('3'); shutil.move('dir', 'to'); write('gate.toml')")
			spec.DryRun = true
			sample.write(spec.Workspace)
			must(os.Link(filepath.Join(spec.Workspace, "a"), filepath.Join(spec.Workspace, "twin")))
			before := readTree(spec.Workspace)
			succeed(t, spec)
			wantTree(t, spec.Workspace, before)
			_, err := history(t, spec).Apply("")
			must(err)
			wantTree(t, spec.Workspace, tree{"a": "one\ntwo\n3", "twin": "one\ntwo\n3", "b": "b", "to/c": "c", "to/sub/d": "d", "gate.toml": "new"})
			undo(t, spec, "")
			wantTree(t, spec.Workspace, before)
		})
		t.Run("it is bounded", func(t *testing.T) {
			spec := h.spec(t, fileHelpers+"write('f', os.urandom(50_000).hex())")
			spec.History = runner.HistoryOptions{Dir: t.TempDir(), MaxBytes: 500_000}
			for _, want := range []int{1, 2, 2, 2, 1} {
				if want == 1 && len(readTree(spec.Workspace)) > 0 {
					spec.History.MaxAge = 500 * time.Millisecond
					time.Sleep(spec.History.MaxAge)
				}
				succeed(t, spec)
				if entries, _ := history(t, spec).List(); len(entries) > want+1 || want == 1 && len(entries) > 1 {
					t.Errorf("%d entries, want %d", len(entries), want)
				}
			}
		})
	})
}
