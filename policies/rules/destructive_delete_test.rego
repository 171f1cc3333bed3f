package gate.rules["destructive-delete_test"]

import data.gate.mock

id := "destructive-delete"

test_the_root if mock.denies(id, mock.file("absolute", "delete", "/"), "deletes")

test_the_home if mock.denies(id, mock.file("home", "delete", "~"), "deletes")

test_all_that_the_home_holds if mock.denies(id, mock.file("home", "delete", "~/**"), "everything in ~/")

test_one_unknown_file_in_the_home if mock.allows(id, mock.file("home", "delete", "~/*"))

test_another_users_home if mock.denies(id, mock.file("absolute", "delete", "/home/ada"), "/home/ada")

test_a_system_file if mock.denies(id, mock.file("absolute", "delete", "/usr/bin/env"), "/usr/bin/env")

test_one_folder_of_the_home if mock.allows(id, mock.file("home", "delete", "~/build"))

test_a_name_that_starts_like_a_system_folder if mock.allows(id, mock.file("absolute", "delete", "/library"))

test_reading_the_root if mock.allows(id, mock.file("absolute", "list", "/"))

test_a_workspace_below_a_system_folder if {
	mock.allows(id, mock.both(mock.file("absolute", "delete", "/usr/src/out"), {"workspace": "/usr/src"}))
}

test_an_applications_own_file_in_etc if mock.allows(id, mock.file("absolute", "delete", "/etc/app/old.conf"))

test_the_users_documents if mock.denies(id, mock.tree("~/Documents"), "~/Documents")

test_an_applications_hidden_folder if mock.allows(id, mock.tree("~/.myapp"))

test_a_cache if mock.allows(id, mock.tree("/var/lib/myapp/cache"))

test_the_current_folder if mock.warns(id, mock.tree("."), "current folder")

test_a_neighbour if mock.warns(id, mock.tree("../shared"), "beside")
