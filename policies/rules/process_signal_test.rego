package gate.rules["process-signal_test"]

import data.gate.mock

id := "process-signal"

test_a_kill if mock.denies(id, mock.reference("os.kill", "call"), "os.kill")

test_no_grant_lifts_it if {
	mock.denies(id, mock.granted("subprocess", mock.reference("psutil.Process.terminate", "call")), "terminate")
}

test_a_handler if mock.allows(id, mock.reference("signal.signal", "call"))
