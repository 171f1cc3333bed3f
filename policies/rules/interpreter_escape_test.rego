package gate.rules["interpreter-escape_test"]

import data.gate.mock

id := "interpreter-escape"

test_subclasses if mock.denies(id, mock.named("attributes", "__subclasses__"), "__subclasses__")

test_a_class_name if mock.allows(id, mock.named("attributes", "__class__"))

test_walking_the_heap if mock.denies(id, mock.reference("gc.get_objects", "call"), "gc.get_objects")

test_collecting if mock.allows(id, mock.reference("gc.collect", "call"))

test_a_chain_is_reported_at_its_last_link if {
	first := mock.fact("attributes", "f_back", {"at": object.union(mock.at, {"end_column": 10})})
	mock.denies(id, mock.both(first, mock.named("attributes", "f_globals")), "f_globals")
}

test_the_driver if mock.denies(id, mock.imported("gate_driver", []), "gate_driver")
