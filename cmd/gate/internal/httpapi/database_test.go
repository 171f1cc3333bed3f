//go:build linux

package httpapi

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

// postgresOf holds, by the name of a top-level test, the server on which its sites keep their state.
var postgresOf sync.Map

func usePostgres(t testing.TB) *gatetest.Postgres {
	postgres := gatetest.StartPostgres(t)
	postgresOf.Store(t.Name(), postgres)
	t.Cleanup(func() { postgresOf.Delete(t.Name()) })
	return postgres
}

func runEach(t *testing.T, tests ...func(*testing.T)) {
	for _, test := range tests {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], test)
	}
}

// These are the tests that depend on the store. Each also runs by itself, with a folder.
func TestOnPostgreSQL(t *testing.T) {
	t.Parallel()
	usePostgres(t)
	runEach(t,
		TestCheckAndRun, TestRolesGuardEveryRoute, TestRevokingEndsEverythingButTheWorkspace, TestFiles, TestEveryOperationAnswersAsDescribed,
		TestDefaultRates, TestWorkspaceQuota, TestOverlappingRunsShareTheWorkspaceQuota, TestDailyCPUQuota, TestQueueAdmitsWhatFitsTheMemory,
		TestREPLs, TestIdleREPLsExpire, TestStrangersCannotFillTheAuditLog, TestOnlyItsCallerAnswersAToolAndOnlyOnce,
		TestUndoAndApply, TestUndoKeepsToTheQuota, TestUndoWaitsForRuns, TestARestartRollsBackWhatWasRunning,
		TestKillSwitches, TestAlertsAreLoggedAndCounted, TestSIGTERMDrains, TestThePastIsFilteredPagedAndKept,
	)
}

func TestAnImportedFolderOfVersion1ServesWhole(t *testing.T) {
	t.Parallel()
	usePostgres(t)
	s := emptySite(t)
	s.must(os.CopyFS(s.state, os.DirFS(filepath.Join(gatetest.Root(t), "testdata/stored/v1/state"))))
	lone := *s
	lone.database = ""
	queries := [][]string{{"token", "list"}, {"audit", "--format", "json"}, {"audit", "--verdict", "deny", "--user", "user", "--since", "2026-12-29"}}
	var before []string
	for _, args := range queries {
		before = append(before, lone.command(args...))
	}
	s.command("import")
	lone.refusesToStart("belongs to a database")
	for i, args := range queries {
		if want, got := before[i], s.command(args...); got != want || want == "" {
			t.Errorf("gate %v prints\n%s\nfor the folder, and for the database\n%s", args, want, got)
		}
	}
	s.servesTheStoredUsers()
}

func TestNothingRunsWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	postgres := usePostgres(t)
	s := startSite(t)
	other, ada := s.replica(), s.user("ada")
	repl := ada.repl()
	ada.post(repl+"/run", "kept = 7").printed("")
	running := ada.later("/v1/run", waiter)
	s.awaitRuns(1, 0)

	postgres.Stop(syscall.SIGQUIT)
	for _, path := range []string{"/v1/run", "/v1/check", repl + "/run"} {
		if a := ada.post(path, "open('ran', 'w')").refused(503, "unavailable"); strings.Contains(string(a.body), "127.0.0.1") {
			t.Errorf("the error shows where the database is: %s", a.body)
		}
	}
	s.admin.do("POST", "/v1/admin/kill", nil).refused(503, "unavailable")
	s.eventually("the health check fails", func() bool { return (&client{site: s}).do("GET", "/healthz", nil).status == 503 })
	s.refusesToStart("cannot open the database")
	s.must(os.WriteFile(ada.path("go"), nil, 0o644))
	finished := running()
	finished.printed("done\n")

	postgres.Start()
	s.eventually("the run's result is in the log", func() bool { return len(s.audit("--id", finished.id(), "--event", "result")) == 1 })
	for _, replica := range []*site{s, other} {
		s.eventually("the replica is healthy", func() bool { return ada.at(replica).do("GET", "/healthz", nil).status == 200 })
	}
	ada.at(other).post(repl+"/run", "print(kept)").printed("7\n")
	ada.do("GET", "/v1/files/ran", nil).want(404)

	// Tokens can still be read here, so it is the log alone that stops the run.
	gatetest.SQL(t, s.database, `ALTER TABLE gate_audit ADD CHECK (false) NOT VALID`)
	ada.run("open('ran', 'w')").refused(500, "internal")
	ada.do("GET", "/v1/files/ran", nil).want(404)
}
