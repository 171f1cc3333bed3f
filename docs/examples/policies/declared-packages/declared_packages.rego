# METADATA
# title: Only declared packages
# description: >-
#   Every import is standard, local or declared. Unlike unknown-import, this holds for a guarded import too, and in
#   a project that declares nothing.
# custom:
#   help: Declare the package in pyproject.toml or a requirements file.
#   supersedes: [unknown-import]
package gate.rules["declared-packages"]

deny contains {"message": sprintf("%s is not declared", [imported.module]), "at": imported.at} if {
	some origin in ["undeclared", "unknown", "unreadable"]
	some imported in input.origins[origin]
}
