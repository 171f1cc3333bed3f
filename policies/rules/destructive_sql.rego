# METADATA
# title: SQL that destroys data
# description: >-
#   DROP, TRUNCATE, and DELETE without WHERE lose every row. They pass on a temporary table, and in a file whose
#   only databases are in memory.
# custom:
#   level: warn
#   help: >-
#     Add a WHERE clause, or use CREATE TABLE IF NOT EXISTS. Leave dropping to a reviewed migration.
#   bad: |
#     def reset(db):
#         db.execute("DELETE FROM orders")
#   good: |
#     def reset(db):
#         db.execute("DELETE FROM orders WHERE draft")
package gate.rules["destructive-sql"]

import data.gate.lib

# A statement that ends in an unknown part may go on with WHERE.
harms := {
	`^DROP (DATABASE|SCHEMA|TABLE) `: "DROP destroys all the data in it",
	`^ALTER TABLE \S+ DROP COLUMN `: "DROP COLUMN destroys the column's data",
	`^TRUNCATE \S`: "TRUNCATE deletes every row",
	`^DELETE FROM (\*|\S*[^\s*])( RETURNING .*)?$`: "DELETE without WHERE deletes every row",
}

creates_temporary := `^CREATE (?:OR REPLACE )?TEMP(?:ORARY)? TABLE (?:IF NOT EXISTS )?([^\s(*]+)[ (]`

openers := {
	"aiosqlite.connect", "duckdb.connect", "sqlalchemy.create_engine", "sqlalchemy.ext.asyncio.create_async_engine",
	"sqlite3.connect", "sqlmodel.create_engine",
}

clients := {"duckdb", "mariadb", "mysql", "psql", "sqlite3"}

warn contains {"message": message, "at": query.at} if {
	not is_in_memory
	not is_expected
	some query in lib.queries
	some text in query.value.texts
	some message in harms_of(text)
}

warn contains {"message": message, "at": command.at} if {
	not is_expected
	some program in clients
	some command in input.commands[program]
	some text in array.concat(command.args, [object.get(command, "stdin", "")])
	some message in harms_of(text)
}

# One finding is enough for a script of many statements.
harms_of(text) := array.slice(messages, 0, 1) if {
	regex.match(`(?i)delete|drop|truncate`, text)
	messages := [message |
		some statement in lib.statements(text)
		not regex.match(`\b(PG_)?TE?MP[._]|_TE?MP\b`, statement)
		some harm, message in harms
		regex.match(harm, statement)
		not hits_temporary(statement)
	]
}

hits_temporary(statement) if {
	harmed := `^(?:DROP TABLE(?: IF EXISTS)?|TRUNCATE(?: TABLE)?|DELETE FROM) (\S+)$`
	regex.find_all_string_submatch_n(harmed, statement, 1)[0][1] in temporary_tables
}

temporary_tables contains match[1] if {
	some query in lib.queries
	some text in query.value.texts
	some statement in lib.statements(text)
	some match in regex.find_all_string_submatch_n(creates_temporary, statement, 1)
}

databases contains is_memory(call) if {
	some name in openers
	some call in input.calls[name]
}

default is_memory(_) := false

is_memory(call) if regex.match(`:memory:|mode=memory|^sqlite(\+\w+)?://$`, lib.argument(call, 0, "database").text)

is_memory(call) if {
	call.name == "duckdb.connect"
	count(call.args) + count(call.keywords) == 0
}

is_in_memory if {
	databases == {true}
	not input.connections.connect
}

is_expected if lib.is_project_test

is_expected if {
	lib.is_project
	some module in ["alembic", "django.db.migrations"]
	input.references[module]
}

is_expected if {
	lib.is_project
	regex.match(`(^|[/\\])migrations?\.py$`, input.path)
}
