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

warn contains {"message": message, "at": found.at} if {
	some found in input.patterns.exponential
	message := sprintf("the pattern %s can take exponential time", [regex.replace(found.pattern, `\s*\n\s*`, " ")])
}
