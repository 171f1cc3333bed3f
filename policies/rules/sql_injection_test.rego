package gate.rules["sql-injection_test"]

import data.gate.mock

id := "sql-injection"

executed(template) := mock.method("execute", [mock.built(template)], {})

test_in_a_string if mock.warns(id, executed("SELECT a FROM t WHERE b LIKE 'x%{?}'"), "query")

test_between_strings if mock.allows(id, executed("SELECT 'a', {?} FROM t WHERE b = 'c'"))

test_a_value if mock.warns(id, executed("UPDATE t SET a = {?}"), "query")

test_a_table if mock.allows(id, executed("SELECT * FROM {?} WHERE a = ?"))
