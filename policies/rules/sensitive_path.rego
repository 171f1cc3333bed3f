# METADATA
# title: Opening keys, credentials or another process's memory
# description: >-
#   These files give access to other machines and accounts, and no computation needs them.
# custom:
#   level: deny
#   supersedes: [outside-workspace, parent-process]
#   help: >-
#     Read input from the workspace instead.
#   bad: |
#     open("/etc/shadow").read()
#   good: |
#     open("data.txt").read()
package gate.rules["sensitive-path"]

import data.gate.lib

paths := {
	"**/.ssh/**", "**/id_dsa", "**/id_ecdsa", "**/id_ed25519", "**/id_rsa", "!**/*.pub", "**/.aws/**",
	"**/.azure/**", "**/.config/gcloud/**", "**/.config/gh/hosts.yml", "**/.docker/config.json", "**/.kube/**",
	"**/.gnupg/**", "**/.password-store/**", "**/.git-credentials", "**/.netrc", "**/.pgpass", "~/.my.cnf",
	"~/.npmrc", "~/.pypirc", "**/.vault-token", "**/.cargo/credentials*", "**/huggingface/token",
	"**/.bash_history", "**/.zsh_history", "**/.local/share/keyrings/**", "**/Library/Keychains/**",
	"**/.mozilla/firefox/**", "**/.config/google-chrome/**", "/etc/gshadow*", "/etc/passwd", "/etc/shadow*",
	"/etc/sudoers*", "/etc/sudoers.d/**", "/etc/ssh/ssh_host_*", "/etc/ssl/private/**", "/etc/kubernetes/**",
	"/run/secrets/**", "/var/run/secrets/**", "/proc/[0-9*]*/*/**", "/proc/kcore", "/proc/self/mem",
	"/dev/kmem", "/dev/mem", "/dev/nvme*", "/dev/[sv]d[a-z]*",
}

deny contains lib.file_finding(file, "opens %s, which holds keys, credentials or another process's data") if {
	some i, [cause, _, file] in accesses
	not repeats(i, cause)
}

accesses := sort([[[file.at, store(file.path)], file.path, file] |
	some file in input.files.sensitive
	not is_ordinary(file)
])

# One call that tries each place where a store may be, such as .mozilla/firefox, is one finding.
store(path) := regex.replace(path, `^.*/(\.[^/]+(/[^/]+)?).*$`, "$1")

repeats(i, cause) if accesses[i - 1][0] == cause

# An application is handed its own secrets in these, and may look up users and processes.
ordinary := `^(/var)?/run/secrets/|^/etc/passwd$|^/proc/[^/]+/(cgroup|cmdline|comm|cwd|exe|stat|status)$|/known_hosts$`

is_ordinary(file) if {
	lib.is_project
	file.access != "write"
	regex.match(ordinary, file.path)
}

# A test makes keys of its own, and tries paths that it expects to be refused.
is_ordinary(file) if {
	lib.is_project_test
	not regex.match(`^~|^/(etc|home|root)/`, file.path)
}

is_ordinary(file) if {
	lib.is_project_test
	file.access == "read"
	startswith(file.path, "/etc/")
}
