package gate.lib

query_methods := {
	"exec_driver_sql", "execute", "execute_query", "execute_sql", "executemany", "executescript", "fetch", "fetch_all",
	"fetch_one", "fetchrow", "fetchval", "query", "raw", "sql",
}

query_functions := {
	"django.db.models.expressions.RawSQL", "pandas.read_sql", "pandas.read_sql_query", "polars.read_database",
	"psycopg.sql.SQL", "psycopg2.sql.SQL", "sqlalchemy.sql.text", "sqlalchemy.text", "sqlmodel.text",
}

query_keywords := ["operation", "query", "sql", "statement"]

# queries holds the place and the `value` of each argument that may be SQL for a database.
queries contains {"at": call.at, "value": query_of(call)} if {
	some name in query_methods
	some call in input.methods[name]
}

queries contains {"at": call.at, "value": query_of(call)} if {
	some name in query_functions
	some call in input.calls[name]
}

query_of(call) := array.concat(call.args, [call.keywords[keyword] | some keyword in query_keywords])[0]

# statements splits SQL. Each is in upper case with single spaces, and without comments or the content of strings.
statements(sql) := [trim_space(regex.replace(statement, `\s+`, " ")) |
	some statement in split(upper(regex.replace(sql, `(?s)'[^']*'|--[^\n]*|/\*.*?\*/`, " ")), ";")
]
