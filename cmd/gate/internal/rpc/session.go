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
	var params struct {
		Protocol int      `json:"protocol"`
		Prelude  string   `json:"prelude"`
		Env      []string `json:"env"`
	}
	err := first.decode(&params)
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

// params is the union of the methods' parameters.
type params struct {
	gate.Request
	Path    string `json:"path"`
	Prelude string `json:"prelude"`
	REPL    string `json:"repl"`
	File    string `json:"file"`
	Data    []byte `json:"data"`
}

func (s *session) handle(ctx context.Context, c call) (any, error) {
	var p params
	if err := c.decode(&p); err != nil {
		return nil, err
	}
	p.Request.Prelude = p.Prelude
	switch {
	case c.Method == "check" && p.Path != "":
		return s.gate.Check(ctx, gate.Source{Path: p.Path, Code: []byte(p.Code), Decoded: true})
	case c.Method == "check":
		return s.gate.CheckRequest(ctx, p.Request)
	case c.Method == "run":
		return s.gate.Run(ctx, p.Request)
	case c.Method == "repl.open":
		return s.openREPL(p)
	case strings.HasPrefix(c.Method, "repl."):
		return s.handleREPL(ctx, c.Method, p)
	case strings.HasPrefix(c.Method, "files."):
		return s.handleFiles(c.Method, p)
	}
	return nil, unknownMethod(c.Method)
}

func (s *session) openREPL(p params) (any, error) {
	repl, err := s.gate.NewREPL(gate.REPLOptions{Prelude: p.Prelude})
	if err != nil {
		return nil, err
	}
	// Random, so that an id from a process that died names nothing in the one that replaces it.
	id := rand.Text()
	s.repls.Store(id, repl)
	return map[string]string{"id": id}, nil
}

func (s *session) handleREPL(ctx context.Context, method string, p params) (any, error) {
	found, ok := s.repls.Load(p.REPL)
	if !ok {
		return nil, errNoREPL
	}
	repl := found.(*gate.REPL)
	switch method {
	case "repl.run":
		return repl.Run(ctx, p.Request)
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
	case errors.Is(err, gate.ErrBadRequest), errors.Is(err, workspace.ErrBadPath):
		return "bad_request"
	case errors.Is(err, workspace.ErrOutside):
		return "forbidden"
	case errors.Is(err, workspace.ErrNotFile):
		return "not_a_file"
	}
	return "failed"
}
