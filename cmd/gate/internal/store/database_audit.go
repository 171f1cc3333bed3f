package store

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/gate/gate/cmd/gate/internal/auditlog"
	"github.com/gate/gate/gate"
)

const addAuditSQL = `INSERT INTO gate_audit VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`

func (d *Database) auditRow(record gate.AuditRecord) ([]any, error) {
	line, err := json.Marshal(record)
	return []any{record.Time, d.name, d.auditLines.Add(1), record.User, record.ID, line}, err
}

// Audit adds a line to the audit log. A decision is stored now or fails, since code runs once
// it is logged. Any other line tells of what has happened, and waits if the database is away.
func (d *Database) Audit(record gate.AuditRecord) error {
	row, err := d.auditRow(record)
	if err != nil {
		return err
	} else if record.Event != "decision" {
		return d.eventually(addAuditSQL, row...)
	}
	_, err = d.exec(addAuditSQL, row...)
	return err
}

// ReadAudit yields, oldest first, at least the records that the filter selects.
func (d *Database) ReadAudit(ctx context.Context, f auditlog.Filter) iter.Seq2[gate.AuditRecord, error] {
	return func(yield func(gate.AuditRecord, error) bool) {
		sql := `SELECT record FROM gate_audit WHERE time >= @since`
		if len(f.Users) > 0 {
			sql += ` AND name = ANY(@users)`
		}
		if len(f.IDs) > 0 {
			sql += ` AND id = ANY(@ids)`
		}
		if !f.Until.IsZero() {
			sql += ` AND time <= @until`
		}
		rows, _ := d.pool.Query(ctx, sql+` ORDER BY time, writer, number`,
			pgx.NamedArgs{"since": f.Since.Truncate(time.Microsecond), "until": f.Until, "users": f.Users, "ids": f.IDs})
		defer rows.Close()
		for rows.Next() {
			var record gate.AuditRecord
			if err := rows.Scan(&record); !yield(record, err) || err != nil {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(gate.AuditRecord{}, err)
		}
	}
}
