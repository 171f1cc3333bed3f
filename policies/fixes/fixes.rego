# METADATA
# description: >-
#   Calls that `gate check --fix` rewrites. Each member of `fixes` has the `rule` it concerns, a `message`, a `note`
#   on how behaviour narrows, and a `rewrite` of the call at `rewrite.at`. With `needs_finding`, it applies only
#   where that rule has a finding, so that a waiver or a lowered level keeps the code as it is.
package gate.fixes

import data.gate.lib

fixes contains literal_eval({"at": call.at, "text": object.get(call.args[0], "text", null)}) if {
	some call in input.calls["builtins.eval"]
	is_plain(call, 1)
	may_be_data(call.args[0])
}

fixes contains fix if {
	some name, safe in yaml_loaders
	some call in input.calls[name]
	call.direct
	not call.spread
	has_stock_loader(call)
	fix := {
		"rule": "unsafe-deserialization",
		"needs_finding": true,
		"message": sprintf("replaced %s with %s", [name, safe]),
		"note": "YAML that uses Python tags, such as !!python/tuple, now raises an error",
		"rewrite": {"at": call.at, "function": safe},
	}
}

fixes contains fix if {
	some call in input.calls["builtins.getattr"]
	is_plain(call, 2)
	is_spelt_text(call.args[1])
	fix := {
		"rule": "dynamic-attribute",
		"message": "replaced getattr with plain attribute access",
		"rewrite": {"at": call.at, "attribute": call.args[1].text},
	}
}

fixes contains fix if {
	some call in input.calls["builtins.__import__"]
	is_plain(call, 1)
	is_spelt_text(call.args[0])
	fix := {
		"rule": "dynamic-import",
		"message": "replaced __import__ with an import statement",
		"note": "the module gets a name, and is imported before the rest of the statement runs",
		"rewrite": {"at": call.at, "module": call.args[0].text},
	}
}

literal_eval(rewrite) := {
	"rule": "dynamic-code",
	"needs_finding": true,
	"message": "replaced eval with ast.literal_eval",
	"note": "only literals are evaluated now; text with names, calls or arithmetic raises ValueError",
	"rewrite": object.union(rewrite, {"function": "ast.literal_eval", "literal": true}),
}

yaml_loaders := {"yaml.load": "yaml.safe_load", "yaml.load_all": "yaml.safe_load_all"}

# A loader of the user's own knows tags that safe_load does not.
stock_loaders := {
	"yaml.CFullLoader", "yaml.CLoader", "yaml.CUnsafeLoader", "yaml.FullLoader", "yaml.Loader", "yaml.UnsafeLoader",
	"yaml.loader.FullLoader", "yaml.loader.Loader", "yaml.loader.UnsafeLoader",
}

has_stock_loader(call) if {
	count(call.args) + count(call.keywords) == 1
	lib.argument(call, 0, "stream")
}

has_stock_loader(call) if {
	count(call.args) + count(call.keywords) == 2
	call.args[0]
	loaders := lib.argument(call, 1, "Loader").names
	loaders != []
	every loader in loaders {
		loader in stock_loaders
	}
}

is_plain(call, arguments) if {
	call.direct
	not call.spread
	count(call.args) == arguments
	count(call.keywords) == 0
}

is_spelt_text(argument) if {
	argument.literal
	argument.kind == "text"
}

may_be_data(argument) if {
	argument.kind == "text"
	argument.text
}

# Text that is known in part was put together as code, and what compile returns is code too.
may_be_data(argument) if {
	not input.calls["builtins.compile"]
	argument.kind in {"name", "object", "text", "unknown"}
	every text in argument.texts {
		text == "*"
	}
}
