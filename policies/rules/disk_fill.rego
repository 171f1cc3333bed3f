# METADATA
# title: More bytes or files than the limits allow
# description: >-
#   The amount is known before the code runs. A sparse file counts at its full size, and very deep folders
#   break the tools that clean up.
# custom:
#   level: deny
#   supersedes: [temp-file-leak]
#   help: >-
#     Write less or reuse one file; or raise the limit with --disk, --files or --tmp.
#   remedy: Write less or reuse one file
#   raise: --disk, --files or --tmp
#   bad: |
#     with open("big.bin", "wb") as out:
#         out.truncate(10**12)
#   good: |
#     with open("small.bin", "wb") as out:
#         out.truncate(10**6)
package gate.rules["disk-fill"]

import data.gate.lib

deepest_folder := 500

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.written
	lib.crosses(cost, input.limits.disk)
	message := sprintf("writes %s; the limit is %s", [
		lib.size(cost.before + cost.amount),
		lib.size(input.limits.disk),
	])
}

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.written_tmp
	lib.crosses(cost, input.limits.tmp)
	message := sprintf("writes %s to /tmp; the limit is %s", [
		lib.size(cost.before + cost.amount),
		lib.size(input.limits.tmp),
	])
}

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.sparse
	cost.amount > input.limits.disk
	message := sprintf("extends a file to %s; the limit is %s", [
		lib.size(cost.amount),
		lib.size(input.limits.disk),
	])
}

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.files
	lib.crosses(cost, input.limits.files)
	message := sprintf("creates %s files; the limit is %s", [
		lib.number(cost.before + cost.amount),
		lib.number(input.limits.files),
	])
}

deny contains {"message": message, "at": cost.at} if {
	some cost in input.costs.folder_depth
	cost.amount > deepest_folder
	message := sprintf("nests folders %s deep; the limit is %d", [lib.number(cost.amount), deepest_folder])
}
