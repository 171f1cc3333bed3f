# METADATA
# title: Changing the process's own limits
# description: >-
#   Limits are set by whoever runs the code. An extreme recursion limit turns a clean error into a crash.
# custom:
#   level: warn
#   help: >-
#     Leave limits to gate's flags, and rewrite deep recursion as a loop.
#   bad: |
#     import sys
#     sys.setrecursionlimit(10**8)
#   good: |
#     import sys
#     sys.setrecursionlimit(10_000)
package gate.rules["limit-tampering"]

import data.gate.lib

names := {"resource.prlimit", "resource.setrlimit", "psutil.Process.rlimit", "os.sched_setaffinity"}

deepest_recursion := 100000

warn contains lib.finding(ref, "%s changes a limit of the process") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

warn contains {"message": sprintf("sets the recursion limit to %s", [lib.number(depth)]), "at": call.at} if {
	some call in input.calls["sys.setrecursionlimit"]
	depth := call.args[0].number
	depth > deepest_recursion
}
