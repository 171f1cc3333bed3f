// Package mcp offers one gate and one REPL as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gate/gate/gate"
	"github.com/gate/gate/runner"
	"github.com/gate/gate/runner/tree"
)

// Serve speaks to one client until in or ctx ends, and returns once the sandbox has gone.
// Unless options name a workspace, it makes a private one and removes it at the end.
func Serve(ctx context.Context, options gate.Options, version string, in io.Reader, out io.Writer) (err error) {
	// The interpreter starts with the first step, when only the model would hear of the operator's slip.
	if python := options.Run.Python; !options.Run.Container.IsNative() {
		if _, err := runner.FindPythonIn(ctx, options.Run.Container, python); err != nil {
			return err
		}
	} else if python != "" {
		_, notOnPath := exec.LookPath(python)
		if _, err := os.Stat(python); err != nil && notOnPath != nil { // it may name an environment's folder
			return fmt.Errorf("--python: %w", notOnPath)
		}
	}
	temporary := options.Run.Workspace == ""
	if temporary {
		if options.Run.Workspace, err = os.MkdirTemp("", "gate-mcp-"); err != nil {
			return fmt.Errorf("making a temporary workspace: %w", err)
		}
		options.Run.History.Off = true // it would outlive the workspace
		defer func() { err = errors.Join(err, tree.Remove(options.Run.Workspace)) }()
	}
	g, err := gate.New(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	repl, err := g.NewREPL(gate.REPLOptions{})
	if err != nil {
		return err
	}

	server := sdk.NewServer(&sdk.Implementation{Name: "gate", Version: version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// From 2026-07-28 on, a connection may carry several conversations, which one interpreter must not serve.
		SupportedProtocolVersions: []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"},
	})
	tools{g, repl}.addTo(server, describe(g.Options(), temporary))

	// The SDK waits for running calls before it returns, so the REPL must end with the input.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	closeREPL := sync.OnceValue(repl.Close)
	hurry := func() { _ = closeREPL() } // its error is returned below
	context.AfterFunc(ctx, hurry)
	transport := &orderedTransport{lines: newLines(in, out), hurry: hurry, ended: stop, stopped: ctx.Done()}
	server.AddReceivingMiddleware(transport.takeTurns, boundText)
	stop(server.Run(ctx, transport))
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) && !errors.Is(cause, io.EOF) {
		err = cause
	}
	return errors.Join(err, closeREPL())
}
