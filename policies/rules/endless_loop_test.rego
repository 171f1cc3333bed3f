package gate.rules["endless-loop_test"]

import data.gate.mock

id := "endless-loop"

test_no_way_out if mock.denies(id, mock.named("loops", "none"), "nothing can leave")

test_only_a_call_could_leave if mock.warns(id, mock.named("loops", "call"), "a call")

test_no_such_loop if mock.allows(id, {"loops": {}})
