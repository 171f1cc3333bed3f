package gate.rules["environment-secrets_test"]

import data.gate.mock

id := "environment-secrets"

test_the_environment_as_a_value if mock.warns(id, mock.reference("os.environ", "value"), "whole environment")

test_a_copy if mock.warns(id, mock.reference("os.environ.copy", "call"), "whole environment")

test_setting_a_default if mock.allows(id, mock.reference("os.environ.setdefault", "call"))

test_an_import if mock.allows(id, mock.reference("os.environ", "import"))

test_a_secret_variable if {
	mock.warns(id, mock.fact("lookups", "os.environ", {"key": mock.text("DB_PASSWORD")}), "DB_PASSWORD")
}

test_a_secret_in_lower_case if {
	mock.warns(id, mock.fact("lookups", "os.environ", {"key": mock.text("api_token")}), "api_token")
}

test_a_secret_word_inside_another if mock.allows(id, mock.fact("lookups", "os.environ", {"key": mock.text("KEYBOARD")}))

test_dotenv if mock.warns(id, mock.reference("dotenv.load_dotenv", "call"), "dotenv.load_dotenv")

test_finding_the_file if mock.allows(id, mock.reference("dotenv.find_dotenv", "call"))

test_reading_the_file if mock.warns(id, mock.file("environment", "read", ".env"), ".env")

test_writing_the_file if mock.allows(id, mock.file("environment", "write", ".env"))

test_a_key_that_is_no_secret if mock.allows(id, mock.fact("lookups", "os.environ", {"key": mock.text("PRIMARY_KEY")}))
