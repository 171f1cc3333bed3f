package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gate/gate/gate/internal/driver"
	"github.com/gate/gate/runner"
)

// Tool answers a call. It should return soon after ctx ends.
type Tool func(ctx context.Context, call ToolCall) (Value, error)

// Tools are the functions that a step may call.
type Tools struct {
	Offered map[string]Tool
	// Timeout bounds the time during which any call is under way, and Calls their number.
	Timeout time.Duration
	Calls   int
}

// Value is a Python value in its plain JSON form, with the types that this form would lose.
type Value struct {
	Plain json.RawMessage `json:"value"`
	Types json.RawMessage `json:"types,omitempty"`
}

// ToolCall is one call of a tool.
type ToolCall struct {
	// Number counts the calls of a run or step from 1.
	Number int                        `json:"number"`
	Name   string                     `json:"name"`
	Args   []json.RawMessage          `json:"args"`
	Kwargs map[string]json.RawMessage `json:"kwargs"`
	// Order lists the keys of Kwargs as the code gave them.
	Order []string `json:"order,omitempty"`
	// Types are those of the object {"args": Args, "kwargs": Kwargs}.
	Types json.RawMessage `json:"types,omitempty"`
}

// ToolError is an exception to raise in the code.
type ToolError struct {
	// Type names its class, and Base the built-in class that catches it. Base defaults to Type, if that is built in.
	Type    string `json:"type"`
	Base    string `json:"base,omitempty"`
	Message string `json:"message"`
}

func (e *ToolError) Error() string { return e.Type + ": " + e.Message }

// ToolUse tells how a call went.
type ToolUse struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	Error   string  `json:"error,omitempty"`
}

var errStepEnded = errors.New("the step that made this call has ended")

// toolCalls serves one step's calls side by side, and holds its clock while any is under way.
type toolCalls struct {
	Tools
	process *runner.Process
	ctx     context.Context
	stop    context.CancelCauseFunc
	running sync.WaitGroup

	mutex sync.Mutex
	uses  []ToolUse
	// open counts the calls under way. While there are any, the clock is held and expiry runs down what is left.
	open    int
	since   time.Time
	left    time.Duration
	expiry  *time.Timer
	release func()
}

// newToolCalls outlasts the end of ctx, which stops the code: an exception in its place would let the code go on.
func newToolCalls(ctx context.Context, tools Tools, process *runner.Process) *toolCalls {
	t := &toolCalls{Tools: tools, process: process, left: tools.Timeout}
	t.ctx, t.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	return t
}

// finish gives up the calls that are still under way.
func (t *toolCalls) finish() []ToolUse {
	t.stop(errStepEnded)
	t.running.Wait()
	return t.uses
}

func (t *toolCalls) start(message *driver.Message) {
	var call ToolCall
	arguments, types := message.Bytes(1), message.Bytes(2)
	if !isPortableJSON(arguments) || !isPortableTypes(types) || json.Unmarshal(arguments, &call) != nil || call.Args == nil || call.Kwargs == nil {
		answerCall(message, Value{}, errors.New("the arguments cannot be read"))
		return
	}
	call.Name, call.Types = message.Text(0, maxReportedText), types
	tool, offered := t.Offered[call.Name]
	var err error
	if !offered {
		err = &ToolError{Type: "NameError", Message: fmt.Sprintf("the tool %q is not offered to this step", call.Name)}
	} else if call.Number, err = t.begin(call.Name); err == nil {
		t.running.Go(func() {
			began := time.Now()
			value, err := t.await(tool, call)
			t.end(call.Number, time.Since(began), err)
			answerCall(message, value, err)
		})
		return
	}
	answerCall(message, Value{}, err)
}

func (t *toolCalls) begin(name string) (number int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ctx.Err() != nil {
		return 0, context.Cause(t.ctx)
	}
	if len(t.uses) >= t.Calls {
		return 0, fmt.Errorf("the limit of %d calls of tools is reached; the operator can raise it with --tool-calls", t.Calls)
	}
	if t.open++; t.open == 1 {
		t.since, t.release = time.Now(), t.process.HoldClock(max(t.left, 0))
		t.expiry = time.AfterFunc(t.left, func() {
			t.stop(&ToolError{Type: "TimeoutError", Message: fmt.Sprintf(
				"tools have taken their limit of %v in all; the operator can raise it with --tool-timeout", t.Timeout)})
		})
	}
	t.uses = append(t.uses, ToolUse{Name: name})
	return len(t.uses), nil
}

func (t *toolCalls) end(number int, took time.Duration, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	use := &t.uses[number-1]
	if use.Seconds = took.Seconds(); err != nil {
		use.Error = fmt.Sprintf("%.200s", err)
	}
	if t.open--; t.open == 0 {
		t.left -= time.Since(t.since)
		t.expiry.Stop()
		t.release()
	}
}

// await does not wait for a tool that ignores its context.
func (t *toolCalls) await(tool Tool, call ToolCall) (Value, error) {
	var value Value
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if fault := recover(); fault != nil { // the code chose the arguments, and must not end the caller with them
				err = fmt.Errorf("%s() panicked: %v", call.Name, fault)
			}
			done <- err
		}()
		value, err = tool(t.ctx, call)
	}()
	select {
	case err := <-done:
		if err != nil {
			return Value{}, cmp.Or(context.Cause(t.ctx), err)
		}
		if len(value.Plain)+len(value.Types) > driver.MaxSize {
			return Value{}, &ToolError{Type: "ValueError", Message: fmt.Sprintf("the result of %s() is over %s", call.Name, runner.FormatSize(driver.MaxSize))}
		}
		return value, nil
	case <-t.ctx.Done():
		return Value{}, context.Cause(t.ctx)
	}
}

func answerCall(message *driver.Message, value Value, err error) {
	if err == nil {
		message.Answer(map[string]any{"value": cmp.Or(string(value.Plain), "null"), "types": cmp.Or(string(value.Types), "null")})
		return
	}
	raised, ok := errors.AsType[*ToolError](err)
	if !ok {
		raised = &ToolError{Message: err.Error()}
	}
	message.Answer(map[string]any{"error": raised.Message, "type": cmp.Or(raised.Type, "RuntimeError"), "base": cmp.Or(raised.Base, raised.Type)})
}
