package judge

import (
	"io/fs"
	"strings"

	"github.com/gate/gate/gate/internal/policy/rego"
	"github.com/gate/gate/policies"
)

// Library returns the built-in Rego without its tests, by slash-separated path, for OPA's own tools to load.
// Each file is marked as a copy, so that gate passes over it in a user's policy folder.
func Library() map[string]string {
	files := map[string]string{}
	// The files are embedded, so reading them cannot fail.
	names, _ := fs.Glob(policies.Rego, "*/*.rego")
	for _, name := range names {
		if text, _ := policies.Rego.ReadFile(name); !strings.HasSuffix(name, "_test.rego") {
			files[name] = rego.CopyMark + "\n\n" + string(text)
		}
	}
	return files
}
