package gate.rules["large-allocation_test"]

import data.gate.mock

id := "large-allocation"

test_above_the_limit if mock.denies(id, mock.cost("memory", 5120), "5 KiB; the limit is 4 KiB")

test_at_the_limit if mock.warns(id, mock.cost("memory", 4096), "4 KiB")

test_above_a_quarter if mock.warns(id, mock.cost("memory", 1025), "4 KiB")

test_a_quarter if mock.allows(id, mock.cost("memory", 1024))

test_live_allocations_add_up if mock.denies(id, mock.cost_after("memory", 3072, 2048), "other variables hold 3 KiB")

test_live_allocations_that_fit if mock.allows(id, mock.cost_after("memory", 3072, 1024))

test_a_project_has_no_limit if mock.allows(id, mock.in_project(mock.cost("memory", 1000000)))
