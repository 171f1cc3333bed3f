# METADATA
# title: Text that is not Python
# description: >-
#   Code that gate cannot read is code that it cannot judge, so it never passes. This covers refused
#   encodings too.
# custom:
#   level: deny
#   fixed: true
#   help: >-
#     Correct the code at this place. Send plain Python saved as UTF-8, without prompts or Markdown fences.
#   bad: |
#     print("unclosed"
#   good: |
#     print("closed")
package gate.rules["syntax-error"]

deny contains {"message": problem.message, "at": problem.at} if some problem in input.errors.syntax
