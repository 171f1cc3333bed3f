package server

import (
	"context"
	"net/http"

	"github.com/gate/gate/cmd/gate/internal/server/quota"
	"github.com/gate/gate/gate"
)

const (
	maxCheckPath = 1024
	largeCode    = 128 << 10
)

// codeBody is a gate.Request in which missing code can be told from empty code.
type codeBody struct {
	gate.Request
	Code *string `json:"code"`
}

func (b *codeBody) request(c *call) (gate.Request, error) {
	if b.Code == nil {
		return gate.Request{}, badRequest(`the body needs "code", as in {"code": "print(1)"}`)
	}
	request := b.Request
	request.Code, request.ID, request.User, request.Workspace = *b.Code, c.id, c.account.name, c.account.workspace.Path()
	return request, nil
}

func (s *Server) check(c *call) (*reply, error) {
	if err := c.spend(c.account.checkRate, "checks"); err != nil {
		return nil, err
	}
	var body struct {
		codeBody
		Path string `json:"path"`
	}
	if err := s.readJSON(c, &body); err != nil {
		return nil, err
	}
	request, err := body.request(c)
	if err != nil {
		return nil, err
	}
	done, err := s.judgingTurn(c.request.Context(), c.account, request.Code)
	if err != nil {
		return nil, err
	}
	defer done()
	result, err := s.judge(c.request.Context(), request, body.Path)
	if err != nil {
		return nil, err
	}
	decision := gate.NewAuditDecision("check", request.Code, result)
	decision.ID, decision.User = request.ID, request.User
	if err := s.gate.Audit(decision); err != nil {
		s.metrics.storageErrors.Inc()
		return nil, err
	}
	s.record(c.holder, "check", request.Code, result)
	return judged(result), nil
}

// judgingTurn lets each user have one text judged at a time, and all users together one large text,
// since judging takes the server's own memory in proportion to the size.
func (s *Server) judgingTurn(ctx context.Context, a *account, code string) (done func(), err error) {
	own, err := takeTurn(ctx, a.judging)
	if err != nil || len(code) <= largeCode {
		return own, err
	}
	shared, err := takeTurn(ctx, s.judgingLarge)
	if err != nil {
		own()
		return nil, err
	}
	return func() {
		shared()
		own()
	}, nil
}

// judge predicts the verdict of a run, unless path names a document to judge by itself.
func (s *Server) judge(ctx context.Context, request gate.Request, path string) (*gate.Result, error) {
	switch {
	case path == "":
		return s.gate.CheckRequest(ctx, request)
	case len(path) > maxCheckPath:
		return nil, badRequest(`"path" is over %d bytes`, maxCheckPath)
	case len(request.Inputs) > 0 || request.Limits != gate.Limits{}:
		return nil, badRequest(`"inputs" and "limits" belong to a run, so they cannot go with "path"`)
	}
	return s.gate.Check(ctx, gate.Source{Path: path, Code: []byte(request.Code), Decoded: true})
}

func judged(result *gate.Result) *reply {
	return &reply{status: http.StatusOK, body: result, audited: true}
}

func (s *Server) run(c *call) (*reply, error) {
	request, err := s.readRun(c, c.account.runRate, "runs")
	if err != nil {
		return nil, err
	}
	limits, err := s.gate.LimitsFor(request)
	if err != nil {
		return nil, err
	}
	return s.execute(c, &execution{
		job:     &job{action: "run", limits: limits},
		request: request, memory: memoryNeed(limits, s.staged), staged: s.staged, run: s.gate.Run,
	})
}

func (s *Server) readRun(c *call, limit *quota.Rate, what string) (gate.Request, error) {
	if err := s.board.mayRun(c.account.name); err != nil {
		return gate.Request{}, err
	}
	if err := c.spend(limit, what); err != nil {
		return gate.Request{}, err
	}
	var body codeBody
	if err := s.readJSON(c, &body); err != nil {
		return gate.Request{}, err
	}
	return body.request(c)
}
