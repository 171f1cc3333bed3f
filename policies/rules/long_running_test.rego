package gate.rules["long-running_test"]

import data.gate.mock

id := "long-running"

test_past_the_timeout if mock.warns(id, mock.cost("seconds", 31), "31 s; the timeout is 30 s")

test_at_the_timeout if mock.allows(id, mock.cost("seconds", 30))

test_waits_add_up if mock.warns(id, mock.cost_after("seconds", 20, 20), "40 s")

test_only_the_wait_that_crosses_is_reported if mock.allows(id, mock.cost_after("seconds", 40, 1))

test_too_many_steps if mock.warns(id, mock.cost("steps", 1000000000), "1,000,000,000 steps")

test_steps_that_fit if mock.allows(id, mock.cost("steps", 100000000))

test_steps_under_a_longer_timeout if {
	mock.allows(id, mock.both(mock.cost("steps", 1000000000), {"limits": {"timeout": 600}}))
}

test_too_many_operations if mock.warns(id, mock.cost("operations", 2000000000000), "2,000,000,000,000 operations")

test_operations_on_more_cpus if {
	mock.allows(id, mock.both(mock.cost("operations", 2000000000000), {"limits": {"cpus": 16}}))
}
