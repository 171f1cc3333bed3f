package guess

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

func TestImportsNothingThatDelaysIt(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if dependencies := strings.Fields(string(listed)); err != nil || !slices.Contains(dependencies, "os") || slices.Contains(dependencies, "net/http") {
		t.Errorf("%v: %s", err, listed)
	}
}

func TestNoGuessWithoutARunOfKnownFlags(t *testing.T) {
	for _, line := range []string{"", "run", "check a.py", "run --help", "run a.py --allow network", "run --memory much a.py"} {
		if run, ok := expectedRun(strings.Fields(line)); ok {
			t.Errorf("%q gives %+v", line, run)
		}
	}
}

// While "gate run -" waits for its code, an interpreter can only have come from the guess.
func TestTheGuessedInterpreterRunsTheCode(t *testing.T) {
	const printStart = "print('started at', open('/proc/self/stat').read().split()[21], end='.')"
	binary, folder := gatetest.Binary(t), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(folder)
	if output, err := exec.Command(binary, "run", "-c", "").CombinedOutput(); err != nil { // fills the cache
		t.Fatalf("%v: %s", err, output)
	}
	for _, flags := range []string{"", "--format json --input n=1", "--python=python3 --workspace . --timeout 1m --memory 1GB --cpus 1"} {
		var output bytes.Buffer
		gate := exec.CommandContext(t.Context(), binary, append([]string{"run", "--warn-only", "-"}, strings.Fields(flags)...)...)
		gate.Stdout, gate.Stderr = &output, &output
		code, err := gate.StdinPipe()
		if err != nil || gate.Start() != nil {
			t.Fatal("cannot start gate", err)
		}
		interpreter := awaitGrandchild(t, gate.Process.Pid)
		time.Sleep(20 * time.Millisecond) // a start time counts hundredths of a second
		_, _ = io.WriteString(code, printStart)
		_ = code.Close()
		if err := gate.Wait(); err != nil || !strings.Contains(output.String(), fmt.Sprintf("started at %d.", interpreter.Starttime)) {
			t.Errorf("with %q the early interpreter started at %d: %v\n%s", flags, interpreter.Starttime, err, &output)
		}
	}
}

func awaitGrandchild(t *testing.T, pid int) procfs.ProcStat {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		processes, _ := procfs.AllProcs()
		stats := map[int]procfs.ProcStat{}
		for _, process := range processes {
			stats[process.PID], _ = process.Stat()
		}
		for _, stat := range stats {
			if stats[stat.PPID].PPID == pid {
				return stat
			}
		}
	}
	t.Fatal("no interpreter was started early")
	return procfs.ProcStat{}
}
