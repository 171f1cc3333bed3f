package gate.rules["unknown-import_test"]

import data.gate.mock

id := "unknown-import"

imported(origin, module, optional) := mock.fact("origins", origin, {"module": module, "optional": optional})

test_undeclared if mock.warns(id, imported("undeclared", "wizard.core", false), "wizard is not")

test_guarded if mock.allows(id, imported("undeclared", "wizard", true))

test_tooling if mock.allows(id, imported("undeclared", "setuptools", false))

test_no_declarations if mock.allows(id, imported("unknown", "wizard", false))
