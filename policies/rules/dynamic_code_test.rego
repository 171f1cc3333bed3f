package gate.rules["dynamic-code_test"]

import data.gate.mock

id := "dynamic-code"

test_unknown_text if mock.denies(id, mock.fact("evaluations", "builtins.eval", {"known": false}), "eval")

test_unknown_text_is_left_to_run_time_by_the_grant if {
	mock.allows(id, mock.granted("dynamic-code", mock.fact("evaluations", "builtins.eval", {"known": false})))
}

test_known_text if mock.warns(id, mock.fact("evaluations", "builtins.exec", {"known": true}), "known text")

test_text_that_is_only_sometimes_known if {
	facts := {"evaluations": {"builtins.exec": [{"name": "builtins.exec", "known": known, "at": mock.at} |
		some known in [true, false]
	]}}
	mock.denies(id, facts, "not known")
}

test_an_evaluator_handed_on if mock.denies(id, mock.named("escapes", "builtins.eval"), "handed on")

test_another_builtin_handed_on if mock.allows(id, mock.named("escapes", "builtins.len"))

test_an_evaluator_kept if mock.denies(id, mock.reference("builtins.eval", "alias"), "kept as a value")

test_an_alias_is_judged_where_it_is_called if {
	facts := mock.both(
		mock.reference("builtins.eval", "alias"),
		mock.fact("evaluations", "builtins.eval", {"known": true}),
	)
	mock.warns(id, facts, "known text")
}

test_timeit_of_a_function if mock.allows(id, mock.reference("timeit.timeit", "call"))

test_runpy if mock.denies(id, mock.reference("runpy.run_path", "call"), "runpy.run_path")

test_a_regular_expression if mock.allows(id, mock.reference("re.compile", "call"))

test_a_function_from_raw_code if mock.denies(id, mock.call("types.FunctionType", [], {}), "types.FunctionType")

test_a_test_for_being_a_function if mock.allows(id, mock.reference("types.FunctionType", "type"))

test_the_run_magic if mock.denies(id, mock.named("magics", "run"), "%run")

test_the_time_magic if mock.allows(id, mock.named("magics", "time"))
