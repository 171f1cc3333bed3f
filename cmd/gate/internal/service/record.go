package service

import (
	"strings"
	"time"

	"github.com/gate/gate/cmd/gate/internal/service/alert"
	"github.com/gate/gate/cmd/gate/internal/store"
	"github.com/gate/gate/gate"
)

// How much of a result is kept for the dashboard.
const (
	keptFindings = 10
	keptText     = 2 << 10
)

// excerpt copies the start of text, so that the rest can be freed.
func excerpt(text string, limit int) string {
	if len(text) <= limit {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

func hitLimit(status gate.Status) bool {
	return status != "" && status != gate.StatusExited && status != gate.StatusSignaled && status != gate.StatusCancelled
}

// record tells the dashboard, the metrics and the alerts of a result.
func (a *account) record(id, action, code string, result *gate.Result) {
	o := store.Outcome{
		Time: time.Now().UTC(), ID: id, User: a.name, Action: action,
		Verdict: result.Verdict, Findings: []gate.Finding{}, Code: excerpt(code, keptText),
	}
	for _, file := range result.Files {
		for _, finding := range file.Findings[:min(len(file.Findings), keptFindings-len(o.Findings))] {
			// The source line would keep the whole request alive.
			finding.SourceLine, finding.Message = "", excerpt(finding.Message, keptText)
			o.Findings = append(o.Findings, finding)
		}
	}
	if run := result.Run; run != nil {
		o.Status, o.ExitCode = run.Status, run.ExitCode
		o.Stdout, o.Stderr = excerpt(run.Stdout, keptText), excerpt(run.Stderr, keptText)
		a.watch(alert.MemoryMiB, float64(run.Usage.PeakMemory)/(1<<20))
		a.watch(alert.WrittenMiB, float64(run.Usage.BytesWritten)/(1<<20))
	}
	counts := store.Tally{
		Checks: count(action == "check"), Runs: count(result.Run != nil), Denials: count(o.Verdict == gate.Deny), LimitHits: count(hitLimit(o.Status)),
	}
	a.service.store.AddOutcome(o, counts)
	a.service.metrics.observe(a.name, action, result)
	a.watch(alert.Denials, float64(counts.Denials))
	a.watch(alert.LimitHits, float64(counts.LimitHits))
}

func (a *account) watch(signal alert.Signal, amount float64) {
	jump, raised := a.watcher.Observe(time.Now(), signal, amount)
	if !raised {
		return
	}
	s := a.service
	s.store.AddAlert(jump)
	s.metrics.alerts.WithLabelValues(a.name, jump.Signal).Inc()
	s.log.Warn("alert", "user", a.name, "signal", signal, "message", jump.Message)
	s.audit(gate.AuditRecord{Event: "alert", Action: jump.Signal, User: a.name, Detail: map[string]string{"message": jump.Message}})
}

// audit is for what has happened already, or must happen even with a full disk, such as a kill.
func (s *Service) audit(record gate.AuditRecord) {
	if err := s.gate.Audit(record); err != nil {
		s.metrics.storageErrors.Inc()
		s.log.Error("cannot write the audit log", "id", record.ID, "user", record.User, "action", record.Action, "error", err)
	}
}
