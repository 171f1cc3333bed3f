# METADATA
# description: Helpers for rules, built-in or a user's own.
package gate.lib

# finding reports a fact, with its name in place of the %s in the message.
finding(fact, message) := {"message": sprintf(message, [plain(fact.name)]), "at": fact.at}

# file_finding reports an access to a file, with its path in place of the %s in the message.
file_finding(file, message) := {"message": sprintf(message, [path]), "at": file.at} if {
	path := replace(regex.replace(file.path, `^(.*/)\*\*$`, "everything in $1"), "**", "*")
}

plain(name) := trim_prefix(name, "builtins.")

# An undefined name on its own is a harness's variable, even if a module has the same name.
is_use(ref) if not ref.assumed

is_use(ref) if contains(ref.name, ".")

is_within(name, parent) if startswith(concat("", [name, "."]), concat("", [parent, "."]))

argument(call, position, _) := call.args[position]

argument(call, position, keyword) := call.keywords[keyword] if count(call.args) <= position

is_in_workspace(path) if {
	not input.workspace in {"", "/"}
	startswith(path, concat("", [input.workspace, "/"]))
}

# crosses holds for a cost that is too large alone, or is the first to take the total past the limit.
crosses(cost, limit) if cost.amount > limit

crosses(cost, limit) if {
	cost.before <= limit
	cost.before + cost.amount > limit
}

# No sandbox stands behind the profile project, so it denies only harm.
is_project if input.profile == "project"

# A test is known by its name or its imports, and not by its folder, which depends on how the path was spelt.
is_test if regex.match(`(^|[/\\])(test_[^/\\]*|[^/\\]*_tests?|conftest|tests)\.py$`, input.path)

is_test if {
	some framework in ["pytest", "unittest", "django.test"]
	input.imports[framework]
}

is_project_test if {
	is_project
	is_test
}

is_false(value) if {
	value.known
	value.number == 0
}

# is_open holds for an argument of which some part could be any text.
is_open(value) if {
	value.kind in {"bytes", "name", "object", "text", "unknown"}
	not value.known
	not value.quoted
}

# is_supplied holds for an argument that the program's user or the function's caller chooses.
is_supplied(value) if {
	some source in value.sources
	source in {"outside", "parameter"}
}
