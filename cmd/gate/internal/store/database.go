package store

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	schemaVersion = 1
	// patience bounds each exchange, so that a database that hangs is treated as one that is down.
	patience       = 5 * time.Second
	defaultPool    = 8
	maxBacklogSize = 100_000
)

// schema/N.sql takes a database from version N-1 to version N. A released one never changes.
//
//go:embed schema
var schema embed.FS

// ErrUnavailable is wrapped by each error that may pass once the database is back.
var ErrUnavailable = errors.New("the database is unavailable")

// Database is the state in PostgreSQL.
type Database struct {
	ledger
	pool *pgxpool.Pool
	name string // of this process, among all that have ever used the database

	tokens     tokenCache
	auditLines atomic.Int64
	reserved   sync.Map // the set of ids that this process has reserved, or is reserving
	shelved    sync.Map // user and shelf to the *atomic.Int64 that counts what this process has put there

	away       atomic.Bool // whether the last exchange failed
	backlogMu  sync.Mutex
	backlog    []statement
	catchingUp sync.Mutex
}

type statement struct {
	sql  string
	args []any
}

// Connect opens the database at url, and brings its schema up to date.
func Connect(ctx context.Context, url string) (*Database, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // whose text may hold the password
		return nil, errors.New("the database's URL cannot be used: expected postgres://USER:PASSWORD@HOST:PORT/NAME?OPTIONS, " +
			"with special characters percent-encoded, known values for its options, and readable certificate files")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPool
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = patience
	}
	// A count that follows a lock must see what the lock's last holder wrote.
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "read committed"
	host, _ := os.Hostname()
	d := &Database{name: host + "-" + strings.ToLower(rand.Text()[:8])}
	if d.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if err := pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error { return migrate(ctx, tx) }); err != nil {
		d.pool.Close()
		return nil, fmt.Errorf("cannot open the database: %w", err)
	}
	return d, nil
}

func migrate(ctx context.Context, tx pgx.Tx) error {
	var version int
	var exists bool
	_, err := tx.Exec(ctx, lockSQL, "schema")
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_class WHERE relname = 'gate_schema' AND pg_table_is_visible(oid))`).Scan(&exists)
	}
	if err == nil && exists {
		err = tx.QueryRow(ctx, `SELECT version FROM gate_schema`).Scan(&version)
	} else if err == nil {
		_, err = tx.Exec(ctx, `CREATE TABLE gate_schema (version integer NOT NULL); INSERT INTO gate_schema VALUES (0)`)
	}
	if version > schemaVersion {
		return fmt.Errorf("its schema has version %d, and this gate reads version %d; upgrade gate", version, schemaVersion)
	}
	for ; err == nil && version < schemaVersion; version++ {
		var script []byte
		if script, err = schema.ReadFile(fmt.Sprintf("schema/%d.sql", version+1)); err == nil {
			_, err = tx.Exec(ctx, string(script)+"UPDATE gate_schema SET version = version + 1")
		}
	}
	return err
}

// lockSQL takes the lock of a name until the transaction ends. A batch is one transaction.
const lockSQL = `SELECT pg_advisory_xact_lock(hashtextextended('gate ' || $1, 0))`

// Name is this process's name as a replica.
func (d *Database) Name() string { return d.name }

// Close fails if writes that waited for the database are lost.
func (d *Database) Close() error {
	defer d.pool.Close()
	if err := d.CatchUp(); err != nil {
		return fmt.Errorf("%d writes to the audit log and the state are lost: %w", d.Backlog(), err)
	}
	return nil
}

// do gives an exchange its deadline, and sorts its failure.
func (d *Database) do(exchange func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := exchange(ctx)
	// These classes blame the statement: its data, a constraint, its text or rights, its size.
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	answered := err == nil || refused && slices.Contains([]string{"22", "23", "42", "54"}, refusal.Code[:2])
	if d.away.Store(!answered); answered {
		return err
	}
	if ctx.Err() == nil {
		d.pool.Reset() // after a restart or a failover, the other connections are as useless as this one
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

func (d *Database) exec(sql string, args ...any) (rows int64, err error) {
	err = d.do(func(ctx context.Context) error {
		tag, err := d.pool.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

func (d *Database) send(batch *pgx.Batch) error {
	return d.do(func(ctx context.Context) error { return d.pool.SendBatch(ctx, batch).Close() })
}

// query returns each row as a struct whose fields are in the order of the columns.
func query[T any](d *Database, sql string, args ...any) (found []T, err error) {
	err = d.do(func(ctx context.Context) error {
		rows, _ := d.pool.Query(ctx, sql, args...) // collecting reports the error
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
	return found, err
}

// eventually writes down what has happened already. While the database is away, the statement
// waits for CatchUp. It may then come after later ones, and twice, since a lost answer hides whether it was executed.
func (d *Database) eventually(sql string, args ...any) error {
	if !d.away.Load() {
		if _, err := d.exec(sql, args...); !errors.Is(err, ErrUnavailable) {
			return err
		}
	}
	d.backlogMu.Lock()
	defer d.backlogMu.Unlock()
	if len(d.backlog) == maxBacklogSize {
		return fmt.Errorf("%w, and %d writes are waiting for it", ErrUnavailable, maxBacklogSize)
	}
	d.backlog = append(d.backlog, statement{sql, args})
	return nil
}

// Backlog counts the writes that wait for the database.
func (d *Database) Backlog() int {
	d.backlogMu.Lock()
	defer d.backlogMu.Unlock()
	return len(d.backlog)
}

// CatchUp makes the writes that have waited, in order. One that the database refuses is dropped and reported.
func (d *Database) CatchUp() (refused error) {
	d.catchingUp.Lock()
	defer d.catchingUp.Unlock()
	for d.Backlog() > 0 {
		d.backlogMu.Lock()
		next := d.backlog[0]
		d.backlogMu.Unlock()
		_, err := d.exec(next.sql, next.args...)
		if refused = errors.Join(refused, err); errors.Is(err, ErrUnavailable) {
			break
		}
		d.backlogMu.Lock()
		d.backlog[0], d.backlog = statement{}, d.backlog[1:]
		d.backlogMu.Unlock()
	}
	return refused
}
