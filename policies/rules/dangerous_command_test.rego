package gate.rules["dangerous-command_test"]

import data.gate.mock

id := "dangerous-command"

test_a_forced_push if mock.warns(id, mock.command("git", ["-C", "repo", "push", "-uf"]), "--force")

test_a_folder_named_push if mock.allows(id, mock.command("git", ["-C", "push", "add", "-f"]))

test_a_device if mock.denies(id, mock.command("dd", ["of=/dev/sda"]), "device")

test_the_null_device if mock.allows(id, mock.command("dd", ["of=/dev/null"]))

test_a_substituted_download if mock.denies(id, mock.command("sh", ["-c", "$(curl)"]), "download")

test_a_download_as_a_scripts_argument if mock.allows(id, mock.command("sh", ["show.sh", "$(curl)"]))

test_an_unset_variable if mock.warns(id, mock.command("rm", ["-rf", "${OUT}/*"]), "OUT")
