package api

import (
	"context"
	"sync"
)

// Runs knows the runs and steps under way in one workspace. A client that cancels one does not wait for its rollback,
// so its next call must. The zero value is ready for use.
type Runs struct {
	contexts sync.Map // a channel that closes at the run's end, to its context
}

// Add lists a run until done is called.
func (r *Runs) Add(ctx context.Context) (done func()) {
	ended := make(chan struct{})
	r.contexts.Store(ended, ctx)
	return func() {
		r.contexts.Delete(ended)
		close(ended)
	}
}

// AwaitCancelled returns once the runs that have been cancelled are over, or with the cause of ctx's end.
func (r *Runs) AwaitCancelled(ctx context.Context) error {
	for ended, run := range r.contexts.Range {
		if run.(context.Context).Err() != nil {
			select {
			case <-ended.(chan struct{}):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}
