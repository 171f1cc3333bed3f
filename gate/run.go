package gate

import (
	"context"
	"os"
	"runtime"

	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// Run judges the request's code and, unless it is denied, executes it in a sandbox.
//
// A denial, a crash and a limit are all results. So is cancelling ctx once the code has started,
// which gives [StatusCancelled]. An error means that the code did not run to a known end.
func (g *Gate) Run(ctx context.Context, request Request) (*Result, error) {
	t, err := g.newProgram(request, actionRun)
	if err != nil {
		return nil, err
	}
	if err := t.recover(); err != nil {
		return nil, err
	}
	spec := t.spec
	var s *session.Session
	pooled := g.usesPool(request.Streams, t.limits)
	if !pooled {
		// Streams that are files are attached directly, so that terminals and the order of stdout and stderr
		// work as they do for any program.
		spec.Limits = t.limits
		spec.Stdin, _ = request.Streams.Stdin.(*os.File)
		spec.Stdout, _ = request.Streams.Stdout.(*os.File)
		spec.Stderr, _ = request.Streams.Stderr.(*os.File)
		if request.Admit == nil {
			// The interpreter takes longer to start than the code takes to judge. It gets no code until then.
			s = g.sessions.Start(spec)
			defer s.Close()
			runtime.Gosched() // so that the set-up has this thread, and the judging is what waits for another
		}
	}
	if err := t.judgeWithPrelude(ctx); err != nil {
		return nil, err
	}
	if approved, err := t.decide(ctx); err != nil {
		return nil, err
	} else if !approved {
		return t.result(nil), nil
	}
	if pooled {
		var refill func()
		s, refill = g.sessions.Take(spec)
		defer refill()
	} else if s == nil {
		s = g.sessions.Start(spec)
	}
	defer s.Close()
	return t.conclude(s.Run(ctx, t.step()))
}

// CheckRequest gives the verdict that [Gate.Run] would, with the prelude, the inputs and the
// workspace's modules taken into account. It starts nothing and logs nothing.
func (g *Gate) CheckRequest(ctx context.Context, request Request) (*Result, error) {
	t, err := g.newProgram(request, actionCheck)
	if err != nil {
		return nil, err
	}
	if err := t.judgeWithPrelude(ctx); err != nil {
		return nil, err
	}
	return t.result(nil), nil
}

// Warm fills the pool of [RunOptions.Preload] for a workspace, or for the gate's own if that is
// empty, and waits until it is ready. Without it, the first run starts the pool.
func (g *Gate) Warm(ctx context.Context, workspace string) error {
	if g.sessions.Size < 0 || len(g.sessions.Preload) == 0 {
		return nil
	}
	workspace, err := g.workspace(workspace, true)
	if err != nil {
		return err
	}
	spec, err := g.spec(workspace, nil, false)
	if err != nil {
		return err
	}
	for _, s := range g.sessions.Fill(spec) {
		if err := s.Ready(ctx); err != nil {
			return feedback.Error(err)
		}
	}
	return nil
}

// usesPool reports whether a run is to take a waiting sandbox. Without modules to preload that gains only milliseconds, so
// it is left to a second run and those after it, and to runs that would not be the better for a sandbox made to measure.
func (g *Gate) usesPool(streams Streams, limits runner.Limits) bool {
	if g.sessions.Size < 0 || len(g.sessions.Preload) > 0 {
		return g.sessions.Size >= 0
	}
	for _, stream := range []any{streams.Stdin, streams.Stdout, streams.Stderr} {
		if _, isFile := stream.(*os.File); isFile {
			return false
		}
	}
	usual := g.options.Limits.WithDefaults()
	return limits.CPUs == usual.CPUs && limits.Memory == usual.Memory && g.hasRun.Swap(true)
}
