package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/gate/internal/notebook"
	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

// REPLOptions configures a [REPL]. Its fields mean what they do in [Request].
type REPLOptions struct {
	Workspace string
	Prelude   string
	User      string
	Limits    Limits
	History   *HistoryOptions
	Tools     map[string]Tool
}

// REPL keeps one sandboxed interpreter alive between steps, stopped while none runs. It is safe
// for concurrent use: steps take turns, and the other methods may be called during one.
// Exit, Reset and Close wait for the step, so its own callbacks and writers must not call them.
type REPL struct {
	gate    *Gate
	options REPLOptions
	spec    runner.Spec
	// turn is held for the whole of a step.
	turn chan struct{}
	// exiting is held while the interpreter exits, and keeps a new step from starting. stepping counts the running one.
	exiting  sync.Mutex
	stepping sync.WaitGroup

	mutex  sync.Mutex
	closed bool
	state  replState
	// interrupt ends the latest step.
	interrupt context.CancelFunc
}

// replState is an interpreter and what its steps have bound. The zero value is a REPL before its first step.
type replState struct {
	session *session.Session
	names   *analyzer.Names
	steps   int
	// tools names those that are bound. Binding one again would undo what a step or the prelude made of its name.
	tools []string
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
	spec, err := g.spec(options.Workspace, options.History, true)
	if err != nil {
		return nil, err
	}
	spec.Limits = options.Limits
	repl = &REPL{gate: g, options: options, spec: spec, turn: make(chan struct{}, 1)}
	g.repls.Store(repl, nil)
	return repl, nil
}

// Run judges a step with the names that earlier steps left and, unless it is denied, executes it.
// Cancelling ctx interrupts the step. The request's Path, Workspace, History, Prelude, Bare and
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
	r.exiting.Lock()
	r.stepping.Add(1)
	defer r.stepping.Done()
	r.mutex.Lock()
	r.interrupt = interrupt
	r.mutex.Unlock()
	r.exiting.Unlock()

	t, err := r.judge(ctx, request, actionStep)
	if err != nil {
		return nil, err
	}
	if approved, err := t.decide(interruptible); err != nil {
		return nil, err
	} else if !approved {
		return t.result(nil), nil
	}
	s, err := r.session()
	if err != nil {
		return t.conclude(nil, err)
	}
	outcome, err := s.Run(interruptible, t.step())
	r.afterStep(s, t, outcome)
	return t.conclude(outcome, err)
}

// Bind sets global variables in a step that has no code. Only the request's Inputs, InputTypes and Tools count.
func (r *REPL) Bind(ctx context.Context, request Request) error {
	result, err := r.Run(ctx, Request{Inputs: request.Inputs, InputTypes: request.InputTypes, Tools: request.Tools})
	if err == nil && (result.Run == nil || result.Run.ExitCode != 0) {
		return fmt.Errorf("the variables were not bound: %s", result.Feedback)
	}
	return err
}

// Check gives the verdict that [REPL.Run] would give now. It leaves no trace.
func (r *REPL) Check(ctx context.Context, request Request) (*Result, error) {
	t, err := r.judge(ctx, request, actionCheck)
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

// Exit interrupts any running step, and then lets the interpreter end as "python -i" does: it flushes its files,
// joins its threads and runs atexit's handlers, for five seconds at most. The next step starts fresh.
// The result tells what the exit printed and changed, and is nil if there was no interpreter.
func (r *REPL) Exit() (*Run, error) {
	r.exiting.Lock()
	defer r.exiting.Unlock()
	r.Interrupt()
	r.stepping.Wait()
	state, _ := r.current()
	if state.session == nil {
		return nil, nil
	}
	defer r.forget() // only afterwards, so that Kill still finds the interpreter
	t, err := r.newTask(Request{}, actionExit, state)
	if err != nil {
		return nil, err
	}
	t.judged = &judge.Judgement{} // there is no code, but a handler may import some
	outcome, err := state.session.Exit(context.Background(), t.step())
	if err == nil && (outcome == nil || len(outcome.Changes) == 0 && outcome.Limit == "") { // nothing to log
		return newRun(outcome), nil
	}
	result, err := t.conclude(outcome, err)
	if err != nil {
		return nil, err
	}
	return result.Run, nil
}

// Reset is [REPL.Exit] without its result.
func (r *REPL) Reset() error {
	_, err := r.Exit()
	return err
}

// Kill ends the interpreter and any running step at once. What its open files had not yet written is lost.
func (r *REPL) Kill() {
	r.Interrupt()
	if s := r.forget(); s != nil {
		s.Close()
	}
}

// forget makes the next step start fresh, and returns the interpreter that there was.
func (r *REPL) forget() *session.Session {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	s := r.state.session
	r.state = replState{}
	return s
}

// Usage returns the interpreter's memory and what its latest step has used.
func (r *REPL) Usage() Usage {
	state, _ := r.current()
	return state.session.Usage()
}

// Close is [REPL.Reset], after which the REPL takes no further step.
func (r *REPL) Close() error {
	r.mutex.Lock()
	r.closed = true
	r.mutex.Unlock()
	defer r.gate.repls.Delete(r)
	return r.Reset()
}

func (r *REPL) current() (replState, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return r.state, errREPLClosed
	}
	return r.state, nil
}

var errREPLClosed = fmt.Errorf("the REPL is %w", ErrClosed)

// judge gives the verdict on the next step.
func (r *REPL) judge(ctx context.Context, request Request, action string) (*task, error) {
	state, err := r.current()
	if err != nil {
		return nil, err
	}
	t, err := r.newTask(request, action, state)
	if err != nil {
		return nil, err
	}
	if action == actionStep {
		if err := t.recover(); err != nil {
			return nil, err
		}
	}
	if state.steps == 0 {
		return t, t.judgeWithPrelude(ctx)
	}
	return t, t.judge(ctx, state.names)
}

func (r *REPL) newTask(request Request, action string, state replState) (t *task, err error) {
	if request.Module != "" {
		return nil, fmt.Errorf("%w: a module needs a run of its own, and cannot be a step", ErrBadRequest)
	}
	request.Path, request.Bare, request.Prelude = "", false, r.options.Prelude
	request.Tools = joinTools(r.options.Tools, request.Tools)
	request.User = cmp.Or(request.User, r.options.User)
	if request.Limits, err = r.options.Limits.Lower(request.Limits); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	cell := notebook.Read(request.Code)
	request.Code = cell.Code
	if t, err = r.gate.newTask(request, action); err != nil {
		return nil, err
	}
	t.cell = cell
	t.newTools = slices.DeleteFunc(t.newTools, func(name string) bool { return slices.Contains(state.tools, name) })
	name := fmt.Sprintf("<step %d>", state.steps+1)
	t.spec, t.script = r.spec, script{label: name, filename: name, folder: r.options.Workspace}
	if action == actionExit {
		t.script.label = "<exit>"
	}
	return t, nil
}

// session returns the interpreter, which it starts if there is none.
func (r *REPL) session() (*session.Session, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return nil, errREPLClosed
	}
	if r.state.session == nil {
		r.state.session = r.gate.sessions.Start(r.spec)
	}
	return r.state.session, nil
}

// afterStep keeps the step's names, or forgets an interpreter that cannot go on. outcome is nil after an error.
func (r *REPL) afterStep(s *session.Session, t *task, outcome *session.Outcome) {
	lost := outcome == nil && s.Dead() || outcome != nil && !outcome.Alive
	if lost {
		s.Close()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case r.state.session != s:
	case lost:
		r.state = replState{}
	case outcome != nil:
		names := t.judged.Names
		if outcome.ExitCode != 0 || outcome.Exception != nil {
			names = names.Partial()
		}
		r.state.names, r.state.tools = names, slices.Concat(r.state.tools, t.newTools)
		r.state.steps++
	}
}
