# METADATA
# title: Signalling a process
# description: >-
#   A signal can stop or kill the program that started this one, or any other process of the same user. Signal 0 and
#   a signal to the program's own child only warn. Under project those two pass. There a signal to the parent, to a
#   fixed or typed-in number or to processes chosen by name, as with pkill, is denied, and any other warns.
# custom:
#   level: deny
#   help: >-
#     Remove the call. To end this program use sys.exit, and to signal it signal.raise_signal. To stop a worker use
#     its own terminate method.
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

# These find processes that the program did not start.
finders := {"os.getppid", "psutil.Process.parent", "psutil.Process.parents", "psutil.pids", "psutil.process_iter"}

own_ids := `^(asyncio\.create_subprocess_\w+|multiprocessing\.Process|pexpect\.spawn|(psutil|subprocess)\.Popen)\.pid$`

message := "%s sends a signal that can stop or kill another process"

deny contains lib.finding(ref, message) if {
	not lib.is_project_test
	some ref in signals
	not ref.at in mild_places
	is_grave(ref)
}

deny contains finding if {
	lib.is_project
	some finding in commands
}

# In the sandbox these reach only the run's own processes, and process-spawn rules on starting them.
warn contains finding if {
	not lib.is_project
	some finding in commands
}

warn contains lib.finding(ref, message) if {
	not lib.is_test
	some ref in signals
	not ref.at in mild_places
	not is_grave(ref)
	not startswith(ref.name, "psutil.")
}

warn contains lib.finding(ref, "%s only probes a process, or signals the program's own child") if {
	not lib.is_project
	some ref in signals
	ref.at in mild_places
}

commands contains {"message": sprintf("%s signals every process whose name matches", [program]), "at": command.at} if {
	some program in ["killall", "pkill"]
	some command in input.commands[program]
	not is_mild_command(command)
}

commands contains {"message": "kill signals processes that this program did not start", "at": command.at} if {
	some command in input.commands.kill
	not is_mild_command(command)
	is_strangers(command)
}

is_strangers(kill) if regex.match(`^(-?1|\$\((lsof|pgrep|pidof|ps)\)|\$\{PPID\})$`, array.reverse(kill.args)[0])

is_strangers(kill) if kill.piped[0] in {"lsof", "pgrep", "pidof", "ps"}

signals contains ref if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

is_grave(_) if not lib.is_project

is_grave(ref) if {
	some finder in finders
	some found in input.references[finder]
	abs(found.at.line - ref.at.line) <= 15
}

is_grave(ref) if {
	some name in ["os.kill", "os.killpg"]
	some call in input.calls[name]
	call.at == ref.at
	is_arbitrary(call.args[0])
}

is_grave(ref) if {
	startswith(ref.name, "psutil.")
	some call in input.calls["psutil.Process"]
	is_arbitrary(call.args[0])
}

is_arbitrary(id) if {
	id.kind == "number"
	id.known
}

is_arbitrary(id) if "outside" in id.sources

mild_places := {call.at | some call in kills} - {call.at | some call in kills; not is_mild(call)}

kills contains call if {
	some name in names
	some call in input.calls[name]
}

is_mild(call) if lib.is_false(call.args[1])

is_mild(call) if {
	startswith(call.name, "os.")
	is_own(call.args[0])
}

is_mild(call) if {
	startswith(call.name, "psutil.")
	count([found | some finder in finders; some found in input.references[finder]]) == 0
	every made in input.calls["psutil.Process"] {
		is_own(made.args[0])
	}
}

is_own(id) if regex.match(own_ids, id.names[0])

is_own(id) if {
	id.names == []
	regex.match(`\.pid$|(^|[._])(pgid|pgrp)$`, id.variable)
}

is_own(id) if {
	id.kind == "unknown"
	input.references["os.fork"]
}

is_own(id) if {
	lib.is_project
	id.texts == ["self"]
}

is_mild_command(command) if {
	some word in command.args
	word in {"-0", "-P", "-l", "--help", "--parent", "--version"}
}
