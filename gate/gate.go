package gate

import "github.com/gate/gate/gate/internal/judge"

// Gate judges and runs Python under one policy. It is safe for concurrent use.
type Gate struct {
	judger *judge.Judge
	// options has its defaults filled in, and its Allow includes the profile's grants.
	options Options
	run     runState
}

// New checks the options and loads the policies.
func New(options Options) (*Gate, error) {
	j, err := judge.New(judge.Options{
		Profile: options.Profile, Allow: options.Allow, Limits: options.Limits, Policies: options.Policies,
		Levels: options.Levels, Overrides: options.Overrides,
		ForbiddenImports: options.ForbiddenImports, AllowedImports: options.AllowedImports,
	})
	if err != nil {
		return nil, err
	}
	inForce := j.Options()
	options.Profile, options.Allow, options.Limits = inForce.Profile, inForce.Allow, inForce.Limits
	return &Gate{judger: j, options: options}, nil
}

// Options returns the options in force: defaults are filled in, and Allow is sorted and
// includes the profile's grants. The caller must not change its slices and maps.
func (g *Gate) Options() Options {
	return g.options
}
