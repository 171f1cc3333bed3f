package generate

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/gate/gate/gate/internal/policy/compile"
	"github.com/gate/gate/policies"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const root = "../../../.."

func TestGeneratedFilesAreFresh(t *testing.T) {
	index, err := compile.Index(policies.Rego)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"gate/internal/builtin/index.go": indexSource(t, index),
		"policies/input.schema.json":     inputSchema(t),
		"docs/rules.md":                  rulesPage(index),
	} {
		path := filepath.Join(root, name)
		if old, _ := os.ReadFile(path); bytes.Equal(old, content) {
			continue
		}
		if !*update {
			t.Errorf("%s is stale: run go generate ./policies", name)
		} else if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Error(err)
		}
	}
}
