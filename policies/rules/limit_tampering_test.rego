package gate.rules["limit-tampering_test"]

import data.gate.mock

id := "limit-tampering"

test_setting_a_limit if mock.warns(id, mock.reference("resource.setrlimit", "call"), "resource.setrlimit")

test_reading_a_limit if mock.allows(id, mock.reference("resource.getrlimit", "call"))

test_extreme_recursion if mock.warns(id, mock.call("sys.setrecursionlimit", [mock.number(100001)], {}), "100,001")

test_deep_recursion if mock.allows(id, mock.call("sys.setrecursionlimit", [mock.number(100000)], {}))

test_an_unknown_depth if mock.allows(id, mock.call("sys.setrecursionlimit", [mock.unknown], {}))
