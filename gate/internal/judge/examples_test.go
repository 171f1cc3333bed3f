package judge

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheManualsExamplePolicies(t *testing.T) {
	fixtures, _ := filepath.Glob("../../../docs/examples/policies/*/cases.py")
	if len(fixtures) != 5 {
		t.Fatalf("the manual promises five, and there are %q", fixtures)
	}
	for _, path := range fixtures {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		j := judgeWith(t, Options{Policies: []string{filepath.Dir(path)}})
		if faults, err := j.TestFixture(t.Context(), path, content); err != nil || len(faults) > 0 {
			t.Error(faults, err)
		}
	}
}
