package gate

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// ErrClosed is returned by a [Gate] or a [REPL] that has been closed.
var ErrClosed = errors.New("closed")

// runState is what a gate keeps between runs. Its zero value is ready.
type runState struct {
	mutex  sync.Mutex
	closed bool
	// live holds every sandbox that has been started and not yet closed.
	live map[*sandbox]struct{}
	// waiting is the pool, oldest first.
	waiting []*sandbox

	pythonMutex sync.Mutex
	python      *runner.Interpreter
	driver      driver.Program

	preludeMutex sync.Mutex
	preludeText  string
	preludeNames *analyzer.Names

	auditMutex sync.Mutex
}

// Run judges the request's code and, unless it is denied, executes it in a sandbox.
//
// A denial, a crash and a limit are all results. So is cancelling ctx once the code has started,
// which gives [StatusCancelled]. An error means that the code did not run to a known end.
func (g *Gate) Run(ctx context.Context, request Request) (*Result, error) {
	t, err := g.newTask(request, actionRun)
	if err != nil {
		return nil, err
	}
	if err := t.enterWorkspace(); err != nil {
		return nil, err
	}
	var box *sandbox
	if request.Admit == nil && !g.pooled() {
		// The interpreter takes longer to start than the code takes to judge. It gets no code until then.
		box = g.startSandbox(t.plan())
		defer box.close()
		runtime.Gosched() // so that the set-up has this thread, and the judging is what waits for another
	}
	if err := t.judgeWithPrelude(ctx); err != nil {
		return nil, err
	}
	if approved, err := t.decide(ctx); err != nil {
		return nil, err
	} else if !approved {
		return t.result(nil), nil
	}
	if box == nil {
		var refill func()
		box, refill = g.takeSandbox(t.plan())
		defer refill()
		defer box.close()
	}
	return t.conclude(t.execute(ctx, box))
}

// CheckRequest gives the verdict that [Gate.Run] would, with the prelude, the inputs and the
// workspace's modules taken into account. It starts nothing and logs nothing.
func (g *Gate) CheckRequest(ctx context.Context, request Request) (*Result, error) {
	t, err := g.newTask(request, actionCheck)
	if err != nil {
		return nil, err
	}
	if err := t.enterWorkspace(); err != nil {
		return nil, err
	}
	if err := t.judgeWithPrelude(ctx); err != nil {
		return nil, err
	}
	return t.result(nil), nil
}

// Close ends all that the gate has started: waiting sandboxes, REPLs and runs.
// After it the gate can still check code, but runs none.
func (g *Gate) Close() error {
	g.run.mutex.Lock()
	g.run.closed, g.run.waiting = true, nil
	var closing sync.WaitGroup
	for box := range g.run.live {
		closing.Go(box.close)
	}
	g.run.mutex.Unlock()
	closing.Wait()
	return nil
}

// execute runs the approved code to its end.
func (t *task) execute(ctx context.Context, box *sandbox) (*Run, error) {
	if err := box.await(ctx); err != nil {
		return nil, err
	}
	box.mayCommit = t.request.MayCommit
	step := t.step(box)
	if box.plan.stdin == nil {
		step.Stdin = t.stdin()
	}
	if err := box.process.Begin(step); err != nil {
		return nil, err
	}
	t.job = t.newJob(box)
	box.link.Start(t.job)
	t.watch(ctx, box, box.process.Kill)
	outcome, err := box.process.Wait()
	if outcome == nil {
		return nil, err
	}
	return t.describe(box, outcome, err)
}

// plan describes the sandbox that the task needs. Streams that are files are attached directly,
// so that terminals and the order of stdout and stderr work as they do for any program.
func (t *task) plan() sandboxPlan {
	plan := sandboxPlan{workspace: t.workspace, limits: t.limits}
	plan.stdin, _ = t.request.Streams.Stdin.(*os.File)
	plan.stdout, _ = t.request.Streams.Stdout.(*os.File)
	plan.stderr, _ = t.request.Streams.Stderr.(*os.File)
	return plan
}

func (t *task) stdin() io.Reader {
	switch {
	case t.request.Streams.Stdin != nil:
		return t.request.Streams.Stdin
	case t.request.Stdin != "":
		return strings.NewReader(t.request.Stdin)
	}
	return nil
}

func (t *task) step(box *sandbox) runner.Step {
	step := runner.Step{Limits: t.limits, Warn: func(message string) {
		select {
		case t.warnings <- message:
		default:
		}
	}}
	if box.plan.stdout == nil {
		step.Stdout = t.request.Streams.Stdout
	}
	if box.plan.stderr == nil {
		step.Stderr = t.request.Streams.Stderr
	}
	return step
}
