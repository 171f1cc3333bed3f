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
	s, part := a.service, store.Load{Users: map[string]store.Tally{a.name: tally}}
	s.load.add(part)
	if s.cluster.watcher() == nil {
		a.watch(tally)
	} else {
		s.unwatched.add(part)
	}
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

// loadMeter gathers load until it is taken.
type loadMeter struct {
	mu       sync.Mutex
	gathered store.Load
}

func (m *loadMeter) add(part store.Load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.gathered.Add(part)
}

func (m *loadMeter) take() (part store.Load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	part, m.gathered = m.gathered, store.Load{}
	return part
}

// loadSaver is a meter whose load goes to the store, unless it tells nothing new.
type loadSaver struct {
	loadMeter
	saving sync.Mutex
	peaks  store.Load // that the store has for the latest minute
}

func (l *loadSaver) save(to store.Store) error {
	l.saving.Lock()
	defer l.saving.Unlock()
	part := l.take()
	if part.Minute = time.Now().UTC().Truncate(time.Minute); !part.Minute.Equal(l.peaks.Minute) {
		l.peaks = store.Load{Minute: part.Minute}
	}
	if len(part.Users)+len(part.Alerts) == 0 && part.Reserved <= l.peaks.Reserved && part.Queued <= l.peaks.Queued {
		return nil
	}
	l.peaks.Add(store.Load{Reserved: part.Reserved, Queued: part.Queued})
	return to.AddLoad(part)
}

func (s *Service) gaugeLoad() {
	reserved, queued := s.queue.Load()
	s.load.add(store.Load{Reserved: reserved, Queued: int64(queued)})
}

func (s *Service) saveLoad() {
	s.gaugeLoad()
	s.noteStorageError("cannot keep the load for the dashboard", s.load.save(s.store))
}
