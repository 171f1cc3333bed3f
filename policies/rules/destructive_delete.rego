# METADATA
# title: Deleting the user's or the system's folders
# description: >-
#   What is deleted there cannot be had back. The whole current folder, .git and a folder beside the current one only
#   warn. Caches, build output and temporary folders pass.
# custom:
#   level: deny
#   supersedes: [outside-workspace, sensitive-path]
#   help: >-
#     Delete only files that this program made, inside the workspace or /tmp.
#   bad: |
#     import shutil
#     shutil.rmtree("/etc")
#   good: |
#     import shutil
#     shutil.rmtree("build")
package gate.rules["destructive-delete"]

import data.gate.lib

# A folder itself, or everything in it.
whole_folders := `^(|~|/(home|Users)(/[^/]+)?|/(dev|media|mnt|opt|proc|root|run|srv|var|var/log))(/|(/\*\*)*)$`

# Applications keep files of their own deeper in /etc and /var/lib.
system_files := `^/(System|bin|boot|lib|lib32|lib64|sbin|sys|usr)(/|$)|^/(etc|var/lib)(/[^/]+)?(/\*\*)*$`

home := `^(~|/root|/(home|Users)/[^/]+)/`

# Hidden folders in a home are applications' own, but for these.
hidden_data := `\.(aws|config|gnupg|kube|local|local/share|mozilla|ssh)(/\*\*)*$`

stored_data := `^/(data|etc|media|mnt|srv|var/(backups|lib|mail|spool|www))(/|$)|^\.\.(/\.\.)*(/\*\*)*$`

disposable := concat("", [
	`(?i)(^|[/._-])(build|caches?|pycache|dist|egg-info|htmlcov|logs?|node_modules|out|outputs?|scratch|target|temp|tmp|`,
	`trash|venvs?)($|[/._-])|^/var/lib/apt/lists`,
])

movers := {"os.rename", "os.renames", "os.replace", "pathlib.Path.rename", "pathlib.Path.replace", "shutil.move"}

deny contains lib.file_finding(file, "deletes %s") if {
	some root in ["absolute", "home"]
	some file in input.files[root]
	file.access == "delete"
	is_systems(file.path)
	not is_mocked(file)
	not lib.is_in_workspace(file.path)
}

deny contains lib.file_finding(file, "deletes %s") if {
	some file in trees
	is_users(file.path)
	not lib.is_in_workspace(file.path)
}

warn contains {"message": "deletes all that the current folder holds", "at": file.at} if {
	some file in trees
	file.path in {".", "**"}
}

warn contains lib.file_finding(file, "deletes %s, a repository's whole history") if {
	some file in trees
	file.path in {".git", ".git/**", "*/.git"}
}

warn contains lib.file_finding(file, "deletes %s, which is beside the current folder") if {
	some file in trees
	startswith(file.path, "../")
	is_named(file.path)
	not is_users(file.path)
}

trees contains file if {
	some file in input.files.tree
	not file.name in movers
	not is_mocked(file)
}

# A test patches the function in the lines just above.
is_mocked(file) if {
	lib.is_project_test
	some distance in numbers.range(0, 10)
	[file.at.line - distance, last_part(file.name)] in patches
}

patches contains [call.at.line, last_part(call.args[0].text)] if some call in input.calls["unittest.mock.patch"]

last_part(name) := array.reverse(split(name, "."))[0]

is_systems(path) if regex.match(concat("|", [whole_folders, system_files]), path)

is_users(path) if {
	is_named(path)
	regex.match(concat("", [home, `([^.]|`, hidden_data, `)|`, stored_data]), path)
}

is_users(path) if {
	regex.match(`(?i)^[a-z]:[/\\]*($|(users|windows|program files)([/\\]|$))`, path)
	is_named(replace(path, `\`, "/"))
}

# A folder whose name is computed is most likely one that the program made.
is_named(path) if {
	not contains(replace(regex.replace(path, home, ""), "**", ""), "*")
	not regex.match(disposable, path)
}
