# METADATA
# title: Unknown text handed to a shell
# description: >-
#   A shell treats quotes, semicolons and backticks in the text as commands.
# custom:
#   level: warn
#   flags: --allow subprocess
#   help: >-
#     Pass a list of arguments without shell=True, or wrap each unknown part in shlex.quote.
#   bad: |
#     import subprocess
#     subprocess.run("ls " + input(), shell=True)
#   good: |
#     import subprocess
#     subprocess.run(["ls", input()])
package gate.rules["shell-injection"]

import data.gate.lib

shells := {
	"asyncio.create_subprocess_shell", "os.popen", "os.system", "subprocess.getoutput",
	"subprocess.getstatusoutput",
}

launchers := {
	"subprocess.Popen", "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.run",
	"psutil.Popen",
}

shell_programs := {"bash", "dash", "ksh", "sh", "zsh"}

message := "%s hands a shell text that is not known until run time"

warn contains lib.finding(call, message) if {
	"subprocess" in input.grants
	not lib.is_project_test
	some name in shells
	some call in input.calls[name]
	is_open(command(call))
}

warn contains lib.finding(call, message) if {
	"subprocess" in input.grants
	not lib.is_project_test
	some name in launchers
	some call in input.calls[name]
	reaches_shell(call)
	is_open(command(call))
}

warn contains lib.finding(call, message) if {
	"subprocess" in input.grants
	not lib.is_project_test
	some call in input.calls["asyncio.create_subprocess_exec"]
	has_open_script([array.concat(argument.texts, ["*"])[0] | some argument in call.args])
}

command(call) := call.args[0]

command(call) := call.keywords[key] if {
	call.args == []
	some key in ["args", "cmd", "command"]
}

reaches_shell(call) if {
	call.keywords.shell.kind != "none"
	not call.keywords.shell.number == 0
	not is_for_windows(call)
}

reaches_shell(call) if has_open_script(command(call).texts)

# A list with shell=(os.name == "nt") meets no POSIX shell.
is_for_windows(call) if {
	command(call).kind == "list"
	not call.keywords.shell.known
}

has_open_script(words) if {
	regex.replace(words[0], `^.*/`, "") in shell_programs
	some position, word in words
	regex.match(`^-[a-z]*c$`, word)
	contains(words[position + 1], "*")
}

is_open(argument) if {
	not argument.known
	not argument.quoted
}
