package gate.rules["exponential-growth_test"]

import data.gate.mock

id := "exponential-growth"

growth(fields) := {"growths": [object.union({"name": "text", "factor": 2, "at": mock.at}, fields)]}

roomy(facts) := mock.both(facts, {"limits": {"memory": 4194304}})

test_above_the_limit if mock.denies(id, growth({"bytes": 8192}), "8 KiB; the limit is 4 KiB")

test_at_the_limit if mock.warns(id, roomy(growth({"bytes": 4194304})), "4 MiB")

test_a_small_known_result if mock.allows(id, roomy(growth({"bytes": 1048576})))

test_an_unknown_result if mock.warns(id, growth({}), "text")
