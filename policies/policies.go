// Package policies holds gate's built-in Rego and the schema of what a policy sees.
//
// After changing the Rego or the facts, run "go generate ./policies".
package policies

import "embed"

//go:generate go test ../gate/internal/policy/generate -count=1 -update

// Rego holds the rules, their helpers, the profiles, the vocabulary and the lists of files.
//
//go:embed */*.rego
var Rego embed.FS

// InputSchema is the JSON Schema of a policy's input.
//
//go:embed input.schema.json
var InputSchema string
