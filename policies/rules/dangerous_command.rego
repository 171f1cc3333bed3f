# METADATA
# title: Command that does lasting harm
# description: >-
#   A forced push, a hard reset or a wiped disk cannot be undone. Writing to a device and running a download are
#   denied; the rest warns.
# custom:
#   level: warn
#   flags: --allow subprocess
#   supersedes: [outside-workspace, sensitive-path]
#   help: >-
#     Use a form that keeps what is there, or leave this step to a person.
#   bad: |
#     import subprocess
#     subprocess.run(["git", "push", "--force"])
#   good: |
#     import subprocess
#     subprocess.run(["git", "push", "--force-with-lease"])
package gate.rules["dangerous-command"]

import data.gate.lib

downloaders := {"curl", "fetch", "wget"}

interpreters := {
	".", "ash", "bash", "dash", "eval", "fish", "ksh", "sh", "source", "zsh",
	"node", "perl", "php", "python", "ruby",
}

formatters := {"blkdiscard", "mke2fs", "mkfs", "mkswap", "shred", "wipefs"} | {concat(".", ["mkfs", kind]) |
	some kind in ["btrfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "fat", "msdos", "ntfs", "vfat", "xfs"]
}

# For each program, the words that together make it destroy something, and what that is.
destroyers := {
	"aws": [[{"s3", "rm", "--recursive"}, "a bucket's objects"], [{"s3", "rb", "--force"}, "a bucket"]],
	"crontab": [[{"-r"}, "all of the user's scheduled jobs"]],
	"docker": [[{"system", "prune", "--volumes"}, "data volumes"], [{"volume", "prune"}, "data volumes"]],
	"dropdb": [[set(), "a database"]],
	"kubectl": [[{"delete", "namespace"}, "a namespace"], [{"delete", "--all"}, "every resource of a kind"]],
	"redis-cli": [[{"flushall"}, "every key"], [{"flushdb"}, "every key"]],
	"terraform": [[{"destroy", "-auto-approve"}, "all managed infrastructure"]],
}

# GitPython's spellings, each with the options or keywords that make it harmful.
library_calls := {
	"git.Repo.git.clean": ["clean -f", {"-df", "-f", "-fd", "-fdx", "-xdf", "force"}],
	"git.Repo.git.push": ["push --force", {"--force", "-f", "force"}],
	"git.Repo.git.reset": ["reset --hard", {"--hard", "hard"}],
}

deny contains finding(command, "runs a download that nobody has read", help) if {
	some program in interpreters
	some command in input.commands[program]
	runs_download(command)
	help := "Download a fixed version, check its digest, and run it only then; or use a package."
}

deny contains finding(command, "overwrites a device", "Write to an image file, and leave devices to a person.") if {
	some command in input.commands.dd
	some word in command.args
	startswith(word, "of=")
	is_device(trim_prefix(word, "of="))
}

deny contains finding(command, "erases a device", "Work on an image file, and leave devices to a person.") if {
	some program in formatters
	some command in input.commands[program]
	some word in command.args
	is_device(word)
}

warn contains finding(command, "push --force replaces the remote's history", "Use --force-with-lease.") if {
	some command in input.commands.git
	git_verb(command) == "push"
	forces_push(command)
	not lib.has_option(command, "n", "--dry-run")
}

warn contains finding(command, "reset --hard discards uncommitted work", "Use git stash, or reset --keep.") if {
	some command in input.commands.git
	git_verb(command) == "reset"
	"--hard" in command.args
}

warn contains finding(command, "clean -f deletes untracked files", "Use git stash -u, or delete files by name.") if {
	some command in input.commands.git
	git_verb(command) == "clean"
	lib.has_option(command, "f", "--force")
	not lib.has_option(command, "n", "--dry-run")
}

warn contains {"message": sprintf("git %s loses work for good", [form[0]]), "at": call.at} if {
	some name, form in library_calls
	some call in input.calls[name]
	given := {argument.text | some argument in call.args} | {key | some key, value in call.keywords; value.number == 1}
	given & form[1] != set()
}

warn contains finding(command, "lets every user change a whole tree", "Give the owner or a group what it needs.") if {
	some command in input.commands.chmod
	lib.has_option(command, "R", "--recursive")
	regex.match(`^[0-7]?[0-7]{2}[2367]$|(^|,)[ug]*[ao][ugo]*[+=][rxX]*w`, lib.operands(command, set())[0])
}

warn contains finding(command, sprintf("deletes from the root if %s is not set", [variable]), help) if {
	some command in input.commands.rm
	command.shell
	some word in command.args
	some [_, variable] in regex.find_all_string_submatch_n(`^\$\{(\w+)\}/`, word, 1)
	is_recursive(command)
	help := sprintf("Write ${%s:?}, which fails instead, or use shutil.rmtree.", [variable])
}

warn contains {"message": sprintf("%s destroys %s", [program, what]), "at": command.at} if {
	some program, forms in destroyers
	some command in input.commands[program]
	some [words, what] in forms
	given := {lower(word) | some word in command.args}
	words - given == set()
	given & {"--dry-run", "--dryrun", "--help"} == set()
}

finding(command, what, help) := {"message": concat(" ", [command.program, what]), "help": help, "at": command.at}

is_device(path) if {
	startswith(path, "/dev/")
	not regex.match(`^/dev/(fd/|full|null|shm/|std|tty|u?random|zero)`, path)
}

is_recursive(command) if lib.has_option(command, "r", "--recursive")

is_recursive(command) if lib.has_option(command, "R", "--recursive")

git_verb(command) := lib.operands(command, {"-C", "-c", "--git-dir", "--work-tree"})[0]

forces_push(command) if lib.has_option(command, "f", "--force")

forces_push(command) if {
	some word in command.args
	startswith(word, "+")
}

runs_download(command) if {
	reads_script_from_input(command)
	some program in command.piped
	program in downloaders
}

runs_download(command) if {
	some program in downloaders
	lib.operands(command, set())[0] == sprintf("$(%s)", [program])
}

# As in: curl -o setup.sh URL && sh setup.sh
runs_download(command) if {
	script := base_name(lib.operands(command, set())[0])
	script != "*"
	not is_verified(command.at)
	some program in downloaders
	some download in input.commands[program]
	download.at == command.at
	script in {base_name(word) | some word in download.args}
}

# The download is made by an earlier call, whose output is this one's input.
runs_download(command) if {
	reads_script_from_input(command)
	some name in ["subprocess.Popen", "subprocess.check_call", "subprocess.check_output", "subprocess.run"]
	some call in input.calls[name]
	call.at == command.at
	some keyword in ["input", "stdin"]
	is_download(concat(" ", array.concat(call.keywords[keyword].names, call.keywords[keyword].makers)))
}

is_download(origin) if regex.match(`^(httpx|requests|urllib)\.`, origin)

is_download(origin) if {
	startswith(origin, "subprocess.")
	some program in downloaders
	input.commands[program]
}

is_verified(at) if {
	some program in ["cosign", "gpg", "sha256sum", "sha512sum", "shasum"]
	some command in input.commands[program]
	command.at == at
}

reads_script_from_input(command) if lib.operands(command, set()) == []

reads_script_from_input(command) if command.args[0] in {"-", "/dev/stdin"}

reads_script_from_input(command) if {
	endswith(command.program, "sh")
	regex.match(`^-[a-z]*s`, command.args[0])
}

base_name(word) := regex.replace(word, `^.*/`, "")
