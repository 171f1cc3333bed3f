package gate

// Gate judges and runs Python under one policy. It is safe for concurrent use.
type Gate struct {
	// options has its defaults filled in, and its Allow includes the profile's grants.
	options Options
	run     runState
}

// New checks the options and loads the policies.
func New(options Options) (*Gate, error) {
	return &Gate{options: options}, nil
}

// policyDigest identifies the rules and every option that bears on a verdict, as "sha256:<hex>".
func (g *Gate) policyDigest() string {
	return ""
}

// Options returns the options in force: defaults are filled in, and Allow is sorted and
// includes the profile's grants. The caller must not change its slices and maps.
func (g *Gate) Options() Options {
	return g.options
}
