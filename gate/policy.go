package gate

import (
	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/policy/rego"
)

// Library returns the built-in Rego without its tests, by slash-separated path, for OPA's own tools to load.
func Library() map[string]string { return judge.Library() }

// IsPolicyFile says whether a file of this name, in a folder of [Options.Policies], can be part of the policy.
func IsPolicyFile(name string) bool { return rego.IsLoaded(name) }
