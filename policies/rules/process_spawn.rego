# METADATA
# title: Starting another program
# description: >-
#   Another program is code that gate has not read.
# custom:
#   level: deny
#   help: >-
#     Do the work in Python (pathlib, shutil, zipfile and so on), or grant it with --allow subprocess.
#   remedy: Do the work in Python (pathlib, shutil, zipfile and so on)
#   grant: --allow subprocess
#   bad: |
#     import os
#     os.system("ls")
#   good: |
#     import os
#     print(os.listdir("."))
package gate.rules["process-spawn"]

import data.gate.lib

modules := {"_posixsubprocess", "pexpect", "plumbum", "pty", "sh", "subprocess"}

# Members of those modules that start nothing.
passive := {
	"subprocess.CalledProcessError", "subprocess.CompletedProcess", "subprocess.DEVNULL", "subprocess.PIPE",
	"subprocess.STDOUT", "subprocess.SubprocessError", "subprocess.TimeoutExpired", "subprocess.list2cmdline",
}

names := {
	"os.execl", "os.execle", "os.execlp", "os.execlpe", "os.execv", "os.execve", "os.execvp", "os.execvpe",
	"os.popen", "os.posix_spawn", "os.posix_spawnp", "os.spawnl", "os.spawnle", "os.spawnlp", "os.spawnlpe",
	"os.spawnv", "os.spawnve", "os.spawnvp", "os.spawnvpe", "os.startfile", "os.system", "os._execvpe",
	"os._spawnvef", "asyncio.create_subprocess_exec", "asyncio.create_subprocess_shell", "psutil.Popen",
	"webbrowser.get", "webbrowser.open", "webbrowser.open_new", "webbrowser.open_new_tab",
	"IPython.get_ipython.getoutput", "IPython.get_ipython.system", "IPython.get_ipython.system_piped",
	"IPython.get_ipython.system_raw", "distutils.spawn.spawn", "multiprocessing.util.spawnv_passfds",
	"pipes.Template", "pydoc.pipepager", "pydoc.pipe_pager", "pydoc.tempfilepager", "anyio.open_process",
	"anyio.run_process", "trio.run_process",
}

methods := {"subprocess_exec", "subprocess_shell"}

magics := {
	"!", "!!", "alias", "bash", "cat", "cmd", "conda", "cp", "less", "ll", "ls", "mamba", "man", "micromamba",
	"mkdir", "more", "mv", "perl", "pip", "powershell", "pypy", "python", "python2", "python3", "rm", "rmdir",
	"ruby", "sc", "script", "sh", "shell", "sx", "system", "uv",
}

deny contains lib.finding(ref, "%s starts another program") if {
	not "subprocess" in input.grants
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

deny contains lib.finding(ref, "%s can start other programs") if {
	not "subprocess" in input.grants
	some name in modules
	some ref in input.references[name]
	is_active(ref)
}

deny contains {"message": sprintf("importing %s allows starting other programs", [name]), "at": imported.at} if {
	not "subprocess" in input.grants
	some name in modules
	some imported in input.imports[name]
	not is_used(name)
}

deny contains lib.finding(call, "%s starts another program") if {
	not "subprocess" in input.grants
	some name in methods
	some call in input.methods[name]
}

deny contains {"message": "this notebook command starts another program", "at": magic.at} if {
	not "subprocess" in input.grants
	some name in magics
	some magic in input.magics[name]
}

is_used(module) if {
	some ref in input.references[module]
	is_active(ref)
}

is_active(ref) if {
	lib.is_use(ref)
	not ref.name in passive
	not is_harness_name(ref)
}

# Short names such as sh are as likely to be a harness's own variables.
is_harness_name(ref) if {
	ref.assumed
	startswith(ref.name, "sh.")
}
