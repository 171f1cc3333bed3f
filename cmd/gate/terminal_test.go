//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// checkOnTerminal checks a pipe and returns what the terminal received. The code is
// held back until the terminal has shown waitFor, which makes a check as long as needed.
func checkOnTerminal(t *testing.T, waitFor string, env ...string) string {
	t.Helper()
	cmd := exec.Command(gatetest.Binary(t), "check", "/dev/stdin")
	cmd.Dir, cmd.Env = t.TempDir(), append([]string{"PATH=" + os.Getenv("PATH"), "TERM=xterm"}, env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	terminal, err := pty.StartWithAttrs(cmd, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()

	var shown []byte
	for screen := bufio.NewReader(terminal); ; {
		if stdin != nil && strings.Contains(string(shown), waitFor) {
			_, _ = io.WriteString(stdin, "eval(x)\n")
			stdin.Close()
			stdin = nil
		}
		b, err := screen.ReadByte()
		if err != nil {
			break
		}
		shown = append(shown, b)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("got %v and %q, want exit code 1", err, shown)
	}
	return string(shown)
}

func TestColourOnATerminalUnlessDeclined(t *testing.T) {
	if shown := checkOnTerminal(t, ""); !strings.Contains(shown, "\x1b[1;31mdeny dynamic-code\x1b[0m") {
		t.Errorf("no colour in %q", shown)
	}
	for _, variable := range []string{"NO_COLOR=1", "TERM=dumb"} {
		if shown := checkOnTerminal(t, "", variable); !strings.Contains(shown, "/dev/stdin:1:1: deny dynamic-code: ") {
			t.Errorf("with %s: %q", variable, shown)
		}
	}
}

func TestALongCheckShowsProgressAndErasesIt(t *testing.T) {
	shown := checkOnTerminal(t, "Finding files", "NO_COLOR=1")
	if !strings.Contains(shown, "files\r\x1b[K/dev/stdin:1:1") {
		t.Errorf("got %q", shown)
	}
}
