package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/driver"
)

// interruptGrace is how long an interrupted step has to stop before its interpreter is killed.
const interruptGrace = 2 * time.Second

// REPLOptions configures a [REPL]. Its fields mean what they do in [Request].
type REPLOptions struct {
	Workspace string
	Prelude   string
	User      string
	Limits    Limits
}

// REPL keeps one sandboxed interpreter alive between steps, stopped while none runs. It is safe
// for concurrent use: steps take turns, and the other methods may be called during one.
type REPL struct {
	gate    *Gate
	options REPLOptions
	// turn is held for the whole of a step.
	turn chan struct{}

	mutex   sync.Mutex
	closed  bool
	session *session
	// interrupt is set during a step.
	interrupt context.CancelFunc
}

// session is one interpreter's life. Only the holder of the REPL's turn changes it.
type session struct {
	box *sandbox
	// names is what the steps so far have bound. It is guarded by the REPL's mutex.
	names *analyzer.Names
	steps int
	// idle is the driver's unanswered message that the last step is done.
	idle           *driver.Message
	wasInterrupted bool
}

// NewREPL returns a REPL whose interpreter starts with its first step. Close it after use.
func (g *Gate) NewREPL(options REPLOptions) (repl *REPL, err error) {
	if g.options.Run.DryRun {
		return nil, errors.New("a REPL writes directly, so it cannot be a dry run")
	}
	if options.Limits, err = g.LimitsFor(Request{Limits: options.Limits}); err != nil {
		return nil, err
	}
	if options.Workspace, err = g.workspace(options.Workspace, true); err != nil {
		return nil, err
	}
	return &REPL{gate: g, options: options, turn: make(chan struct{}, 1)}, nil
}

// Run judges a step with the names that earlier steps left and, unless it is denied, executes it.
// Cancelling ctx interrupts the step. The request's Path, Workspace, Prelude, Bare and
// Streams.Stdin have no bearing on a step.
func (r *REPL) Run(ctx context.Context, request Request) (*Result, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	interruptible, interrupt := context.WithCancel(ctx)
	defer interrupt()
	r.mutex.Lock()
	r.interrupt = interrupt
	s := r.session
	r.mutex.Unlock()

	t, err := r.judge(ctx, request, actionStep, s)
	if err != nil {
		return nil, err
	}
	if approved, err := t.decide(interruptible); err != nil {
		return nil, err
	} else if !approved {
		return t.result(nil), nil
	}
	if s == nil {
		if s, err = r.startSession(); err != nil {
			return t.conclude(nil, err)
		}
	}
	run, err := s.runStep(ctx, interruptible, t)
	r.afterStep(s, t, run)
	return t.conclude(run, err)
}

// Check gives the verdict that [REPL.Run] would give now. It leaves no trace.
func (r *REPL) Check(ctx context.Context, request Request) (*Result, error) {
	t, err := r.judge(ctx, request, actionCheck, r.current())
	if err != nil {
		return nil, err
	}
	return t.result(nil), nil
}

// Interrupt raises KeyboardInterrupt in the running step, if there is one. If the step does not
// stop within two seconds, its interpreter is ended.
func (r *REPL) Interrupt() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.interrupt != nil {
		r.interrupt()
	}
}

// Reset ends the interpreter and any running step, so that the next step starts fresh. Files stay.
func (r *REPL) Reset() error {
	r.mutex.Lock()
	s := r.session
	r.session = nil
	r.mutex.Unlock()
	if s != nil {
		s.box.close()
	}
	return nil
}

// Usage returns the interpreter's memory and what its latest step has used.
func (r *REPL) Usage() Usage {
	if s := r.current(); s != nil && isClosed(s.box.ready) && s.box.err == nil {
		return s.box.process.Usage()
	}
	return Usage{BlockedSyscalls: []string{}}
}

// Close ends the interpreter and any running step.
func (r *REPL) Close() error {
	r.mutex.Lock()
	r.closed = true
	r.mutex.Unlock()
	r.Interrupt()
	return r.Reset()
}

func (r *REPL) current() *session {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.session
}

// judge gives the verdict on a step that would follow those of s, which may be nil.
func (r *REPL) judge(ctx context.Context, request Request, action string, s *session) (*task, error) {
	request.Path, request.Bare, request.Prelude = "", false, r.options.Prelude
	request.User = cmp.Or(request.User, r.options.User)
	var err error
	if request.Limits, err = r.options.Limits.Lower(request.Limits); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	t, err := r.gate.newTask(request, action)
	if err != nil {
		return nil, err
	}
	var state session
	r.mutex.Lock()
	closed := r.closed
	if s != nil {
		state.names, state.steps = s.names, s.steps
	}
	r.mutex.Unlock()
	if closed {
		return nil, fmt.Errorf("the REPL is %w", ErrClosed)
	}
	name := fmt.Sprintf("<step %d>", state.steps+1)
	t.workspace, t.script = r.options.Workspace, script{label: name, filename: name, folder: r.options.Workspace}
	if state.steps == 0 {
		return t, t.judgeWithPrelude(ctx)
	}
	return t, t.judge(ctx, state.names)
}

func (r *REPL) startSession() (*session, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return nil, fmt.Errorf("the REPL is %w", ErrClosed)
	}
	plan := sandboxPlan{workspace: r.options.Workspace, limits: r.options.Limits, stepped: true}
	r.session = &session{box: r.gate.startSandbox(plan)}
	return r.session, nil
}

// afterStep keeps the step's names, or forgets a session that cannot go on.
func (r *REPL) afterStep(s *session, t *task, run *Run) {
	r.mutex.Lock()
	switch {
	case run != nil && !run.StateLost:
		s.steps++
		s.names = t.judged.names
		if run.ExitCode != 0 || run.Exception != nil {
			s.names = s.names.Partial()
		}
		r.mutex.Unlock()
		return
	case s.steps > 0 && !t.job.Step && !s.box.dead(): // the step was never sent
		r.mutex.Unlock()
		return
	case r.session == s:
		r.session = nil
	}
	r.mutex.Unlock()
	s.box.close()
}

// runStep executes an approved step. It is interrupted when interruptible ends.
func (s *session) runStep(ctx, interruptible context.Context, t *task) (*Run, error) {
	box := s.box
	if s.steps == 0 {
		if err := box.await(interruptible); err != nil {
			return nil, err
		}
	}
	step := t.step(box)
	step.Grace = interruptGrace
	if err := box.process.Begin(step); err != nil {
		return nil, err
	}
	t.job = t.newJob(box)
	t.job.Step, t.job.Stdin, t.job.WasInterrupted = true, []byte(t.request.Stdin), s.wasInterrupted
	if s.idle != nil {
		t.job.Prelude = ""
		s.idle.AnswerJob(t.job)
	} else {
		box.link.Start(t.job)
	}
	stopInterrupting := interruptWhenDone(interruptible, box)
	s.idle = t.watch(context.WithoutCancel(ctx), box, func() {})
	interrupted := stopInterrupting()

	end := box.process.Pause
	if s.idle == nil {
		end = box.process.Wait
	}
	outcome, err := end()
	if err != nil {
		return nil, err
	}
	s.wasInterrupted = interrupted || outcome.Limit != ""
	alive := s.idle != nil && outcome.Alive
	if alive {
		outcome.ExitCode = s.idle.Number(0)
	}
	run, err := t.describe(box, outcome, nil)
	if err != nil {
		return nil, err
	}
	if interrupted && run.Limit == nil && run.ExitCode != 0 {
		run.Status = StatusCancelled
	}
	run.StateLost, run.stateKept = !alive, alive
	return run, nil
}

// interruptWhenDone sends SIGINT when ctx ends, and kills the sandbox if that does not end the
// step. Its result stops it, and says whether the signal was sent.
func interruptWhenDone(ctx context.Context, box *sandbox) (stop func() bool) {
	stepEnded, finished := make(chan struct{}), make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		defer close(finished)
		box.process.Signal(syscall.SIGINT)
		select {
		case <-stepEnded:
		case <-time.After(interruptGrace):
			box.process.Kill()
		}
	})
	return func() bool {
		if cancel() {
			return false
		}
		close(stepEnded)
		<-finished
		return true
	}
}
