# METADATA
# title: Writing outside the workspace
# description: >-
#   The sandbox allows writes only in the workspace and /tmp, so this would fail there and change the
#   machine elsewhere. Under project, only a shell's start-up files and the system's files count.
# custom:
#   level: warn
#   help: >-
#     Write to a relative path, or to a folder from tempfile.
#   bad: |
#     open("/opt/report.txt", "w")
#   good: |
#     open("report.txt", "w")
package gate.rules["outside-workspace"]

import data.gate.lib

scratch := `^/(tmp|dev/(fd|full|null|shm|stderr|stdout|tty|zero)|proc/self/fd)(/|$)`

startup_files := concat("", [
	`^(~|/root|/(home|Users)/[^/]+)/`,
	`\.(bash_(login|profile)|(ba|c|k|tc|z)shrc|z?profile|zshenv|config/fish/config\.fish|gitconfig)$`,
])

system_files := `^/(System|bin|boot|etc|lib|lib64|proc/sys|sbin|sys|usr/(local/)?(bin|lib|sbin|share)|var/spool/cron)/`

warn contains lib.file_finding(file, "changes %s, which is outside the workspace") if {
	some file in changes
	not only_sets_mode(file)
}

changes contains file if {
	some root in ["absolute", "home", "parent"]
	some file in input.files[root]
	file.access in {"delete", "write"}
	not regex.match(scratch, file.path)
	not lib.is_in_workspace(file.path)
	matters(file)
}

written contains file.path if {
	some file in changes
	not endswith(file.name, ".chmod")
}

# The write that this follows is reported already.
only_sets_mode(file) if {
	endswith(file.name, ".chmod")
	file.path in written
}

matters(_) if not lib.is_project

matters(file) if regex.match(startup_files, file.path)

matters(file) if {
	file.access == "write"
	regex.match(system_files, file.path)
	not regex.match(`\.(makedirs|mkdir)$`, file.name)
}
