# METADATA
# title: Walking the interpreter's internals
# description: >-
#   Class lists, function globals, frames and the garbage collector lead to every loaded module without an
#   import. Reading only a frame's name or line, in the same expression, passes.
#   Under project, only the walk from an object's base class to all others counts.
# custom:
#   level: deny
#   help: >-
#     Import what you need by name, and pass values as arguments.
#   bad: |
#     kinds = ().__class__.__base__.__subclasses__()
#   good: |
#     kind = type(()).__name__
package gate.rules["interpreter-escape"]

import data.gate.lib

attributes := {
	"__builtins__", "__globals__", "__subclasses__", "ag_frame", "cr_frame", "f_back", "f_builtins",
	"f_globals", "f_locals", "gi_frame",
}

names := {
	"gc.get_objects", "gc.get_referents", "gc.get_referrers", "inspect.currentframe", "inspect.getclosurevars",
	"inspect.getinnerframes", "inspect.getouterframes", "inspect.stack", "inspect.trace", "sys._current_frames",
	"sys._getframe", "traceback.walk_stack",
}

deny contains lib.finding(attribute, "%s reaches into the interpreter's internals") if {
	some name in attributes
	some attribute in input.attributes[name]
	not is_continued(attribute.at)
	not only_labels(name, attribute.at)
	matters(attribute)
}

deny contains lib.finding(ref, "%s reaches into the interpreter's internals") if {
	not lib.is_project
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
	not is_continued(ref.at)
	not only_labels(name, ref.at)
}

# The sandbox's driver lives in the same interpreter as the program.
deny contains {"message": "gate_driver is gate's own part of the interpreter", "at": imported.at} if {
	some imported in input.imports.gate_driver
}

only_labels(name, at) if {
	name in {"f_back", "inspect.currentframe", "inspect.stack", "sys._getframe"}
	start(at) in labelled
	not start(at) in opened
}

labelled contains start(attribute.at) if {
	some name in ["co_filename", "co_name", "co_qualname", "f_lineno", "filename", "function", "lineno"]
	some attribute in input.attributes[name]
}

opened contains start(attribute.at) if {
	some name in attributes
	name != "f_back"
	some attribute in input.attributes[name]
}

matters(_) if not lib.is_project

matters(attribute) if {
	not lib.is_test
	some name in ["__base__", "__bases__", "__mro__"]
	some earlier in input.attributes[name]
	start(earlier.at) == start(attribute.at)
}

# A chain such as frame.f_back.f_globals is reported once, as a whole.
is_continued(at) if chain_ends[start(at)] > end(at)

start(at) := [object.get(at, "cell", 0), at.line, at.column]

end(at) := [at.end_line, at.end_column]

# Of the links with one start, the last in order wins. A rule with keys would take OPA quadratic time.
chain_ends := object.union_n([{link[0]: link[1]} | some link in sort(links)])

links := [[start(attribute.at), end(attribute.at)] |
	some name in attributes
	some attribute in input.attributes[name]
]
