package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gate/gate/gate"
)

// maxText is the size of an observation. Hosts refuse an answer of more than 25,000 tokens.
const maxText = 16_000

// answer is the observation and then the images. It has no structured content, which some hosts
// would show the model in place of both.
func answer(result *gate.Result, err error) (*sdk.CallToolResult, any, error) {
	if err != nil {
		return nil, nil, fmt.Errorf("gate itself failed: %w", err)
	}
	reply := &sdk.CallToolResult{Content: []sdk.Content{text(result.Observation)}, IsError: result.Verdict != gate.Allow && result.Verdict != gate.Warn}
	if run := result.Run; run != nil {
		reply.IsError = run.Status != gate.StatusExited || run.ExitCode != 0
		reply.Content = append(reply.Content, images(run.Files)...)
	}
	return reply, nil, nil
}

func text(content string) sdk.Content { return &sdk.TextContent{Text: content} }

// boundText is the middleware for texts that are no observation, such as an error that repeats a huge argument.
func boundText(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if reply, ok := result.(*sdk.CallToolResult); ok && reply != nil {
			for _, content := range reply.Content {
				if t, ok := content.(*sdk.TextContent); ok && len(t.Text) > maxText {
					const kept = maxText / 4
					t.Text = strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out]\n%s", t.Text[:kept], len(t.Text)-2*kept, t.Text[len(t.Text)-kept:]), "")
				}
			}
		}
		return result, err
	}
}
