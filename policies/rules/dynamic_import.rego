# METADATA
# title: Import by an unknown name
# description: >-
#   A module chosen at run time could be any module, subprocess included. A known name counts as a plain
#   import. Under project it is denied if the name comes from input, and warns if it comes straight from a caller.
#   It passes there in a test and below a fixed package.
# custom:
#   level: deny
#   help: >-
#     Use an import statement. To choose between modules, import each and pick from a dict. With
#     --allow dynamic-code, each name is judged when the program imports it.
#   bad: |
#     import importlib
#     importlib.import_module(input())
#   good: |
#     import importlib
#     importlib.import_module("json")
package gate.rules["dynamic-import"]

import data.gate.lib

importers := {
	"builtins.__import__", "importlib.import_module", "pkgutil.resolve_name", "pydoc.locate", "sys.modules",
	"importlib.util.module_from_spec",
}

names := {
	"importlib.util.spec_from_file_location", "importlib._bootstrap", "importlib._bootstrap_external",
	"_frozen_importlib", "_frozen_importlib_external", "importlib.machinery.BuiltinImporter",
	"importlib.machinery.ExtensionFileLoader", "importlib.machinery.SourceFileLoader",
	"importlib.machinery.SourcelessFileLoader", "imp.load_compiled", "imp.load_dynamic", "imp.load_module",
	"imp.load_source", "_imp.create_builtin", "_imp.create_dynamic", "pydoc.importfile", "pydoc.safeimport",
	"zipimport.zipimporter",
}

deny contains finding if {
	not lib.is_project
	some finding in findings
}

deny contains finding if {
	lib.is_project
	some finding in findings
	some name in names_at(finding.at)
	is_chosen_outside(name)
}

warn contains finding if {
	lib.is_project
	not lib.is_test
	some finding in findings
	some name in names_at(finding.at)
	lib.is_supplied(name)
	not is_below_package(name)
}

findings contains lib.finding(use, "%s imports a module whose name is not known until run time") if {
	some name in importers
	not is_granted(name)
	some use in input.dynamic_imports[name]
	not is_from_file(use)
}

findings contains lib.finding(escape, "%s is handed on, so the module that it will give is not known") if {
	some name in (importers - {"sys.modules"})
	not is_granted(name)
	some escape in input.escapes[name]
}

findings contains lib.finding(ref, "%s loads a module that gate cannot see") if {
	some name in names
	not is_granted(name)
	some ref in input.references[name]
	lib.is_use(ref)
}

findings contains lib.finding(call, "%s loads a module that gate cannot see") if some call in input.methods.load_module

# What picks the module: its name, or the path of its file.
names_at(at) := [chooser(call) |
	some importer in ((importers - {"sys.modules"}) | {"importlib.util.spec_from_file_location"})
	some call in input.calls[importer]
	call.at == at
]

chooser(call) := lib.argument(call, 1, "location") if endswith(call.name, "_location")

chooser(call) := lib.argument(call, 0, "name") if not endswith(call.name, "_location")

is_chosen_outside(name) if {
	"outside" in name.sources
	not is_below_package(name)
}

# A fixed package, or a relative name, leaves only the choice among its modules.
is_below_package(name) if {
	every text in name.texts {
		regex.match(`^\w*\.`, text)
	}
}

# gate sees what these import while the program runs.
is_granted(name) if {
	"dynamic-code" in input.grants
	name in {
		"builtins.__import__", "importlib.import_module", "importlib.util.spec_from_file_location",
		"pkgutil.resolve_name", "pydoc.locate",
	}
}

# The call that made the spec is reported already.
is_from_file(use) if {
	use.name == "importlib.util.module_from_spec"
	input.references["importlib.util.spec_from_file_location"]
}
