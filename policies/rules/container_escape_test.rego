package gate.rules["container-escape_test"]

import data.gate.mock

id := "container-escape"

test_the_client_imported if mock.denies(id, mock.imported("docker", []), "docker")

test_the_client_reached_without_an_import if {
	mock.denies(id, mock.reference("docker.from_env", "call"), "docker.from_env")
}

test_an_import_and_its_use_are_one_finding if {
	mock.denies(id, mock.both(mock.imported("docker", []), mock.reference("docker.from_env", "call")), "docker")
}

test_an_undefined_variable_named_docker if mock.allows(id, mock.assumed("docker"))

test_a_namespace_call if mock.denies(id, mock.reference("os.setns", "call"), "os.setns")

test_another_call_of_os if mock.allows(id, mock.reference("os.chdir", "call"))

test_a_runtime_socket if mock.denies(id, mock.file("runtime-socket", "connect", "/run/docker.sock"), "/run/docker.sock")

test_a_kernel_hatch if mock.denies(id, mock.file("kernel-hatch", "read", "/proc/1/ns/mnt"), "/proc/1/ns/mnt")

test_another_socket if mock.allows(id, mock.file("absolute", "connect", "/run/app.sock"))

test_no_grant_lifts_it if mock.denies(id, mock.granted("network", mock.imported("docker", [])), "docker")
