# METADATA
# title: Local module without source
# description: >-
#   Bytecode or a native extension in the workspace could do anything, and there is no source to judge.
# custom:
#   level: deny
#   help: >-
#     Provide the module's .py source, or install it as a package in the interpreter's environment.
#   bad: |
#     import helper  # only helper.pyc exists
#   good: |
#     import helper  # helper.py exists
package gate.rules["unreadable-import"]

forms := {"bytecode": "bytecode", "native": "a native extension"}

deny contains {"message": message, "at": module.at} if {
	some name, modules in input.unreadable_modules
	some module in modules
	message := sprintf("local module %s exists only as %s (%s)", [name, forms[module.form], module.path])
}
