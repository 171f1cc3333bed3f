package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/service"
	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

// session holds what one client has opened.
type session struct {
	gate  *gate.Gate
	repls *service.REPLs
	tools api.ToolCalls
	runs  api.Runs
}

// start answers the first call. With modules to preload, it waits until they are loaded.
func start(ctx context.Context, options gate.Options, first call) (*session, error) {
	params, err := api.Decode[struct {
		Protocol int      `json:"protocol"`
		Prelude  string   `json:"prelude"`
		Env      []string `json:"env"`
	}](first.Params)
	if first.Method != "start" || params.Protocol != protocolVersion {
		return nil, fmt.Errorf("the client does not speak protocol %d: install gate and gate_client from the same release",
			protocolVersion)
	}
	if err != nil {
		return nil, err
	}
	options.Run.Prelude = cmp.Or(params.Prelude, options.Run.Prelude)
	options.Run.Env = slices.Concat(options.Run.Env, params.Env)
	g, err := gate.New(options)
	if err != nil {
		return nil, err
	}
	if len(options.Run.Preload) > 0 {
		if err := g.Warm(ctx, ""); err != nil {
			return nil, errors.Join(err, g.Close())
		}
	}
	return &session{gate: g, repls: service.LocalREPLs(g)}, nil
}

// The parameters that only a local client has, whose prelude is trusted.
type (
	runParams struct {
		api.Request
		Prelude string `json:"prelude"`
	}
	openParams struct {
		api.OpenREPL
		Prelude string `json:"prelude"`
	}
	replParams struct {
		REPL string `json:"repl"`
	}
	stepParams struct {
		api.Request
		replParams
	}
	historyParams struct {
		api.Restore
		Entry string `json:"entry"`
	}
	answerParams struct {
		Run    string          `json:"run"`
		Number int             `json:"number"`
		Answer json.RawMessage `json:"answer"`
	}
	fileParams struct {
		File string `json:"file"`
		Data []byte `json:"data"`
	}
)

func (s *session) handle(ctx context.Context, c call, send func(api.Event)) (any, error) {
	if err := s.runs.AwaitCancelled(ctx); err != nil {
		return nil, err
	}
	if c.Method == "run" || c.Method == "repl.run" {
		defer s.runs.Add(ctx)()
	}
	run := strconv.FormatInt(c.ID, 10)
	switch c.Method {
	case "check":
		return decoded(c, func(p api.Check) (any, error) { return p.Judge(ctx, s.gate, "") })
	case "run":
		return decoded(c, func(p runParams) (any, error) {
			request := s.tools.Connect(p.Request, "", run, send)
			request.Prelude = p.Prelude
			return s.gate.Run(ctx, request)
		})
	case "repl.open":
		return decoded(c, func(p openParams) (any, error) {
			return s.repls.Open(gate.REPLOptions{Prelude: p.Prelude, Limits: p.Limits})
		})
	case "repl.run":
		return decoded(c, func(p stepParams) (any, error) {
			return s.repls.Step(ctx, p.REPL, s.tools.Connect(p.Request, "", run, send))
		})
	case "tool.answer":
		return decoded(c, func(p answerParams) (any, error) {
			return decoded(call{Params: p.Answer}, func(answer api.ToolAnswer) (any, error) {
				return nil, s.tools.Answer("", p.Run, p.Number, answer)
			})
		})
	case "repl.interrupt":
		return decoded(c, func(p replParams) (any, error) { return nil, s.repls.Interrupt("", p.REPL) })
	case "repl.reset":
		return decoded(c, func(p replParams) (any, error) { return nil, s.repls.Reset("", p.REPL) })
	case "repl.close":
		return decoded(c, func(p replParams) (any, error) { return nil, s.repls.Close("", p.REPL) })
	case "files.list", "files.get", "files.put", "files.delete":
		return decoded(c, func(p fileParams) (any, error) { return s.handleFiles(c.Method, p) })
	case "history.list", "history.diff", "history.undo", "history.apply":
		return decoded(c, func(p historyParams) (any, error) { return s.handleHistory(c.Method, p) })
	}
	return nil, api.BadRequest.Errorf("unknown method %q", c.Method)
}

func decoded[P any](c call, handle func(P) (any, error)) (any, error) {
	params, err := api.Decode[P](c.Params)
	if err != nil {
		return nil, err
	}
	return handle(params)
}

func (s *session) handleHistory(method string, p historyParams) (any, error) {
	opened, err := s.gate.History("")
	if err != nil {
		return nil, err
	}
	history := api.History{History: opened}
	switch method {
	case "history.diff":
		return history.Diff(p.Entry)
	case "history.undo":
		return history.Undo(p.Entry, p.Restore)
	case "history.apply":
		return history.Apply(p.Entry, p.Restore)
	}
	return history.Entries()
}

// handleFiles is as wary as a server, because programs can leave links in any workspace.
func (s *session) handleFiles(method string, p fileParams) (any, error) {
	path := cmp.Or(s.gate.Options().Run.Workspace, ".")
	folder, err := workspace.Open(path, workspace.Config{Uploads: path})
	if err != nil {
		return nil, err
	}
	switch method {
	case "files.list":
		return folder.List(".", math.MaxInt)
	case "files.put":
		_, _, err := folder.Put(p.File, bytes.NewReader(p.Data), int64(len(p.Data)))
		return nil, err
	case "files.delete":
		return nil, folder.Delete(p.File)
	}
	file, _, err := folder.Get(p.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
