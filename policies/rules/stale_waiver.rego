# METADATA
# title: Waiver that waives nothing
# description: >-
#   A waiver that matches no finding would hide the next one that appears there, and a waiver without a
#   reason cannot be reviewed, so it does not count.
# custom:
#   level: warn
#   flags: --waivers
#   help: >-
#     Delete the waiver, or write it as "# gate: ignore[rule-id] reason" on the statement that has the finding.
#   bad: |
#     print("done")  # gate: ignore[process-spawn] lists a fixed folder
#   good: |
#     import os
#     os.system("ls")  # gate: ignore[process-spawn] lists a fixed folder
package gate.rules["stale-waiver"]

warn contains {"message": fault(waiver), "at": waiver.at} if {
	some waiver in input.waivers
}

fault(waiver) := "this waiver names no rule" if {
	waiver.rule == ""
} else := sprintf("this waiver names the unknown rule %s; did you mean %s?", [waiver.rule, waiver.nearest]) if {
	not waiver.known
} else := sprintf("%s cannot be waived", [waiver.rule]) if {
	waiver.fixed
} else := sprintf("the waiver of %s gives no reason, so it does not count", [waiver.rule]) if {
	waiver.reason == ""
} else := sprintf("this statement has no %s finding to waive", [waiver.rule]) if {
	waiver.matches == 0
}
