package compile

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/gate/internal/policy"
)

func indexOf(t *testing.T, rules string) *policy.Index {
	t.Helper()
	index, err := Index(fstest.MapFS{
		"r.rego":    {Data: []byte("# METADATA\n# custom: {level: deny}\npackage gate.rules.r\n" + rules)},
		"data.rego": {Data: []byte("package gate\nprofiles := {\"p\": {}}\nworkspace := {}\nvocabulary := {}")},
	})
	if err != nil {
		t.Fatal(err)
	}
	return index
}

func readText(r policy.Read) string {
	if r.Keys == nil {
		return r.Kind
	}
	return r.Kind + ":" + strings.Join(r.Keys, ",")
}

func list[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return fmt.Sprint(texts)
}

func conditionText(c policy.Condition) string {
	switch {
	case c.All != nil:
		return "all" + list(c.All, conditionText)
	case c.Any != nil:
		return "any" + list(c.Any, conditionText)
	}
	return readText(c.Has)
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
		if when, reads := conditionText(body.When), list(body.Reads, readText); when != test.when || reads != test.reads {
			t.Errorf("%s: needs %q and reads %s; want %q and %s", test.body, when, reads, test.when, test.reads)
		}
	}
	for _, whole := range []string{`walk(input, [_, "x"])`, `input[_].a`} {
		body := indexOf(t, `deny contains "m" if `+whole).Bodies[0]
		if !body.When.Always() || len(body.Reads) != len(policy.InputFields()) {
			t.Errorf("%s: needs %v and reads %v", whole, body.When, body.Reads)
		}
	}
}

func TestOnlyWhatCanFireIsLoaded(t *testing.T) {
	index := indexOf(t, "deny contains \"a\" if input.calls.a\ndeny contains \"b\" if input.calls.b")
	index.Bodies[0].Query = "loading this would fail ("
	engine := policy.New(index, nil, nil)
	input := &policy.Input{Facts: facts.Facts{Calls: map[string][]facts.Call{"b": {{}}}}}
	ruling, err := engine.Evaluate(t.Context(), input, policy.Levels{Profile: &policy.Profile{}}, time.Minute)
	if err != nil || len(ruling.Findings) != 1 || ruling.Findings[0].Message != "b" {
		t.Errorf("got %v, %v", ruling, err)
	}
	wanted := engine.Wanted(&policy.Input{})
	if !wanted("calls", "a") || wanted("calls", "c") {
		t.Error("more or less was wanted than the rule can use")
	}
}

func TestFactsForAListAreWantedOnlyWithOne(t *testing.T) {
	engine := policy.New(indexOf(t, "deny contains \"a\" if input.imports[input.forbidden_imports[_]]\ndeny contains \"b\" if input.imports.b"), nil, nil)
	unlisted, listed := engine.Wanted(&policy.Input{Profile: "p"}), engine.Wanted(&policy.Input{Profile: "p", ForbiddenImports: []string{"a"}})
	if unlisted("imports", "a") || !unlisted("imports", "b") || !listed("imports", "a") {
		t.Error("the list does not decide whether every import is wanted")
	}
}
