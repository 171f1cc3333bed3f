package policy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gate/gate/analyzer/facts"
)

func indexOf(t *testing.T, rego string) *Index {
	t.Helper()
	index, err := BuildIndex(fstest.MapFS{
		"r.rego":    {Data: []byte("# METADATA\n# custom: {level: deny}\npackage gate.rules.r\n" + rego)},
		"data.rego": {Data: []byte("package gate\nprofiles := {}\nvocabulary := {}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func (r Read) String() string {
	if r.Keys == nil {
		return r.Kind
	}
	return r.Kind + ":" + strings.Join(r.Keys, ",")
}

func (c Condition) String() string {
	switch {
	case c.All != nil:
		return fmt.Sprint("all", c.All)
	case c.Any != nil:
		return fmt.Sprint("any", c.Any)
	}
	return c.Has.String()
}

func TestPlans(t *testing.T) {
	const helpers = `
		names := {"a", "b"}
		calls_of(keys) := {call | some key in keys; some call in input.calls[key]}
		either if input.calls.a
		either if input.methods.b
		default doubtful := true
		doubtful := false if input.calls.a
		chained := 1 if { input.calls.a } else := 2
		places contains call.at if some call in input.calls.a
		lacks(key) if not input.calls[key]
	`
	for _, test := range []struct{ body, when, reads string }{
		{`input.calls.a; input.methods.b`, "all[calls:a methods:b]", "[calls:a methods:b]"},
		{`some n in names; input.calls[n]`, "calls:a,b", "[calls:a,b]"},
		{`some n, v in {"a": 1, "b": 2}; v > 1; input.calls[concat(".", [n, "x"])]`, "calls:b.x", "[calls:b.x]"},
		{`some n, _ in input.calls; n in names`, "calls", "[calls]"},
		{`some n in input.grants; input.calls[n]`, "all[grants calls]", "[calls grants]"},
		{`some c in calls_of(names); c.direct`, "calls:a,b", "[calls:a,b]"},
		{`some c in calls_of(input.grants); c.direct`, "all[grants calls]", "[calls grants]"},
		{`some c in object.get(input.calls, "a", []); c.direct`, "calls:a", "[calls:a]"},
		{`count(input.squares) > 0`, "squares", "[squares]"},
		{`either`, "any[calls:a methods:b]", "[calls:a methods:b]"},
		{`some _ in places`, "calls:a", "[calls:a]"},

		// These can hold when the facts are absent.
		{`not input.calls.a`, "", "[calls:a]"},
		{`lacks("a")`, "", "[calls:a]"},
		{`input.calls`, "", "[calls]"},
		{`count(input.squares) == 0`, "", "[squares]"},
		{`count(calls_of(names)) >= 0`, "", "[calls:a,b]"},
		{`some c in object.get(input.calls, "a", [1]); c`, "", "[calls:a]"},
		{`object.get(input.calls, ["a", 0], []) == []`, "", "[calls]"},
		{`every s in input.squares { input.calls[s.name] }`, "", "[calls squares]"},
		{`doubtful`, "", "[calls:a]"},
		{`chained`, "", "[calls:a]"},
		{`places`, "", "[calls:a]"},
		{`some _ in array.concat([1], input.squares)`, "", "[squares]"},
	} {
		body := indexOf(t, helpers+`deny contains "m" if { `+test.body+" }").Bodies[0]
		if when, reads := body.When.String(), fmt.Sprint(body.Reads); when != test.when || reads != test.reads {
			t.Errorf("%s: needs %q and reads %s; want %q and %s", test.body, when, reads, test.when, test.reads)
		}
	}
	for _, whole := range []string{`walk(input, [_, "x"])`, `input[_].a`} {
		body := indexOf(t, `deny contains "m" if `+whole).Bodies[0]
		if !body.When.always() || len(body.Reads) != len(inputFields()) {
			t.Errorf("%s: needs %q and reads %s", whole, body.When, body.Reads)
		}
	}
}

func TestOnlyWhatCanFireIsLoaded(t *testing.T) {
	engine, _ := New(indexOf(t, "deny contains \"a\" if input.calls.a\ndeny contains \"b\" if input.calls.b"), nil, nil)
	input := &Input{Facts: facts.Facts{Calls: map[string][]facts.Call{"b": {{}}}}}
	findings, err := engine.Evaluate(t.Context(), input, Levels{Profile: &Profile{}}, time.Minute)
	if err != nil || len(findings) != 1 || findings[0].Message != "b" {
		t.Errorf("got %v, %v", findings, err)
	}
	wanted := engine.Wanted(&Input{})
	if engine.loader.bodies[0].value.query != nil || !wanted("calls", "a") || wanted("calls", "c") {
		t.Error("more was loaded or wanted than the rule can use")
	}
}

func TestFactsForAListAreWantedOnlyWithOne(t *testing.T) {
	engine, _ := New(indexOf(t, "deny contains \"a\" if input.imports[input.forbidden_imports[_]]\ndeny contains \"b\" if input.imports.b"), nil, nil)
	unlisted, listed := engine.Wanted(&Input{}), engine.Wanted(&Input{ForbiddenImports: []string{"a"}})
	if unlisted("imports", "a") || !unlisted("imports", "b") || !listed("imports", "a") {
		t.Error("the list does not decide whether every import is wanted")
	}
}

func TestARunawayPolicyIsStopped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slow.rego")
	const slow = "package main\nn := numbers.range(1, 1000)\ndeny contains \"m\" if n[_] + n[_] + n[_] + n[_] < 0"
	if err := os.WriteFile(path, []byte(slow), 0o644); err != nil {
		t.Fatal(err)
	}
	engine, err := New(&Index{}, nil, []string{path})
	if err != nil {
		t.Fatal(err)
	}
	levels := Levels{Profile: &Profile{}}
	if _, err = engine.Evaluate(t.Context(), &Input{}, levels, 10*time.Millisecond); !strings.Contains(fmt.Sprint(err), "slow.rego:3: evaluation took longer") {
		t.Errorf("at the deadline: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err = engine.Evaluate(ctx, &Input{}, levels, time.Hour); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("when the caller gives up: %v", err)
	}
}
