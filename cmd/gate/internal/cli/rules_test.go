package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// TestPolicyGuide writes the files that the guide shows and runs its commands. Their output must
// have the lines that the guide shows, in order.
func TestPolicyGuide(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join(gatetest.Root(t), "docs", "policies.md"))
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	for _, file := range regexp.MustCompile("(?ms)^`(\\S+)`:\n```\\w+\n(.*?)^```").FindAllSubmatch(guide, -1) {
		path := filepath.Join(folder, string(file[1]))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file[2], 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	steps := regexp.MustCompile("(?m)^\\$ gate (.*)\n((?:[^$`].*\n)+)").FindAllStringSubmatch(string(guide), -1)
	if len(steps) == 0 {
		t.Fatal("the guide shows no command")
	}
	for _, step := range steps {
		command := exec.Command(gatetest.Binary(t), strings.Fields(step[1])...)
		command.Dir = folder
		output, err := command.CombinedOutput()
		rest := string(output)
		for line := range strings.Lines(step[2]) {
			if strings.TrimSpace(line) == "..." {
				continue
			}
			var found bool
			if _, rest, found = strings.Cut(rest, line); !found {
				t.Errorf("gate %s (%v) lacks the line %q:\n%s", step[1], err, line, output)
				break
			}
		}
	}
}
