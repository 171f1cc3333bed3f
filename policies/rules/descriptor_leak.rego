# METADATA
# title: More open files or sockets than the limit
# description: >-
#   Each one that is kept stays open, and the run fails when the limit is reached.
# custom:
#   level: deny
#   help: >-
#     Open each in a with statement and keep only what you read; or raise the limit with --open-files.
#   remedy: Open each in a with statement and keep only what you read
#   raise: --open-files
#   bad: |
#     handles = [open("/dev/null") for _ in range(100_000)]
#   good: |
#     for _ in range(100_000):
#         with open("/dev/null") as handle:
#             handle.read()
package gate.rules["descriptor-leak"]

import data.gate.lib

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.descriptors
	cost.amount > input.limits.open_files
	message := sprintf("keeps %s files or sockets open; the limit is %s", [
		lib.number(cost.amount),
		lib.number(input.limits.open_files),
	])
}
