# METADATA
# title: Import that the project does not declare
# description: >-
#   Models invent package names, and anyone can publish a package under one. Where a project declares its
#   dependencies, a module must be standard, local or declared, unless the code catches ImportError.
# custom:
#   level: warn
#   help: >-
#     Use a package that the project has. Otherwise check that this one is real, and declare it.
#   bad: |
#     # /// script
#     # dependencies = ["pillow"]
#     # ///
#     import image_wizard
#   good: |
#     # /// script
#     # dependencies = ["pillow"]
#     # ///
#     import PIL
package gate.rules["unknown-import"]

# These come with an environment rather than with a project, or stand in for standard modules.
tooling := {
	"importlib_metadata", "importlib_resources", "packaging", "pip", "pkg_resources", "pytest", "setuptools",
	"typing_extensions", "wheel",
}

warn contains {"message": sprintf("%s is not standard, local or declared", [module]), "at": places[0]} if {
	some module in {top(imported) | some imported in input.origins.undeclared}
	not module in tooling
	imports := [imported | some imported in input.origins.undeclared; top(imported) == module]

	# An import that is guarded once is taken to be guarded throughout the file.
	not true in {imported.optional | some imported in imports}
	places := [imported.at | some imported in imports]
}

warn contains {"message": message, "help": "Mend that file.", "at": imported.at} if {
	imported := input.origins.unreadable[0]
	message := sprintf("cannot tell whether %s is declared: %s", [top(imported), imported.problem])
}

top(imported) := split(imported.module, ".")[0]
