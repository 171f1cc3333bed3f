package server

import (
	"slices"
	"sync"
	"time"

	"github.com/gate/gate/cmd/gate/internal/server/alert"
	"github.com/gate/gate/gate"
)

// What is kept for the dashboard is bounded per user, so that one cannot crowd out the rest.
const (
	keptPerUser  = 20
	keptFindings = 10
	keptText     = 2 << 10
)

// outcome is the start of a request and of its result.
type outcome struct {
	Time     time.Time      `json:"time"`
	ID       string         `json:"id"`
	User     string         `json:"user"`
	Action   string         `json:"action"`
	Verdict  gate.Verdict   `json:"verdict"`
	Findings []gate.Finding `json:"findings"`
	Status   gate.Status    `json:"status,omitempty"`
	ExitCode int            `json:"exit_code"`
	Code     string         `json:"code"`
	Stdout   string         `json:"stdout"`
	Stderr   string         `json:"stderr"`
}

// tally counts since the server started.
type tally struct {
	Checks    int `json:"checks"`
	Runs      int `json:"runs"`
	Denials   int `json:"denials"`
	LimitHits int `json:"limit_hits"`
}

type history struct {
	mu       sync.Mutex
	tally    tally
	outcomes []outcome
	alerts   []alert.Alert
}

func keep[T any](latest []T, item T) []T {
	if len(latest) == keptPerUser {
		latest = slices.Delete(latest, 0, 1)
	}
	return append(latest, item)
}

func (h *history) addOutcome(o outcome) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcomes = keep(h.outcomes, o)
	h.tally.Checks += count(o.Action == "check")
	h.tally.Runs += count(o.Status != "")
	h.tally.Denials += count(o.Verdict == gate.Deny)
	h.tally.LimitHits += count(hitLimit(o.Status))
}

func (h *history) addAlert(a alert.Alert) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.alerts = keep(h.alerts, a)
}

func (h *history) snapshot() (tally, []outcome, []alert.Alert) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.tally, slices.Clone(h.outcomes), slices.Clone(h.alerts)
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

func newOutcome(h holder, action, code string, result *gate.Result) outcome {
	o := outcome{
		Time: time.Now().UTC(), ID: h.id, User: h.account.name, Action: action,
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
	}
	return o
}

// record tells the dashboard, the metrics and the alerts of a result.
func (s *Server) record(h holder, action, code string, result *gate.Result) {
	a := h.account
	a.history.addOutcome(newOutcome(h, action, code, result))
	s.metrics.observe(a.name, action, result)
	s.watch(a, alert.Denials, float64(count(result.Verdict == gate.Deny)))
	if run := result.Run; run != nil {
		s.watch(a, alert.LimitHits, float64(count(hitLimit(run.Status))))
		s.watch(a, alert.MemoryMiB, float64(run.Usage.PeakMemory)/(1<<20))
		s.watch(a, alert.WrittenMiB, float64(run.Usage.BytesWritten)/(1<<20))
	}
}

func (s *Server) watch(a *account, signal alert.Signal, amount float64) {
	jump, raised := a.watcher.Observe(time.Now(), signal, amount)
	if !raised {
		return
	}
	a.history.addAlert(jump)
	s.metrics.alerts.WithLabelValues(a.name, string(signal)).Inc()
	s.log.Warn("alert", "user", a.name, "signal", signal, "message", jump.Message)
	s.audit(gate.AuditRecord{Event: eventAlert, Action: string(signal), User: a.name, Detail: map[string]string{"message": jump.Message}})
}
