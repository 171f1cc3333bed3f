package service

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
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
	service    *Service
	name       string
	workspace  *workspace.Workspace
	watcher    *alert.Watcher
	refusals   *rate.Limiter
	pending    atomic.Int32
	making     sync.Mutex
	runs       api.Runs
	judging    turn       // so that a user keeps at most one of the server's cores busy
	writing    sharedTurn // runs, steps, uploads and deletions share it; an undo or an apply takes it
	committing sharedTurn // so that a run's commit is not judged by files that another is taking back
}

func (s *Service) account(name string) *account {
	s.accountsMu.Lock()
	defer s.accountsMu.Unlock()
	if a := s.accounts[name]; a != nil {
		return a
	}
	config := workspace.Config{Quota: s.config.Workspace, Uploads: s.folder.UploadsPath(), MinFreeDisk: s.config.Gate.Run.MinFreeDisk}
	locks := s.folder.LocksPath(name)
	if locks != "" {
		config.Shared = filepath.Join(locks, "size")
	}
	a := &account{
		service: s, name: name, refusals: newRefusalRate(), judging: newTurn(),
		writing: sharedTurn{newTurn(), locks, "writing"}, committing: sharedTurn{newTurn(), locks, "committing"},
		watcher:   alert.NewWatcher(name, s.config.AlertWindow, s.config.AlertFactor),
		workspace: workspace.New(s.folder.WorkspacePath(name), config),
	}
	s.accounts[name] = a
	s.metrics.addUser(name)
	a.refreshEstimate()
	return a
}

// makeWorkspace makes the user's workspace if they are new, or if the operator has deleted it.
func (a *account) makeWorkspace() error {
	a.making.Lock()
	defer a.making.Unlock()
	made, err := a.service.folder.MakeWorkspace(a.name)
	if made {
		a.workspace.Changed()
	}
	return err
}

// loadCPU must succeed before the user's CPU time is trusted or charged.
func (a *account) loadCPU() error {
	damage, err := a.service.store.LoadUsers(a.name)
	return cmp.Or(err, damage[a.name])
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
	a.count(store.Tally{CPU: spent.Seconds()})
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
	a.service.noteStorageError("cannot save the CPU quota", a.service.store.SaveCPU(a.name), "user", a.name)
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
	err = cmp.Or(err, c.account.loadCPU())
	options := c.service.gate.Options()
	return Usage{c.account.standing(), options.Limits, append([]string{}, options.Allow...)}, err
}
