package session

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/gate/internal/installed"
	"github.com/gate/gate/gate/internal/judge"
	"github.com/gate/gate/runner"
)

// interruptGrace is how long an interrupted step of a REPL has to stop before its interpreter is killed.
const interruptGrace = 2 * time.Second

// Step is approved code: a whole program, or one step of a REPL.
type Step struct {
	// Job is the code. The session fills in what it knows better: Trust, MaxResult, Ordered, Step and WasInterrupted.
	Job driver.Job
	// Label names the step in the history.
	Label string
	// Limits must be complete.
	Limits runner.Limits
	// Stdin, Stdout and Stderr serve where the session's spec names no file.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Signals carries signals to pass on to the program.
	Signals <-chan os.Signal
	Tools   Tools
	Handlers
}

// Handlers answer the program and inform the caller during a step. All but Import and Event may be nil.
type Handlers struct {
	// Import rules on a module that was not judged with the code. It returns the text to execute, or an error
	// that becomes the program's ImportError.
	Import func(ctx context.Context, name, path string, code []byte) (string, error)
	// Event rules on what the program is about to do. An error stops that, and becomes the program's exception.
	Event     func(context.Context, judge.Event) error
	Usage     func(runner.Usage)
	Warning   func(runner.Advice)
	Output    func(Output)
	MayCommit func(addedBytes, addedFiles int64) bool
}

// Outcome joins what the sandbox measured with what the driver reported.
type Outcome struct {
	runner.Result
	Report
	// Limits are those of the step.
	Limits runner.Limits
	// Stepped marks a step of a REPL, and Exit its interpreter's exit.
	Stepped, Exit bool
	// Transcript is stdout and stderr in the order in which they were written, as far as they were kept.
	Transcript []Printed
	// Files holds the created and changed files, if the job asked for a report, and then the figures.
	Files []ProducedFile
	// Err says that the code ran, but its writes or its output were not all kept. As the step's own error
	// it would lose the rest.
	Err error
}

// Run executes a step. When ctx ends, a program is killed and a REPL's step is interrupted.
// After an error a REPL's session has its state unless it is [Session.Dead].
func (s *Session) Run(ctx context.Context, step Step) (*Outcome, error) {
	if s.idle == nil {
		if err := s.Ready(ctx); err != nil {
			return nil, err
		}
	}
	s.step = s.completed(step)
	c := &conversation{process: s.process, link: s.link, step: s.step, warnings: make(chan runner.Advice, len(runner.LimitNames()))}
	unmet := installed.Unmet(step.Job.Text, s.python.Version, s.trust.Installed)
	for _, warning := range unmet {
		c.passWarning(warning)
	}
	heard := &transcript{listener: step.Output, unfinished: map[bool][]byte{}}
	if err := s.process.Begin(s.runnerStep(c.queueWarning, heard)); err != nil {
		return nil, err
	}
	if copied := s.process.Copy(); copied != "" {
		c.step = inCopy(c.step, s.spec.Workspace, copied)
	}
	if s.idle != nil {
		s.idle.AnswerJob(c.step.Job)
	} else {
		s.link.Start(c.step.Job)
	}

	stopCancelling := s.cancelWhenDone(ctx)
	if s.spec.Stepped {
		ctx = context.WithoutCancel(ctx) // an interrupted step may still import
	}
	s.idle = c.serve(ctx)
	interrupted := stopCancelling() && s.spec.Stepped
	end := s.process.Wait
	if s.idle != nil {
		end = s.process.Pause
	}
	result, err := end()
	if c.preludeFailure != "" {
		result, err = nil, errors.New(c.preludeFailure)
	}
	if result == nil {
		s.Close()
		return nil, err
	}
	result.Advice = append(result.Advice, unmet...)
	s.wasInterrupted = interrupted || result.Limit != ""
	outcome := s.outcome(result, c.report, interrupted, err)
	if outcome.Transcript = heard.finish(); outcome.Transcript == nil {
		outcome.Transcript = []Printed{{false, result.Stdout}, {true, result.Stderr}}
	}
	return outcome, nil
}

func (s *Session) completed(step Step) Step {
	job := &step.Job
	job.Trust, job.MaxResult = s.trust, int(min(step.Limits.Output, driver.MaxSize))
	job.Step, job.WasInterrupted = s.spec.Stepped, s.wasInterrupted
	job.Ordered = job.Report && step.Stdout == nil && step.Stderr == nil
	if s.idle != nil {
		job.Prelude = ""
	}
	if strings.HasPrefix(s.python.Version, "3.8.") && filepath.IsAbs(job.File) {
		job.Filename, job.File = job.Argv[0], job.Argv[0] // only later versions make it absolute
	}
	return step
}

func (s *Session) runnerStep(warn func(runner.Advice), heard *transcript) runner.Step {
	step := runner.Step{Label: s.step.Label, Text: s.step.Job.Text, Limits: s.step.Limits, Stdin: s.step.Stdin, OnWarning: warn, LastCall: driver.LastCall}
	step.OnOutput = heard.add
	if s.spec.Stdout == nil {
		step.Stdout = s.step.Stdout
	}
	if s.spec.Stderr == nil {
		step.Stderr = s.step.Stderr
	}
	if s.spec.Stepped {
		step.Grace = interruptGrace
	}
	return step
}

// cancelWhenDone kills the interpreter when ctx ends. A REPL's gets SIGINT first, and is spared if that ends the
// step. The result is to be called at the step's end, and says whether ctx ended before it.
func (s *Session) cancelWhenDone(ctx context.Context) (stop func() bool) {
	stepEnded, finished := make(chan struct{}), make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(finished)
		var grace time.Duration
		if s.spec.Stepped {
			grace = interruptGrace
			s.process.Signal(syscall.SIGINT)
		}
		select {
		case <-stepEnded:
		case <-time.After(grace):
			s.process.Kill()
		}
	})
	return func() bool {
		if forget() {
			return false
		}
		close(stepEnded)
		<-finished
		return true
	}
}

func (s *Session) outcome(result *runner.Result, report Report, interrupted bool, err error) *Outcome {
	o := &Outcome{Result: *result, Report: report, Limits: s.step.Limits, Files: []ProducedFile{}, Err: err}
	o.Stepped, o.Exit = s.spec.Stepped, s.step.Job.Exit
	if o.Alive {
		o.ExitCode = s.idle.Number(0)
	}
	if interrupted && o.Limit == "" && o.ExitCode != 0 {
		o.Status = runner.StatusCancelled
		if o.Alive && len(o.Changes) > 0 { // the runner says this only of an interruption by a limit
			o.Advice = append(o.Advice, runner.Advice{Cause: "the step was interrupted and keeps its state, so what it had changed stays: " + namesOf(o.Changes)})
		}
	}
	if !o.Alive && o.Limit != "" {
		s.link.Drain() // its last words say where it was
	}
	if o.Line = s.link.TakeLine(); o.Exception != nil && o.Exception.Line != 0 {
		o.Line = o.Exception.Line
	}
	if o.Exception != nil && slices.Contains([]string{"ModuleNotFoundError", "ImportError", "SystemExit"}, o.Exception.Type) {
		o.Advice = append(o.Advice, installed.Missing(o.Exception.Message, s.trust.Installed)...)
	}
	for _, remark := range report.remarks {
		o.Advice = append(o.Advice, runner.Advice{Cause: remark})
	}
	if s.step.Job.Report {
		o.Files = append(producedFiles(s.spec, o.Changes, o.Limits.Output-report.figureBytes), report.figures...)
	}
	return o
}
