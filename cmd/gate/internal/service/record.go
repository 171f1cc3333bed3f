package service

import (
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// loadInterval is how often the load is stored, and so how much of it a crash can lose.
const loadInterval = time.Second

func count(happened bool) int64 {
	if happened {
		return 1
	}
	return 0
}

// record tells the past, the metrics and the alerts of a result.
func (a *account) record(o store.Outcome, result *gate.Result) {
	s := a.service
	s.texts.add(&o)
	if !s.config.Gate.Run.AuditCode {
		o.Source = nil
	}
	if !s.config.KeepOutput {
		o.Output = nil
	}
	s.noteStorageError("cannot keep a result for the dashboard", s.store.AddOutcome(o), "id", o.ID, "user", a.name)
	s.metrics.observe(a.name, o.Action, result)
	tally := store.Tally{Checks: count(o.Action == "check"), Denials: count(o.Verdict == gate.Deny), LimitHits: count(store.HitLimit(o.Status))}
	if o.Usage != nil {
		tally.Runs, tally.Memory, tally.Written = 1, o.Usage.PeakMemory, o.Usage.BytesWritten
	}
	a.count(tally)
}

// count adds to the user's figures.
func (a *account) count(tally store.Tally) {
	a.service.load.add(store.Load{Users: map[string]store.Tally{a.name: tally}})
	a.watch(tally)
}

func (a *account) watch(tally store.Tally) {
	s := a.service
	for _, jump := range a.watcher.ObserveAll(time.Now(), tally) {
		s.load.add(store.Load{Alerts: []store.Alert{jump}})
		s.metrics.alerts.WithLabelValues(a.name, jump.Signal).Inc()
		s.log.Warn("alert", "user", a.name, "signal", jump.Signal, "message", jump.Message)
		s.audit(gate.AuditRecord{Event: "alert", Action: jump.Signal, User: a.name, Detail: map[string]string{"message": jump.Message}})
	}
}

// audit is for what has happened already, or must happen even with a full disk, such as a kill.
func (s *Service) audit(record gate.AuditRecord) {
	s.noteStorageError("cannot write the audit log", s.gate.Audit(record), "id", record.ID, "user", record.User, "action", record.Action)
}

func (s *Service) noteStorageError(what string, err error, attributes ...any) {
	if err != nil {
		s.metrics.storageErrors.Inc()
		s.log.Error(what, append(attributes, "error", err)...)
	}
}

// loadMeter gathers the load between two writes to the store.
type loadMeter struct {
	mu      sync.Mutex
	unsaved store.Load

	saving sync.Mutex
	saved  store.Load // the peaks that the store has for the latest minute
}

func (m *loadMeter) add(part store.Load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsaved.Add(part)
}

// take returns what is new since the last call, unless that is nothing. The caller holds saving.
func (m *loadMeter) take(now time.Time) (part store.Load, news bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	part, m.unsaved = m.unsaved, store.Load{}
	if part.Minute = now.UTC().Truncate(time.Minute); !part.Minute.Equal(m.saved.Minute) {
		m.saved = store.Load{Minute: part.Minute}
	}
	news = len(part.Users)+len(part.Alerts) > 0 || part.Reserved > m.saved.Reserved || part.Queued > m.saved.Queued
	m.saved.Add(store.Load{Reserved: part.Reserved, Queued: part.Queued})
	return part, news
}

func (s *Service) gaugeLoad() {
	reserved, queued := s.queue.Load()
	s.load.add(store.Load{Reserved: reserved, Queued: int64(queued)})
}

func (s *Service) saveLoad() {
	s.gaugeLoad()
	s.load.saving.Lock()
	defer s.load.saving.Unlock()
	if part, news := s.load.take(time.Now()); news {
		s.noteStorageError("cannot keep the load for the dashboard", s.store.AddLoad(part))
	}
}
