//go:build linux

package rpc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// TestPythonClient runs each module of gate/python/tests with the python3 on PATH.
func TestPythonClient(t *testing.T) {
	modules, err := filepath.Glob(filepath.Join(gatetest.Root(t), "gate", "python", "tests", "test_*.py"))
	if err != nil || len(modules) == 0 {
		t.Fatalf("no Python tests found: %v", err)
	}
	for _, path := range modules {
		module := strings.TrimSuffix(filepath.Base(path), ".py")
		t.Run(module, func(t *testing.T) {
			t.Parallel()
			unittest(t, "python3", module)
		})
	}
}

func TestPythonClientOnOldestAndNewestPython(t *testing.T) {
	pythons := filepath.SplitList(os.Getenv("GATE_TEST_PYTHONS"))
	if len(pythons) == 0 {
		t.Skip("GATE_TEST_PYTHONS lists no interpreters")
	}
	for name, python := range map[string]string{"oldest": pythons[0], "newest": pythons[len(pythons)-1]} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			unittest(t, python, "test_calls", "test_values", "test_live.Local.test_async", "test_process.Life", "test_install.Install.test_from_a_git_url")
		})
	}
}

func TestPythonClientWithTheDataStack(t *testing.T) {
	python := os.Getenv("GATE_TEST_DATA_PYTHON")
	if python == "" {
		t.Skip("GATE_TEST_DATA_PYTHON names no interpreter with pandas, matplotlib and plotly")
	}
	t.Parallel()
	unittest(t, python, "data_stack")
}

// unittest turns a skip in Python into a skip in Go, where CI sees it.
func unittest(t *testing.T, python string, tests ...string) {
	client := filepath.Join(gatetest.Root(t), "gate", "python")
	cmd := exec.CommandContext(t.Context(), python, append([]string{"-m", "unittest", "-v"}, tests...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "GATE_BINARY="+gatetest.Binary(t), "PYTHONDONTWRITEBYTECODE=1",
		"PYTHONPATH="+client+string(os.PathListSeparator)+filepath.Join(client, "tests"))
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?m)^Ran [1-9]`).Match(out) {
		t.Fatalf("%v\n%s", err, out)
	}
	if skipped := regexp.MustCompile(`(?m)^.* skipped .*$`).FindAll(out, -1); skipped != nil {
		t.Skipf("%s", skipped)
	}
}
