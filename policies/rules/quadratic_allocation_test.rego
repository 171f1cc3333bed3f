package gate.rules["quadratic-allocation_test"]

import data.gate.mock

id := "quadratic-allocation"

test_a_square if mock.warns(id, {"squares": [{"name": "numpy.zeros", "at": mock.at}]}, "numpy.zeros")

test_an_array_of_another_shape if {
	mock.allows(id, mock.both({"squares": []}, mock.call("numpy.zeros", [mock.unknown], {})))
}
