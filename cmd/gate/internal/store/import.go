package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5"

	"github.com/gate/gate/gate"
)

const importBatch = 200

// Imported counts what an import has copied.
type Imported struct{ Tokens, Usage, Outcomes, AuditLines int }

// importer sends statements in batches, and stops at the first failure.
type importer struct {
	Imported
	database *Database
	folder   *Folder
	batch    pgx.Batch
	send     func(*pgx.Batch) error
	err      error
}

// Import copies a folder's state, and the audit logs in further files, into a database that has no users yet.
// It copies all or nothing, and leaves the folder's records as they are.
func (d *Database) Import(ctx context.Context, f *Folder, logs ...string) (Imported, error) {
	serving, err := f.lockServing((*flock.Flock).TryRLock)
	if err != nil {
		return Imported{}, err
	}
	defer serving.Close()
	if err := f.readState(); err != nil {
		return Imported{}, err
	}
	if _, err := os.Stat(f.AuditPath()); !errors.Is(err, fs.ErrNotExist) {
		logs = append(logs, f.AuditPath())
	}
	in := &importer{database: d, folder: f}
	err = pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
		s := f.Switches()
		first, err := tx.Exec(ctx, `
			UPDATE gate_state SET imported = true, paused = $1, suspended = coalesce($2::text[], '{}')
			WHERE NOT imported AND NOT EXISTS (SELECT FROM gate_tokens)`, s.Paused, s.Suspended)
		if err != nil {
			return err
		} else if first.RowsAffected() == 0 {
			return errors.New("the database already has tokens or an imported folder, and gate does not merge two states; import into a new one")
		}
		in.send = func(batch *pgx.Batch) error { return tx.SendBatch(ctx, batch).Close() }
		if err := cmp.Or(in.addTokens(), in.addUsage(), in.addPast(), in.addLogs(logs), in.flush()); err != nil {
			return err
		}
		_, err = f.markShared()
		return err
	})
	return in.Imported, err
}

func (in *importer) add(sql string, args ...any) {
	if in.batch.Queue(sql, args...); in.batch.Len() == importBatch {
		_ = in.flush() // the last flush reports it
	}
}

func (in *importer) flush() error {
	if in.err == nil {
		in.err = in.send(&in.batch)
	}
	in.batch = pgx.Batch{}
	return in.err
}

func (in *importer) addTokens() error {
	tokens, err := in.folder.CurrentTokens()
	for _, token := range tokens {
		in.add(addTokenSQL, token.Name, token.Role, token.Created, token.SHA256)
		in.Tokens++
	}
	return err
}

func (in *importer) addUsage() error {
	files, err := listIfThere(filepath.Dir(in.folder.usagePath("")))
	for _, file := range files {
		name, isRecord := strings.CutSuffix(file.Name(), ".json")
		if !isRecord {
			continue
		}
		var usage usageRecord
		if err := readRecord(in.folder.usagePath(name), &usage); err != nil {
			return err
		}
		in.add(saveCPUSQL, name, usage.Day, "imported", usage.CPUSeconds)
		in.Usage++
	}
	return err
}

func (in *importer) addPast() error {
	if err := errors.Join(slices.Collect(maps.Values(in.folder.Damage()))...); err != nil {
		return err
	}
	for _, minute := range in.folder.load.minutes {
		in.add(addLoadSQL, in.database.loadRow(*minute)...)
	}
	for user := range in.folder.past.shelves {
		for filter := (Filter{User: user, Limit: importBatch}); ; {
			outcomes, err := in.folder.Outcomes(filter)
			if err != nil {
				return err
			} else if len(outcomes) == 0 {
				break
			}
			for _, o := range outcomes {
				row, err := outcomeRow(o)
				if err != nil {
					return err
				}
				in.add(addOutcomeSQL, row...)
				in.Outcomes++
				filter.Before = o.Position()
			}
		}
	}
	return nil
}

// addLogs reads a file once, however often it is named.
func (in *importer) addLogs(paths []string) error {
	var read []fs.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && !slices.ContainsFunc(read, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			read, err = append(read, info), in.addLog(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *importer) addLog(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for record, err := range gate.ReadAudit(file) {
		var row []any
		if err == nil {
			row, err = in.database.auditRow(record)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		in.add(addAuditSQL, row...)
		in.AuditLines++
	}
	return nil
}
