package gate.rules["outside-workspace_test"]

import data.gate.mock

id := "outside-workspace"

test_an_absolute_path if mock.warns(id, mock.file("absolute", "write", "/opt/a.txt"), "/opt/a.txt")

test_the_home if mock.warns(id, mock.file("home", "delete", "~/a.txt"), "~/a.txt")

test_a_parent_folder if mock.warns(id, mock.file("parent", "write", "../a.txt"), "../a.txt")

test_reading if mock.allows(id, mock.file("absolute", "read", "/opt/a.txt"))

test_tmp if mock.allows(id, mock.file("absolute", "write", "/tmp/a.txt"))

test_a_name_that_starts_like_tmp if mock.warns(id, mock.file("absolute", "write", "/tmpfiles/a.txt"), "/tmpfiles/a.txt")

test_the_null_device if mock.allows(id, mock.file("absolute", "write", "/dev/null"))

test_the_workspace_by_its_full_path if mock.allows(id, mock.file("absolute", "write", "/srv/job/a.txt"))
