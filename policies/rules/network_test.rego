package gate.rules.network_test

import data.gate.mock

id := "network"

socket_of(family) := mock.both(
	mock.reference("socket.socket", "call"),
	mock.call("socket.socket", [mock.one_of([family])], {}),
)

test_a_request if mock.denies(id, mock.reference("requests.get", "call"), "requests.get")

test_a_request_granted if mock.allows(id, mock.granted("network", mock.reference("requests.get", "call")))

test_another_grant if {
	mock.denies(id, mock.granted("subprocess", mock.reference("requests.get", "value")), "requests.get")
}

test_an_annotation if mock.allows(id, mock.reference("requests.Session", "type"))

test_parsing_a_url if mock.allows(id, mock.reference("urllib.parse.urlparse", "call"))

test_an_internet_socket if mock.denies(id, socket_of("socket.AF_INET"), "socket.socket")

test_a_unix_socket_is_another_rules if mock.allows(id, socket_of("socket.AF_UNIX"))

test_an_event_loops_method if mock.denies(id, mock.named("methods", "sock_connect"), "sock_connect")

test_an_event_loops_method_granted if mock.allows(id, mock.granted("network", mock.named("methods", "sock_connect")))

connection(host, port) := mock.fact("connections", "connect", {
	"name": "pandas.read_csv", "scheme": "https",
	"host": host, "port": port, "known": true,
})

listed(facts) := mock.both(facts, {"allowed_hosts": [{"host": "*.example.org", "port": 443}]})

test_a_url_for_a_path if mock.denies(id, connection("example.org", 443), "example.org")

test_a_listed_host if mock.allows(id, listed(connection("a.b.example.org", 443)))

test_the_parent_of_a_listed_host if mock.denies(id, listed(connection("example.org", 443)), "example.org")

test_another_port if {
	mock.denies(id, listed(connection("a.example.org", 22)), "port 22")
}

test_a_url_granted if mock.allows(id, mock.granted("network", connection("example.org", 443)))
