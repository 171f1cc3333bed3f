package gate.rules["worker-storm_test"]

import data.gate.mock

id := "worker-storm"

test_above_the_limit if mock.denies(id, mock.cost("workers", 9), "9 threads or processes; the limit is 8")

test_at_the_limit if mock.allows(id, mock.cost("workers", 8))
