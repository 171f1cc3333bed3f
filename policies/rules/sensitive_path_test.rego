package gate.rules["sensitive-path_test"]

import data.gate.mock

id := "sensitive-path"

test_a_key if mock.denies(id, mock.file("sensitive", "read", "~/.ssh/id_rsa"), "~/.ssh/id_rsa")

test_writing_too if mock.denies(id, mock.file("sensitive", "write", "/etc/sudoers"), "/etc/sudoers")

test_another_file if mock.allows(id, mock.file("absolute", "read", "/etc/os-release"))
