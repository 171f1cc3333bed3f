# METADATA
# title: Opening a connection
# description: >-
#   A connection can bring in code and take out data. Given a list of hosts, only a known host that is off the list
#   is denied here, and the others are judged when the program runs.
# custom:
#   level: deny
#   help: >-
#     Work from files in the workspace, or grant it with --allow-host HOST, --allow loopback or --allow network.
#   remedy: Work from files in the workspace
#   grant: --allow-host HOST, --allow loopback or --allow network
#   bad: |
#     import requests
#     requests.get("https://example.org/data.csv")
#   good: |
#     from urllib.parse import urlparse
#     print(urlparse("https://example.org/data.csv").path)
package gate.rules.network

import data.gate.clients
import data.gate.lib

methods := {"create_datagram_endpoint", "sock_connect"}

deny contains lib.finding(ref, "%s uses the network") if {
	is_offline
	some name in clients.names
	some ref in input.references[name]
	not ref.use in {"import", "inspection", "type"}
	not ref.at in local_places
	not is_in_process(name)
}

deny contains lib.finding(call, "%s uses the network") if {
	is_offline
	some name in methods
	some call in input.methods[name]
}

# The rest of a URL is left out, since it may hold a secret.
deny contains {"message": sprintf("opens a URL on %s", [connection.host]), "at": connection.at} if {
	is_offline
	some connection in input.connections.connect
	connection.scheme
	not is_clients(connection.name)
}

deny contains {"message": message, "at": connection.at} if {
	is_narrow
	some connection in input.connections.connect
	connection.known
	not is_allowed(connection)
	not is_in_process(connection.name)
	message := sprintf("connects to %s, which is not among the allowed hosts", [address(connection)])
}

deny contains lib.finding(connection, "%s waits for connections") if {
	is_narrow
	not "loopback" in input.grants
	some connection in input.connections.listen
}

is_narrow if {
	not "network" in input.grants
	"loopback" in input.grants
}

is_narrow if {
	not "network" in input.grants
	input.allowed_hosts[0]
}

is_offline if {
	not "network" in input.grants
	not is_narrow
}

# These transports call a function in place of a server. A client that does connect is judged when it runs.
is_in_process(name) if {
	regex.match(`^httpx\.(Async)?Client\b`, name)
	some transport in ["httpx.ASGITransport", "httpx.MockTransport", "httpx.WSGITransport"]
	input.references[transport]
}

# A client is reported where it is made.
is_clients(name) if {
	parts := split(name, ".")
	some last, _ in parts
	concat(".", array.slice(parts, 0, last + 1)) in clients.names
}

is_allowed(connection) if {
	"loopback" in input.grants
	is_loopback(connection.host)
}

is_allowed(connection) if {
	some allowed in input.allowed_hosts
	covers(allowed.host, connection.host)
	allowed.port in {0, object.get(connection, "port", allowed.port)}
}

# In the sandbox, a listed name resolves to one of these addresses. A name that is not ASCII is left to it too.
is_allowed(connection) if {
	input.allowed_hosts[0]
	regex.match(`^198\.1[89]\.\d+\.\d+$|[^\x00-\x7f]`, connection.host)
}

covers(listed, host) if listed == host

covers(listed, host) if {
	startswith(listed, "*.")
	endswith(host, trim_prefix(listed, "*"))
}

covers(listed, host) if {listed, host} in [{"localhost", "127.0.0.1"}, {"localhost", "::1"}]

is_loopback(host) if regex.match(`^(|localhost|127(\.\d+){3}|0\.0\.0\.0|::1?)$`, host)

address(connection) := sprintf("%s on port %d", [connection.host, connection.port])

address(connection) := connection.host if not connection.port

local_places contains call.at if {
	some call in input.calls["socket.socket"]
	lib.argument(call, 0, "family").names == ["socket.AF_UNIX"]
}

local_places contains call.at if {
	some call in input.calls["datasets.load_dataset"]
	lib.argument(call, 0, "path").text in {"arrow", "audiofolder", "csv", "imagefolder", "json", "parquet", "text"}
	not contains(concat(" ", object.get(call.keywords, ["data_files", "texts"], [])), "://")
}
