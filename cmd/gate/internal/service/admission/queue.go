// Package admission starts runs only while the memory they may use fits the host.
package admission

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/api"
)

// The reasons for which Admit refuses.
var (
	ErrTooLarge = api.NoRoom.Errorf("the run's limits exceed the server's memory; lower the memory or tmp limit")
	ErrFull     = api.Busy.Errorf("the queue of runs is full; try again later")
	ErrTimeout  = api.Busy.Errorf("the run waited too long in the queue; try again later")
)

// Config bounds a Queue.
type Config struct {
	Memory      int64         // bytes shared by all runs
	Waiting     int           // runs that may wait
	Wait        time.Duration // how long one may wait
	UserRunning int           // runs of one user at once
	UserWaiting int           // waiting runs of one user
}

// Queue hands out memory. The user with the fewest runs under way goes first,
// and among equals the one who was served longest ago.
type Queue struct {
	config Config

	mu       sync.Mutex
	reserved int64
	waiting  []*waiter // oldest first
	users    map[string]*share
	turns    uint64
}

type share struct {
	running, waiting int
	lastTurn         uint64
}

type waiter struct {
	share    *share
	memory   int64
	admitted chan struct{}
}

// New returns an empty queue.
func New(config Config) *Queue { return &Queue{config: config, users: map[string]*share{}} }

// Admit waits until the user's run can have memory bytes. The caller gives them back with release.
func (q *Queue) Admit(ctx context.Context, user string, memory int64) (release func(), err error) {
	w, err := q.join(user, memory)
	if err != nil {
		return nil, err
	}
	release = sync.OnceFunc(func() { q.leave(w) })
	timer := time.NewTimer(q.config.Wait)
	defer timer.Stop()
	select {
	case <-w.admitted:
		return release, nil
	case <-timer.C:
		err = ErrTimeout
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	release()
	return nil, err
}

// Hold changes by delta the memory that is in use outside any run, as by an idle REPL.
func (q *Queue) Hold(delta int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reserved += delta
	q.dispatch()
}

// Load returns the bytes handed out and the number of waiting runs.
func (q *Queue) Load() (reserved int64, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.reserved, len(q.waiting)
}

func (q *Queue) join(user string, memory int64) (*waiter, error) {
	if memory > q.config.Memory {
		return nil, ErrTooLarge
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.users[user] == nil {
		q.users[user] = &share{}
	}
	w := &waiter{q.users[user], memory, make(chan struct{})}
	w.share.waiting++
	q.waiting = append(q.waiting, w)
	q.dispatch()
	if (len(q.waiting) > q.config.Waiting || w.share.waiting > q.config.UserWaiting) && q.dequeue(w) {
		return nil, ErrFull
	}
	return w, nil
}

func (q *Queue) leave(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.dequeue(w) {
		q.reserved -= w.memory
		w.share.running--
	}
	q.dispatch()
}

func (q *Queue) dequeue(w *waiter) bool {
	i := slices.Index(q.waiting, w)
	if i < 0 {
		return false
	}
	q.waiting = slices.Delete(q.waiting, i, i+1)
	w.share.waiting--
	return true
}

// dispatch stops at the first run that does not fit, so that small runs cannot starve a large one.
func (q *Queue) dispatch() {
	for w := q.next(); w != nil && q.fits(w); w = q.next() {
		q.dequeue(w)
		q.reserved += w.memory
		q.turns++
		w.share.running++
		w.share.lastTurn = q.turns
		close(w.admitted)
	}
}

func (q *Queue) next() *waiter {
	var best *waiter
	for _, w := range q.waiting {
		if w.share.running < q.config.UserRunning && (best == nil || w.share.before(best.share)) {
			best = w
		}
	}
	return best
}

func (s *share) before(other *share) bool {
	if s.running != other.running {
		return s.running < other.running
	}
	return s.lastTurn < other.lastTurn
}

// fits makes a user who already has a run leave room for someone else's of the same size.
func (q *Queue) fits(w *waiter) bool {
	free := q.config.Memory - q.reserved
	if w.share.running > 0 {
		free -= w.memory
	}
	return w.memory <= free
}
