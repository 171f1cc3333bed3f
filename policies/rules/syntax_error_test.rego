package gate.rules["syntax-error_test"]

import data.gate.mock

id := "syntax-error"

test_an_error if mock.denies(id, mock.fact("errors", "syntax", {"message": "invalid syntax"}), "invalid syntax")

test_a_limit_is_another_rules if mock.allows(id, mock.fact("errors", "limit", {"message": "nested too deeply"}))
