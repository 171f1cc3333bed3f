package gate.rules["regex-backtracking_test"]

import data.gate.mock

id := "regex-backtracking"

test_an_exponential_pattern if mock.warns(id, mock.fact("patterns", "exponential", {"pattern": "(a+)+$"}), "(a+)+$")

test_another_pattern if mock.allows(id, mock.both({"patterns": {}}, mock.call("re.compile", [mock.text("a+$")], {})))

test_a_verbose_pattern_is_shown_on_one_line if {
	mock.warns(id, mock.fact("patterns", "exponential", {"pattern": "(a+)+\n  $"}), "(a+)+ $")
}
