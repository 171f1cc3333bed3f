//go:build linux

package mcp_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// client is a session with the built binary, through one of the official SDKs.
type client struct {
	tools []*sdk.Tool
	send  func(*sdk.CallToolParams) *sdk.CallToolResult
}

func forEachSDK(t *testing.T, args []string, test func(*testing.T, client)) {
	t.Run("go", func(t *testing.T) { test(t, goClient(t, args...)) })
	t.Run("typescript", func(t *testing.T) { test(t, typeScriptClient(t, args...)) })
	t.Run("python", func(t *testing.T) { test(t, pythonClient(t, args...)) })
}

func goClient(t *testing.T, args ...string) client {
	cmd := exec.Command(gatetest.Binary(t), args...)
	cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &sdk.CommandTransport{Command: cmd}, nil)
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	list, err := session.ListTools(t.Context(), nil)
	must(t, err)
	return client{list.Tools, func(params *sdk.CallToolParams) *sdk.CallToolResult {
		result, err := session.CallTool(t.Context(), params)
		must(t, err)
		return result
	}}
}

func typeScriptClient(t *testing.T, args ...string) client {
	modules := os.Getenv("GATE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("GATE_TEST_NODE_MODULES names no folder that holds the MCP TypeScript SDK")
	}
	return scriptedClient(t, "node", "client.mjs", append([]string{modules, gatetest.Binary(t)}, args...))
}

func pythonClient(t *testing.T, args ...string) client {
	python := os.Getenv("GATE_TEST_MCP_PYTHON")
	if python == "" {
		t.Skip("GATE_TEST_MCP_PYTHON names no interpreter with the MCP Python SDK")
	}
	return scriptedClient(t, python, "client.py", append([]string{gatetest.Binary(t)}, args...))
}

func scriptedClient(t *testing.T, interpreter, name string, args []string) client {
	script, err := filepath.Abs(filepath.Join("testdata", name))
	must(t, err)
	p := start(t, exec.Command(interpreter, append([]string{script}, args...)...))
	var list sdk.ListToolsResult
	must(t, p.out.Decode(&list))
	return client{list.Tools, func(params *sdk.CallToolParams) (result *sdk.CallToolResult) {
		must(t, json.NewEncoder(p.in).Encode(params))
		must(t, p.out.Decode(&result))
		return result
	}}
}

// process speaks JSON Lines, and must exit cleanly once its input is closed.
type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
}

func start(t *testing.T, cmd *exec.Cmd) process {
	cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			must(t, in.Close())
			must(t, cmd.Wait())
		}
	})
	return process{cmd, in, json.NewDecoder(out)}
}

// reply is a tool's answer, taken apart.
type reply struct {
	isError bool
	text    string
	images  []*sdk.ImageContent
}

func (c client) call(t *testing.T, tool string, arguments map[string]any) reply {
	answer := c.send(&sdk.CallToolParams{Name: tool, Arguments: arguments})
	r := reply{isError: answer.IsError}
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			r.text += content.Text + "\n"
		case *sdk.ImageContent:
			r.images = append(r.images, content)
		}
	}
	if answer.StructuredContent != nil {
		t.Errorf("some hosts would show the model only %v", answer.StructuredContent)
	}
	return r
}

func (c client) run(t *testing.T, code string) reply {
	return c.call(t, "run_python", map[string]any{"code": code})
}

func (r reply) want(t *testing.T, isError bool, texts ...string) reply {
	t.Helper()
	if r.isError != isError {
		t.Fatalf("isError is %v in:\n%s", r.isError, r.text)
	}
	for _, text := range texts {
		if !strings.Contains(strings.ToLower(r.text), strings.ToLower(text)) {
			t.Fatalf("no %q in:\n%s", text, r.text)
		}
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
