package gate.rules["process-fork_test"]

import data.gate.mock

id := "process-fork"

test_a_fork if mock.denies(id, mock.reference("os.fork", "call"), "os.fork")

test_no_grant_lifts_it if {
	mock.denies(id, mock.granted("subprocess", mock.reference("os.forkpty", "value")), "os.forkpty")
}

test_a_fork_hook if mock.allows(id, mock.reference("os.register_at_fork", "call"))
