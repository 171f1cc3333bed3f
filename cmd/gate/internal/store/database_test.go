//go:build linux

package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gate/gate/cmd/gate/internal/auditlog"
	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/gate"
)

var databaseTests = map[string]func(t *testing.T, url string){
	"replicas that start together share one rate and one quota": replicasShare,
	"reservations count until their replica is gone":            reservationsCount,
	"a newer schema is refused":                                 newerSchemaIsRefused,
	"a sweep deletes only what is old":                          sweepDeletesTheOld,
	"an import copies all or nothing":                           importCopiesAll,
	"the stored sample of version 1 opens whole":                storedDatabaseOpens,
}

func replicasShare(t *testing.T, url string) {
	replicas := make([]Store, 4)
	var starting sync.WaitGroup
	for i := range replicas {
		starting.Go(func() { replicas[i] = connect(t, url) })
	}
	starting.Wait()
	same(t, 17, admitted(17, replicas...))
	for range 2 {
		for _, r := range replicas {
			r.ChargeCPU("ada", epoch, time.Second)
			check(t, r.SaveCPU("ada"))
		}
		must(replicas[0].LoadUsers("ada"))
	}
	same(t, 8*time.Second, replicas[0].ChargeCPU("ada", epoch, 0))
}

func reservationsCount(t *testing.T, url string) {
	replicas, self := []*Database{connect(t, url), connect(t, url)}, Replica{Key: []byte{1}, Volume: "one"}
	for _, r := range replicas {
		check(t, r.Announce(self))
	}
	var granted atomic.Int32
	var clients sync.WaitGroup
	for i := range 20 {
		clients.Go(func() {
			if must(replicas[i%2].Reserve(ReservedRun, "ada", fmt.Sprint(i), 3)) {
				granted.Add(1)
			}
		})
	}
	clients.Wait()
	same(t, 3, granted.Load())
	dying, living := replicas[0], replicas[1]
	same(t, true, must(dying.Reserve(ReservedREPL, "ada", "first", 1)))
	same(t, false, must(living.Reserve(ReservedREPL, "ada", "second", 1)))
	same(t, dying.Name(), must(living.Holder("ada", "first")).Name)
	same(t, nil, must(living.Holder("bob", "first")))

	gatetest.SQL(t, url, `UPDATE gate_replicas SET seen = now() + interval '1 hour'`)
	refused(t, living.CheckVolume("two"), "one volume")
	check(t, living.CheckVolume("one"))
	gatetest.SQL(t, url, fmt.Sprintf(`UPDATE gate_replicas SET seen = now() - interval '1 minute' WHERE name = '%s'`, dying.Name()))
	check(t, living.BurySilent(Lease))
	same(t, true, must(living.Holder("ada", "first")).Gone)
	same(t, 1, len(must(living.Replicas())))
	same(t, true, must(living.Reserve(ReservedREPL, "ada", "second", 1)))
	check(t, dying.Announce(self)) // it was only slow
	same(t, false, must(living.Holder("ada", "first")).Gone)
}

func newerSchemaIsRefused(t *testing.T, url string) {
	connect(t, url)
	gatetest.SQL(t, url, `UPDATE gate_schema SET version = version + 1`)
	_, err := Connect(t.Context(), url)
	refused(t, err, "upgrade gate")
	if _, err = Connect(t.Context(), "postgres://gate:p@ss w%rd@127.0.0.1:port/"); err == nil || strings.Contains(err.Error(), "w%rd") {
		t.Errorf("a malformed URL gives %v", err)
	}
}

func sweepDeletesTheOld(t *testing.T, url string) {
	d, now := connect(t, url), time.Now()
	for _, moment := range []time.Time{now.Add(-3 * LoadAge), now} {
		must(d.CountRequest("ada", "runs", 1, moment))
		d.ChargeCPU("ada", moment, time.Second)
		check(t, d.SaveCPU("ada"))
		check(t, d.AddLoad(Load{Minute: moment, Users: map[string]Tally{"ada": {}}, Alerts: []Alert{{Time: moment}}}))
	}
	check(t, d.Announce(Replica{Key: []byte{1}}))
	must(d.Reserve(ReservedRun, "ada", "wanted", 1))
	gatetest.SQL(t, url, `INSERT INTO gate_reservations SELECT 'stray', name, kind, replica FROM gate_reservations`)
	check(t, d.Sweep(now))
	same(t, d.Name(), must(d.Holder("ada", "wanted")).Name)
	for _, table := range []string{"requests", "cpu", "tallies", "peaks", "alerts", "reservations"} {
		var rows int
		if gatetest.SQL(t, url, "SELECT count(*) FROM gate_"+table, &rows); rows != 1 {
			t.Errorf("%s has %d rows", table, rows)
		}
	}
}

func logged(t *testing.T, d *Database, filter auditlog.Filter) (records []gate.AuditRecord) {
	for record, err := range d.ReadAudit(t.Context(), filter) {
		check(t, err)
		records = append(records, record)
	}
	return records
}

func writesWait(t *testing.T, postgres *gatetest.Postgres) {
	d := connect(t, postgres.NewDatabase(t))
	line := func(event string) gate.AuditRecord { return gate.AuditRecord{Version: 1, Time: epoch, Event: event} }
	check(t, d.Audit(line("decision")))
	postgres.Stop(syscall.SIGQUIT)
	if err := errors.Join(d.Audit(line("result")), d.Audit(line("request"))); err != nil || !errors.Is(d.Audit(line("decision")), ErrUnavailable) {
		t.Errorf("only a decision should fail: %v", err)
	}
	refused(t, d.CatchUp(), "unavailable")
	postgres.Start()
	d.backlog = append(d.backlog, d.backlog[0]) // as if its answer had been lost
	check(t, d.CatchUp())
	same(t, []gate.AuditRecord{line("decision"), line("result"), line("request")}, logged(t, d, auditlog.Filter{}))
}

// storedFolder is the released sample, with the files that a server has since learnt to keep.
func storedFolder(t *testing.T) *Folder {
	path := t.TempDir()
	for _, sample := range []string{"state", "past"} {
		check(t, os.CopyFS(path, os.DirFS(filepath.Join(gatetest.Root(t), "testdata/stored/v1", sample))))
	}
	return serving(t, path)
}

// holdsTheSample compares a database with the folder that was imported into it.
func holdsTheSample(t *testing.T, d *Database) {
	f, day := storedFolder(t), time.Date(2026, 12, 29, 0, 0, 0, 0, time.UTC)
	same(t, must(f.Tokens()), must(d.Tokens()))
	must(d.CurrentTokens())
	same(t, Switches{Suspended: []string{"barred"}}, d.Switches())
	must(d.LoadUsers("user"))
	same(t, 79237*time.Microsecond, d.ChargeCPU("user", day, 0).Round(time.Microsecond))
	same(t, must(f.Outcomes(Filter{Limit: 100})), must(d.Outcomes(Filter{Limit: 100})))
	same(t, must(f.Activity(day)), must(d.Activity(day)))
	var lines []gate.AuditRecord
	for record, err := range gate.ReadAudit(strings.NewReader(string(must(os.ReadFile(f.AuditPath()))))) {
		check(t, err)
		lines = append(lines, record)
	}
	same(t, lines, logged(t, d, auditlog.Filter{}))
	same(t, lines[1:3], logged(t, d, auditlog.Filter{Users: []string{"user"}, IDs: []string{lines[1].ID}, Since: lines[1].Time, Until: lines[3].Time}))
}

func importCopiesAll(t *testing.T, url string) {
	d, f, bad := connect(t, url), storedFolder(t), filepath.Join(t.TempDir(), "bad.jsonl")
	release := must(f.Claim())
	_, err := d.Import(t.Context(), f)
	refused(t, err, "another gate serve")
	check(t, release())
	check(t, os.WriteFile(bad, []byte(`{"version": 99}`), 0o600))
	_, err = d.Import(t.Context(), f, bad)
	refused(t, err, "bad.jsonl: line 1")
	same(t, 0, len(must(d.Tokens())))

	same(t, Imported{Tokens: 3, Usage: 1, Outcomes: 3, AuditLines: 5}, must(d.Import(t.Context(), f, f.AuditPath())))
	_, err = d.Import(t.Context(), f)
	refused(t, err, "does not merge")
	holdsTheSample(t, d)
}

func storedDatabaseOpens(t *testing.T, url string) {
	gatetest.SQL(t, url, string(must(os.ReadFile(filepath.Join(gatetest.Root(t), "testdata/stored/v1/database.sql")))))
	holdsTheSample(t, connect(t, url))
}

func TestTheStoredPastOfVersion1OpensWhole(t *testing.T) {
	f := storedFolder(t)
	outcomes := must(f.Outcomes(Filter{User: "user", Limit: 10}))
	if len(outcomes) != 3 || len(f.Damage()) > 0 {
		t.Fatalf("%d outcomes, and damage %v", len(outcomes), f.Damage())
	}
	checked, denied, run := outcomes[0], outcomes[1], outcomes[2]
	same(t, []string{"print(1)", "dynamic-code", "eval(input())", "hello\n", "made.txt"},
		[]string{checked.Code, denied.Findings[0].Rule, denied.Lines[0], run.Stdout, run.Changes[0].Path})
	tally := must(f.Activity(time.Time{})).Users["user"]
	same(t, [3]int64{1, 1, 1}, [3]int64{tally.Checks, tally.Runs, tally.Denials})
}
