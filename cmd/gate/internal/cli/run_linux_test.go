package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// console is gate running on a terminal of its own.
type console struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	unread   string
}

func startConsole(t *testing.T, args ...string) *console {
	cmd := exec.Command(gatetest.Binary(t), args...)
	cmd.Dir = t.TempDir()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		_ = cmd.Process.Kill()
		terminal.Close()
	})
	return &console{t: t, cmd: cmd, terminal: terminal}
}

// exchange types keys, and then waits for each of the texts in turn.
func (c *console) exchange(keys string, texts ...string) {
	c.t.Helper()
	if _, err := c.terminal.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(c.unread, text) {
			n, err := c.terminal.Read(buffer)
			if err != nil {
				c.t.Fatalf("after %q: no %q in %q: %v", keys, text, c.unread, err)
			}
			c.unread += string(buffer[:n])
		}
		_, c.unread, _ = strings.Cut(c.unread, text)
	}
}

func (c *console) wantExit(code int) {
	c.t.Helper()
	if err := c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != code {
		c.t.Errorf("ended with %v, want exit code %d", err, code)
	}
}

func TestRunOnATerminal(t *testing.T) {
	c := startConsole(t, "run", "-c", `
import time
print("hello", input("name? ").upper())
try:
    print("waiting"); time.sleep(20)
except KeyboardInterrupt:
    print("caught"); time.sleep(20)`)
	c.exchange("", "name? ")
	c.exchange("ada\r", "hello ADA", "waiting")
	c.exchange("\x03", "caught")
	c.exchange("\x03", "Traceback", "KeyboardInterrupt")
	c.wantExit(130)
}

func TestRunIsSuspendedWithGate(t *testing.T) {
	c := startConsole(t, "run", "--timeout", "2m", "-c", `
import signal, time
signal.signal(signal.SIGCONT, lambda *_: exit(7))
print("waiting"); time.sleep(100)`)
	c.exchange("", "waiting")
	c.exchange("\x1a")
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(c.cmd.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
		t.Fatalf("gate did not stop: %v, %v", status, err)
	}
	if err := c.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	c.wantExit(7)
}

func TestREPLOnATerminal(t *testing.T) {
	c := startConsole(t, "repl")
	c.exchange("", ">>> ")
	c.exchange("def double(n):\r", "... ")
	c.exchange("\treturn 2 * n\r\r", ">>> ")
	c.exchange("import ctypes\r", "native-code", "nothing ran", ">>> ")
	c.exchange("half typed (\x03", "\n", ">>> ")
	c.exchange("import time; print('a' + 'b'); time.sleep(20)\r", "ab")
	c.exchange("\x03", "KeyboardInterrupt", ">>> ")
	c.exchange("\x1b[200~x = 20\r\rx += 1\r\x1b[201~double(x)\r", "42", ">>> ")
	c.exchange("\x04")
	c.wantExit(0)
}

func TestAReaderThatHasGoneCutsNoShortProgramOff(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	code := "import time\nfor i in range(20): print(i); time.sleep(0.01)\nopen('done', 'w').close()"
	cmd := exec.Command(gatetest.Binary(t), "run", "-c", code)
	cmd.Dir, cmd.Stdout = t.TempDir(), writer
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(cmd.Dir + "/done"); err != nil {
		t.Error(err)
	}
}
