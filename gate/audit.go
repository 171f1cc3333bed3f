package gate

import (
	"io"
	"iter"
	"time"
)

// AuditVersion is the version of the audit log's lines.
const AuditVersion = 1

// The events that a [Gate] logs by itself. Callers of [Gate.Audit] may add their own.
const (
	AuditDecision = "decision"
	AuditResult   = "result"
)

// AuditRecord is one line of the audit log.
type AuditRecord struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Event   string    `json:"event"`
	// Action is "run", "step" for a REPL, "import" for a module judged while a program ran,
	// or a caller's own, such as "check".
	Action string `json:"action,omitempty"`
	// ID is the same in all the lines of one request.
	ID           string         `json:"id,omitempty"`
	User         string         `json:"user"`
	Path         string         `json:"path,omitempty"`
	CodeDigest   string         `json:"code_digest,omitempty"`
	PolicyDigest string         `json:"policy_digest"`
	Verdict      Verdict        `json:"verdict,omitempty"`
	Findings     []AuditFinding `json:"findings"`
	// Modules maps the path of each local module judged with the code to its digest.
	Modules  map[string]string `json:"modules,omitempty"`
	Status   Status            `json:"status,omitempty"`
	ExitCode *int              `json:"exit_code,omitempty"`
	Usage    *Usage            `json:"usage,omitempty"`
	// Error says why the request was refused or failed.
	Error string `json:"error,omitempty"`
	// Detail holds whatever else a caller of [Gate.Audit] wants on record.
	Detail map[string]string `json:"detail,omitempty"`
	// Code is kept only under [RunOptions.AuditCode].
	Code string `json:"code,omitempty"`
}

// AuditFinding is a finding with the file that it is in.
type AuditFinding struct {
	Path string `json:"path"`
	Finding
}

// NewAuditDecision returns the record of judging code.
func NewAuditDecision(action, code string, result *Result) AuditRecord {
	return AuditRecord{Event: AuditDecision, Action: action, Code: code, Verdict: result.Verdict}
}

// Audit appends record to the audit log, if there is one. It fills in Version, Time and
// PolicyDigest, and User if that is empty.
func (g *Gate) Audit(record AuditRecord) error { return errNoRunner }

// ReadAudit yields the records of a log in order. It passes over lines that a crash cut short,
// and stops at any other error, such as a line of a newer version.
func ReadAudit(log io.Reader) iter.Seq2[AuditRecord, error] {
	return func(yield func(AuditRecord, error) bool) { yield(AuditRecord{}, errNoRunner) }
}
