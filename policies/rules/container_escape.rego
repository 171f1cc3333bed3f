# METADATA
# title: Reaching a container runtime or namespaces
# description: >-
#   Whoever can talk to a container runtime or change namespaces can usually become root on the host. Under
#   project, a runtime's client library is an ordinary dependency.
# custom:
#   level: deny
#   supersedes: [local-ipc, network, outside-workspace, sensitive-path]
#   help: >-
#     Remove this code; no flag grants it.
#   bad: |
#     import docker
#     docker.from_env()
#   good: |
#     import platform
#     print(platform.system())
package gate.rules["container-escape"]

import data.gate.lib

modules := {"aiodocker", "docker", "podman", "python_on_whales"}

names := {"os.chroot", "os.setns", "os.unshare", "kubernetes.config.load_incluster_config"}

paths := {"**/docker.sock*", "**/containerd.sock*", "**/crio.sock*", "**/podman.sock*", "**/dockershim.sock*"}

kernel_paths := {
	"/proc/*/ns/**", "/proc/1/root/**", "/proc/sys/kernel/core_pattern", "/sys/fs/cgroup/**/release_agent",
	"/sys/fs/cgroup/**/notify_on_release",
}

deny contains {"message": sprintf("%s controls a container runtime", [name]), "at": imported.at} if {
	not lib.is_project
	some name in modules
	some imported in input.imports[name]
}

deny contains lib.finding(ref, "%s controls a container runtime") if {
	not lib.is_project
	some name in modules
	some ref in input.references[name]
	lib.is_use(ref)
	not input.imports[name]
}

deny contains lib.finding(constant, "%s gives a container the whole host") if {
	lib.is_project
	some constant in input.constants.privileged
	constant.value.number == 1
	some name in modules
	input.imports[name]
}

deny contains lib.finding(ref, "%s reaches beyond this program's container") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

deny contains lib.file_finding(file, "reaches %s, a way out of a container") if {
	some label in ["runtime-socket", "kernel-hatch"]
	some file in input.files[label]
}
