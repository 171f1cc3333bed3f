package server

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/admission"
	"github.com/gate/gate/gate"
)

// session is an open REPL.
type session struct {
	holder
	repl   *gate.REPL
	limits gate.Limits
	turn   chan struct{}

	// The table's lock guards these.
	callers  int
	lastUsed time.Time
	stepping bool
	held     int64
}

func (s *session) info() replInfo { return replInfo{s.id, s.limits, s.callers > 0, s.lastUsed.UTC()} }

// replTable keeps the open REPLs within their caps.
type replTable struct {
	config Config
	queue  *admission.Queue

	mu       sync.Mutex
	sessions []*session // oldest first
}

func newREPLTable(config Config, queue *admission.Queue) *replTable {
	return &replTable{config: config, queue: queue}
}

func (t *replTable) add(s *session) (replInfo, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.describe(s.account)) >= t.config.UserREPLs {
		return replInfo{}, refuse(http.StatusTooManyRequests, "too_many_repls",
			"you may have %d REPLs open; close one with DELETE /v1/repls/{id}", t.config.UserREPLs).retryIn(busyRetry)
	}
	if len(t.sessions) >= t.config.REPLs {
		return replInfo{}, unavailable("busy", "the server has its most REPLs open; try again later")
	}
	s.lastUsed = time.Now()
	t.sessions = append(t.sessions, s)
	return s.info(), nil
}

// enter finds the caller's REPL, which is not idle until leave is called. Another user's does not exist.
func (t *replTable) enter(c *call) (_ *session, leave func(), _ error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := c.request.PathValue("id")
	i := slices.IndexFunc(t.sessions, func(s *session) bool { return s.id == id && s.account == c.account })
	if i < 0 {
		return nil, nil, t.errGone()
	}
	s := t.sessions[i]
	s.callers++
	return s, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		s.callers--
		s.lastUsed = time.Now()
	}, nil
}

func (t *replTable) errGone() error {
	return notFound("you have no such REPL; one ends after %s unused, when memory runs short, "+
		"when it is killed and when the server restarts; open another", t.config.REPLIdle)
}

// setStepping notes whether the REPL's memory is covered by a step's admission.
func (t *replTable) setStepping(s *session, stepping bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.stepping = stepping
	if slices.Contains(t.sessions, s) {
		t.weigh(s)
	}
}

// weigh holds what an idle REPL uses, which cannot grow while its interpreter is stopped.
// Holding its whole limit would let a few idle REPLs block every run.
func (t *replTable) weigh(s *session) {
	var memory int64
	if !s.stepping {
		usage := s.repl.Usage()
		memory = usage.Memory + usage.Tmp
	}
	t.queue.Hold(memory - s.held)
	s.held = memory
}

func (t *replTable) size() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.sessions)
}

func (t *replTable) of(a *account) []replInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.describe(a)
}

func (t *replTable) describe(a *account) []replInfo {
	infos := []replInfo{}
	for _, s := range t.sessions {
		if s.account == a {
			infos = append(infos, s.info())
		}
	}
	return infos
}

func (t *replTable) closeOne(one *session) { t.close(func(s *session) bool { return s == one }) }

func (t *replTable) closeWhere(match func(holder) bool) int {
	return t.close(func(s *session) bool { return match(s.holder) })
}

// closeIdle enforces the caps on how long REPLs may idle and how much they may hold.
func (t *replTable) closeIdle(now time.Time) {
	t.close(func(s *session) bool { return s.callers == 0 && now.Sub(s.lastUsed) >= t.config.REPLIdle })
	for victim := t.surplus(); victim != nil; victim = t.surplus() {
		t.close(func(s *session) bool { return s == victim && s.callers == 0 })
	}
}

// surplus picks the REPL to give up while idle ones hold too much: the largest of the user who holds most.
func (t *replTable) surplus() (victim *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var total int64
	held := map[*account]int64{}
	for _, s := range t.sessions {
		t.weigh(s) // the figure at the end of a step may have been a poll old
		total += s.held
		held[s.account] += s.held
	}
	if total <= t.config.IdleMemory {
		return nil
	}
	victim = slices.MaxFunc(t.sessions, func(a, b *session) int {
		return cmp.Or(cmp.Compare(held[a.account], held[b.account]), cmp.Compare(a.held, b.held))
	})
	if victim.callers > 0 {
		return nil
	}
	return victim
}

func (t *replTable) close(match func(*session) bool) int {
	var closing []*session
	t.mu.Lock()
	t.sessions = slices.DeleteFunc(t.sessions, func(s *session) bool {
		matched := match(s)
		if matched {
			closing = append(closing, s)
		}
		return matched
	})
	t.mu.Unlock()
	for _, s := range closing {
		if err := s.repl.Close(); err != nil {
			t.config.Log.Error("cannot close a REPL", "id", s.id, "user", s.account.name, "error", err)
		}
		t.queue.Hold(-s.held)
	}
	return len(closing)
}
