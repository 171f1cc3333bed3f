package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/alert"
	"github.com/gate/gate/cmd/gate/internal/server/quota"
	"github.com/gate/gate/cmd/gate/internal/server/state"
	"github.com/gate/gate/cmd/gate/internal/server/workspace"
	"github.com/gate/gate/gate"
)

// account is all that the server holds for one user. It outlives the user's token.
type account struct {
	name      string
	workspace *workspace.Workspace
	cpu       *quota.CPU
	watcher   *alert.Watcher
	history   history

	runRate, checkRate, stepRate, fileRate *quota.Rate

	refusals *refusalBrake
	pending  atomic.Int32
	judging  chan struct{} // one place, so that a user keeps at most one of the server's cores busy
}

func (s *Server) account(name string) (*account, error) {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	if a := s.accounts[name]; a != nil {
		return a, nil
	}
	folder, err := workspace.Open(s.dir.WorkspacePath(name), workspace.Config{
		Quota: s.config.Workspace, Uploads: s.dir.UploadsPath(), MinFreeDisk: s.config.Gate.Run.MinFreeDisk,
	})
	if err != nil {
		return nil, err
	}
	cpu, err := quota.LoadCPU(s.dir, name)
	if err != nil {
		return nil, err
	}
	a := &account{
		name: name, workspace: folder, cpu: cpu,
		watcher: alert.NewWatcher(name, s.config.AlertWindow, s.config.AlertFactor),
		runRate: quota.NewRate(s.config.RunRate), checkRate: quota.NewRate(s.config.CheckRate),
		stepRate: quota.NewRate(s.config.StepRate), fileRate: quota.NewRate(s.config.FileRate),
		refusals: newRefusalBrake(), judging: make(chan struct{}, 1),
	}
	s.accounts[name] = a
	s.metrics.addUser(name)
	a.refreshEstimate()
	return a, nil
}

// everyone returns, by name, those who may run code now or have done since the start.
func (s *Server) everyone() ([]*account, error) {
	tokens, err := s.keyring.Current()
	if err != nil {
		return nil, err
	}
	monitors := map[string]bool{}
	for _, token := range tokens {
		monitors[token.Name] = token.Role == state.RoleMetrics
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

// takeTurn waits for a free place in turns.
func takeTurn(ctx context.Context, turns chan struct{}) (done func(), err error) {
	select {
	case turns <- struct{}{}:
		return sync.OnceFunc(func() { <-turns }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Server) saveUsage(a *account) {
	if err := a.cpu.Save(); err != nil {
		s.metrics.storageErrors.Inc()
		s.log.Error("cannot save the CPU quota", "user", a.name, "error", err)
	}
}

// usage is a user's standing against their quotas.
type usage struct {
	User           string         `json:"user"`
	CPUSeconds     float64        `json:"cpu_seconds"`
	CPUQuota       float64        `json:"cpu_quota_seconds"`
	Workspace      workspace.Size `json:"workspace"`
	WorkspaceQuota workspace.Size `json:"workspace_quota"`
	Suspended      bool           `json:"suspended"`
}

func (s *Server) usageOf(a *account) usage {
	return usage{
		User: a.name, CPUSeconds: a.cpu.Used(time.Now()).Seconds(), CPUQuota: s.config.DailyCPU.Seconds(),
		Workspace: a.workspace.Estimate(), WorkspaceQuota: s.config.Workspace, Suspended: s.board.isSuspended(a.name),
	}
}

func (s *Server) getUsage(c *call) (*reply, error) {
	if err := c.spend(c.account.fileRate, otherRequests); err != nil {
		return nil, err
	}
	if _, err := c.account.workspace.Used(); err != nil {
		return nil, err
	}
	return ok(struct {
		usage
		Limits gate.Limits `json:"limits"`
		Grants []string    `json:"grants"`
	}{s.usageOf(c.account), s.limits, append([]string{}, s.gate.Options().Allow...)}), nil
}
