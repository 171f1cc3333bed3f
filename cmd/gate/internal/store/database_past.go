package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// trimInterval is how many outcomes a replica puts on a shelf between two trimmings of it.
const trimInterval = 50

const addOutcomeSQL = `INSERT INTO gate_outcomes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING`

func outcomeRow(o Outcome) ([]any, error) {
	record, err := json.Marshal(o)
	return []any{o.ID, o.Time, o.Started, o.User, o.Shelf(), o.Action, o.Verdict, o.Status, o.Rules, record}, err
}

// AddOutcome implements [Store].
func (d *Database) AddOutcome(o Outcome) error {
	row, err := outcomeRow(o)
	if err != nil {
		return err
	}
	err = d.eventually(addOutcomeSQL, row...)
	if added, _ := d.shelved.LoadOrStore([2]string{o.User, o.Shelf()}, new(atomic.Int64)); added.(*atomic.Int64).Add(1)%trimInterval != 1 {
		return err
	}
	return errors.Join(err, d.eventually(`
		DELETE FROM gate_outcomes WHERE id IN (
			SELECT id FROM gate_outcomes WHERE name = $1 AND shelf = $2 ORDER BY ended DESC, id DESC OFFSET $3)`,
		o.User, o.Shelf(), shelfSizes[o.Shelf()]))
}

// Outcomes implements [Store].
func (d *Database) Outcomes(f Filter) ([]Outcome, error) {
	sql := `SELECT record FROM gate_outcomes WHERE true`
	for _, test := range []struct {
		applies   bool
		condition string
	}{
		{f.ID != "", "id = @id"}, {f.User != "", "name = @user"}, {f.Action != "", "action = @action"},
		{f.Verdict != "", "verdict = @verdict"}, {f.Rule != "", "@rule = ANY(rules)"},
		{f.Status != "" && f.Status != AnyLimit, "status = @status"}, {f.Status == AnyLimit, "status <> ALL(@others)"},
		{!f.Since.IsZero(), "ended >= @since"}, {!f.Until.IsZero(), "started <= @until"},
		{f.Before != Position{}, "(ended, id) < (@ended, @before)"},
	} {
		if test.applies {
			sql += " AND " + test.condition
		}
	}
	rows, err := query[struct{ Record []byte }](d, fmt.Sprintf("%s ORDER BY ended DESC, id DESC LIMIT %d", sql, f.Limit), pgx.NamedArgs{
		"id": f.ID, "user": f.User, "action": f.Action, "verdict": f.Verdict, "rule": f.Rule, "status": f.Status, "others": notLimits,
		"since": f.Since, "until": f.Until, "ended": time.UnixMicro(f.Before.Micros), "before": f.Before.ID,
	})
	outcomes := []Outcome{}
	for _, row := range rows {
		var o Outcome
		if json.Unmarshal(row.Record, &o) == nil { // one that is damaged hides no other
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, err
}

// The tallies are written in the order of their names, or two replicas could wait for each other.
const addLoadSQL = `
	WITH tallies AS (
		INSERT INTO gate_tallies AS old
		SELECT $1, key, t.* FROM json_each($5), json_to_record(value) AS t(checks bigint, runs bigint, denials bigint, limit_hits bigint,
			refusals bigint, run_cpu_seconds float8, run_memory_bytes bigint, written_bytes bigint)
		ORDER BY key
		ON CONFLICT (minute, name) DO UPDATE SET
			checks = old.checks + excluded.checks, runs = old.runs + excluded.runs, denials = old.denials + excluded.denials,
			limit_hits = old.limit_hits + excluded.limit_hits, refusals = old.refusals + excluded.refusals,
			cpu = old.cpu + excluded.cpu, memory = old.memory + excluded.memory, written = old.written + excluded.written
	), alerts AS (
		INSERT INTO gate_alerts SELECT (a->>'time')::timestamptz, a->>'user', a->>'signal', a FROM json_array_elements($6) a
		ON CONFLICT DO NOTHING
	)
	INSERT INTO gate_peaks AS old VALUES ($1, $2, $3, $4) ON CONFLICT (minute, replica) DO UPDATE SET
		reserved = greatest(old.reserved, excluded.reserved), queued = greatest(old.queued, excluded.queued)`

func (d *Database) loadRow(part Load) []any {
	return []any{part.Minute, d.name, part.Reserved, part.Queued, part.Users, part.Alerts}
}

// AddLoad implements [Store].
func (d *Database) AddLoad(part Load) error { return d.eventually(addLoadSQL, d.loadRow(part)...) }

// Activity implements [Store]. A minute's memory and queue are the sums of the replicas' peaks.
func (d *Database) Activity(since time.Time) (sum Activity, err error) {
	if sum.Minutes, err = query[Point](d, `
		SELECT minute, coalesce(runs, 0), coalesce(denials, 0), coalesce(limit_hits, 0), reserved, queued
		FROM (SELECT minute, sum(reserved) reserved, sum(queued) queued FROM gate_peaks WHERE minute >= $1 GROUP BY minute) p
		LEFT JOIN (SELECT minute, sum(runs) runs, sum(denials) denials, sum(limit_hits) limit_hits
			FROM gate_tallies WHERE minute >= $1 GROUP BY minute) t USING (minute)
		ORDER BY minute`, since); err != nil {
		return sum, err
	}
	users, err := query[struct {
		Name string
		Tally
	}](d, `
		SELECT name, sum(checks), sum(runs), sum(denials), sum(limit_hits), sum(refusals), sum(cpu), sum(memory), sum(written)
		FROM gate_tallies WHERE minute >= $1 GROUP BY name`, since)
	if err != nil {
		return sum, err
	}
	sum.Users = make(map[string]Tally, len(users))
	for _, user := range users {
		sum.Users[user.Name] = user.Tally
	}
	alerts, err := query[struct{ Record Alert }](d, `
		SELECT record FROM (SELECT *, row_number() OVER (PARTITION BY name ORDER BY time DESC) age FROM gate_alerts WHERE time >= $1) a
		WHERE age <= $2 ORDER BY time DESC`, time.Now().Add(-LoadAge), alertsPerUser)
	for _, alert := range alerts {
		sum.Alerts = append(sum.Alerts, alert.Record)
	}
	return sum, err
}

// Sweep deletes what no question reaches any more, but no more at once than fits in an exchange.
func (d *Database) Sweep(now time.Time) error {
	old := now.Add(-LoadAge).UTC()
	for _, rows := range []struct {
		table, condition string
		bound            any
	}{
		{"gate_requests", "at < $1", now.Add(-2 * time.Minute)}, {"gate_cpu", "day < $1", old.Format(time.DateOnly)},
		{"gate_tallies", "minute < $1", old}, {"gate_peaks", "minute < $1", old}, {"gate_alerts", "time < $1", old},
		{"gate_replicas", "gone AND seen < $1", old},
	} {
		if _, err := d.exec(fmt.Sprintf(`DELETE FROM %s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %[1]s WHERE %s LIMIT 100000 FOR UPDATE SKIP LOCKED))`,
			rows.table, rows.condition), rows.bound); err != nil {
			return err
		}
	}
	return d.releaseStrays()
}
