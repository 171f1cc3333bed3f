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
