package rpc_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

func TestContainerRuntime(t *testing.T) {
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("needs bubblewrap")
	}
	t.Setenv("PATH", filepath.Join(gatetest.Root(t), "runner", "testdata", "engine")+":"+os.Getenv("PATH"))
	t.Setenv("GATE_TEST_RUNTIME", "docker")
	t.Setenv("GATE_TEST_IMAGE", "host")
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	unittest(t, "python3", "containers")
}
