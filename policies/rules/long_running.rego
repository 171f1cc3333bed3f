# METADATA
# title: Work that cannot fit the timeout
# description: >-
#   Known sleeps, deadlines, loop counts or matrix products need more time than the run has, even on a fast
#   machine.
# custom:
#   level: warn
#   help: >-
#     Do less work, vectorise it or shorten the wait; or raise the limit with --timeout.
#   remedy: Do less work, vectorise it or shorten the wait
#   raise: --timeout
#   bad: |
#     import time
#     time.sleep(300)
#   good: |
#     import time
#     time.sleep(1)
package gate.rules["long-running"]

import data.gate.lib

# Rates that a fast machine reaches, so that a warning is seldom wrong.
steps_per_second := 25000000

operations_per_second := 25000000000

warn contains {"message": message, "at": cost.at} if {
	some cost in input.costs.seconds
	lib.crosses(cost, input.limits.timeout)
	message := sprintf("takes %s s; the timeout is %s s", [
		lib.number(cost.before + cost.amount),
		lib.number(input.limits.timeout),
	])
}

warn contains {"message": message, "at": cost.at} if {
	some cost in input.costs.steps
	cost.amount > steps_per_second * input.limits.timeout
	message := sprintf("takes %s steps, too many for the %s s timeout", [
		lib.number(cost.amount),
		lib.number(input.limits.timeout),
	])
}

warn contains {"message": message, "at": cost.at} if {
	some cost in input.costs.operations
	cost.amount > (operations_per_second * input.limits.cpus) * input.limits.timeout
	message := sprintf("takes %s operations, too many for the %s s timeout", [
		lib.number(cost.amount),
		lib.number(input.limits.timeout),
	])
}
