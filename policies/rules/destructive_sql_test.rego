package gate.rules["destructive-sql_test"]

import data.gate.mock

id := "destructive-sql"

executed(sql) := mock.method("execute", [mock.text(sql)], {})

test_drop if mock.warns(id, executed("begin; drop  table a"), "DROP")

test_delete if mock.warns(id, executed("DELETE FROM a /* WHERE b */"), "without WHERE")

test_delete_with_where if mock.allows(id, executed("DELETE FROM a WHERE b"))

test_in_memory if {
	mock.allows(id, mock.both(executed("DROP TABLE a"), mock.call("sqlite3.connect", [mock.text(":memory:")], {})))
}

test_in_a_projects_migrations if {
	drop := mock.both(executed("DROP TABLE a"), {"profile": "project"})
	mock.allows(id, mock.both(drop, {"path": "app/migrations.py"}))
	mock.warns(id, mock.both(drop, {"path": "app/emigration.py"}), "DROP")
}
