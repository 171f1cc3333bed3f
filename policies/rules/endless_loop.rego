# METADATA
# title: Loop that nothing can leave
# description: >-
#   The loop has no break, return, raise, yield, exit or expected exception, so only a limit would end it.
#   It warns when a call that gate cannot see into might raise. Under project a service may run for ever, and
#   only a loop in a file that never sleeps warns.
# custom:
#   level: deny
#   help: >-
#     Give the loop a condition that changes, a break, or a fixed number of passes.
#   bad: |
#     while True:
#         total = 1 + 1
#   good: |
#     n = 10
#     while True:
#         n -= 1
#         if n == 0:
#             break
package gate.rules["endless-loop"]

import data.gate.lib

deny contains {"message": "nothing can leave this loop", "at": loop.at} if {
	not lib.is_project
	some loop in input.loops.none
}

warn contains {"message": "only an exception from a call can leave this loop", "at": loop.at} if {
	not lib.is_project
	some loop in input.loops.call
}

warn contains {"message": "nothing can leave this loop, and it never sleeps", "at": loop.at} if {
	lib.is_project
	not input.references["time.sleep"]
	some loop in input.loops.none
}
