package gate.rules["forbidden-import_test"]

import data.gate.mock

id := "forbidden-import"

forbidding(module, facts) := mock.both(facts, {"forbidden_imports": [module]})

allowing(module, facts) := mock.both(facts, {"allowed_imports": [module]})

beside(form) := mock.both(mock.imported("util", []), mock.fact("local_modules", "util", {"form": form}))

test_no_lists if mock.allows(id, mock.imported("tkinter", []))

test_a_forbidden_module if mock.denies(id, forbidding("xml", mock.imported("xml", [])), "xml")

test_a_part_of_a_forbidden_module if mock.denies(id, forbidding("xml", mock.imported("xml.dom", [])), "xml")

test_a_forbidden_member if mock.denies(id, forbidding("xml.dom", mock.imported("xml", ["dom"])), "xml.dom")

test_a_sibling_of_a_forbidden_member if mock.allows(id, forbidding("xml.dom", mock.imported("xml", ["sax"])))

test_outside_the_list if mock.denies(id, allowing("math", mock.imported("xml.dom", [])), "xml.dom")

test_a_longer_name_is_outside_the_list if mock.denies(id, allowing("math", mock.imported("mathx", [])), "mathx")

test_a_part_of_an_allowed_module if mock.allows(id, allowing("xml", mock.imported("xml.dom", ["minidom"])))

test_an_allowed_member if mock.allows(id, allowing("os.path", mock.imported("os", ["path"])))

test_an_allowed_member_beside_another if {
	mock.denies(id, allowing("os.path", mock.imported("os", ["path", "system"])), "os")
}

test_future_is_always_allowed if mock.allows(id, allowing("math", mock.imported("__future__", ["annotations"])))

test_a_relative_import if mock.allows(id, allowing("math", mock.imported(".util", ["tidy"])))

test_a_local_module if mock.allows(id, allowing("math", beside("source")))

test_a_bare_folder_does_not_hide_an_installed_module if mock.denies(id, allowing("math", beside("namespace")), "util")
