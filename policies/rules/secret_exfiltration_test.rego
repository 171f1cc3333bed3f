package gate.rules["secret-exfiltration_test"]

import data.gate.mock

id := "secret-exfiltration"

flow(label) := mock.fact("flows", label, {"name": "requests.post"})

test_the_environment if mock.denies(id, flow("environment"), "the whole environment")

test_a_sensitive_file if mock.denies(id, flow("sensitive"), "a sensitive file")

test_no_grant_lifts_it if mock.denies(id, mock.granted("network", flow("environment")), "requests.post")

test_a_source_and_a_sink_with_no_flow if {
	mock.allows(id, mock.both(mock.reference("os.environ", "value"), mock.reference("requests.post", "call")))
}
