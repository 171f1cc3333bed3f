package gate

# What the analysis must follow, gathered from the rules so that nothing is listed twice.
vocabulary := {
	"guarded": union({
		data.gate.rules["container-escape"].modules,
		data.gate.rules["container-escape"].names,
		data.gate.rules["dynamic-code"].evaluators,
		data.gate.rules["dynamic-code"].names,
		data.gate.rules["dynamic-import"].importers,
		data.gate.rules["dynamic-import"].names,
		data.gate.rules["environment-secrets"].names,
		data.gate.rules["interpreter-escape"].names,
		data.gate.rules["limit-tampering"].names,
		data.gate.rules["local-ipc"].names,
		data.gate.rules["local-ipc"].shared_memory,
		data.gate.rules["native-code"].modules,
		data.gate.rules["native-code"].names,
		data.gate.rules["parent-process"].names,
		data.gate.rules["process-fork"].names,
		data.gate.rules["process-signal"].names,
		data.gate.rules["process-spawn"].modules,
		data.gate.rules["process-spawn"].names,
		data.gate.rules["shell-injection"].launchers,
		data.gate.rules["unsafe-deserialization"].names,
		data.gate.rules["unsafe-deserialization"].yaml_loaders,
		data.gate.rules.concurrency.names,
		data.gate.clients.names,
	}),
	"modules": data.gate.rules["dynamic-attribute"].modules,
	# A module whose name other packages also use for something of their own, such as sh or signal, does not belong here.
	"reexported": {
		"bltns", "builtins", "cffi", "ctypes", "gc", "importlib", "marshal", "multiprocessing", "operator", "os",
		"pathlib", "pexpect", "pickle", "plumbum", "posix", "posixpath", "pty", "runpy", "shutil", "socket",
		"subprocess", "sys", "tempfile", "threading", "_interpreters", "_posixsubprocess",
	},
	"ubiquitous": {"builtins", "os", "sys"},
	"paths": {
		"environment": data.gate.rules["environment-secrets"].paths,
		"kernel-hatch": data.gate.rules["container-escape"].kernel_paths,
		"process-list": data.gate.rules["parent-process"].paths,
		"runtime-socket": data.gate.rules["container-escape"].paths,
		"sensitive": data.gate.rules["sensitive-path"].paths,
	},
	"sources": data.gate.rules["secret-exfiltration"].sources,
	"inputs": inputs,
	"sinks": data.gate.clients.names,
	"connections": data.gate.clients.connections,
	"texts": data.gate.rules["hard-coded-secret"].texts,
}

# Where the text comes from that a program's user chooses.
inputs := {
	"argparse.ArgumentParser.parse_args", "bottle.request", "builtins.input", "flask.request", "quart.request",
	"streamlit.chat_input", "streamlit.text_area", "streamlit.text_input", "sys.argv", "sys.stdin",
}
