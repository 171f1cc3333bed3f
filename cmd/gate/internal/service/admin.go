package service

import (
	"slices"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
)

// Killed counts what a kill ended.
type Killed struct {
	Runs  int `json:"runs"`
	REPLs int `json:"repls"`
	// Unreached counts the replicas that did not answer.
	Unreached int `json:"unreached_replicas,omitempty"`
}

// killOrder names what a replica is to end.
type killOrder struct {
	Scope  string `json:"scope"` // run, user or all
	Target string `json:"target"`
}

func (o *killOrder) matches(h holder) bool {
	return o.Scope == "all" || o.Scope == "user" && h.token.Name == o.Target || o.Scope == "run" && h.id == o.Target
}

func (o *killOrder) reason() error {
	return map[string]error{"run": errKilled, "user": errSuspended, "all": errPaused}[o.Scope]
}

// KillRun ends the target run, or the target step with its REPL.
func (c *Call) KillRun() (Killed, error) {
	switch killed := c.kill("run"); {
	case killed.Runs+killed.REPLs > 0:
		return Killed{Runs: killed.Runs, REPLs: killed.REPLs}, nil
	case killed.Unreached > 0:
		return killed, api.Unavailable.Errorf("a replica that may hold the run does not answer; suspending the user reaches it through the database")
	default:
		return killed, api.NotFound.Errorf("no run has that id; it may have ended")
	}
}

// KillUser suspends the target user, and ends their runs and REPLs.
func (c *Call) KillUser() (killed Killed, err error) {
	err = c.suspend(true, func() { killed = c.kill("user") })
	return killed, err
}

// KillAll pauses admission, and ends every run and REPL.
func (c *Call) KillAll() (killed Killed, err error) {
	err = c.setSwitches(func(s *store.Switches) { s.Paused = true }, func() { killed = c.kill("all") })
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

func (c *Call) kill(scope string) (killed Killed) {
	for _, answer := range c.service.askAll(Question{Kill: &killOrder{scope, c.Target}}) {
		killed.Runs, killed.REPLs = killed.Runs+answer.Killed.Runs, killed.REPLs+answer.Killed.REPLs
		killed.Unreached += int(count(answer.Replica.Mode == modeUnreachable))
	}
	c.service.metrics.kills.WithLabelValues(scope).Inc()
	c.service.log.Warn("kill switch", "by", c.token.Name, "scope", scope, "target", c.Target, "runs", killed.Runs, "repls", killed.REPLs)
	return killed
}

// suspend refuses a mistyped name, which would otherwise look like a successful kill.
func (c *Call) suspend(suspended bool, thrown func()) error {
	tokens, err := c.service.store.CurrentTokens()
	if err != nil {
		return err
	}
	name := c.Target
	if role := tokens.Roles()[name]; (role == "" || role == store.RoleMetrics) && !slices.Contains(c.service.store.Switches().Suspended, name) {
		return api.NotFound.Errorf("no user named %q has a token for running code", name)
	}
	return c.setSwitches(func(s *store.Switches) {
		if s.Suspended = slices.DeleteFunc(s.Suspended, func(other string) bool { return other == name }); suspended {
			s.Suspended = append(s.Suspended, name)
		}
	}, thrown)
}

func (c *Call) setSwitches(edit func(*store.Switches), thrown func()) error {
	inForce := false
	err := c.service.store.SetSwitches(edit, func() {
		inForce = true
		thrown()
	})
	if err != nil && inForce {
		c.service.metrics.storageErrors.Inc()
		return api.Internal.Errorf("the switch has taken effect but will not survive a restart: %v", err)
	}
	return err
}
