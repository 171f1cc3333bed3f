// Package gatetest gives tests the built gate binary.
package gatetest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary returns the path of a gate binary built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	path, err := root()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

// All test packages share one output file, which the go command links again
// only when it is out of date.
var build = sync.OnceValues(func() (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(top); err != nil {
		return "", err
	}
	dir := filepath.Join(top, ".cache", "test")
	if detectsRaces() {
		dir += "-race"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	binary := filepath.Join(dir, "gate")
	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", detectsRaces()), "-o", binary, "./cmd/gate")
	cmd.Dir = top
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building gate: %w\n%s", err, out)
	}
	return binary, nil
})

// detectsRaces reports whether the test was built with -race. The binary must then be too, since the server runs in it.
func detectsRaces() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// dependOnSources lists the source folders, because "go test" reuses a cached
// pass until something that the test process itself has read changes.
func dependOnSources(top string) error {
	for _, dir := range []string{"analyzer", "cmd", "gate", "policies", "runner"} {
		err := filepath.WalkDir(filepath.Join(top, dir), func(string, fs.DirEntry, error) error { return nil })
		if err != nil {
			return err
		}
	}
	return nil
}
