package gate

import (
	"encoding/json"
	"slices"

	"github.com/gate/gate/gate/internal/feedback"
	"github.com/gate/gate/gate/internal/session"
	"github.com/gate/gate/runner"
)

const (
	exitLimit  = 124
	exitFailed = 125
)

// The parts of a [Run].
type (
	// Usage is what a run's processes used.
	Usage = runner.Usage
	// NetworkUsage is a run's traffic to named hosts.
	NetworkUsage = runner.NetworkUsage
	// Enforcement marks each protection hard, polled or absent.
	Enforcement = runner.Enforcement
	// Change is a created, changed or deleted file.
	Change = runner.Change
	// Exception is the program's own account of the exception that ended it.
	Exception = session.Exception
	// ProducedFile is a file or a figure that a run made.
	ProducedFile = session.ProducedFile
)

// Status says how a run ended: by itself, or by the limit or cancellation that ended it.
type Status = runner.Status

// The ways a run ends.
const (
	StatusExited    = runner.StatusExited
	StatusSignaled  = runner.StatusSignaled
	StatusTimeout   = runner.StatusTimeout
	StatusCPU       = runner.StatusCPU
	StatusMemory    = runner.StatusMemory
	StatusProcesses = runner.StatusProcesses
	StatusDisk      = runner.StatusDisk
	StatusOutput    = runner.StatusOutput
	StatusNetwork   = runner.StatusNetwork
	StatusCancelled = runner.StatusCancelled
)

// Run describes an execution. Its lists are never nil.
type Run struct {
	Status Status `json:"status"`
	// ExitCode is the program's own, 128+N after signal N, 124 after a limit, or 125 with an Error.
	ExitCode int `json:"exit_code"`
	// Signal names the signal that ended the program, such as "SIGSEGV".
	Signal string `json:"signal,omitempty"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// Truncated says that output was cut at its limit.
	Truncated bool `json:"truncated,omitempty"`
	// Value is the value of the code's last statement, if that is an expression, in its plain JSON form.
	// It is null if there is none.
	Value json.RawMessage `json:"value"`
	// ValueTypes says what Value stands for, such as a tuple, a date or only a repr. It is empty for plain JSON.
	ValueTypes json.RawMessage `json:"value_types,omitempty"`
	// ValueRepr is the repr of that value.
	ValueRepr string `json:"value_repr,omitempty"`
	// Exception is set if the code ended with an uncaught exception or was interrupted.
	Exception *Exception `json:"exception,omitempty"`
	// Limit is set if a limit ended the run.
	Limit *LimitHit `json:"limit,omitempty"`
	// Error is set if the code ran but its writes or its output were not all kept. Changes lists what was kept.
	Error string `json:"error,omitempty"`
	// Files holds the files that the run created or changed, then what it showed.
	Files       []ProducedFile `json:"files"`
	Usage       Usage          `json:"usage"`
	Enforcement Enforcement    `json:"enforcement"`
	Changes     []Change       `json:"changes"`
	// SetAside lists the changes that did not stay, and that [History.Apply] can make.
	SetAside []Change `json:"set_aside"`
	// History is the id of the run's [HistoryEntry]. It is empty if the run changed nothing or was not recorded.
	History string `json:"history,omitempty"`
	// Deleted and Overwritten count the files whose earlier content is now only in the history.
	Deleted     int `json:"deleted,omitempty"`
	Overwritten int `json:"overwritten,omitempty"`
	// Diff is a unified diff of what a dry run would have changed.
	Diff string `json:"diff,omitempty"`
	// Notes deserve to be shown: changes that were not kept, or a failure that the sandbox caused.
	Notes []string `json:"notes"`
	// Warnings name the limits that the run came within 80% of, and what its PEP 723 header asks for in vain.
	Warnings []string `json:"warnings"`
	// Caveats qualify Enforcement: what this host, these grants or this way of writing leave open.
	Caveats []string `json:"caveats"`
	// ToolCalls lists the calls of tools, in the order in which they began.
	ToolCalls []ToolUse `json:"tool_calls,omitempty"`
	// StateLost says that a REPL's interpreter has ended, so that the next step starts fresh.
	StateLost bool `json:"state_lost"`

	ending, produced string
}

// Produced is the part of [Result.Observation] that shows the output, the value and the files. The run may be nil.
func (r *Run) Produced() string {
	if r == nil {
		return ""
	}
	return r.produced
}

// Ending tells a person which limit, signal or failure ended the run. It is empty if there is nothing to tell.
func (r *Run) Ending() string { return r.ending }

// Losses counts the files that the run deleted or overwrote, and says how to get them back. It is empty if there are none.
func (r *Run) Losses() string { return feedback.Losses(r.Deleted, r.Overwritten, r.History) }

// newRun is the one place where the runner's result becomes a Run.
func newRun(o *session.Outcome) *Run {
	if o == nil {
		return nil
	}
	run := &Run{
		Status: o.Status, ExitCode: o.ExitCode, Signal: o.Signal,
		Stdout: string(o.Stdout), Stderr: string(o.Stderr), Truncated: o.Truncated,
		Value: o.Value.Plain, ValueTypes: o.Value.Types, ValueRepr: o.ValueRepr, Exception: o.Exception, Error: feedback.Failure(o),
		Files: o.Files, Usage: o.Usage, Enforcement: o.Enforcement, Changes: slices.Clone(o.Changes), Diff: o.Diff,
		SetAside: append([]Change{}, o.SetAside...), History: o.History, Deleted: o.Deleted, Overwritten: o.Overwritten,
		Notes:     feedback.AllAdvice(o.Advice, runner.Note),
		Warnings:  feedback.AllAdvice(o.Advice, runner.Warning),
		Caveats:   feedback.AllAdvice(o.Advice, runner.Caveat),
		StateLost: o.Stepped && !o.Alive, ToolCalls: o.ToolUses, ending: feedback.Ending(o), produced: feedback.Produced(o),
	}
	run.spellPaths()
	if o.Limit != "" {
		run.Limit = &LimitHit{Name: string(o.Limit), Flag: o.Limit.Flag(), Value: o.Limits.Text(o.Limit), Line: o.Line}
	}
	switch {
	case o.Err != nil:
		run.ExitCode = exitFailed
	case o.Limit != "", o.Status == StatusDisk: // the latter alone if MayCommit refused
		run.ExitCode = exitLimit
	}
	return run
}

// LimitHit names the limit that ended a run.
type LimitHit struct {
	// Name is the limit's key in [Limits], such as "memory".
	Name string `json:"name"`
	// Flag is the flag that raises the limit, such as "--memory".
	Flag string `json:"flag"`
	// Value is the limit, as that flag takes it.
	Value string `json:"value"`
	// Line is the line of the submitted code that was last seen running, or 0 if that is unknown.
	Line int `json:"line"`
}
