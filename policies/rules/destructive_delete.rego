# METADATA
# title: Deleting the root, the home or a system folder
# description: >-
#   What is deleted there cannot be had back, and other programs depend on it.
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

deny contains lib.file_finding(file, "deletes %s") if {
	some root in ["absolute", "home"]
	some file in input.files[root]
	file.access == "delete"
	regex.match(concat("|", [whole_folders, system_files]), file.path)
	not lib.is_in_workspace(file.path)
}
