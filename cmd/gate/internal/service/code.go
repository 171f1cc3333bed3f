package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

const largeCode = 128 << 10

// Check judges code, and fails unless the decision is logged.
func (c *Call) Check() (*gate.Result, error) {
	check, err := decodeBody[api.Check](c)
	if err != nil {
		return nil, err
	}
	done, err := c.judgingTurn(c.ctx, *check.Code)
	if err != nil {
		return nil, err
	}
	defer done()
	result, err := check.Judge(c.ctx, c.service.gate, c.account.workspace.Path())
	if err != nil {
		return nil, err
	}
	decision := gate.NewAuditDecision("check", *check.Code, result)
	decision.ID, decision.User = c.id, c.account.name
	if err := c.service.gate.Audit(decision); err != nil {
		c.service.metrics.storageErrors.Inc()
		return nil, err
	}
	c.account.record(c.newOutcome("check", *check.Code, result), result)
	return result, nil
}

// Run judges code and runs it in a sandbox of its own.
func (c *Call) Run() (*gate.Result, error) {
	request, err := decodeBody[api.Request](c)
	if err != nil {
		return nil, err
	}
	s := c.service
	limits, err := s.gate.LimitsFor(request.ForGate())
	if err != nil {
		return nil, err
	}
	j := &job{call: c, action: "run", limits: limits, memory: c.service.memoryNeed(limits)}
	return j.execute(c.connect(request), s.gate.Run)
}

// OpenREPL opens a REPL on the caller's workspace.
func (c *Call) OpenREPL() (REPLInfo, error) {
	if err := c.service.jobs.mayRun(c.account.name); err != nil {
		return REPLInfo{}, err
	}
	request, err := decodeBody[api.OpenREPL](c)
	if err != nil {
		return REPLInfo{}, err
	}
	s := c.service
	if reserved, err := s.cluster.reserve(store.ReservedREPL, c.holder, s.config.UserREPLs); !reserved {
		return REPLInfo{}, cmp.Or(err, s.repls.errTooMany())
	}
	info, err := s.repls.open(c.holder, gate.REPLOptions{
		Workspace: c.account.workspace.Path(), User: c.account.name, Limits: request.Limits, History: s.historyOptions(c.account.name),
	})
	if err != nil {
		s.cluster.release(c.id)
	}
	return info, err
}

// Step judges code and runs it in the target REPL.
func (c *Call) Step() (*gate.Result, error) {
	request, err := decodeBody[api.Request](c)
	if err != nil {
		return nil, err
	}
	return c.service.repls.inTurn(c.ctx, c.account.name, c.Target, func(r *repl) (*gate.Result, error) {
		limits, err := r.limits.Lower(request.Limits)
		if err != nil {
			return nil, api.BadRequest.Errorf("%v", err)
		}
		j := &job{call: c, action: "step", limits: limits, memory: c.service.memoryNeed(r.limits), repl: r}
		return j.execute(c.connect(request), r.Run)
	})
}

// ListREPLs lists the caller's REPLs, oldest first.
func (c *Call) ListREPLs() (map[string][]REPLInfo, error) {
	repls := []REPLInfo{}
	for _, answer := range c.service.askAll(Question{REPLsOf: c.account.name}) {
		repls = append(repls, answer.REPLs...)
	}
	slices.SortStableFunc(repls, func(a, b REPLInfo) int { return a.Opened.Compare(b.Opened) })
	return map[string][]REPLInfo{"repls": repls}, nil
}

// InterruptREPL interrupts the target's running step.
func (c *Call) InterruptREPL() error { return c.service.repls.Interrupt(c.account.name, c.Target) }

// ResetREPL makes the target forget its names.
func (c *Call) ResetREPL() error { return c.service.repls.Reset(c.account.name, c.Target) }

// CloseREPL ends the target.
func (c *Call) CloseREPL() error { return c.service.repls.Close(c.account.name, c.Target) }

// judgingTurn lets each user have one text judged at a time, and all users together one large text,
// since judging takes the server's own memory in proportion to the size.
func (c *Call) judgingTurn(ctx context.Context, code string) (done func(), err error) {
	own, err := c.account.judging.take(ctx)
	if err != nil || len(code) <= largeCode {
		return own, err
	}
	shared, err := c.service.judgingLarge.take(ctx)
	if err != nil {
		own()
		return nil, err
	}
	return func() {
		shared()
		own()
	}, nil
}
