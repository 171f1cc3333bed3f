# METADATA
# description: Small inputs for the tests of the built-in rules, and the three outcomes that they expect.
package gate.mock

at := {"line": 3, "column": 5, "end_line": 3, "end_column": 20}

# No two limits are equal, so that a rule which reads the wrong one fails its test.
settings := {
	"grants": [],
	"profile": "default",
	"workspace": "/srv/job",
	"allowed_imports": [],
	"forbidden_imports": [],
	"limits": {
		"memory": 4096, "disk": 2048, "tmp": 1024, "output": 512, "timeout": 30, "cpu_time": 60,
		"cpus": 2, "processes": 8, "open_files": 64, "files": 100,
	},
}

# denies holds if the rule's only finding is a deny, at the fact, whose message contains the words.
denies(id, facts, words) if is_only(findings(id, facts), "deny", words)

warns(id, facts, words) if is_only(findings(id, facts), "warn", words)

allows(id, facts) if count(findings(id, facts)) == 0

is_only(found, level, words) if {
	count(found) == 1
	some [found_level, finding] in found
	found_level == level
	finding.at == at
	contains(finding.message, words)
}

findings(id, facts) := denied | warned if {
	given := object.union(settings, facts)
	denied := {["deny", f] | some f in data.gate.rules[id].deny with input as given}
	warned := {["warn", f] | some f in data.gate.rules[id].warn with input as given}
}

# both merges two inputs.
both(first, second) := object.union(first, second)

granted(grant, facts) := both(facts, {"grants": [grant]})

# fact is an input with one fact, filed under a kind and a key.
fact(kind, key, fields) := {kind: {key: [object.union({"name": key, "at": at}, fields)]}}

named(kind, name) := fact(kind, name, {})

reference(name, use) := references(name, {"use": use, "assumed": false})

# assumed is a use of a name that the program never binds.
assumed(name) := references(name, {"use": "call", "assumed": true})

# A reference is filed under its name and under each of its parents.
references(name, fields) := {"references": {key: [object.union({"name": name, "at": at}, fields)] |
	parts := split(name, ".")
	some last, _ in parts
	key := concat(".", array.slice(parts, 0, last + 1))
}}

imported(module, names) := {"imports": {key: [{"module": module, "names": names, "at": at}] |
	some key in {module, split(module, ".")[0]}
}}

call(name, args, keywords) := fact("calls", name, {"args": args, "keywords": keywords})

in_project(facts) := both(facts, {"profile": "project"})

method(name, args, keywords) := fact("methods", name, {"args": args, "keywords": keywords})

command(program, args) := fact("commands", program, {"program": program, "args": args, "piped": [], "shell": true})

constant(name, form, value) := fact("constants", name, {"form": form, "value": value})

file(label, access, path) := fact("files", label, {"name": "builtins.open", "access": access, "path": path})

tree(path) := file("tree", "delete", path)

cost(kind, amount) := cost_after(kind, 0, amount)

cost_after(kind, before, amount) := fact("costs", kind, {"before": before, "amount": amount})

unknown := {"kind": "unknown", "known": false, "quoted": false, "names": [], "texts": []}

text(value) := both(unknown, {"kind": "text", "known": true, "text": value, "texts": [value]})

# built is text with unknown parts, which the template writes as {?}.
built(template) := both(unknown, {
	"kind": "text", "templates": [template],
	"texts": [replace(template, "{?}", "*")], "sources": [],
})

number(value) := both(unknown, {"kind": "number", "known": true, "number": value})

yes := both(number(1), {"kind": "bool"})

no := both(number(0), {"kind": "bool"})

# one_of is an argument that refers to one of these canonical names.
one_of(names) := both(unknown, {"names": names})
