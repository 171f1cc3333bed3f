package service

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gate/gate/cmd/gate/internal/api"
	"github.com/gate/gate/cmd/gate/internal/store"
)

// Why a job cannot start, or was ended.
var (
	errDraining  = api.Draining.Errorf("the server is shutting down")
	errPaused    = api.Paused.Errorf("an admin has paused all runs")
	errSuspended = api.Suspended.Errorf("an admin has suspended your runs and uploads")
	errKilled    = api.Killed.Errorf("an admin killed this run")
	errRevoked   = api.Unauthorized.Errorf("the token was revoked")
)

// jobTable holds the runs and steps under way. It reads the kill switches under its
// lock, so that no job can slip in between a switch being thrown and its jobs being ended.
type jobTable struct {
	store    store.Store
	draining atomic.Bool
	unended  sync.WaitGroup

	mu   sync.Mutex
	jobs []*job // oldest first
}

// mayRun says why the user cannot run code now, if they cannot.
func (t *jobTable) mayRun(user string) error {
	if t.draining.Load() {
		return errDraining
	}
	return barred(t.store.Switches(), user)
}

func barred(switches store.Switches, user string) error {
	switch {
	case switches.Paused:
		return errPaused
	case slices.Contains(switches.Suspended, user):
		return errSuspended
	}
	return nil
}

func (t *jobTable) add(j *job) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.mayRun(j.call.token.Name); err != nil {
		return err
	}
	t.jobs = append(t.jobs, j)
	t.unended.Add(1)
	return nil
}

func (t *jobTable) remove(ended *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs = slices.DeleteFunc(t.jobs, func(j *job) bool { return j == ended })
	t.unended.Done()
}

func (t *jobTable) list() []*job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jobs)
}

func (t *jobTable) mode() string {
	switch {
	case t.draining.Load():
		return "draining"
	case t.store.Switches().Paused:
		return "paused"
	}
	return "ok"
}
