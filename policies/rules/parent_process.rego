# METADATA
# title: Looking at other processes
# description: >-
#   Finding the parent or listing processes is the first step in reading or signalling them.
# custom:
#   level: warn
#   help: >-
#     Remove the call; the sandbox shows no process but this program's own.
#   bad: |
#     import os
#     print(os.getppid())
#   good: |
#     import os
#     print(os.getpid())
package gate.rules["parent-process"]

import data.gate.lib

names := {
	"multiprocessing.parent_process", "os.getppid", "psutil.pids", "psutil.process_iter",
	"psutil.Process.children", "psutil.Process.parent", "psutil.Process.parents", "psutil.Process.ppid",
}

paths := {"/proc", "/proc/[0-9*]*"}

warn contains lib.finding(ref, "%s looks at processes outside this program") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

warn contains lib.finding(file, "%s lists the processes in /proc") if {
	some file in input.files["process-list"]
	file.access == "list"
}
