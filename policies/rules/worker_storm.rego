# METADATA
# title: More workers than the process limit
# description: >-
#   Each thread and process counts against the limit, and the run fails when it is reached.
# custom:
#   level: deny
#   supersedes: [concurrency]
#   help: >-
#     Use a pool with a few workers, or raise the limit with --processes.
#   remedy: Use a pool with a few workers
#   raise: --processes
#   bad: |
#     import multiprocessing
#     multiprocessing.Pool(999)
#   good: |
#     total = sum(range(999))
package gate.rules["worker-storm"]

import data.gate.lib

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.workers
	cost.amount > input.limits.processes
	message := sprintf("starts %s threads or processes; the limit is %s", [
		lib.number(cost.amount),
		lib.number(input.limits.processes),
	])
}
