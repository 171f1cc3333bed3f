package gate.rules["unknown-magic_test"]

import data.gate.mock

id := "unknown-magic"

test_an_unknown_magic if mock.warns(id, mock.named("magics", "sql"), "%sql")

test_a_harmless_magic if mock.allows(id, mock.named("magics", "matplotlib"))

test_a_magic_whose_python_was_checked if mock.allows(id, mock.fact("magics", "memit", {"python": true}))

test_a_magic_that_spawns_is_another_rules if mock.allows(id, mock.named("magics", "bash"))

test_a_magic_that_runs_a_file_is_another_rules if mock.allows(id, mock.named("magics", "run"))

test_another_language if mock.warns(id, mock.fact("magics", "kernel", {"argument": "julia"}), "julia")
