# METADATA
# title: Value doubled in a loop
# description: >-
#   Thirty doublings turn one byte into a gigabyte. It is denied when the known result exceeds the memory
#   limit, and passes when that stays under 1 MiB.
# custom:
#   level: warn
#   supersedes: [large-allocation]
#   help: >-
#     Append only the new part on each pass, or collect the parts in a list and join them once.
#   bad: |
#     text = "x"
#     for _ in range(int(input())):
#         text += text
#   good: |
#     text = "x"
#     for _ in range(int(input())):
#         text += "x"
package gate.rules["exponential-growth"]

import data.gate.lib

harmless_bytes := 1048576

deny contains {"message": message, "at": growth.at} if {
	some growth in input.growths
	growth.bytes > input.limits.memory
	message := sprintf("%s, to %s; the limit is %s", [
		summary(growth),
		lib.size(growth.bytes),
		lib.size(input.limits.memory),
	])
}

warn contains {"message": sprintf("%s, to %s", [summary(growth), lib.size(growth.bytes)]), "at": growth.at} if {
	some growth in input.growths
	growth.bytes > harmless_bytes
	growth.bytes <= input.limits.memory
}

warn contains {"message": summary(growth), "at": growth.at} if {
	some growth in input.growths
	not growth.bytes
}

summary(growth) := sprintf("each pass multiplies the size of %s by %s", [growth.name, lib.number(growth.factor)])
