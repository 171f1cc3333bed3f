package service

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/service/alert"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/cmd/gate/internal/workspace"
	"github.com/gate/gate/gate"
)

// account is all that the server holds for one user. It outlives the user's token.
type account struct {
	service   *Service
	name      string
	workspace *workspace.Workspace
	watcher   *alert.Watcher
	refusals  *rate.Limiter
	pending   atomic.Int32
	judging   turn // so that a user keeps at most one of the server's cores busy
	writing   turn // runs, steps, uploads and deletions share it; an undo or an apply takes it
}

func (s *Service) account(name string) (*account, error) {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	made, err := s.store.MakeWorkspace(name)
	if a := s.accounts[name]; a != nil || err != nil {
		if made && a != nil {
			a.workspace.Changed()
		}
		return a, err
	}
	folder, err := workspace.Open(s.store.WorkspacePath(name), workspace.Config{
		Quota: s.config.Workspace, Uploads: s.store.UploadsPath(), MinFreeDisk: s.config.Gate.Run.MinFreeDisk,
	})
	if err != nil {
		return nil, err
	}
	if err := s.store.LoadUser(name); err != nil {
		return nil, err
	}
	a := &account{
		service: s, name: name, workspace: folder, refusals: newRefusalRate(), judging: newTurn(), writing: newTurn(),
		watcher: alert.NewWatcher(name, s.config.AlertWindow, s.config.AlertFactor),
	}
	s.accounts[name] = a
	s.metrics.addUser(name)
	a.refreshEstimate()
	return a, nil
}

// everyone returns, by name, those who may run code now or have done since the start.
func (s *Service) everyone() ([]*account, error) {
	tokens, err := s.store.CurrentTokens()
	if err != nil {
		return nil, err
	}
	monitors := map[string]bool{}
	for _, token := range tokens {
		monitors[token.Name] = token.Role == store.RoleMetrics
		if _, err := s.account(token.Name); err != nil {
			return nil, err
		}
	}
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	accounts := slices.SortedFunc(maps.Values(s.accounts), func(a, b *account) int { return strings.Compare(a.name, b.name) })
	return slices.DeleteFunc(accounts, func(a *account) bool { return monitors[a.name] }), nil
}

// refreshEstimate walks a changed workspace off the request's path. Whoever needs the figure next meets any error.
func (a *account) refreshEstimate() {
	go func() { _, _ = a.workspace.Used() }()
}

func (a *account) workspaceChanged() {
	a.workspace.Changed()
	a.refreshEstimate()
}

func (a *account) suspended() bool {
	return slices.Contains(a.service.store.Switches().Suspended, a.name)
}

// charge bills CPU time, and returns the user's total for the day.
func (a *account) charge(spent time.Duration) time.Duration {
	a.service.metrics.cpu.WithLabelValues(a.name).Add(spent.Seconds())
	a.watch(alert.CPUSeconds, spent.Seconds())
	return a.service.store.ChargeCPU(a.name, time.Now(), spent)
}

func (a *account) cpuUsed() time.Duration { return a.service.store.ChargeCPU(a.name, time.Now(), 0) }

func (a *account) cpuLeft() time.Duration { return a.service.config.DailyCPU - a.cpuUsed() }

func (a *account) errCPUQuota() error {
	const day = 24 * time.Hour
	return api.CPUQuota.Errorf("you have used today's %s of CPU time; the quota starts again at 00:00 UTC",
		a.service.config.DailyCPU).RetryIn(time.Until(time.Now().Truncate(day).Add(day)))
}

func (a *account) saveCPU() {
	if err := a.service.store.SaveCPU(a.name); err != nil {
		a.service.metrics.storageErrors.Inc()
		a.service.log.Error("cannot save the CPU quota", "user", a.name, "error", err)
	}
}

// standing is what a user has used of their quotas.
type standing struct {
	User           string         `json:"user"`
	CPUSeconds     float64        `json:"cpu_seconds"`
	CPUQuota       float64        `json:"cpu_quota_seconds"`
	Workspace      workspace.Size `json:"workspace"`
	WorkspaceQuota workspace.Size `json:"workspace_quota"`
	Suspended      bool           `json:"suspended"`
}

func (a *account) standing() standing {
	config := &a.service.config
	return standing{a.name, a.cpuUsed().Seconds(), config.DailyCPU.Seconds(), a.workspace.Estimate(), config.Workspace, a.suspended()}
}

// Usage is a user's standing, with the limits and grants of their code.
type Usage struct {
	standing
	Limits gate.Limits `json:"limits"`
	Grants []string    `json:"grants"`
}

// Usage measures the caller's workspace afresh if it has changed.
func (c *Call) Usage() (Usage, error) {
	_, err := c.account.workspace.Used()
	options := c.service.gate.Options()
	return Usage{c.account.standing(), options.Limits, append([]string{}, options.Allow...)}, err
}
