# METADATA
# title: Pattern with exponential backtracking
# description: >-
#   A repeated group can match the same text in more than one way, and Python's re, which has no timeout,
#   tries them all.
# custom:
#   level: warn
#   help: >-
#     Remove the nested repetition or the overlap between alternatives: (a+)+ matches the same text as a+.
#   bad: |
#     import re
#     re.match(r"^(a+)+$", input())
#   good: |
#     import re
#     re.match(r"^a+$", input())
package gate.rules["regex-backtracking"]

warn contains {"message": message, "at": at} if {
	some at, given in patterns
	message := sprintf("the pattern %s can take exponential time", [regex.replace(min(given), `\s*\n\s*`, " ")])
}

# One call may be given several.
patterns[found.at] contains found.pattern if some found in input.patterns.exponential
