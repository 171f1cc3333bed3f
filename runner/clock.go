//go:build linux && (amd64 || arm64)

package runner

import (
	"sync"
	"time"
)

// clockHolds counts the time during which a step's timeout stood still.
type clockHolds struct {
	open  int
	since time.Time
	past  time.Duration
}

func (h clockHolds) total(now time.Time) time.Duration {
	if h.open == 0 {
		return h.past
	}
	return h.past + now.Sub(h.since)
}

// charged is the time that counts against the step's timeout.
func (st *step) charged(now time.Time) time.Duration { return now.Sub(st.began) - st.holds.total(now) }

func (p *nativeProcess) HoldClock(longest time.Duration) (release func()) {
	m := p.monitor
	m.mutex.Lock()
	defer m.mutex.Unlock()
	st := m.step
	if st.holds.open++; st.holds.open == 1 {
		st.holds.since = time.Now()
		m.moveBackstop(st, longest)
	}
	return sync.OnceFunc(func() {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if st.holds.open--; st.holds.open == 0 {
			st.holds.past += time.Since(st.holds.since)
			m.moveBackstop(st, 0)
		}
	})
}

func (m *monitor) moveBackstop(st *step, extra time.Duration) {
	if st == m.step && st.timed() && st.hit == "" && !m.killed {
		m.jail.KillAfter(max(st.limits.Timeout-st.charged(time.Now()), 0) + extra + st.grace + backstop)
	}
}
