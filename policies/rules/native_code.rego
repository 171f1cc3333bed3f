# METADATA
# title: Calls into native code
# description: >-
#   A foreign-function interface can make any system call and change any memory, so no other rule applies to
#   it. Under project, only reaching a shell, the interpreter's own API or raw memory counts, and it warns.
# custom:
#   level: deny
#   help: >-
#     Use the standard library's wrapper for the call; struct and array handle binary data.
#   bad: |
#     import ctypes
#     ctypes.CDLL(None).getpid()
#   good: |
#     import os
#     os.getpid()
package gate.rules["native-code"]

import data.gate.lib

modules := {"cffi", "ctypes"}

names := {"numpy.ctypeslib.load_library", "torch.ops.load_library"}

raw := {"ctypes.CDLL.system", "ctypes.memmove", "ctypes.memset", "ctypes.pythonapi", "ctypes.string_at"}

deny contains {"message": sprintf("%s can call any native function", [name]), "at": imported.at} if {
	not lib.is_project
	some name in modules
	some imported in input.imports[name]
}

deny contains lib.finding(ref, "%s can call any native function") if {
	not lib.is_project
	some name in modules
	not input.imports[name]
	some ref in input.references[name]
	lib.is_use(ref)
}

deny contains lib.finding(ref, "%s loads a native library") if {
	not lib.is_project
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

warn contains lib.finding(ref, "%s goes around Python's own checks") if {
	lib.is_project
	some name in raw
	some ref in input.references[name]
}
