//go:build linux

package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
	"github.com/gate/gate/gate"
)

// A contract holds for both stores. Each call of start gives the same state to a server that starts afresh.
var contracts = map[string]func(t *testing.T, start func() Store){
	"tokens follow add and revoke":            tokensFollowAddAndRevoke,
	"concurrent edits lose no token":          concurrentEditsLoseNoToken,
	"switches last":                           switchesLast,
	"a rate holds in every minute":            rateHoldsInEveryMinute,
	"CPU time is kept for one UTC day":        cpuIsKeptForOneDay,
	"outcomes are kept whole and filtered":    outcomesAreKeptAndFiltered,
	"a flood pushes out only its own kind":    floodPushesOutItsOwnKind,
	"the load adds up, and alerts are spread": loadAddsUp,
}

func TestFolder(t *testing.T) {
	for name, contract := range contracts {
		t.Run(name, func(t *testing.T) {
			path := t.TempDir()
			contract(t, func() Store { return serving(t, path) })
		})
	}
}

func TestDatabase(t *testing.T) {
	postgres := gatetest.StartPostgres(t)
	for name, contract := range contracts {
		t.Run(name, func(t *testing.T) {
			url := postgres.NewDatabase(t)
			contract(t, func() Store { return connect(t, url) })
		})
	}
	for name, test := range databaseTests {
		t.Run(name, func(t *testing.T) { test(t, postgres.NewDatabase(t)) })
	}
	t.Run("writes wait for a database that is away", func(t *testing.T) { writesWait(t, postgres) })
}

func connect(t *testing.T, url string) *Database {
	t.Helper()
	d := must(Connect(t.Context(), url))
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}

func tokensFollowAddAndRevoke(t *testing.T, start func() Store) {
	server, command := start(), start()
	var earlier string
	for range 10 {
		secret := must(command.AddToken("ada", RoleAdmin))
		set := must(server.CurrentTokens())
		if token, ok := set.Find(secret); !ok || token.Name != "ada" || token.Role != RoleAdmin || strings.Contains(fmt.Sprint(token), secret) {
			t.Fatalf("Find = %v, %v", token, ok)
		}
		if _, ok := set.Find(earlier); ok {
			t.Fatal("a revoked token still works")
		}
		_, err := command.AddToken("ada", RoleUser)
		refused(t, err, "already has a token")
		check(t, command.RevokeToken("ada"))
		earlier = secret
	}
	refused(t, command.RevokeToken("ada"), "no user named")
	_, err := command.AddToken("../ada", RoleUser)
	refused(t, err, "not a valid user name")
	same(t, 0, len(must(server.CurrentTokens())))
}

func concurrentEditsLoseNoToken(t *testing.T, start func() Store) {
	s, names := start(), strings.Fields("A Z a a-z a.b ab b c")
	var editors sync.WaitGroup
	for _, name := range names {
		editors.Go(func() { must(s.AddToken(name, RoleUser)) })
	}
	editors.Wait()
	var listed []string
	for _, token := range must(s.Tokens()) {
		listed = append(listed, token.Name)
	}
	same(t, names, listed)
}

func switchesLast(t *testing.T, start func() Store) {
	s, want := start(), Switches{Paused: true, Suspended: []string{"eve"}}
	var inForce Switches
	check(t, s.SetSwitches(func(s *Switches) { *s = want }, func() { inForce = s.Switches() }))
	same(t, want, inForce)
	s = start()
	must(s.CurrentTokens())
	same(t, want, s.Switches())
}

func rateHoldsInEveryMinute(t *testing.T, start func() Store) {
	s, began := start(), time.Now().Truncate(time.Second)
	for _, step := range []struct{ at, wait time.Duration }{{0, 0}, {10, 0}, {50, 0}, {59, 1}, {60, 0}, {61, 9}, {70, 0}} {
		same(t, step.wait*time.Second, must(s.CountRequest("ada", "runs", 3, began.Add(step.at*time.Second))))
	}
	check(t, s.RefundRequest("ada", "runs", began.Add(60*time.Second)))
	for _, kind := range []string{"runs", "checks"} {
		same(t, 0, must(s.CountRequest("ada", kind, 3, began.Add(71*time.Second))))
	}
	same(t, 7, admitted(7, s))
}

// admitted counts how many of a burst of requests the servers let through together.
func admitted(perMinute int, servers ...Store) int {
	var passed atomic.Int32
	var clients sync.WaitGroup
	for i := range 60 {
		clients.Go(func() {
			if must(servers[i%len(servers)].CountRequest("burst", "runs", perMinute, time.Now())) == 0 {
				passed.Add(1)
			}
		})
	}
	clients.Wait()
	return int(passed.Load())
}

func cpuIsKeptForOneDay(t *testing.T, start func() Store) {
	s, evening := start(), time.Date(2030, 1, 2, 1, 30, 0, 0, time.FixedZone("", 2*3600))
	must(s.LoadUsers("ada"))
	// The second record is the shorter one.
	for _, spent := range []time.Duration{1125 * time.Millisecond, 1875 * time.Millisecond} {
		s.ChargeCPU("ada", evening, spent)
		check(t, s.SaveCPU("ada"))
	}
	s = start()
	must(s.LoadUsers("ada"))
	same(t, 3*time.Second, s.ChargeCPU("ada", evening.Add(-48*time.Hour), 0)) // the clock was set back
	same(t, 0, s.ChargeCPU("ada", evening.Add(30*time.Minute), 0))
	must(s.LoadUsers("ada"))
	same(t, 0, s.ChargeCPU("ada", evening.Add(30*time.Minute), 0))
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

func ids(s Store, f Filter) string {
	if f.Limit == 0 {
		f.Limit = 100
	}
	var found []string
	for _, o := range must(s.Outcomes(f)) {
		found = append(found, o.ID)
	}
	return strings.Join(found, " ")
}

func outcomesAreKeptAndFiltered(t *testing.T, start func() Store) {
	s := start()
	whole := Outcome{
		ID: "A", Started: second(0), Time: second(10), User: "ada", Action: "run", Verdict: gate.Warn, Rules: []string{"x", "y"}, Status: gate.StatusMemory,
		Findings: []Finding{{"m.py", gate.Finding{Rule: "x", Line: 3}}}, Usage: &gate.Usage{PeakMemory: 7},
		Text: Text{&Source{Code: "a\x00\n'é😀"}, &Output{Stdout: "\x00"}},
	}
	for _, o := range []Outcome{
		whole,
		{ID: "C", Started: second(20), Time: second(20), User: "ada", Action: "check", Verdict: gate.Deny, Rules: []string{"y"}},
		{ID: "D", Started: second(20), Time: second(20), User: "bob", Action: "step", Verdict: gate.Allow, Status: gate.StatusCancelled},
		{ID: "B", Started: second(5), Time: second(15), User: "bob", Action: "run", Verdict: gate.Allow, Status: gate.StatusExited}, // the clock was set back
	} {
		check(t, s.AddOutcome(o))
	}
	for _, s := range []Store{s, start()} {
		same(t, []Outcome{whole}, must(s.Outcomes(Filter{ID: "A", Limit: 1})))
		same(t, Text{}, must(s.Outcomes(Filter{ID: "B", Limit: 1}))[0].Text)
		for filter, want := range map[Filter]string{
			{}: "D C B A", {Limit: 3}: "D C B", {User: "ada"}: "C A", {User: "eve"}: "", {Action: "run"}: "B A",
			{Verdict: gate.Deny}: "C", {Rule: "y"}: "C A", {Rule: "y", Action: "run"}: "A", {Rule: "' OR true"}: "",
			{Status: gate.StatusExited}: "B", {Status: AnyLimit}: "A", {Since: second(15)}: "D C B",
			{Since: second(3), Until: second(5)}: "B A", {Before: Position{second(20).UnixMicro(), "D"}, Limit: 2}: "C B",
		} {
			if got := ids(s, filter); got != want {
				t.Errorf("%+v selects %q, want %q", filter, got, want)
			}
		}
	}
}

func floodPushesOutItsOwnKind(t *testing.T, start func() Store) {
	s, size := start(), shelfSizes["checks"]
	check(t, s.AddOutcome(Outcome{ID: "run", Time: epoch, User: "ada", Action: "run", Verdict: gate.Allow}))
	check(t, s.AddOutcome(Outcome{ID: "denial", Time: epoch, User: "ada", Action: "check", Verdict: gate.Deny}))
	check(t, s.AddOutcome(Outcome{ID: "other", Time: epoch, User: "bob", Action: "check", Verdict: gate.Allow}))
	for i := range 2*size + 10 {
		check(t, s.AddOutcome(Outcome{ID: fmt.Sprint(i), Time: second(1 + i), User: "ada", Action: "check", Verdict: gate.Allow}))
	}
	for _, s := range []Store{s, start()} {
		kept := strings.Fields(ids(s, Filter{Limit: 10 * size}))
		if len(kept) > 2*size+3 || kept[size-1] != fmt.Sprint(size+10) || !slices.Equal(kept[len(kept)-3:], []string{"run", "other", "denial"}) {
			t.Errorf("kept %v", kept)
		}
	}
}

func loadAddsUp(t *testing.T, start func() Store) {
	s, now := start(), time.Now().UTC().Truncate(time.Minute)
	ago := func(minutes int) time.Time { return now.Add(time.Duration(-minutes) * time.Minute) }
	one := Tally{1, 2, 3, 4, 5, 0.5, 7, 1 << 40}
	alerts := []Alert{{Time: ago(90), User: "bob"}, {Time: ago(25 * 60), User: "old"}}
	for i := range 2 * alertsPerUser {
		alerts = append(alerts, Alert{Time: ago(i), User: "eve"})
	}
	for _, part := range []Load{
		{Minute: ago(90), Users: map[string]Tally{"old": one}, Alerts: alerts},
		{Minute: ago(2), Reserved: 9},
		{Minute: now, Reserved: 5, Queued: 1, Users: map[string]Tally{"ada": one}},
		{Minute: now, Reserved: 3, Queued: 2, Users: map[string]Tally{"ada": one, "bob": one}},
	} {
		check(t, s.AddLoad(part))
	}
	for _, s := range []Store{s, start()} {
		same(t, Activity{
			Minutes: []Point{{Time: ago(2), Reserved: 9}, {now, 6, 9, 12, 5, 2}},
			Users:   map[string]Tally{"ada": one.Plus(one), "bob": one},
			Alerts:  append(slices.Clone(alerts[2:2+alertsPerUser]), alerts[0]),
		}, must(s.Activity(ago(60))))
	}
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got\n%s", diff)
	}
}
