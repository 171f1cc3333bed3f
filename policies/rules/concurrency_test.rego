package gate.rules.concurrency_test

import data.gate.mock

id := "concurrency"

test_a_thread if mock.warns(id, mock.reference("threading.Thread", "call"), "threading.Thread")

test_a_pool_as_a_value if mock.warns(id, mock.reference("multiprocessing.Pool", "value"), "multiprocessing.Pool")

test_an_import_starts_nothing if mock.allows(id, mock.reference("threading.Thread", "import"))

test_an_annotation_starts_nothing if mock.allows(id, mock.reference("threading.Thread", "type"))

test_a_lock if mock.allows(id, mock.reference("threading.Lock", "call"))
