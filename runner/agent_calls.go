//go:build linux && (amd64 || arm64)

package runner

import (
	"errors"
	"syscall"
	"time"

	"github.com/gate/gate/runner/internal/container"
)

// A container holds an ordinary native sandbox, whose supervisor, the agent, takes its orders from the host. The host
// keeps the workspace, the history and the verdicts. It opens a stream for each call, and gets one answer.

type callKind int

const (
	callFind  callKind = iota
	callStart          // then the stream ends when the program has
	callBegin          // then it carries stdin one way, and events the other until the step ends
	callPause
	callWait
	callSignal
	callKill
	callKillNow
	callUsage
	callHoldClock // until the host closes the stream
	callHangUp    // the reader of stdout or stderr has gone
	callListen    // then it carries what the program writes to a channel
	callWrite     // writes to a channel; with Attach, it then carries the attached socket's bytes
)

type agentCall struct {
	Kind callKind
	// Name is the interpreter to find.
	Name    string
	Spec    agentSpec
	Step    agentStep
	Signal  syscall.Signal
	Longest time.Duration
	// Channel, Data and Attach describe a write.
	Channel          int
	Data             []byte
	Attach, IsStderr bool
}

// agentSpec is the part of a [Spec] that a container needs.
type agentSpec struct {
	Python    imagePython
	Args, Env []string
	Files     map[string][]byte
	Channels  int
	// Workspace is where the copy is mounted, and Read what else is.
	Read                         []string
	Workspace                    string
	Limits                       Limits
	Sockets, Subprocess, Stepped bool
	// OnePipe gives stdout and stderr the same one.
	OnePipe bool
}

type agentStep struct {
	Limits   Limits
	Grace    time.Duration
	LastCall syscall.Signal
	// Ordered asks for the output as [Step.OnOutput] has it.
	Ordered bool
}

type agentAnswer struct {
	Error       string
	Python      imagePython
	Enforcement Enforcement
	Result      *Result
	Usage       Usage
}

// agentEvent is a piece of output, or a warning.
type agentEvent struct {
	Data     []byte
	IsStderr bool
	Warning  *Advice
}

const (
	// startPatience is how long an engine has to start a container, and the agent its sandbox.
	startPatience = 5 * time.Minute
	// agentPatience is how late the agent may be in ending a program, before the host removes the container.
	agentPatience = 20 * time.Second
)

// remote is the host's end.
type remote struct{ *container.Container }

// open makes a call, and leaves its stream to the caller.
func (r remote) open(call agentCall) (*container.Stream, agentAnswer, error) {
	var answer agentAnswer
	stream, err := r.Open(call)
	if err != nil || stream.Receive(&answer) != nil {
		return nil, answer, r.Lost()
	}
	if answer.Error != "" {
		_ = stream.Close()
		return nil, answer, errors.New(answer.Error)
	}
	return stream, answer, nil
}

func (r remote) ask(call agentCall) (agentAnswer, error) {
	stream, answer, err := r.open(call)
	if err == nil {
		_ = stream.Close()
	}
	return answer, err
}

func (r remote) askWithin(patience time.Duration, call agentCall) (agentAnswer, error) {
	defer time.AfterFunc(patience, r.Stop).Stop()
	return r.ask(call)
}
