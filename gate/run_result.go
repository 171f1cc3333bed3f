package gate

import (
	"encoding/json"

	"github.com/gate/gate/runner"
)

// What the sandbox measures.
type (
	// Usage is what a run's processes used.
	Usage = runner.Usage
	// Enforcement marks each protection hard, polled or absent.
	Enforcement = runner.Enforcement
	// Change is a created, changed or deleted file.
	Change = runner.Change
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
	// Value is the value of the code's last statement, if that is an expression: as JSON where it
	// has a JSON form, otherwise its repr as a string. It is null if there is none.
	Value json.RawMessage `json:"value"`
	// ValueRepr is the repr of that value.
	ValueRepr string `json:"value_repr,omitempty"`
	// Exception is set if the code ended with an uncaught exception or was interrupted.
	Exception *Exception `json:"exception,omitempty"`
	// Limit is set if a limit ended the run.
	Limit *LimitHit `json:"limit,omitempty"`
	// Error is set if the code ran but committing its writes failed. Changes lists what was kept.
	Error string `json:"error,omitempty"`
	// Files holds the files that the run created or changed, then its matplotlib figures.
	Files       []ProducedFile `json:"files"`
	Usage       Usage          `json:"usage"`
	Enforcement Enforcement    `json:"enforcement"`
	Changes     []Change       `json:"changes"`
	// Diff is a unified diff of what a dry run would have changed.
	Diff string `json:"diff,omitempty"`
	// Notes deserve to be shown: changes that were not kept, or a failure that the sandbox caused.
	Notes []string `json:"notes"`
	// Warnings name the limits that the run came within 80% of.
	Warnings []string `json:"warnings"`
	// Caveats qualify Enforcement: what this host, these grants or this way of writing leave open.
	Caveats []string `json:"caveats"`
	// StateLost says that a REPL's interpreter has ended, so that the next step starts fresh.
	StateLost bool `json:"state_lost"`

	stateKept bool
}

// Exception is the program's own account of the exception that ended it.
type Exception struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Line is the line of the submitted code that was running, or 0 if none was.
	Line int `json:"line"`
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

// ProducedFile is a file or a figure that a run made.
type ProducedFile struct {
	// Path is relative to the workspace. For a figure it is only a name.
	Path      string `json:"path"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	// Data is the content, in JSON as base64. It is left out once the run's files exceed the
	// output limit.
	Data []byte `json:"data,omitempty"`
	// Figure marks a matplotlib figure, which is not in the workspace.
	Figure bool `json:"figure,omitempty"`
}
