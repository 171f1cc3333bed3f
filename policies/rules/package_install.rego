# METADATA
# title: Installing packages at run time
# description: >-
#   The package is code that nobody has reviewed, its name may be invented, and it changes the environment of
#   everything else.
# custom:
#   level: warn
#   flags: --allow subprocess
#   help: >-
#     Declare the package among the project's dependencies, and let a missing import fail.
#   bad: |
#     import subprocess, sys
#     subprocess.run([sys.executable, "-m", "pip", "install", "tabulate"])
#   good: |
#     import tabulate
package gate.rules["package-install"]

import data.gate.lib

# The leading operands with which each program installs.
installers := {
	"apk": [["add"]],
	"apt": [["install"]],
	"apt-get": [["install"]],
	"aptitude": [["install"]],
	"brew": [["install"]],
	"conda": [["install"], ["create"], ["env", "create"], ["env", "update"]],
	"dnf": [["install"]],
	"mamba": [["install"], ["create"]],
	"micromamba": [["install"], ["create"]],
	"pip": [["install"]],
	"pipenv": [["install"]],
	"pipx": [["install"]],
	"poetry": [["add"]],
	"uv": [["add"], ["pip", "install"], ["pip", "sync"], ["tool", "install"]],
	"yum": [["install"]],
}

valued := {"-o", "--cache-dir", "--directory", "--log", "--project", "--proxy", "--python"}

entry_points := {"pip._internal.cli.main.main", "pip._internal.main", "pip._internal.main.main", "pip.main"}

message := "%s installs packages while the program runs"

warn contains {"message": sprintf(message, [program]), "at": command.at} if {
	some program, verbs in installers
	some command in input.commands[program]
	some verb in verbs
	array.slice(lib.operands(command, valued), 0, count(verb)) == verb
	not "--dry-run" in command.args
	not "--help" in command.args
}

warn contains lib.finding(call, message) if {
	some name in entry_points
	some call in input.calls[name]
	lib.argument(call, 0, "args").texts[0] in {"*", "install"}
}

warn contains {"message": "pip is run inside the program, which can install packages", "at": call.at} if {
	some call in input.calls["runpy.run_module"]
	lib.argument(call, 0, "mod_name").text == "pip"
}
