# METADATA
# title: Unknown attribute of a guarded module
# description: >-
#   An attribute of os or builtins that is chosen at run time could be system or eval. It only warns when
#   such a module flows where the analysis cannot follow.
# custom:
#   level: deny
#   help: >-
#     Name the attribute directly, or pick from a dict of the functions that you need. Pass functions rather
#     than whole modules.
#   bad: |
#     import os
#     getattr(os, input())()
#   good: |
#     import os
#     actions = {"cwd": os.getcwd, "pid": os.getpid}
#     actions[input()]()
package gate.rules["dynamic-attribute"]

import data.gate.lib

modules := {
	"asyncio", "builtins", "code", "ctypes", "gc", "importlib", "inspect", "marshal", "multiprocessing", "os",
	"pickle", "psutil", "pty", "requests", "resource", "runpy", "shutil", "socket", "subprocess", "sys",
	"urllib.request",
}

deny contains lib.finding(use, "an attribute of %s is chosen at run time") if {
	not lib.is_project_test
	some name in modules
	some use in input.dynamic_attributes[name]
}

warn contains lib.finding(escape, "module %s flows where the analysis cannot follow") if {
	not lib.is_project
	some name in modules
	some escape in input.escapes[name]
}
