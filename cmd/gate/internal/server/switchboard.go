package server

import (
	"maps"
	"slices"
	"sync"

	"github.com/gate/gate/cmd/gate/internal/server/state"
)

// What the server as a whole is doing.
const (
	modeOK       = "ok"
	modePaused   = "paused"
	modeDraining = "draining"
)

// switchboard holds the jobs and the kill switches under one lock, so that no
// job can slip in between a switch being thrown and its jobs being ended.
type switchboard struct {
	dir    *state.Dir
	saving sync.Mutex

	mu        sync.Mutex
	jobs      map[string]*job
	paused    bool
	suspended map[string]bool
	draining  bool
	unended   sync.WaitGroup
}

func loadSwitchboard(dir *state.Dir) (*switchboard, error) {
	saved, err := dir.Switches()
	if err != nil {
		return nil, err
	}
	b := &switchboard{dir: dir, jobs: map[string]*job{}, paused: saved.Paused, suspended: map[string]bool{}}
	for _, name := range saved.Suspended {
		b.suspended[name] = true
	}
	return b, nil
}

// mayRun says why the user cannot run code now, if they cannot.
func (b *switchboard) mayRun(user string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.obstacle(user)
}

func (b *switchboard) obstacle(user string) error {
	switch {
	case b.draining:
		return errDraining()
	case b.paused:
		return errPaused()
	case b.suspended[user]:
		return errSuspended()
	}
	return nil
}

func (b *switchboard) add(j *job) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.obstacle(j.account.name); err != nil {
		return err
	}
	b.jobs[j.id] = j
	b.unended.Add(1)
	return nil
}

func (b *switchboard) remove(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.jobs, j.id)
	b.unended.Done()
}

// list returns the jobs, oldest first.
func (b *switchboard) list() []*job {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.SortedFunc(maps.Values(b.jobs), func(a, b *job) int { return a.received.Compare(b.received) })
}

func (b *switchboard) cancel(match func(holder) bool, reason *apiError) (count int) {
	for _, j := range b.list() {
		if match(j.holder) {
			j.kill(reason)
			count++
		}
	}
	return count
}

// drain refuses new and queued jobs. The channel closes when the running ones have ended.
func (b *switchboard) drain() <-chan struct{} {
	b.mu.Lock()
	b.draining = true
	b.mu.Unlock()
	for _, j := range b.list() {
		if !j.running() {
			j.cancel(errDraining())
		}
	}
	idle := make(chan struct{})
	go func() {
		b.unended.Wait()
		close(idle)
	}()
	return idle
}

func (b *switchboard) mode() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.draining:
		return modeDraining
	case b.paused:
		return modePaused
	}
	return modeOK
}

func (b *switchboard) isSuspended(user string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.suspended[user]
}

func (b *switchboard) setPaused(paused bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paused = paused
}

func (b *switchboard) setSuspended(user string, suspended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if suspended {
		b.suspended[user] = true
	} else {
		delete(b.suspended, user)
	}
}

func (b *switchboard) save() error {
	b.saving.Lock()
	defer b.saving.Unlock()
	b.mu.Lock()
	switches := state.Switches{Paused: b.paused, Suspended: slices.Sorted(maps.Keys(b.suspended))}
	b.mu.Unlock()
	return b.dir.SaveSwitches(switches)
}
