package server

import (
	"context"
	"net/http"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/server/quota"
	"github.com/gate/gate/gate"
)

const largeCode = 128 << 10

func (s *Server) check(c *call) (*reply, error) {
	if err := c.spend(c.account.checkRate, "checks"); err != nil {
		return nil, err
	}
	body, err := readJSON[api.Check](s, c)
	if err != nil {
		return nil, err
	}
	request := body.ForGate()
	done, err := s.judgingTurn(c.request.Context(), c.account, request.Code)
	if err != nil {
		return nil, err
	}
	defer done()
	result, err := body.Judge(c.request.Context(), s.gate, c.account.workspace.Path())
	if err != nil {
		return nil, err
	}
	decision := gate.NewAuditDecision("check", request.Code, result)
	decision.ID, decision.User = c.id, c.account.name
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
	body, err := readJSON[api.Request](s, c)
	if err != nil {
		return gate.Request{}, err
	}
	request := body.ForGate()
	request.ID, request.User, request.Workspace = c.id, c.account.name, c.account.workspace.Path()
	return request, nil
}
