package gate.rules["hard-coded-secret_test"]

import data.gate.mock

id := "hard-coded-secret"

literal(word, name, text) := mock.fact("literals", word, {"name": name, "value": mock.text(text)})

test_a_password if mock.warns(id, literal("password", "dbPassword", "Wint3rgreen"), "dbPassword")

test_a_word_that_is_not_the_last if mock.allows(id, literal("password", "password_label", "Wint3rgreen"))

test_a_token if mock.warns(id, literal("token", "token", "9d1f0c7a3be54f2aa6c81e07"), "token")

test_a_short_token if mock.allows(id, literal("token", "token", "a1"))

test_a_placeholder if mock.allows(id, literal("password", "password", "your-password"))
