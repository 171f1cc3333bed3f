//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

// With GATE_TEST_HOST=real nothing is simulated, and featuresVariable lists what the machine is known to offer:
// namespaces, landlock and cgroup. `make test-hosts` runs the tests that way in its guests.
const (
	realHost         = "real"
	featuresVariable = "GATE_TEST_HOST_HAS"
)

func realHostHas(feature string) bool {
	return slices.Contains(strings.Split(os.Getenv(featuresVariable), ","), feature)
}

// byCgroup is the strength of a limit that only a cgroup makes hard.
func byCgroup() runner.Strength {
	if realHostHas("cgroup") {
		return runner.Hard
	}
	return runner.Polled
}

// onRealHost runs a test as the first of its hosts that is like this machine.
func onRealHost(t *testing.T, hosts []host, test func(*testing.T, host)) {
	for _, h := range hosts {
		if h.name == "unsimulated" ||
			!h.unserved && h.namespaces == realHostHas("namespaces") && h.landlock == realHostHas("landlock") && (!h.stages() || machineStages()) {
			test(t, h)
			return
		}
	}
	t.Skip("it is about other kinds of host")
}
