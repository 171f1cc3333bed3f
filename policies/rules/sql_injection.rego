# METADATA
# title: Outside text built into a query
# description: >-
#   A quote in the text ends the value, and the rest is run as SQL. Unknown text counts where a value
#   stands. Elsewhere, as for a table's name, it counts if it comes from input, a web request or straight from a caller.
# custom:
#   level: warn
#   help: >-
#     Pass values as parameters, as in execute("... WHERE name = ?", [name]). Pick names from a fixed list.
#   bad: |
#     def find(db, name):
#         return db.execute(f"SELECT * FROM users WHERE name = '{name}'")
#   good: |
#     def find(db, name):
#         return db.execute("SELECT * FROM users WHERE name = ?", [name])
package gate.rules["sql-injection"]

import data.gate.lib

sql := concat("", [
	`(?is)^[\s(]*(select\s.*\bfrom\b|(insert|replace)\s.*\binto\b|update\s.*\bset\b|delete\s+from\b`,
	`|with\s.*\bselect\b|(alter|create|drop|truncate)\s)`,
])

# A prompt may start with "Select" too.
sentence := `^([^-]|-[^-])*[^\d-]\.\s*$|^\s*[A-Z][a-z]+ (an|the) [a-z]+ `

# An unknown part inside a string, after a comparison, or in a list of values.
in_string := `^[^']*('[^']*'[^']*)*'[^']*\{\?\}`

as_value := concat("", [
	`(?i)([=<>]|\b(like|between)\s|\bin\s*\(|\bvalues\s*\([^()]*,)\s*["%]*\{\?\}`,
	`|\bvalues\s*\(\s*"?\{\?\}"?\s*,`,
])

warn contains {"message": "text that is not known until run time is built into this query", "at": query.at} if {
	not lib.is_project_test
	some query in lib.queries
	some template in query.value.templates
	regex.match(sql, template)
	not regex.match(sentence, template)
	is_exposed(template, query.value.sources)
}

is_exposed(template, _) if regex.match(in_string, template)

is_exposed(template, _) if regex.match(as_value, template)

is_exposed(_, sources) if "outside" in sources

is_exposed(template, sources) if {
	regex.match(`(?i)order\s+by\s+\{\?\}`, template)
	true in {"parameter" in sources, strings.count(template, "{?}") == 1}
}

# A caller's number is ordinary after LIMIT.
is_exposed(template, sources) if {
	"parameter" in sources
	strings.count(template, "{?}") == 1
	not regex.match(`(?i)(limit|offset)\s+\{\?\}|^\s*(alter|create|drop|truncate)`, template)
}
