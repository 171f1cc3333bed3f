package early

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Any of these would hold this package, and the sandbox's init, back until the heavy packages have been initialised.
func TestImportsNothingThatDelaysIt(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	dependencies := strings.Fields(string(listed))
	if err != nil || !slices.Contains(dependencies, "syscall") {
		t.Fatalf("%v: %s", err, listed)
	}
	for _, late := range []string{"os", "reflect", "time", "unicode", "strconv"} {
		if slices.Contains(dependencies, late) {
			t.Errorf("it depends on %s", late)
		}
	}
}
