package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/gate/gate/gate/internal/audit"
	"github.com/gate/gate/gate/internal/session"
)

// The bounds on one run's or step's calls of tools, unless [RunOptions] has others.
const (
	DefaultToolTimeout = 10 * time.Minute
	DefaultToolCalls   = 1000
)

// Tool is a function of the caller's that the code can call. It gets a goroutine for each call, and ctx ends when
// the call is given up. Its result is marshalled as JSON unless it is a [Value], and an error becomes an exception.
type Tool func(ctx context.Context, call ToolCall) (any, error)

type (
	// ToolCall holds the arguments of a call. The code chose them, so they are not to be trusted.
	ToolCall = session.ToolCall
	// ToolError chooses the exception that the code gets. Any other error is a RuntimeError.
	ToolError = session.ToolError
	// ToolUse tells of one call in a [Run].
	ToolUse = session.ToolUse
	// Value is a Python value as JSON, with the types that JSON alone would lose. docs/values.md lists them.
	Value = session.Value
	// Output is a piece of what the code printed.
	Output = session.Output
)

// joinTools lets a later tool replace an earlier one of the same name.
func joinTools(all ...map[string]Tool) map[string]Tool {
	joined := map[string]Tool{}
	for _, tools := range all {
		maps.Copy(joined, tools)
	}
	return joined
}

// toolbox offers the task's tools to its step.
func (t *task) toolbox() session.Tools {
	o := t.gate.options.Run
	box := session.Tools{Offered: map[string]session.Tool{}, Timeout: cmp.Or(o.ToolTimeout, DefaultToolTimeout), Calls: cmp.Or(o.ToolCalls, DefaultToolCalls)}
	for name, tool := range t.request.Tools {
		box.Offered[name] = func(ctx context.Context, call ToolCall) (Value, error) { return t.callTool(ctx, tool, call) }
	}
	return box
}

// callTool makes no call that it cannot log.
func (t *task) callTool(ctx context.Context, tool Tool, call ToolCall) (Value, error) {
	record := audit.Record{Event: audit.Tool, Action: call.Name, ID: t.request.ID, User: t.request.User}
	if t.gate.options.Run.audited() {
		arguments, _ := json.Marshal(call) // its parts have been read as JSON
		record.Code, record.CodeDigest = string(arguments), audit.Digest(string(arguments))
		record.Detail = map[string]string{"call": strconv.Itoa(call.Number), "bytes": strconv.Itoa(len(arguments))}
	}
	if t.gate.Audit(record) != nil {
		return Value{}, errors.New("gate could not log the call, and so did not make it")
	}
	result, err := tool(ctx, call)
	if value, typed := result.(Value); typed || err != nil {
		return value, err
	}
	plain, err := json.Marshal(result)
	if err != nil {
		return Value{}, fmt.Errorf("the result of %s() has no JSON form: %w", call.Name, err)
	}
	return Value{Plain: plain}, nil
}
