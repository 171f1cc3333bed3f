package gate

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/session"
)

// ErrClosed is returned by a [Gate] or a [REPL] that has been closed.
var ErrClosed = session.ErrClosed

// Gate judges and runs Python under one policy. It is safe for concurrent use.
type Gate struct {
	judge *judge.Judge
	// options has its defaults filled in, and its Allow includes the profile's grants.
	options  Options
	sessions *session.Pool
	hasRun   atomic.Bool
	prelude  preludeCache
	// repls is the set of open REPLs.
	repls sync.Map
}

// New checks the options and loads the policies.
func New(options Options) (*Gate, error) {
	j, err := judge.New(judge.Options{
		Profile: options.Profile, Allow: options.Allow, AllowHosts: options.AllowHosts, Limits: options.Limits, Policies: options.Policies,
		Levels: options.Levels, Select: options.Select, Ignore: options.Ignore, Overrides: options.Overrides,
		ForbiddenImports: options.ForbiddenImports, AllowedImports: options.AllowedImports,
	})
	if err != nil {
		return nil, err
	}
	inForce := j.Options()
	options.Profile, options.Allow, options.Limits = inForce.Profile, inForce.Allow, inForce.Limits
	sessions := &session.Pool{
		Python: options.Run.Python, Container: options.Run.Container, Preload: options.Run.Preload, Size: options.Run.PoolSize,
	}
	return &Gate{judge: j, options: options, sessions: sessions}, nil
}

// Options returns the options in force: defaults are filled in, and Allow is sorted and
// includes the profile's grants. The caller must not change its slices and maps.
func (g *Gate) Options() Options {
	return g.options
}

// Close closes the gate's REPLs, and then ends its runs and waiting sandboxes.
// After it the gate can still check code, but runs none.
func (g *Gate) Close() error {
	defer g.sessions.Close()
	results, open := make(chan error), 0
	for repl := range g.repls.Range {
		open++
		go func() { results <- repl.(*REPL).Close() }()
	}
	var err error
	for range open {
		err = errors.Join(err, <-results)
	}
	return err
}
