# METADATA
# title: Temporary files kept in a loop
# description: >-
#   Each pass leaves a file or folder behind that nothing removes.
# custom:
#   level: warn
#   help: >-
#     Use tempfile.TemporaryDirectory or a file that deletes itself, or remove each one after use.
#   bad: |
#     import tempfile
#     for _ in range(100):
#         tempfile.mkdtemp()
#   good: |
#     import tempfile
#     for _ in range(100):
#         with tempfile.TemporaryDirectory():
#             pass
package gate.rules["temp-file-leak"]

import data.gate.lib

warn contains lib.finding(cost, "%s leaves a temporary file behind on each pass of a loop") if {
	some cost in input.costs.temp_files
	not is_removed_after(cost.at)
}

is_removed_after(at) if {
	some file in input.files.absolute
	file.access == "delete"
	file.path == "/tmp/*"
	file.at.line > at.line
}
