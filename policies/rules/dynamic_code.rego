# METADATA
# title: Code run from text
# description: >-
#   Text that is run as code hides what it does from every other rule. Known text is analysed as part of the
#   program, and then this rule only warns. So it does of unknown text that a library evaluates, such as a formula or a
#   template, and of trust_remote_code.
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

# These evaluate their first argument.
formulas := {
	"numexpr.evaluate", "pandas.eval", "sympy.parse_expr", "sympy.parsing.sympy_parser.parse_expr",
	"sympy.sympify",
}

templates := {
	"django.template.Template", "flask.render_template_string", "flask.stream_template_string",
	"jinja2.Environment.from_string", "jinja2.Template", "mako.template.Template", "quart.render_template_string",
}

# These do so only if it is text.
converters := {"sympy.N", "sympy.S", "sympy.diff", "sympy.integrate", "sympy.simplify", "sympy.solve"}

evaluated := "%s evaluates text that is not known until run time"

magics := {"edit", "load", "loadpy", "macro", "rerun", "run"}

deny contains lib.finding(evaluation, "%s runs code that is not known until run time") if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in evaluators
	some evaluation in input.evaluations[name]
	not evaluation.known
}

deny contains lib.finding(escape, "%s is handed on, so the code that it will run is not known") if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in evaluators
	some escape in input.escapes[name]
}

deny contains lib.finding(ref, "%s is kept as a value, so the code that it will run is not known") if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in evaluators
	some ref in input.references[name]
	ref.use in {"alias", "type", "value"}
	not input.evaluations[name]
	not input.escapes[name]
}

deny contains lib.finding(ref, "%s runs code that gate cannot see") if {
	not lib.is_project
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
	not is_judged_later(name)
}

deny contains lib.finding(call, "%s makes a function from raw code") if {
	not lib.is_project
	some name in ["types.CodeType", "types.FunctionType"]
	some call in input.calls[name]
}

deny contains lib.finding(magic, "the magic %%%s runs code that gate cannot see") if {
	some name in magics
	some magic in input.magics[name]
}

warn contains lib.finding(evaluation, "%s runs known text, which was checked as part of the program") if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in evaluators
	some evaluation in input.evaluations[name]
	evaluation.known
	not evaluation.at in unknown_places
	not is_measurement(name)
}

warn contains lib.finding(ref, "%s runs code that gate cannot see") if {
	lib.is_project
	not lib.is_test
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
	not ref.at in named_places
}

warn contains lib.finding(call, evaluated) if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in formulas
	some call in input.calls[name]
	lib.is_open(call.args[0])
}

# A template from a file or a setting is ordinary.
warn contains lib.finding(call, evaluated) if {
	not "dynamic-code" in input.grants
	not lib.is_project_test
	some name in templates
	some call in input.calls[name]
	lib.is_open(call.args[0])
	is_supplied(call.args[0])
}

warn contains lib.finding(call, evaluated) if {
	not "dynamic-code" in input.grants
	some name in converters
	some call in input.calls[name]
	call.args[0].kind == "text"
	lib.is_open(call.args[0])
}

warn contains {"message": sprintf(evaluated, [concat(".", ["DataFrame", name])]), "at": call.at} if {
	not "dynamic-code" in input.grants
	some name in ["eval", "query"]
	some call in input.methods[name]
	lib.is_open(lib.argument(call, 0, "expr"))
	is_frame(call.receiver)
}

warn contains lib.finding(constant, "%s runs code that comes with the download") if {
	not lib.is_project_test
	some constant in input.constants.trust_remote_code
	constant.value.number == 1
	constant.form in {"entry", "keyword"}
}

# An application runs a module or a magic that it names as it would import one.
named_places contains call.at if {
	some name in ["IPython.get_ipython.run_line_magic", "runpy.run_module"]
	some call in input.calls[name]
	call.args[0].known
}

is_supplied(text) if lib.is_supplied(text)

is_supplied(text) if {
	some template in text.templates
	template != "{?}"
}

is_measurement(name) if {
	lib.is_project
	not startswith(name, "builtins.")
}

is_frame(receiver) if "pandas.DataFrame" in receiver.makers

is_frame(receiver) if {
	receiver.makers == []
	"file" in receiver.sources
	input.imports.pandas
}

is_frame(receiver) if regex.match(`(^|[._])(df\d*|frame|dataframe)($|_)`, receiver.variable)

unknown_places contains evaluation.at if {
	some name in evaluators
	some evaluation in input.evaluations[name]
	not evaluation.known
}

# What the others run is out of the audit hook's sight.
is_judged_later(name) if {
	"dynamic-code" in input.grants
	regex.match(`^(bdb|cProfile|code|codeop|doctest|pdb|profile|runpy|trace)\.`, name)
}
