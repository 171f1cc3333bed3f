package server

import (
	"net/http"
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/alert"
)

const (
	statusOutcomes = 100
	statusAlerts   = 50
)

// status is all that the dashboard shows.
type status struct {
	Mode           string        `json:"mode"`
	Started        time.Time     `json:"started"`
	MemoryReserved int64         `json:"memory_reserved_bytes"`
	MemoryBudget   int64         `json:"memory_budget_bytes"`
	Runs           []liveRun     `json:"runs"`
	Users          []userStatus  `json:"users"`
	Recent         []outcome     `json:"recent"`
	Alerts         []alert.Alert `json:"alerts"`
}

type userStatus struct {
	usage
	tally
	REPLs int `json:"repls"`
}

func (s *Server) getStatus(*call) (*reply, error) {
	accounts, err := s.everyone()
	if err != nil {
		return nil, err
	}
	now := status{
		Mode: s.board.mode(), Started: s.started.UTC(), MemoryBudget: s.config.MemoryBudget,
		Runs: []liveRun{}, Users: []userStatus{}, Recent: []outcome{}, Alerts: []alert.Alert{},
	}
	now.MemoryReserved, _ = s.queue.Load()
	for _, j := range s.board.list() {
		now.Runs = append(now.Runs, j.snapshot())
	}
	for _, a := range accounts {
		counts, outcomes, alerts := a.history.snapshot()
		now.Users = append(now.Users, userStatus{s.usageOf(a), counts, len(s.repls.of(a))})
		now.Recent, now.Alerts = append(now.Recent, outcomes...), append(now.Alerts, alerts...)
	}
	slices.SortFunc(now.Recent, func(a, b outcome) int { return b.Time.Compare(a.Time) })
	slices.SortFunc(now.Alerts, func(a, b alert.Alert) int { return b.Time.Compare(a.Time) })
	now.Recent, now.Alerts = now.Recent[:min(len(now.Recent), statusOutcomes)], now.Alerts[:min(len(now.Alerts), statusAlerts)]
	return ok(now), nil
}

type killed struct {
	Runs  int `json:"runs"`
	REPLs int `json:"repls"`
}

func (s *Server) killRun(c *call) (*reply, error) {
	id := c.request.PathValue("id")
	result := s.kill(c, "run", func(h holder) bool { return h.id == id }, errKilled())
	if result == (killed{}) {
		return nil, notFound("no run has that id; it may have ended")
	}
	return ok(result), nil
}

func (s *Server) killUser(c *call) (*reply, error) {
	user, err := s.namedUser(c)
	if err != nil {
		return nil, err
	}
	s.board.setSuspended(user, true)
	result := s.kill(c, "user", func(h holder) bool { return h.account.name == user }, errSuspended())
	return ok(result), s.saveSwitches()
}

func (s *Server) killAll(c *call) (*reply, error) {
	s.board.setPaused(true)
	result := s.kill(c, "all", func(holder) bool { return true }, errPaused())
	return ok(result), s.saveSwitches()
}

func (s *Server) kill(c *call, scope string, match func(holder) bool, reason *apiError) (result killed) {
	result.Runs, result.REPLs = s.stop(match, reason)
	s.metrics.kills.WithLabelValues(scope).Inc()
	s.log.Warn("kill switch", "by", c.token.Name, "request", c.request.URL.Path, "runs", result.Runs, "repls", result.REPLs)
	return result
}

func (s *Server) resumeUser(c *call) (*reply, error) {
	user, err := s.namedUser(c)
	if err != nil {
		return nil, err
	}
	s.board.setSuspended(user, false)
	s.log.Info("user resumed", "by", c.token.Name, "user", user)
	return noContent(), s.saveSwitches()
}

func (s *Server) resumeAll(c *call) (*reply, error) {
	s.board.setPaused(false)
	s.log.Info("admission resumed", "by", c.token.Name)
	return noContent(), s.saveSwitches()
}

// namedUser refuses a mistyped name, which would otherwise look like a successful kill.
func (s *Server) namedUser(c *call) (string, error) {
	name := c.request.PathValue("name")
	accounts, err := s.everyone()
	if err != nil {
		return "", err
	}
	if !s.board.isSuspended(name) && !slices.ContainsFunc(accounts, func(a *account) bool { return a.name == name }) {
		return "", notFound("there is no user named %q", name)
	}
	return name, nil
}

func (s *Server) saveSwitches() error {
	if err := s.board.save(); err != nil {
		s.metrics.storageErrors.Inc()
		return refuse(http.StatusInternalServerError, "internal", "the switch has taken effect but will not survive a restart: %v", err)
	}
	return nil
}
