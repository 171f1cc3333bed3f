package gate.rules["analysis-limit_test"]

import data.gate.mock

id := "analysis-limit"

test_a_limit if mock.denies(id, mock.fact("errors", "limit", {"message": "nested too deeply"}), "nested too deeply")

test_a_syntax_error_is_another_rules if mock.allows(id, mock.fact("errors", "syntax", {"message": "invalid syntax"}))
