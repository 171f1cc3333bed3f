package gate.rules["stale-waiver_test"]

import data.gate.rules["stale-waiver"] as rule

sound := {
	"at": {"line": 1, "column": 9, "end_line": 1, "end_column": 40},
	"rule": "network",
	"reason": "fetches the public data set",
	"known": true,
	"nearest": "",
	"fixed": false,
	"matches": 1,
}

messages(changes) := {finding.message | some finding in findings} if {
	findings := rule.warn with input as {"waivers": [object.union(sound, changes)]}
}

test_a_waiver_with_a_reason_and_a_match_passes if count(messages({})) == 0

test_no_match if messages({"matches": 0}) == {"this statement has no network finding to waive"}

test_no_reason if messages({"reason": ""}) == {"the waiver of network gives no reason, so it does not count"}

test_no_rule if messages({"rule": "", "known": false}) == {"this waiver names no rule"}

test_fixed_rule if messages({"rule": "syntax-error", "fixed": true}) == {"syntax-error cannot be waived"}

test_unknown_rule if {
	some message in messages({"rule": "netwrok", "known": false, "nearest": "network"})
	endswith(message, "netwrok; did you mean network?")
}
