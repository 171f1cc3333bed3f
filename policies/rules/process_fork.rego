# METADATA
# title: Forking the interpreter
# description: >-
#   Raw forks multiply without bound and outlive the code that made them.
# custom:
#   level: deny
#   supersedes: [process-spawn]
#   help: >-
#     Use concurrent.futures.ProcessPoolExecutor with a small max_workers.
#   bad: |
#     import os
#     os.fork()
#   good: |
#     import os
#     print(os.getpid())
package gate.rules["process-fork"]

import data.gate.lib

names := {"os.fork", "os.forkpty", "pty.fork"}

deny contains lib.finding(ref, "%s copies the running process") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}
