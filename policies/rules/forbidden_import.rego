# METADATA
# title: Import that the configuration rules out
# description: >-
#   The module is on the list of forbidden imports, or there is a list of allowed imports and it is not on
#   it. Local modules are judged instead.
# custom:
#   level: deny
#   flags: --forbid-import yaml
#   help: >-
#     Use another module. The lists come from the profile, from --forbid-import and --allow-import, and
#     from forbidden-imports and allowed-imports in the configuration.
#   bad: |
#     import yaml
#   good: |
#     import json
package gate.rules["forbidden-import"]

import data.gate.lib

deny contains {"message": sprintf("importing %s is forbidden", [forbidden]), "at": imported.at} if {
	some forbidden in input.forbidden_imports
	some imported in input.imports[split(forbidden, ".")[0]]
	some name in full_names(imported)
	lib.is_within(name, forbidden)
}

deny contains {"message": sprintf("%s is not among the allowed imports", [module]), "at": imported.at} if {
	input.allowed_imports[0]
	some module, imports in input.imports
	not is_local(module)
	some imported in imports
	imported.module == module
	some name in full_names(imported)
	not is_allowed(name)
}

full_names(imported) := {imported.module} if imported.names == []

full_names(imported) := {concat(".", [imported.module, name]) | some name in imported.names} if imported.names != []

is_local(module) if startswith(module, ".")

is_local(module) if {
	some local in input.local_modules[split(module, ".")[0]]
	local.form != "namespace"
}

is_local(module) if {
	some local in input.local_modules[module]
	local.form != "namespace"
}

is_allowed(name) if {
	some allowed in input.allowed_imports
	lib.is_within(name, allowed)
}

is_allowed(name) if lib.is_within(name, "__future__")
