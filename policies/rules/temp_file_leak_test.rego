package gate.rules["temp-file-leak_test"]

import data.gate.mock

id := "temp-file-leak"

test_files_kept if {
	mock.warns(id, mock.fact("costs", "temp_files", {"name": "tempfile.mkstemp", "amount": 100}), "tempfile.mkstemp")
}

test_ordinary_files if mock.allows(id, mock.cost("files", 100))
