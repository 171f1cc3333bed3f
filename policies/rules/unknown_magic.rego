# METADATA
# title: Magic, cell or fence that gate cannot read
# description: >-
#   A magic can run anything, and gate cannot say what this one does. Nor can it judge a cell in another
#   language, or a Markdown fence that is for a shell, or has no label, and is not Python.
# custom:
#   level: warn
#   file: a.ipynb
#   help: >-
#     Write the step in plain Python, or waive the finding once you have checked what the magic does.
#   bad: |
#     %deploy now
#   good: |
#     %matplotlib inline
package gate.rules["unknown-magic"]

harmless := {
	"?", "autoawait", "aimport", "autocall", "automagic", "autoreload", "autosave", "bookmark", "cd", "clear",
	"colors", "config", "dhist", "dirs", "doctest_mode", "env", "gui", "hist", "history", "html", "HTML",
	"javascript", "js", "latex", "load_ext", "logoff", "logon", "logstart", "logstate", "logstop", "lsmagic",
	"magic", "markdown", "matplotlib", "page", "pdb", "pdef", "pdoc", "pfile", "pinfo", "pinfo2", "popd",
	"pprint", "precision", "psearch", "psource", "pushd", "pwd", "pycat", "pylab", "quickref", "reload_ext",
	"reset", "reset_selective", "set_env", "svg", "tb", "time", "timeit", "unload_ext", "who", "who_ls", "whos",
	"writefile", "file", "xdel", "xmode", "capture", "prun", "debug",
	"tensorflow_version", "watermark",
}

warn contains {"message": sprintf("gate does not know what the magic %%%s does", [name]), "at": magic.at} if {
	some name, magics in input.magics
	not name in harmless
	not name in {"kernel", "unread"}
	not name in data.gate.rules["process-spawn"].magics
	not name in data.gate.rules["dynamic-code"].magics
	some magic in magics
	not magic.python
}

warn contains {"message": message, "at": magic.at} if {
	some magic in input.magics.kernel
	message := sprintf("the notebook's kernel runs %s, which gate does not read", [magic.argument])
}

warn contains {"message": message, "at": magic.at, "help": "Read it yourself before anything runs it."} if {
	some magic in input.magics.unread
	block := trim_space(concat(" ", [magic.argument, "block"]))
	message := sprintf("this %s is not Python, so gate did not read it", [block])
}
