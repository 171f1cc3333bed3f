package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gate/gate/gate"
)

// codeArguments is all that the model may choose. The SDK refuses any other argument.
type codeArguments struct {
	Code string `json:"code" jsonschema:"Python source, as in a notebook's cell"`
}

type tools struct {
	gate *gate.Gate
	repl *gate.REPL
}

func (t tools) addTo(server *sdk.Server, texts descriptions) {
	sdk.AddTool(server, &sdk.Tool{
		Name: "check_python", Title: "Check Python", Description: texts.check,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, t.check)
	sdk.AddTool(server, &sdk.Tool{
		Name: "run_python", Title: "Run Python", Description: texts.run,
		Annotations: &sdk.ToolAnnotations{OpenWorldHint: new(granted(t.gate.Options(), "network"))},
	}, t.run)
	sdk.AddTool(server, &sdk.Tool{
		Name: "reset_python", Title: "Reset Python", Description: texts.reset,
		Annotations: &sdk.ToolAnnotations{IdempotentHint: true, OpenWorldHint: new(false)},
	}, t.reset)
}

func (t tools) check(ctx context.Context, _ *sdk.CallToolRequest, in codeArguments) (*sdk.CallToolResult, any, error) {
	return answer(t.repl.Check(ctx, gate.Request{Code: in.Code}))
}

func (t tools) run(ctx context.Context, _ *sdk.CallToolRequest, in codeArguments) (*sdk.CallToolResult, any, error) {
	return answer(t.repl.Run(ctx, gate.Request{Code: in.Code}))
}

func (t tools) reset(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
	exit, err := t.repl.Exit()
	if err != nil {
		return nil, nil, err
	}
	lines := []string{"The interpreter was reset. Variables and imports are gone; files remain."}
	if exit != nil {
		for _, note := range append(exit.Notes, exit.Ending(), exit.Losses()) {
			if note != "" {
				lines = append(lines, "Note: "+note+".")
			}
		}
	}
	observed := gate.Result{Run: exit}
	observed.Tell(strings.Join(lines, "\n"))
	return &sdk.CallToolResult{Content: []sdk.Content{text(observed.Observation)}}, nil, nil
}
