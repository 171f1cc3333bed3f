package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/gate"
)

type replInfo struct {
	ID       string      `json:"id"`
	Limits   gate.Limits `json:"limits"`
	Busy     bool        `json:"busy"`
	LastUsed time.Time   `json:"last_used"`
}

func (s *Server) createREPL(c *call) (*reply, error) {
	if err := s.board.mayRun(c.account.name); err != nil {
		return nil, err
	}
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	body, err := readJSON[api.OpenREPL](s, c)
	if err != nil {
		return nil, err
	}
	limits, err := s.gate.LimitsFor(gate.Request{Limits: body.Limits})
	if err != nil {
		return nil, err
	}
	repl, err := s.gate.NewREPL(gate.REPLOptions{Workspace: c.account.workspace.Path(), User: c.account.name, Limits: limits})
	if err != nil {
		return nil, err
	}
	info, err := s.repls.add(&session{holder: c.holder, repl: repl, limits: limits, turn: make(chan struct{}, 1)})
	if err != nil {
		_ = repl.Close() // it has no interpreter yet
		return nil, err
	}
	c.writer.Header().Set("Location", "/v1/repls/"+info.ID)
	return &reply{status: http.StatusCreated, body: info}, nil
}

func (s *Server) listREPLs(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	return ok(map[string][]replInfo{"repls": s.repls.of(c.account)}), nil
}

func (s *Server) step(c *call) (*reply, error) {
	request, err := s.readRun(c, c.account.stepRate, "REPL steps")
	if err != nil {
		return nil, err
	}
	session, leave, err := s.repls.enter(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	limits, err := session.limits.Lower(request.Limits)
	if err != nil {
		return nil, badRequest("%v", err)
	}
	done, err := takeTurn(c.request.Context(), session.turn)
	if err != nil {
		return nil, err
	}
	defer done()
	answer, err := s.execute(c, &execution{
		job:     &job{action: "step", limits: limits, endInterpreter: func() { s.repls.closeOne(session) }},
		request: request, memory: memoryNeed(session.limits, false), run: session.repl.Run,
		onStart: func() { s.repls.setStepping(session, true) },
		onEnd:   func() { s.repls.setStepping(session, false) },
	})
	if errors.Is(err, gate.ErrClosed) {
		return nil, s.repls.errGone()
	}
	return answer, err
}

func (s *Server) interruptREPL(c *call) (*reply, error) {
	return s.manageREPL(c, func(session *session) error {
		session.repl.Interrupt()
		return nil
	})
}

func (s *Server) resetREPL(c *call) (*reply, error) {
	return s.manageREPL(c, func(session *session) error { return session.repl.Reset() })
}

func (s *Server) closeREPL(c *call) (*reply, error) {
	return s.manageREPL(c, func(session *session) error {
		s.repls.closeOne(session)
		return nil
	})
}

func (s *Server) manageREPL(c *call, act func(*session) error) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	session, leave, err := s.repls.enter(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	return noContent(), act(session)
}
