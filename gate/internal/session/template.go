package session

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gate/gate/runner"
)

// templates keeps the template that a pool's sessions are forked from.
type templates struct {
	works atomic.Bool

	mutex   sync.Mutex
	current *runner.Template
	// all holds those that have died too, since their children still need their folders.
	all []*runner.Template
	// unfit is set once a template has failed to start. What failed once would fail again.
	unfit bool
}

// get starts the template if need be, and waits for it. Nil means that the session must start afresh.
func (t *templates) get(ctx context.Context, spec runner.Spec) *runner.Template {
	const maxRestarts = 8
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.unfit || t.current != nil && (!t.current.Ended() || len(t.all) > maxRestarts) {
		return t.current
	}
	ctx, cancel := context.WithTimeout(ctx, maxPreloadTime)
	defer cancel()
	started, err := runner.StartTemplate(ctx, spec)
	t.works.Store(err == nil)
	if t.unfit = err != nil; !t.unfit {
		t.current, t.all = started, append(t.all, started)
	}
	return t.current
}

// close follows the end of all sessions.
func (t *templates) close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, each := range t.all {
		each.Close()
	}
	t.current, t.all, t.unfit = nil, nil, true
}
