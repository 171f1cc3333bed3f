package api

import (
	"context"
	"sync"

	"github.com/gate/gate/gate"
)

// maxTools bounds the tools that one request may offer.
const maxTools = 1000

// Event is something that a caller hears of while its code runs.
type Event struct {
	Output   *gate.Output `json:"output,omitempty"`
	ToolCall *ToolCall    `json:"tool_call,omitempty"`
}

// ToolCall asks the caller to call one of its tools. The answer must name Run and Number.
type ToolCall struct {
	Run string `json:"run"`
	gate.ToolCall
}

// ToolAnswer is a tool's result, unless it has an error.
type ToolAnswer struct {
	gate.Value
	Error *gate.ToolError `json:"error"`
}

func (a ToolAnswer) validate() error {
	if (a.Plain == nil) == (a.Error == nil) {
		return BadRequest.Errorf(`the answer needs either "value" or "error"`)
	}
	return nil
}

// ToolCalls holds the calls that wait for their answers. Its zero value is ready, and safe for concurrent use.
type ToolCalls struct {
	waiting sync.Map // toolCallKey to chan ToolAnswer
}

type toolCallKey struct {
	user, run string
	number    int
}

// Connect is [Request.ForGate] for a caller that listens to events. send may be called from several goroutines,
// and even just after the run.
func (t *ToolCalls) Connect(r Request, user, run string, send func(Event)) gate.Request {
	request := r.ForGate()
	if r.Stream {
		request.OnOutput = func(output gate.Output) { send(Event{Output: &output}) }
	}
	for name := range request.Tools {
		request.Tools[name] = func(ctx context.Context, call gate.ToolCall) (any, error) {
			key, answered := toolCallKey{user, run, call.Number}, make(chan ToolAnswer, 1)
			t.waiting.Store(key, answered)
			defer t.waiting.Delete(key)
			send(Event{ToolCall: &ToolCall{run, call}})
			select {
			case answer := <-answered:
				if answer.Error != nil {
					return nil, answer.Error
				}
				return answer.Value, nil
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
	}
	return request
}

// Answer ends one of the user's calls.
func (t *ToolCalls) Answer(user, run string, number int, answer ToolAnswer) error {
	answered, ok := t.waiting.LoadAndDelete(toolCallKey{user, run, number})
	if !ok {
		return NotFound.Errorf("no such call of a tool is waiting: it has been answered or given up")
	}
	answered.(chan ToolAnswer) <- answer
	return nil
}

// unconnectedTool lets a check know the name of a tool.
func unconnectedTool(context.Context, gate.ToolCall) (any, error) {
	return nil, BadRequest.Errorf("nobody is listening for calls of tools")
}
