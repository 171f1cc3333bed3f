# METADATA
# title: Allocation that does not fit in memory
# description: >-
#   The size is known before the code runs. Above the memory limit it is denied; above a quarter of it, it
#   warns. Under project there is no limit, and only more than 64 GiB warns.
# custom:
#   level: deny
#   supersedes: [long-running]
#   help: >-
#     Use a smaller size or dtype, a generator, or work in chunks; or raise the limit with --memory.
#   remedy: Use a smaller size or dtype, a generator, or work in chunks
#   raise: --memory
#   bad: |
#     cells = [0] * 10**9
#   good: |
#     cells = [0] * 10**6
package gate.rules["large-allocation"]

import data.gate.lib

deny contains {"message": message, "at": cost.at} if {
	not lib.is_project
	some cost in input.costs.memory
	cost.amount > input.limits.memory
	message := sprintf("allocates %s; the limit is %s", [lib.size(cost.amount), lib.size(input.limits.memory)])
}

deny contains {"message": message, "at": cost.at} if {
	not lib.is_project
	some cost in input.costs.memory
	cost.amount <= input.limits.memory
	lib.crosses(cost, input.limits.memory)
	message := sprintf("allocates %s while other variables hold %s; the limit is %s", [
		lib.size(cost.amount),
		lib.size(cost.before),
		lib.size(input.limits.memory),
	])
}

warn contains {"message": message, "at": cost.at} if {
	not lib.is_project
	some cost in input.costs.memory
	cost.amount > input.limits.memory / 4
	not lib.crosses(cost, input.limits.memory)
	message := sprintf("allocates %s of the %s limit", [lib.size(cost.amount), lib.size(input.limits.memory)])
}

warn contains {"message": sprintf("allocates %s", [lib.size(cost.amount)]), "at": cost.at} if {
	lib.is_project
	not lib.is_test
	some cost in input.costs.memory
	cost.amount > max([input.limits.memory, bits.lsh(64, 30)])
}
