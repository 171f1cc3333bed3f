# METADATA
# title: Writing outside the workspace
# description: >-
#   The sandbox allows writes only in the workspace and /tmp, so this would fail there and change the
#   machine elsewhere.
# custom:
#   level: warn
#   help: >-
#     Write to a relative path, or to a folder from tempfile.
#   bad: |
#     open("/opt/report.txt", "w")
#   good: |
#     open("report.txt", "w")
package gate.rules["outside-workspace"]

import data.gate.lib

scratch := `^/(tmp|dev/(fd|full|null|shm|stderr|stdout|tty|zero)|proc/self/fd)(/|$)`

warn contains lib.file_finding(file, "changes %s, which is outside the workspace") if {
	some root in ["absolute", "home", "parent"]
	some file in input.files[root]
	file.access in {"delete", "write"}
	not regex.match(scratch, file.path)
	not lib.is_in_workspace(file.path)
}
