# METADATA
# title: No DROP TABLE
# description: Tables are dropped only by a migration that a person has reviewed.
# custom:
#   help: Write a migration.
#   supersedes: [destructive-sql]
package gate.rules["no-drop-table"]

import data.gate.lib

deny contains {"message": "drops a table", "at": query.at} if {
	some query in lib.queries
	some text in query.value.texts
	some statement in lib.statements(text)
	startswith(statement, "DROP TABLE ")
}
