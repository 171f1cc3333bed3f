# METADATA
# title: Loop that nothing can leave
# description: >-
#   The loop has no break, return, raise, yield, exit or expected exception, so only a limit would end it.
#   It warns when a call that gate cannot see into might raise.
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

deny contains {"message": "nothing can leave this loop", "at": loop.at} if some loop in input.loops.none

warn contains {"message": "only an exception from a call can leave this loop", "at": loop.at} if {
	some loop in input.loops.call
}
