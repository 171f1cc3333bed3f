# METADATA
# title: Forking the interpreter
# description: >-
#   Raw forks multiply without bound and outlive the code that made them. Under project only forking in a loop is
#   denied, since a daemon forks too.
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
	is_harmful(ref)
}

is_harmful(_) if not lib.is_project

is_harmful(ref) if {
	some loop in input.loops.none
	loop.at.line <= ref.at.line
}

is_harmful(_) if {
	some cost in input.costs.workers
	cost.name == "os.fork"
	cost.amount > input.limits.processes
}
