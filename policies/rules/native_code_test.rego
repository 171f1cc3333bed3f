package gate.rules["native-code_test"]

import data.gate.mock

id := "native-code"

test_an_import_alone if mock.denies(id, mock.imported("ctypes.util", []), "ctypes")

test_a_use_without_an_import if mock.denies(id, mock.reference("ctypes.CDLL", "call"), "ctypes.CDLL")

test_an_import_and_its_use_are_one_finding if {
	mock.denies(id, mock.both(mock.imported("cffi", []), mock.reference("cffi.FFI", "call")), "cffi")
}

test_an_undefined_variable if mock.allows(id, mock.assumed("cffi"))

test_a_library_loader if mock.denies(id, mock.reference("numpy.ctypeslib.load_library", "call"), "load_library")

test_struct if mock.allows(id, mock.imported("struct", []))
