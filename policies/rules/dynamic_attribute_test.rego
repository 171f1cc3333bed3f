package gate.rules["dynamic-attribute_test"]

import data.gate.mock

id := "dynamic-attribute"

test_an_unknown_attribute_of_os if mock.denies(id, mock.named("dynamic_attributes", "os"), "os")

test_an_unknown_attribute_of_numpy if mock.allows(id, mock.named("dynamic_attributes", "numpy"))

test_os_escapes if mock.warns(id, mock.named("escapes", "os"), "os")

test_logging_escapes if mock.allows(id, mock.named("escapes", "logging"))
