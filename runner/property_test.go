//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
	folders "github.com/gate/gate/runner/tree"
)

//go:embed testdata/shuffle.py
var shuffle string

const (
	roundsVariable  = "GATE_TEST_ROUNDS"
	shuffleVariable = "GATE_TEST_SHUFFLE"
	operations      = 60
)

// eachSeed runs a few rounds, or as many as GATE_TEST_ROUNDS says. Every host and user gets other seeds.
func eachSeed(t *testing.T, h host, round func(t *testing.T, seed int)) {
	rounds, _ := strconv.Atoi(cmp.Or(os.Getenv(roundsVariable), "6"))
	first := int(crc32.ChecksumIEEE(fmt.Append(nil, h.name, os.Geteuid() == 0))) % 1000 * 10_000
	for seed := first; seed < first+rounds; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { round(t, seed) })
	}
}

// portrait describes each name by all that a program can observe of it, but times that depend on when it ran.
type portrait map[string]string

func portray(root string, allTimes bool) portrait {
	seen, firstName := portrait{}, map[uint64]string{}
	must(filepath.WalkDir(root, func(name string, _ fs.DirEntry, err error) error {
		var stat unix.Stat_t
		if err = errors.Join(err, unix.Lstat(name, &stat)); err != nil || name == root {
			return err
		}
		short := strings.TrimPrefix(name, root+"/")
		text := fmt.Sprintf("%o by %d", stat.Mode, stat.Uid)
		keys := make([]byte, 4096)
		size, _ := unix.Llistxattr(name, keys)
		for _, key := range slices.Sorted(strings.SplitSeq(string(keys[:max(size, 0)]), "\x00")) {
			value := make([]byte, 256)
			n, _ := unix.Lgetxattr(name, key, value)
			text += fmt.Sprintf(" %s=%x", key, value[:max(n, 0)])
		}
		if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			content, _ := os.Readlink(name)
			if stat.Mode&unix.S_IFMT == unix.S_IFREG {
				data, err := os.ReadFile(name)
				must(err)
				content = fmt.Sprintf("%d bytes %08x", len(data), crc32.ChecksumIEEE(data))
			}
			firstName[stat.Ino] = cmp.Or(firstName[stat.Ino], short)
			text += fmt.Sprintf(" %s, one of %d names with %s", content, stat.Nlink, firstName[stat.Ino])
			if allTimes || stat.Mtim.Sec == 1e9 {
				text += fmt.Sprint(" at ", stat.Mtim.Nano())
			}
		}
		seen[short] = text
		return nil
	}))
	return seen
}

func wantPortrait(t *testing.T, when, root string, want portrait) {
	t.Helper()
	if diff := gocmp.Diff(want, portray(root, true)); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

// shuffleSpec gives a workspace with a random tree, and a program that changes it at random. On odd seeds the history is
// on another file system, where nothing can be saved by linking it.
func (h host) shuffleSpec(t *testing.T, seed int) runner.Spec {
	spec := h.spec(t, shuffle)
	t.Cleanup(func() { _ = folders.Remove(spec.Workspace) })
	spec.Args = []string{"-S", "-c", shuffle, strconv.Itoa(-seed), "40", "start"}
	unconfined(spec)
	spec.Args = []string{"-S", "-c", shuffle, strconv.Itoa(seed), strconv.Itoa(operations)}
	if spec.History.Dir = t.TempDir(); seed%2 == 1 {
		var err error
		spec.History.Dir, err = os.MkdirTemp("/dev/shm", "gate-test-")
		must(err)
		t.Cleanup(func() { _ = os.RemoveAll(spec.History.Dir) })
	}
	return spec
}

func history(t *testing.T, spec runner.Spec) *runner.History {
	t.Helper()
	h, err := runner.OpenHistory(spec.Workspace, spec.History, spec.Rules)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func undo(t *testing.T, spec runner.Spec, id string) {
	t.Helper()
	if _, err := history(t, spec).Undo(id); err != nil && !errors.Is(err, runner.ErrNoEntry) {
		t.Fatal(err)
	}
}

func TestRandomFileWorkEndsAsUnconfinedAndIsUndone(t *testing.T) {
	onHosts(t, []host{direct, docker, copiedInDocker}, func(t *testing.T, h host) {
		eachSeed(t, h, func(t *testing.T, seed int) {
			spec, control := h.shuffleSpec(t, seed), h.shuffleSpec(t, seed)
			before := portray(spec.Workspace, true)
			result := succeed(t, spec)
			if diff := gocmp.Diff(strings.Fields(unconfined(control)), strings.Fields(string(result.Stdout))); diff != "" {
				t.Fatalf("the calls ended differently (-plain +gate):\n%s", diff)
			}
			if diff := gocmp.Diff(portray(control.Workspace, false), portray(spec.Workspace, false)); diff != "" {
				t.Fatalf("the trees differ (-plain +gate):\n%s", diff)
			}
			after := portray(spec.Workspace, true)
			undo(t, spec, "")
			wantPortrait(t, "after undo", spec.Workspace, before)
			undo(t, spec, "")
			wantPortrait(t, "after undoing the undo", spec.Workspace, after)
		})
	})
}

// wantOldFiles checks that whatever existed is as it was. New files may have come.
func wantOldFiles(t *testing.T, root string, before portrait) {
	t.Helper()
	now := portray(root, true)
	for name, was := range before {
		if now[name] != was {
			t.Errorf("%s was %s, and is %s", name, was, now[name])
		}
	}
}

func TestStoppedRandomFileWorkLosesNothing(t *testing.T) {
	onHosts(t, []host{direct, docker, copiedInDocker}, func(t *testing.T, h host) {
		eachSeed(t, h, func(t *testing.T, seed int) {
			spec := h.shuffleSpec(t, seed)
			before := portray(spec.Workspace, true)
			spec.Args[2] += "\n" + handshake
			p := startWaiting(t, spec)
			lines, output, err := os.Pipe()
			must(err)
			defer lines.Close()
			defer output.Close()
			begin(t, p, runner.Step{Stdout: output})
			release(p)
			skipLines(bufio.NewReader(lines), 1+seed%operations)
			p.Kill()
			result := wait(t, p)
			wantOldFiles(t, spec.Workspace, before)
			if seed%3 == 0 && len(result.SetAside) > 0 {
				stopped := portray(spec.Workspace, true)
				if _, err := history(t, spec).Apply(""); err != nil {
					t.Fatal(err)
				}
				undo(t, spec, "")
				wantPortrait(t, "after undoing the apply", spec.Workspace, stopped)
			}
			undo(t, spec, result.History)
			wantPortrait(t, "after undo", spec.Workspace, before)
		})
	})
}

func TestUndoingAnApplyLinksAReplacedNameAgain(t *testing.T) {
	onHosts(t, []host{copiedInDocker}, func(t *testing.T, h host) {
		spec := h.spec(t, "import os\nopen('new', 'w').close()\nos.replace('new', 'b')")
		spec.DryRun = true
		must(os.WriteFile(spec.Workspace+"/b", []byte("old"), 0o644))
		must(os.Link(spec.Workspace+"/b", spec.Workspace+"/c"))
		before := portray(spec.Workspace, true)
		succeed(t, spec)
		if _, err := history(t, spec).Apply(""); err != nil {
			t.Fatal(err)
		}
		undo(t, spec, "")
		wantPortrait(t, "after undoing the apply", spec.Workspace, before)
	})
}

func skipLines(lines *bufio.Reader, count int) {
	for range count {
		_, _ = lines.ReadString('\n')
	}
}

// TestKilledGateLosesNothing kills the supervisor during the run, its rollback or an undo.
func TestKilledGateLosesNothing(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		if job := os.Getenv(shuffleVariable); job != "" {
			shuffleUntilKilled(t, h, strings.Split(job, "\n"))
			return
		}
		eachSeed(t, h, func(t *testing.T, seed int) {
			spec := h.shuffleSpec(t, seed)
			before := portray(spec.Workspace, true)
			phase := []string{"run", "rollback", "undo"}[seed/2%3]
			victim := exec.Command(os.Args[0], "-test.run=^TestKilledGateLosesNothing$")
			victim.Env = append(os.Environ(), shuffleVariable+"="+strings.Join([]string{spec.Workspace, spec.History.Dir, strconv.Itoa(seed), phase}, "\n"))
			victim.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
			output, err := victim.StdoutPipe()
			must(errors.Join(err, victim.Start()))
			lines, random := bufio.NewReader(output), rand.New(rand.NewPCG(uint64(seed), 0))
			var after portrait
			switch phase {
			case "run":
				skipLines(lines, 1+random.IntN(operations))
			case "undo":
				skipLines(lines, operations+1)
				after = portray(spec.Workspace, true)
				must(victim.Process.Signal(syscall.SIGCONT))
				skipLines(lines, 1)
			default:
				skipLines(lines, operations+1)
			}
			time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
			must(victim.Process.Kill())
			_ = victim.Wait()

			entries, err := history(t, spec).List()
			must(err)
			switch now := portray(spec.Workspace, true); {
			case phase == "undo" && !gocmp.Equal(now, before):
				wantPortrait(t, "after a killed undo", spec.Workspace, after)
				undo(t, spec, entries[len(entries)-1].ID)
			case phase != "undo":
				wantOldFiles(t, spec.Workspace, before)
				undo(t, spec, "")
			}
			wantPortrait(t, "in the end", spec.Workspace, before)
		})
	})
}

func shuffleUntilKilled(t *testing.T, h host, job []string) {
	spec := h.spec(t, shuffle)
	spec.Workspace, spec.History.Dir = job[0], job[1]
	spec.Args = []string{"-S", "-c", shuffle + "\n" + handshake, job[2], strconv.Itoa(operations)}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	p := startWaiting(t, spec)
	begin(t, p, runner.Step{Stdout: os.Stdout})
	release(p)
	await(t, p)
	switch job[3] {
	case "rollback":
		fmt.Println("stopping")
		p.Kill()
		wait(t, p)
	case "undo":
		release(p)
		wait(t, p)
		fmt.Println("ended")
		<-continued
		fmt.Println("undoing")
		undo(t, spec, "")
	}
	time.Sleep(time.Minute)
}
