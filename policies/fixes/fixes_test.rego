package gate.fixes_test

import data.gate.fixes

at := {"line": 1, "column": 1, "end_line": 1, "end_column": 9}

unknown := {"kind": "unknown", "literal": false, "texts": [], "names": []}

spelt(text) := {"kind": "text", "literal": true, "text": text, "texts": [text], "names": []}

loader(name) := {"kind": "name", "literal": false, "texts": [], "names": [name]}

rewrites(name, args) := {object.remove(fix.rewrite, ["at"]) | some fix in found} if {
	call := {"at": at, "direct": true, "spread": false, "args": args, "keywords": {}}
	found := fixes.fixes with input as {"calls": {name: [call]}}
}

test_eval_of_data_is_fixed if {
	rewrites("builtins.eval", [unknown]) == {{"function": "ast.literal_eval", "literal": true, "text": null}}
}

test_eval_with_a_namespace_is_kept if rewrites("builtins.eval", [unknown, unknown]) == set()

test_stock_loader_is_fixed if {
	rewrites("yaml.load", [unknown, loader("yaml.Loader")]) == {{"function": "yaml.safe_load"}}
}

test_own_loader_is_kept if rewrites("yaml.load", [unknown, loader("mine.Loader")]) == set()

test_constant_getattr_is_fixed if rewrites("builtins.getattr", [unknown, spelt("a")]) == {{"attribute": "a"}}

test_unknown_getattr_is_kept if rewrites("builtins.getattr", [unknown, unknown]) == set()

test_constant_import_is_fixed if rewrites("builtins.__import__", [spelt("a")]) == {{"module": "a"}}
