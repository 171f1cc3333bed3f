package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gate/gate/analyzer/facts"
)

func TestInliningKeepsAFunctionsMeaning(t *testing.T) {
	const helpers = `
		same(x) := x
		twice(x) := concat("", [x, x])
		name_of(fact) := fact.name
		only_a(x) := x if x == "a"
		first(text) := text[0]
		pair(x, y) := sprintf("%s%s", [x, y])
		either(x) := "first" if x == "a"
		either(x) := "second" if x == "b"
		chained(x) := "first" if { x == "a" } else := "other"
	`
	input := &Input{Facts: facts.Facts{Calls: map[string][]facts.Call{"f": {{Name: "a"}, {Name: "b"}}}}}
	for _, test := range []struct {
		message, expected string
		inlined           bool
	}{
		{`same(call.name)`, "a b", true},
		{`twice(twice(name_of(call)))`, "aaaa bbbb", true},
		{`pair(twice(call.name), twice("c"))`, "aacc bbcc", true},
		{`only_a(call.name)`, "a", true},
		{`first([call.name])`, "a b", true},
		{`either(call.name)`, "first second", false},
		{`chained(call.name)`, "first other", false},
	} {
		index := indexOf(t, helpers+"deny contains "+test.message+" if some call in input.calls.f")
		engine, _ := New(index, nil, nil)
		findings, err := engine.Evaluate(t.Context(), input, Levels{Profile: &Profile{}}, time.Minute)
		var messages []string
		for _, finding := range findings {
			messages = append(messages, finding.Message)
		}
		slices.Sort(messages)
		if got := strings.Join(messages, " "); err != nil || got != test.expected || test.inlined != (len(index.Bodies[0].Uses) == 0) {
			t.Errorf("%s: got %q, %v from %s", test.message, got, err, index.Bodies[0].Query)
		}
	}
}
