package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// maxPreloadTime bounds the imports of [RunOptions.Preload], for which no run's clock is running.
const maxPreloadTime = 2 * time.Minute

// sandboxPlan is what sets one of a gate's sandboxes apart from the others.
type sandboxPlan struct {
	workspace             string
	limits                Limits
	stepped               bool
	stdin, stdout, stderr *os.File
}

// sandbox is an interpreter whose driver is on its way to waiting for code.
type sandbox struct {
	plan sandboxPlan
	// close ends the sandbox and waits for that. It may be called again, from any goroutine.
	close func()

	// The fields below may be used once ready is closed, and the rest of them only if err is nil.
	ready   chan struct{}
	err     error
	python  *runner.Interpreter
	trust   driver.Trust
	process *runner.Process
	link    *driver.Link
	folder  os.FileInfo
	// mayCommit is that of the request which takes the sandbox, and is set before its run begins.
	mayCommit func(addedBytes, addedFiles int64) bool
}

// startSandbox returns at once, and sets the sandbox up in the background.
func (g *Gate) startSandbox(plan sandboxPlan) *sandbox {
	g.run.mutex.Lock()
	defer g.run.mutex.Unlock()
	return g.startSandboxLocked(plan)
}

func (g *Gate) startSandboxLocked(plan sandboxPlan) *sandbox {
	box := &sandbox{plan: plan, ready: make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	box.close = sync.OnceFunc(func() {
		cancel()
		<-box.ready
		if box.process != nil {
			box.link.Close()
			box.process.Close()
		}
		g.run.mutex.Lock()
		defer g.run.mutex.Unlock()
		delete(g.run.live, box)
	})
	if g.run.closed {
		box.err = fmt.Errorf("the gate is %w", ErrClosed)
		close(box.ready)
		return box
	}
	if g.run.live == nil {
		g.run.live = map[*sandbox]struct{}{}
	}
	g.run.live[box] = struct{}{}
	go func() {
		defer close(box.ready)
		box.err = box.setUp(ctx, g)
	}()
	return box
}

func (b *sandbox) await(ctx context.Context) error {
	select {
	case <-b.ready:
		return errors.Join(b.err, ctx.Err())
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dead says whether the sandbox is known to be of no further use.
func (b *sandbox) dead() bool {
	if !isClosed(b.ready) {
		return false
	}
	folder, err := os.Stat(b.plan.workspace)
	return b.err != nil || isClosed(b.process.Done()) || err != nil || !os.SameFile(folder, b.folder)
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func (b *sandbox) setUp(ctx context.Context, g *Gate) (err error) {
	options := g.options.Run
	if err := options.validate(); err != nil {
		return err
	}
	var program driver.Program
	if b.python, program, err = g.findPython(ctx); err != nil {
		return err
	}
	spec := g.spec(b.plan, b.python, program)
	spec.MayCommit = func(bytes, files int64) bool { return b.mayCommit == nil || b.mayCommit(bytes, files) }
	if b.folder, err = os.Stat(spec.Workspace); err != nil {
		return err
	}
	var trustedPath []string
	b.trust, trustedPath = trustFor(spec)
	if len(options.Preload) > 0 {
		spec.Args = append(spec.Args, driver.PreloadArgs(options.Preload, trustedPath)...)
	}
	if b.process, err = runner.Start(ctx, spec); err != nil {
		return err
	}
	b.link = driver.Listen(b.process.Channel(0))
	if len(options.Preload) > 0 {
		return b.awaitPreload()
	}
	return nil
}

func (b *sandbox) awaitPreload() error {
	select {
	case message := <-b.link.Messages():
		defer message.Acknowledge()
		if message.Kind != driver.Ready {
			return errors.New(message.Text(0, maxReportedText))
		}
		return nil
	case <-b.process.Done():
		outcome, err := b.process.Wait()
		if err != nil {
			return err
		}
		return fmt.Errorf("the interpreter ended while preloading (%s, exit code %d): %s",
			outcome.Status, outcome.ExitCode, strings.TrimSpace(string(outcome.Stderr)))
	case <-time.After(maxPreloadTime):
		b.process.Kill()
		return fmt.Errorf("preloading took more than %v", maxPreloadTime)
	}
}

// findPython returns the interpreter, and the driver in the form that it starts soonest.
func (g *Gate) findPython(ctx context.Context) (*runner.Interpreter, driver.Program, error) {
	g.run.pythonMutex.Lock()
	defer g.run.pythonMutex.Unlock()
	if g.run.python == nil {
		python, err := runner.FindPython(ctx, g.options.Run.Python, g.options.Run.isolation())
		if err != nil {
			return nil, driver.Program{}, err
		}
		g.run.python, g.run.driver = python, driver.For(ctx, python, g.options.Run.isolation())
	}
	return g.run.python, g.run.driver, nil
}

func (g *Gate) spec(plan sandboxPlan, python *runner.Interpreter, program driver.Program) runner.Spec {
	options := g.options.Run
	spec := program.Spec(python, runner.Spec{
		Env: options.environment(), Workspace: plan.workspace, Read: options.Read,
		DryRun: options.DryRun, MinFreeDisk: options.MinFreeDisk, Limits: plan.limits,
		Network:    slices.Contains(g.options.Allow, "network"),
		Subprocess: slices.Contains(g.options.Allow, "subprocess"),
		Isolation:  options.isolation(), HostSharedMemory: options.HostSharedMemory, Stepped: plan.stepped,
		Stdin: plan.stdin, Stdout: plan.stdout, Stderr: plan.stderr,
	})
	if options.DirectWrites || plan.stepped {
		spec.Writes = runner.WritesDirect
	}
	for _, path := range slices.Concat(options.Protect, g.options.Policies, []string{options.Audit}) {
		if path != "" {
			spec.Protect = append(spec.Protect, realPathOr(path))
		}
	}
	for _, prefix := range prefixesWithin(python, plan.workspace) {
		if prefix != plan.workspace {
			spec.Protect = append(spec.Protect, prefix)
		}
	}
	return spec
}
