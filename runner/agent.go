//go:build linux && (amd64 || arm64)

package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gate/gate/runner/internal/container"
	"github.com/gate/gate/runner/internal/python"
)

// As the first process of a container, any program that imports this package becomes the agent. Its exit takes the
// container's other processes with it.
func init() {
	link := container.Inside()
	if link == nil {
		return
	}
	a := &agent{}
	for stream, err := link.Accept(); err == nil; stream, err = link.Accept() {
		go a.serve(stream)
	}
	os.Exit(0)
}

// agent serves a host, which starts one sandbox before it makes any call about it.
type agent struct {
	process  *nativeProcess
	channels []container.Socket
	events   atomic.Pointer[eventStream]
}

// eventStream is that of the current step.
type eventStream struct {
	*container.Stream
	answered, warnings     sync.WaitGroup
	stdoutGone, stderrGone atomic.Bool
}

func (a *agent) serve(stream *container.Stream) {
	var call agentCall
	if stream.Receive(&call) != nil {
		return
	}
	if call.Kind == callBegin {
		a.begin(stream, call.Step)
		return
	}
	defer stream.Close()
	var answer agentAnswer
	rest, err := a.perform(stream, call, &answer)
	if err != nil {
		answer.Error = err.Error()
	}
	if _ = stream.Send(answer); err == nil && rest != nil {
		rest()
	}
}

// perform returns what is left to do once the host has its answer.
func (a *agent) perform(stream *container.Stream, call agentCall, answer *agentAnswer) (rest func(), err error) {
	switch call.Kind {
	case callFind:
		answer.Python, err = findOwnPython(call.Name)
	case callStart:
		if err = a.start(call.Spec); err == nil {
			answer.Enforcement, rest = a.process.Enforcement(), func() { <-a.process.Done() }
		}
	case callPause:
		answer.Result, err = a.endStep(a.process.Pause())
	case callWait:
		answer.Result, err = a.endStep(a.process.Wait())
	case callSignal:
		a.process.Signal(call.Signal)
	case callKill:
		a.process.Kill()
	case callKillNow:
		a.process.killNow()
	case callUsage:
		answer.Usage = a.process.Usage()
	case callHoldClock:
		release := a.process.HoldClock(call.Longest)
		rest = func() {
			_, _ = io.Copy(io.Discard, stream)
			release()
		}
	case callHangUp:
		if events := a.events.Load(); events != nil {
			events.gone(call.IsStderr).Store(true)
		}
	case callListen:
		rest = func() { _, _ = io.Copy(stream, a.channels[call.Channel]) }
	case callWrite:
		var attached container.Socket
		if attached, err = a.channels[call.Channel].Give(call.Data, call.Attach); call.Attach {
			rest = func() { attached.Join(stream) }
		}
	}
	return rest, err
}

func findOwnPython(name string) (imagePython, error) {
	if _, err := exec.LookPath("python3"); name == "" && err != nil {
		name = "python"
	}
	i, err := FindPython(context.Background(), name, IsolationAny)
	if err != nil {
		return imagePython{}, err
	}
	return imagePython{*i, python.Installation{Executable: i.Executable, Executables: i.executables, Environment: i.environment}}, nil
}

func (a *agent) start(s agentSpec) (err error) {
	spec := Spec{
		Python: newInterpreter(s.Python.Installation), Args: s.Args, Env: s.Env, Files: s.Files, Channels: s.Channels, Limits: s.Limits,
		Network: s.Sockets, Subprocess: s.Subprocess, Stepped: s.Stepped,
		Read: append(s.Read, "/"), Isolation: IsolationAny, HostSharedMemory: true, contained: true, mounted: s.Workspace,
	}
	if s.OnePipe { // the step's writers take the file's place
		spec.Stdout, spec.Stderr = os.Stderr, os.Stderr
	}
	if a.process, err = startNative(context.Background(), spec); err != nil {
		return err
	}
	for i := range s.Channels {
		socket, err := container.NewSocket(a.process.Channel(i))
		if err != nil {
			return err
		}
		a.channels = append(a.channels, socket)
	}
	return nil
}

func (a *agent) begin(stream *container.Stream, s agentStep) {
	events := &eventStream{Stream: stream}
	step := Step{Limits: s.Limits, Grace: s.Grace, LastCall: s.LastCall, Stdin: stream}
	step.OnWarning = func(warning Advice) { events.warnings.Go(func() { _ = events.send(agentEvent{Warning: &warning}) }) }
	if s.Ordered {
		step.OnOutput = func(data []byte, isStderr bool) { _ = events.send(agentEvent{Data: data, IsStderr: isStderr}) }
	} else {
		step.Stdout, step.Stderr = eventWriter{events, false}, eventWriter{events, true}
	}
	var answer agentAnswer
	events.answered.Add(1)
	defer events.answered.Done()
	if err := a.process.Begin(step); err != nil {
		answer.Error = err.Error()
	} else {
		a.events.Store(events)
	}
	_ = stream.Send(answer)
}

// send holds an event back until the host has the answer that comes first.
func (e *eventStream) send(event agentEvent) error {
	e.answered.Wait()
	return e.Send(event)
}

func (a *agent) endStep(result *Result, err error) (*Result, error) {
	events := a.events.Swap(nil)
	if events == nil {
		return result, err
	}
	events.warnings.Wait()
	if result != nil {
		kept := *result
		kept.Stdout, kept.Stderr, result = nil, nil, &kept // the host has had them
	}
	return result, errors.Join(err, events.Close())
}

func (e *eventStream) gone(isStderr bool) *atomic.Bool {
	if isStderr {
		return &e.stderrGone
	}
	return &e.stdoutGone
}

type eventWriter struct {
	events   *eventStream
	isStderr bool
}

func (w eventWriter) Write(data []byte) (int, error) {
	if w.events.gone(w.isStderr).Load() {
		return 0, syscall.EPIPE
	}
	return len(data), w.events.send(agentEvent{Data: data, IsStderr: w.isStderr})
}
