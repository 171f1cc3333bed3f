package gate.rules["unsafe-extraction_test"]

import data.gate.mock

id := "unsafe-extraction"

unpacked(name, keywords) := mock.call("shutil.unpack_archive", [mock.text(name)], keywords)

test_a_tar if mock.warns(id, unpacked("a.tgz", {}), "outside")

test_a_zip if mock.allows(id, unpacked("a.zip", {}))

test_a_filter if mock.allows(id, unpacked("a.tgz", {"filter": mock.text("data")}))
