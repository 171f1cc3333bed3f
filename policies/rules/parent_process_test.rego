package gate.rules["parent-process_test"]

import data.gate.mock

id := "parent-process"

test_the_parents_id if mock.warns(id, mock.reference("os.getppid", "call"), "os.getppid")

test_its_own_id if mock.allows(id, mock.reference("os.getpid", "call"))

test_listing_proc if mock.warns(id, mock.file("process-list", "list", "/proc"), "/proc")

test_listing_another_folder if mock.allows(id, mock.file("absolute", "list", "/usr"))
