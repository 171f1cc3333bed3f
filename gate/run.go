package gate

import (
	"context"
	"errors"
)

// These become aliases of the runner's types.
type (
	Usage       struct{}
	Enforcement struct{}
	Change      struct{}
)

type runState struct{}

var errNoRunner = errors.New("no sandbox is available")

// Run judges the request's code and, unless it is denied, executes it in a sandbox.
//
// A denial, a crash and a limit are all results. So is cancelling ctx once the code has started,
// which gives [StatusCancelled]. An error means that the code did not run to a known end.
func (g *Gate) Run(context.Context, Request) (*Result, error) { return nil, errNoRunner }

// Warm starts the pool of [RunOptions.Preload] for a workspace, or for the gate's own if that is
// empty, and waits until it is ready. Without it, the first run starts the pool.
func (g *Gate) Warm(ctx context.Context, workspace string) error { return errNoRunner }

// LimitsFor returns the limits that request would run under.
func (g *Gate) LimitsFor(request Request) (Limits, error) { return request.Limits, nil }

// Close ends the gate's waiting sandboxes and REPLs, and closes the audit log.
func (g *Gate) Close() error { return nil }
