# METADATA
# title: Unix sockets and named pipes
# description: >-
#   They reach services on the same machine without any network. Shared memory only warns.
# custom:
#   level: deny
#   supersedes: [network]
#   help: >-
#     Pass data between workers with multiprocessing.Queue or Pipe, or through files in the workspace.
#   bad: |
#     import os
#     os.mkfifo("/tmp/channel")
#   good: |
#     import os
#     reader, writer = os.pipe()
package gate.rules["local-ipc"]

import data.gate.lib

names := {
	"os.mkfifo", "os.mknod", "asyncio.open_unix_connection", "asyncio.start_unix_server",
	"socketserver.ThreadingUnixDatagramServer", "socketserver.ThreadingUnixStreamServer",
	"socketserver.UnixDatagramServer", "socketserver.UnixStreamServer", "aiohttp.UnixConnector",
	"dbus.SessionBus", "dbus.SystemBus", "requests_unixsocket", "posix_ipc.MessageQueue",
	"sysv_ipc.MessageQueue",
}

methods := {"create_unix_connection", "create_unix_server"}

shared_memory := {
	"multiprocessing.shared_memory.ShareableList", "multiprocessing.shared_memory.SharedMemory",
	"multiprocessing.managers.SharedMemoryManager", "posix_ipc.SharedMemory", "sysv_ipc.SharedMemory",
}

connectors := {
	"multiprocessing.connection.Client", "multiprocessing.connection.Listener", "socket.socket.bind",
	"socket.socket.connect", "socket.socket.connect_ex",
}

message := "%s opens a channel to other local processes"

deny contains lib.finding(ref, message) if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

deny contains lib.finding(call, message) if {
	some name in methods
	some call in input.methods[name]
}

# A socket made to reach a container runtime belongs to container-escape.
deny contains lib.finding(ref, message) if {
	count(input.references["socket.AF_UNIX"]) > count([file | some file in input.files["runtime-socket"]])
	some ref in input.references["socket.AF_UNIX"]
}

deny contains lib.finding(call, "%s is given the path of a Unix socket") if {
	not input.references["socket.AF_UNIX"]
	some name in connectors
	some call in input.calls[name]
	call.args[0].kind in {"bytes", "text"}
}

warn contains lib.finding(ref, "%s shares memory with other local processes") if {
	some name in shared_memory
	some ref in input.references[name]
	lib.is_use(ref)
}
