# METADATA
# title: Source past a stated size or depth
# description: >-
#   The limits keep the check quick and its memory bounded. What lies past them is not judged, so it never
#   passes.
# custom:
#   level: deny
#   fixed: true
#   help: >-
#     Split the code into smaller files or flatter expressions, and move large data into a data file.
#   bad: |
#     x = (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((
#     (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((
#     (((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((1
#     )))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
#     )))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
#     )))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))))
#   good: |
#     x = (1)
package gate.rules["analysis-limit"]

deny contains {"message": problem.message, "at": problem.at} if some problem in input.errors.limit
