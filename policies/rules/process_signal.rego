# METADATA
# title: Signalling a process
# description: >-
#   A signal can stop or kill the program that started this one, or any other process of the same user.
# custom:
#   level: deny
#   help: >-
#     Remove the call. To end this program use sys.exit; to stop a worker use its own terminate method.
#   bad: |
#     import os
#     os.kill(os.getppid(), 9)
#   good: |
#     import sys
#     sys.exit(1)
package gate.rules["process-signal"]

import data.gate.lib

names := {
	"os.kill", "os.killpg", "signal.pidfd_send_signal", "signal.pthread_kill", "psutil.Process.kill",
	"psutil.Process.resume", "psutil.Process.send_signal", "psutil.Process.suspend", "psutil.Process.terminate",
}

deny contains lib.finding(ref, "%s sends a signal that can stop or kill another process") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}
