package gate.rules["descriptor-leak_test"]

import data.gate.mock

id := "descriptor-leak"

test_above_the_limit if mock.denies(id, mock.cost("descriptors", 65), "65 files or sockets open; the limit is 64")

test_at_the_limit if mock.allows(id, mock.cost("descriptors", 64))
