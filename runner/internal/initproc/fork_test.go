//go:build linux && (amd64 || arm64)

package initproc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestAForkedInitKeepsNothingOfTheSupervisors(t *testing.T) {
	inherited, err := syscall.Open(os.DevNull, syscall.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(inherited)
	Prestart()
	started, forked := TakeSpare()
	if !forked {
		t.Skip("needs user namespaces")
	}
	defer syscall.Wait4(started.PID, nil, 0, nil) //nolint:errcheck // only to reap it
	defer syscall.Close(started.Socket)
	_, _ = syscall.Write(started.Socket, Request{Kind: Perform}.Encode(NewScript()))
	if _, err := Receive(started.Socket, new(Reply).Bytes()); err != nil {
		t.Skip("needs the other namespaces too")
	}

	self, child := "/proc/self/", "/proc/"+strconv.Itoa(started.PID)+"/"
	for _, name := range []string{"environ", "cmdline"} {
		if own, kept := textOf(t, self+name), textOf(t, child+name); own == "" || kept != "" {
			t.Errorf("%s has %d bytes in the supervisor and %d in init", name, len(own), len(kept))
		}
	}
	if !slices.Contains(linksIn(t, self+"fd"), os.DevNull) || slices.Contains(linksIn(t, child+"fd"), os.DevNull) {
		t.Errorf("the supervisor holds %q, and init %q", linksIn(t, self+"fd"), linksIn(t, child+"fd"))
	}
	own, its := linksIn(t, self+"ns"), linksIn(t, child+"ns")
	for _, kind := range []string{"ipc:", "mnt:", "net:", "pid:", "user:", "uts:"} {
		if slices.ContainsFunc(its, func(space string) bool { return strings.HasPrefix(space, kind) && slices.Contains(own, space) }) {
			t.Errorf("init shares the namespace %s", kind)
		}
	}
}

func textOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Trim(string(text), "\x00")
}

func linksIn(t *testing.T, folder string) (targets []string) {
	entries, err := os.ReadDir(folder)
	if err != nil || len(entries) == 0 {
		t.Fatalf("%s has %d entries: %v", folder, len(entries), err)
	}
	for _, entry := range entries {
		target, _ := os.Readlink(folder + "/" + entry.Name())
		targets = append(targets, target)
	}
	return targets
}

// The linker limits the stack of functions that do not check it, and a debugger's build has the largest frames.
func TestLinksWithoutOptimisation(t *testing.T) {
	for _, architecture := range []string{"amd64", "arm64"} {
		build := exec.Command("go", "build", "-gcflags=all=-N -l", "-o", filepath.Join(t.TempDir(), "linked"), "./testdata/linked")
		build.Env = append(os.Environ(), "GOARCH="+architecture, "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", architecture, err, output)
		}
	}
}
