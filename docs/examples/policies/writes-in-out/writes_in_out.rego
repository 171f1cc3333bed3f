# METADATA
# title: No writes outside out/
# description: Code may change files only below out/. A path that starts in an unknown place is refused too.
# custom:
#   help: Start the path with out/.
package gate.rules["writes-in-out"]

deny contains {"message": sprintf("changes %s, which may be outside out/", [file.path]), "at": file.at} if {
	some start in ["absolute", "home", "parent", "relative", "unknown", "url"]
	some file in input.files[start]
	file.access in {"delete", "write"}
	not regex.match(`^out(/|$)`, file.path)
}
