package gate.rules["tls-disabled_test"]

import data.gate.mock

id := "tls-disabled"

test_off if mock.warns(id, mock.constant("verify_ssl", "keyword", mock.no), "verify_ssl")

test_on if mock.allows(id, mock.constant("verify_ssl", "keyword", mock.yes))

test_a_variable_that_nothing_is_given if mock.allows(id, mock.constant("verify_ssl", "variable", mock.no))

test_a_mode if mock.warns(id, mock.constant("verify_mode", "attribute", mock.one_of(["ssl.CERT_NONE"])), "verify_mode")
