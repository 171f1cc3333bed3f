package analyzer

import "github.com/gate/gate/analyzer/internal/rewrite"

// Rewrite asks for one call to be spelt differently.
type Rewrite = rewrite.Request

// Rewritten is a source after its rewrites.
type Rewritten = rewrite.Result

// Rewrite carries out those rewrites that keep the meaning of the code around
// them, and leaves every other byte as it is. It returns nil if it changes nothing.
func (a *Analysis) Rewrite(rewrites []Rewrite) *Rewritten {
	return rewrite.Apply(a.source.Format, a.source.Bytes, a.source.Decoded, rewrites)
}
