package gate.rules["package-install_test"]

import data.gate.mock

id := "package-install"

test_pip if mock.warns(id, mock.command("pip", ["-q", "install", "rich"]), "pip installs")

test_two_words if mock.warns(id, mock.command("uv", ["pip", "install", "rich"]), "uv installs")

test_a_trial if mock.allows(id, mock.command("pip", ["install", "--dry-run", "rich"]))

test_another_verb if mock.allows(id, mock.command("pip", ["show", "install"]))
