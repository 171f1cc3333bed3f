# Looks facts up by keys that can be worked out beforehand, so most facts are left out.
package main

table := {"print": "prints", "open": "opens"}

deny contains {"msg": verb, "at": call.at} if {
	some short, verb in table
	some call in input.calls[concat(".", ["builtins", short])]
}

warn contains {"msg": "through a function", "at": call.at} if {
	some call in calls_of({"builtins.input", "builtins.range"})
}

warn contains {"msg": "through object.get", "at": call.at} if {
	some call in object.get(input.methods, "read", [])
}

warn contains "os without getattr" if {
	input.imports.os
	not input.calls["builtins.getattr"]
}

warn contains "every write has one argument" if {
	writes := object.get(input.methods, "write", [])
	count(writes) > 0
	every call in writes {
		count(call.args) == 1
	}
}

warn contains sprintf("loops with %s", [growing]) if input.references["builtins.len"]

growing := "append" if {
	input.methods.append
} else := "extend" if {
	input.methods.extend
} else := "nothing"

calls_of(names) := {call | some name in names; some call in input.calls[name]}
