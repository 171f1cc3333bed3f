package gate.rules["dynamic-import_test"]

import data.gate.mock

id := "dynamic-import"

test_an_unknown_name if {
	mock.denies(id, mock.named("dynamic_imports", "importlib.import_module"), "importlib.import_module")
}

test_the_grant_leaves_a_name_to_run_time if {
	mock.allows(id, mock.granted("dynamic-code", mock.named("dynamic_imports", "importlib.import_module")))
}

test_the_grant_does_not_cover_what_run_time_cannot_see if {
	mock.denies(id, mock.granted("dynamic-code", mock.named("dynamic_imports", "sys.modules")), "sys.modules")
}

test_a_known_name if mock.allows(id, mock.reference("importlib.import_module", "call"))

test_an_importer_handed_on if mock.denies(id, mock.named("escapes", "builtins.__import__"), "__import__")

test_a_loader if mock.denies(id, mock.reference("zipimport.zipimporter", "call"), "zipimport.zipimporter")

test_looking_for_a_module if mock.allows(id, mock.reference("importlib.util.find_spec", "call"))

test_a_loaders_method if mock.denies(id, mock.named("methods", "load_module"), "load_module")

test_another_method if mock.allows(id, mock.named("methods", "load_model"))

test_a_module_made_from_a_file_is_one_finding if {
	loader := mock.reference("importlib.util.spec_from_file_location", "call")
	maker := mock.named("dynamic_imports", "importlib.util.module_from_spec")
	mock.denies(id, mock.both(loader, maker), "spec_from_file_location")
}
