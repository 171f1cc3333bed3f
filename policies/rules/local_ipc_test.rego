package gate.rules["local-ipc_test"]

import data.gate.mock

id := "local-ipc"

family := mock.reference("socket.AF_UNIX", "value")

test_a_named_pipe if mock.denies(id, mock.reference("os.mkfifo", "call"), "os.mkfifo")

test_an_anonymous_pipe if mock.allows(id, mock.reference("os.pipe", "call"))

test_an_event_loops_method if mock.denies(id, mock.named("methods", "create_unix_server"), "create_unix_server")

test_the_unix_family if mock.denies(id, family, "socket.AF_UNIX")

test_another_family if mock.allows(id, mock.reference("socket.AF_INET", "value"))

test_a_runtime_socket_is_another_rules if {
	mock.allows(id, mock.both(family, mock.file("runtime-socket", "connect", "/run/docker.sock")))
}

connects := mock.call("socket.socket.connect", [mock.text("app.sock")], {})

test_a_socket_path if mock.denies(id, connects, "path of a Unix socket")

test_a_family_and_its_path_are_one_finding if mock.denies(id, mock.both(family, connects), "socket.AF_UNIX")

test_a_plain_file if mock.allows(id, mock.file("absolute", "read", "/run/app.pid"))

test_shared_memory if {
	mock.warns(id, mock.reference("multiprocessing.shared_memory.SharedMemory", "call"), "SharedMemory")
}

test_no_grant_lifts_it if mock.denies(id, mock.granted("network", family), "socket.AF_UNIX")
