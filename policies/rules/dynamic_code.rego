# METADATA
# title: Code run from text
# description: >-
#   Text that is run as code hides what it does from every other rule. Known text is analysed as part of the
#   program, and then this rule only warns.
# custom:
#   level: deny
#   help: >-
#     Write the code out directly. To read data, use ast.literal_eval or json.loads; to choose a function, use
#     a dict. With --allow dynamic-code, each text is judged when the program runs it.
#   bad: |
#     eval(input())
#   good: |
#     import ast
#     ast.literal_eval(input())
package gate.rules["dynamic-code"]

import data.gate.lib

# The analyzer reports what each of these is given.
evaluators := {
	"builtins.compile", "builtins.eval", "builtins.exec", "timeit.Timer", "timeit.repeat", "timeit.timeit",
	"cProfile.run", "cProfile.runctx", "profile.run", "profile.runctx", "pdb.run", "pdb.runctx", "pdb.runeval",
}

names := {
	"code.InteractiveConsole", "code.InteractiveInterpreter", "code.compile_command", "code.interact",
	"codeop.CommandCompiler", "codeop.Compile", "codeop.compile_command", "runpy.run_module", "runpy.run_path",
	"cProfile.Profile.run", "cProfile.Profile.runctx", "profile.Profile.run",
	"profile.Profile.runctx", "trace.Trace.run", "trace.Trace.runctx", "bdb.Bdb.run", "bdb.Bdb.runctx",
	"bdb.Bdb.runeval", "pdb.Pdb.run", "pdb.Pdb.runctx", "pdb.Pdb.runeval", "doctest.run_docstring_examples",
	"doctest.testfile", "IPython.get_ipython.ev", "IPython.get_ipython.ex", "IPython.get_ipython.magic",
	"IPython.get_ipython.run_cell", "IPython.get_ipython.run_cell_magic", "IPython.get_ipython.run_line_magic",
	"_testcapi.run_in_subinterp", "_xxsubinterpreters", "_interpreters", "concurrent.interpreters.create",
}

magics := {"edit", "load", "loadpy", "macro", "rerun", "run"}

deny contains lib.finding(evaluation, "%s runs code that is not known until run time") if {
	not "dynamic-code" in input.grants
	some name in evaluators
	some evaluation in input.evaluations[name]
	not evaluation.known
}

deny contains lib.finding(escape, "%s is handed on, so the code that it will run is not known") if {
	not "dynamic-code" in input.grants
	some name in evaluators
	some escape in input.escapes[name]
}

deny contains lib.finding(ref, "%s is kept as a value, so the code that it will run is not known") if {
	not "dynamic-code" in input.grants
	some name in evaluators
	some ref in input.references[name]
	ref.use in {"alias", "type", "value"}
	not input.evaluations[name]
	not input.escapes[name]
}

deny contains lib.finding(ref, "%s runs code that gate cannot see") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

deny contains lib.finding(call, "%s makes a function from raw code") if {
	some name in ["types.CodeType", "types.FunctionType"]
	some call in input.calls[name]
}

deny contains lib.finding(magic, "the magic %%%s runs code that gate cannot see") if {
	some name in magics
	some magic in input.magics[name]
}

warn contains lib.finding(evaluation, "%s runs known text, which was checked as part of the program") if {
	not "dynamic-code" in input.grants
	some name in evaluators
	some evaluation in input.evaluations[name]
	evaluation.known
	not evaluation.at in unknown_places
}

unknown_places contains evaluation.at if {
	some name in evaluators
	some evaluation in input.evaluations[name]
	not evaluation.known
}
