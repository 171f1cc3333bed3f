package rpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/server/workspace"
	"github.com/gate/gate/gate"
)

var errNoREPL = errors.New("this REPL has been closed, or the gate process that held it has ended")

// session holds what one client has opened.
type session struct {
	gate  *gate.Gate
	repls sync.Map // id to *gate.REPL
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
	return &session{gate: g}, nil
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
	fileParams struct {
		File string `json:"file"`
		Data []byte `json:"data"`
	}
)

func (s *session) handle(ctx context.Context, c call) (any, error) {
	switch {
	case c.Method == "check":
		return decoded(c, func(p api.Check) (any, error) { return p.Judge(ctx, s.gate, "") })
	case c.Method == "run":
		return decoded(c, func(p runParams) (any, error) {
			request := p.ForGate()
			request.Prelude = p.Prelude
			return s.gate.Run(ctx, request)
		})
	case c.Method == "repl.open":
		return decoded(c, s.openREPL)
	case c.Method == "repl.run":
		return decoded(c, func(p stepParams) (any, error) { return s.handleREPL(ctx, c.Method, p) })
	case strings.HasPrefix(c.Method, "repl."):
		return decoded(c, func(p replParams) (any, error) { return s.handleREPL(ctx, c.Method, stepParams{replParams: p}) })
	case strings.HasPrefix(c.Method, "files."):
		return decoded(c, func(p fileParams) (any, error) { return s.handleFiles(c.Method, p) })
	}
	return nil, unknownMethod(c.Method)
}

func decoded[P any](c call, handle func(P) (any, error)) (any, error) {
	params, err := api.Decode[P](c.Params)
	if err != nil {
		return nil, err
	}
	return handle(params)
}

func (s *session) openREPL(p openParams) (any, error) {
	repl, err := s.gate.NewREPL(gate.REPLOptions{Prelude: p.Prelude, Limits: p.Limits})
	if err != nil {
		return nil, err
	}
	// Random, so that an id from a process that died names nothing in the one that replaces it.
	id := rand.Text()
	s.repls.Store(id, repl)
	return map[string]string{"id": id}, nil
}

func (s *session) handleREPL(ctx context.Context, method string, p stepParams) (any, error) {
	found, ok := s.repls.Load(p.REPL)
	if !ok {
		return nil, errNoREPL
	}
	repl := found.(*gate.REPL)
	switch method {
	case "repl.run":
		return repl.Run(ctx, p.ForGate())
	case "repl.interrupt":
		repl.Interrupt()
		return nil, nil
	case "repl.reset":
		return nil, repl.Reset()
	case "repl.close":
		s.repls.Delete(p.REPL)
		return nil, repl.Close()
	}
	return nil, unknownMethod(method)
}

func (s *session) closeREPLs() {
	for _, repl := range s.repls.Range {
		_ = repl.(*gate.REPL).Close() // nobody is left to tell
	}
}

func unknownMethod(method string) error {
	return fmt.Errorf("%w: unknown method %q", gate.ErrBadRequest, method)
}

// errorCode names an error as "gate serve" does.
func errorCode(err error) string {
	_, isFileError := errors.AsType[fileError](err)
	switch {
	case errors.Is(err, errNoREPL), isFileError && errors.Is(err, fs.ErrNotExist):
		return "not_found"
	case api.Explain(err).Code == api.BadRequest, errors.Is(err, workspace.ErrBadPath):
		return "bad_request"
	case errors.Is(err, workspace.ErrOutside):
		return "forbidden"
	case errors.Is(err, workspace.ErrNotFile):
		return "not_a_file"
	}
	return "failed"
}
