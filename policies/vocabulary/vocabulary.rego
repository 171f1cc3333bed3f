package gate

import data.gate.rules

vocabulary := {
	"guarded": union({
		rules["container-escape"].modules,
		rules["container-escape"].names,
		rules["dynamic-code"].evaluators,
		rules["dynamic-code"].names,
		rules["dynamic-import"].importers,
		rules["dynamic-import"].names,
		rules["environment-secrets"].names,
		rules["interpreter-escape"].names,
		rules["limit-tampering"].names,
		rules["local-ipc"].names,
		rules["local-ipc"].shared_memory,
		rules["native-code"].modules,
		rules["native-code"].names,
		rules["parent-process"].names,
		rules["process-fork"].names,
		rules["process-signal"].names,
		rules["process-spawn"].modules,
		rules["process-spawn"].names,
		rules["shell-injection"].launchers,
		rules["unsafe-deserialization"].names,
		rules["unsafe-deserialization"].yaml_loaders,
		rules.concurrency.names,
		rules.network.names,
	}),
	"modules": rules["dynamic-attribute"].modules,
	"paths": {
		"environment": rules["environment-secrets"].paths,
		"kernel-hatch": rules["container-escape"].kernel_paths,
		"process-list": rules["parent-process"].paths,
		"runtime-socket": rules["container-escape"].paths,
		"sensitive": rules["sensitive-path"].paths,
	},
	"sources": rules["secret-exfiltration"].sources,
	"sinks": rules.network.names,
}
