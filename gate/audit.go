package gate

import (
	"io"
	"iter"

	"github.com/gate/gate/gate/internal/audit"
)

// AuditRecord is one line of the audit log.
type AuditRecord = audit.Record

// NewAuditDecision returns the record of judging code.
func NewAuditDecision(action, code string, result *Result) AuditRecord {
	return audit.NewDecision(action, code, result.Files)
}

// Audit appends record to the audit log, if there is one. It fills in Version, Time and
// PolicyDigest, and User if that is empty.
func (g *Gate) Audit(record AuditRecord) error {
	o := &g.options.Run
	if !o.audited() {
		return nil
	}
	record.PolicyDigest = g.judge.Digest()
	if !o.AuditCode {
		record.Code = ""
	}
	if o.Audit != "" {
		if err := audit.Append(o.Audit, record); err != nil || o.OnAudit == nil {
			return err
		}
	}
	return o.OnAudit(audit.Stamp(record))
}

func (o *RunOptions) audited() bool { return o.Audit != "" || o.OnAudit != nil }

// ReadAudit yields the records of a log in order. It passes over lines that a crash cut short,
// and stops at any other error, such as a line of a newer version.
func ReadAudit(log io.Reader) iter.Seq2[AuditRecord, error] { return audit.Read(log) }
