// Package quota meters what one user may spend: requests in a minute and CPU time in a day.
package quota

import (
	"slices"
	"sync"
	"time"
)

// Rate allows a number of events in any 60 seconds. A token bucket would let
// nearly twice that number through in the first minute.
type Rate struct {
	perMinute int

	mu    sync.Mutex
	taken []time.Time // oldest first
}

// NewRate returns a limit of perMinute events, which must be at least one.
func NewRate(perMinute int) *Rate { return &Rate{perMinute: perMinute} }

// PerMinute is the limit.
func (r *Rate) PerMinute() int { return r.perMinute }

// Take counts an event at now and returns zero, or else how long to wait.
func (r *Rate) Take(now time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.taken) > 0 && now.Sub(r.taken[0]) >= time.Minute {
		r.taken = r.taken[1:]
	}
	if len(r.taken) >= r.perMinute {
		return time.Minute - now.Sub(r.taken[0])
	}
	r.taken = append(r.taken, now)
	return 0
}

// Refund forgets the event that Take counted at that time.
func (r *Rate) Refund(taken time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.taken, taken.Equal); i >= 0 {
		r.taken = slices.Delete(r.taken, i, i+1)
	}
}
