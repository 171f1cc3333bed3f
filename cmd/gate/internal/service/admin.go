package service

import (
	"slices"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
)

const (
	statusOutcomes = 100
	statusAlerts   = 50
)

// Status is all that the dashboard shows.
type Status struct {
	Mode           string          `json:"mode"`
	Started        time.Time       `json:"started"`
	MemoryReserved int64           `json:"memory_reserved_bytes"`
	MemoryBudget   int64           `json:"memory_budget_bytes"`
	Runs           []LiveRun       `json:"runs"`
	Users          []userStatus    `json:"users"`
	Recent         []store.Outcome `json:"recent"`
	Alerts         []store.Alert   `json:"alerts"`
}

type userStatus struct {
	standing
	store.Tally
	REPLs int `json:"repls"`
}

// Status describes the whole server.
func (c *Call) Status() (Status, error) {
	s := c.service
	accounts, err := s.everyone()
	now := Status{
		Mode: s.jobs.mode(), Started: s.started.UTC(), MemoryBudget: s.config.MemoryBudget,
		Runs: []LiveRun{}, Users: []userStatus{}, Recent: []store.Outcome{}, Alerts: []store.Alert{},
	}
	now.MemoryReserved, _ = s.queue.Load()
	for _, j := range s.jobs.list() {
		now.Runs = append(now.Runs, j.snapshot())
	}
	for _, a := range accounts {
		tally, outcomes, alerts := s.store.Past(a.name)
		now.Users = append(now.Users, userStatus{a.standing(), tally, len(s.repls.list(a.name))})
		now.Recent, now.Alerts = append(now.Recent, outcomes...), append(now.Alerts, alerts...)
	}
	slices.SortFunc(now.Recent, func(a, b store.Outcome) int { return b.Time.Compare(a.Time) })
	slices.SortFunc(now.Alerts, func(a, b store.Alert) int { return b.Time.Compare(a.Time) })
	now.Recent, now.Alerts = now.Recent[:min(len(now.Recent), statusOutcomes)], now.Alerts[:min(len(now.Alerts), statusAlerts)]
	return now, err
}

// Health fails while the server drains.
func (c *Call) Health() (map[string]string, error) {
	if c.service.jobs.draining.Load() {
		return nil, errDraining
	}
	return map[string]string{"status": c.service.jobs.mode()}, nil
}

// Killed counts what a kill ended.
type Killed struct {
	Runs  int `json:"runs"`
	REPLs int `json:"repls"`
}

// KillRun ends the target run, or the target step with its REPL.
func (c *Call) KillRun() (Killed, error) {
	killed := c.kill("run", func(h holder) bool { return h.id == c.Target }, errKilled)
	if killed == (Killed{}) {
		return killed, api.NotFound.Errorf("no run has that id; it may have ended")
	}
	return killed, nil
}

// KillUser suspends the target user, and ends their runs and REPLs.
func (c *Call) KillUser() (killed Killed, err error) {
	err = c.suspend(true, func() {
		killed = c.kill("user", func(h holder) bool { return h.token.Name == c.Target }, errSuspended)
	})
	return killed, err
}

// KillAll pauses admission, and ends every run and REPL.
func (c *Call) KillAll() (killed Killed, err error) {
	err = c.setSwitches(func(s *store.Switches) { s.Paused = true }, func() { killed = c.kill("all", anyHolder, errPaused) })
	return killed, err
}

// ResumeUser lets the target user run code again.
func (c *Call) ResumeUser() error {
	return c.suspend(false, func() { c.service.log.Info("user resumed", "by", c.token.Name, "user", c.Target) })
}

// ResumeAll ends a pause. Suspended users stay suspended.
func (c *Call) ResumeAll() error {
	return c.setSwitches(func(s *store.Switches) { s.Paused = false }, func() { c.service.log.Info("admission resumed", "by", c.token.Name) })
}

func (c *Call) kill(scope string, match func(holder) bool, reason error) Killed {
	killed := c.service.stop(match, reason)
	c.service.metrics.kills.WithLabelValues(scope).Inc()
	c.service.log.Warn("kill switch", "by", c.token.Name, "scope", scope, "target", c.Target, "runs", killed.Runs, "repls", killed.REPLs)
	return killed
}

// suspend refuses a mistyped name, which would otherwise look like a successful kill.
func (c *Call) suspend(suspended bool, thrown func()) error {
	accounts, err := c.service.everyone()
	if err != nil {
		return err
	}
	name := c.Target
	if !slices.Contains(c.service.store.Switches().Suspended, name) && !slices.ContainsFunc(accounts, func(a *account) bool { return a.name == name }) {
		return api.NotFound.Errorf("there is no user named %q", name)
	}
	return c.setSwitches(func(s *store.Switches) {
		if s.Suspended = slices.DeleteFunc(s.Suspended, func(other string) bool { return other == name }); suspended {
			s.Suspended = append(s.Suspended, name)
		}
	}, thrown)
}

func (c *Call) setSwitches(edit func(*store.Switches), thrown func()) error {
	if err := c.service.store.SetSwitches(edit, thrown); err != nil {
		c.service.metrics.storageErrors.Inc()
		return api.Internal.Errorf("the switch has taken effect but will not survive a restart: %v", err)
	}
	return nil
}
