package gate.rules["unreadable-import_test"]

import data.gate.mock

id := "unreadable-import"

local(form, path) := mock.fact("unreadable_modules", "util", {"form": form, "path": path})

test_bytecode if mock.denies(id, local("bytecode", "util.pyc"), "util.pyc")

test_a_native_extension if mock.denies(id, local("native", "util.so"), "native extension")

test_source if mock.allows(id, local("source", "util.py"))

test_a_folder if mock.allows(id, local("namespace", "util"))
