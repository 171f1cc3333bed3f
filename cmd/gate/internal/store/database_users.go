package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// Tokens implements [Users].
func (d *Database) Tokens() ([]Token, error) {
	tokens, err := query[Token](d, `SELECT name, role, created, sha256 FROM gate_tokens ORDER BY name`)
	for i := range tokens {
		tokens[i].Created = tokens[i].Created.UTC()
	}
	return tokens, err
}

const addTokenSQL = `INSERT INTO gate_tokens VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`

// AddToken implements [Users].
func (d *Database) AddToken(name string, role Role) (secret string, err error) {
	token, secret, err := newToken(name, role)
	if err != nil {
		return "", err
	}
	if added, err := d.exec(addTokenSQL, token.Name, token.Role, token.Created, token.SHA256); err != nil {
		return "", err
	} else if added == 0 {
		return "", errHasToken(name)
	}
	return secret, nil
}

// RevokeToken implements [Users].
func (d *Database) RevokeToken(name string) error {
	revoked, err := d.exec(`DELETE FROM gate_tokens WHERE name = $1`, name)
	if err == nil && revoked == 0 {
		return errNoToken(name)
	}
	return err
}

// tokenCache holds the answer to the question that was asked last.
type tokenCache struct {
	asked atomic.Int64

	mu     sync.Mutex
	latest snapshot
}

type snapshot struct {
	question int64
	revision string
	tokens   TokenSet
	switches Switches
}

func (c *tokenCache) get() snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest
}

func (c *tokenCache) put(s snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.question > c.latest.question {
		c.latest = s
	}
}

// CurrentTokens implements [Store]. It asks every time, so that a revocation holds from the next request on.
func (d *Database) CurrentTokens() (TokenSet, error) {
	known := d.tokens.get()
	now := snapshot{question: d.tokens.asked.Add(1), tokens: known.tokens}
	var changed []Token
	err := d.do(func(ctx context.Context) error {
		return d.pool.QueryRow(ctx, `
			SELECT revision::text, paused, suspended, CASE WHEN revision::text <> $1 THEN (SELECT json_agg(t) FROM gate_tokens t) END
			FROM gate_state`, known.revision).Scan(&now.revision, &now.switches.Paused, &now.switches.Suspended, &changed)
	})
	if err == nil && now.revision != known.revision {
		now.tokens, err = newTokenSet(changed)
	}
	if err != nil {
		return nil, err
	}
	d.tokens.put(now)
	return now.tokens, nil
}

// Switches implements [Store].
func (d *Database) Switches() Switches { return d.tokens.get().switches }

// SetSwitches implements [Store].
func (d *Database) SetSwitches(edit func(*Switches), thrown func()) error {
	var s Switches
	err := d.do(func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
			if err := tx.QueryRow(ctx, `SELECT paused, suspended FROM gate_state FOR UPDATE`).Scan(&s.Paused, &s.Suspended); err != nil {
				return err
			}
			edit(&s)
			_, err := tx.Exec(ctx, `UPDATE gate_state SET paused = $1, suspended = coalesce($2::text[], '{}')`, s.Paused, s.Suspended)
			return err
		})
	})
	if err != nil {
		return err
	}
	now := d.tokens.get()
	now.question, now.switches = d.tokens.asked.Add(1), s
	d.tokens.put(now)
	thrown()
	return nil
}

// CountRequest implements [Store].
func (d *Database) CountRequest(name, kind string, perMinute int, now time.Time) (wait time.Duration, err error) {
	// One user's requests wait here, and not on connections that the others need.
	u := d.user(name)
	u.counting.Lock()
	defer u.counting.Unlock()
	var batch pgx.Batch
	batch.Queue(lockSQL, name+" "+kind)
	batch.Queue(`
		WITH blocking AS (
			SELECT at FROM gate_requests WHERE name = $1 AND kind = $2 AND at > $3::timestamptz - interval '1 minute'
			ORDER BY at DESC OFFSET $4 LIMIT 1
		), counted AS (INSERT INTO gate_requests SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM blocking))
		SELECT at FROM blocking`, name, kind, now, perMinute-1,
	).QueryRow(func(row pgx.Row) error {
		var at time.Time
		if err := row.Scan(&at); !errors.Is(err, pgx.ErrNoRows) {
			wait = max(time.Minute-now.Sub(at), time.Microsecond)
			return err
		}
		return nil
	})
	err = d.send(&batch)
	return wait, err
}

// RefundRequest implements [Store].
func (d *Database) RefundRequest(name, kind string, counted time.Time) error {
	return d.eventually(`
		DELETE FROM gate_requests WHERE ctid = (SELECT ctid FROM gate_requests WHERE name = $1 AND kind = $2 AND at = $3 LIMIT 1)`,
		name, kind, counted)
}

// LoadUsers implements [Store].
func (d *Database) LoadUsers(names ...string) (map[string]error, error) {
	totals, err := query[struct {
		Name, Day string
		Seconds   float64
	}](d, `SELECT name, day, sum(seconds) FROM gate_cpu WHERE name = ANY($1) AND replica <> $2 GROUP BY name, day`, names, d.name)
	for _, total := range totals {
		u := d.lockUser(total.Name)
		if u.advance(total.Day); u.cpu.Day == total.Day {
			u.elsewhere = total.Seconds
		}
		u.Unlock()
	}
	return nil, err
}

const saveCPUSQL = `
	INSERT INTO gate_cpu VALUES ($1, $2, $3, $4)
	ON CONFLICT (name, day, replica) DO UPDATE SET seconds = greatest(gate_cpu.seconds, excluded.seconds)`

// SaveCPU implements [Store].
func (d *Database) SaveCPU(name string) error {
	return d.saveCPU(name, func(cpu dayOfCPU) error { return d.eventually(saveCPUSQL, name, cpu.Day, d.name, cpu.CPUSeconds) })
}
