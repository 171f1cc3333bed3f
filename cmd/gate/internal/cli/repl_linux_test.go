package cli

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

func TestASignalLetsTheREPLFlush(t *testing.T) {
	repl := exec.CommandContext(t.Context(), gatetest.Binary(t), "repl")
	repl.Dir = t.TempDir()
	requests, _ := repl.StdinPipe()
	answers, _ := repl.StdoutPipe()
	if err := repl.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(requests, `{"code": "f = open('out', 'w'); f.write('x')"}`)
	answer, _ := bufio.NewReader(answers).ReadString('\n')
	if err := repl.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	err := repl.Wait()
	if content, _ := os.ReadFile(filepath.Join(repl.Dir, "out")); string(content) != "x" || repl.ProcessState.ExitCode() != 143 {
		t.Errorf("the file holds %q after %v and %s", content, err, answer)
	}
}
