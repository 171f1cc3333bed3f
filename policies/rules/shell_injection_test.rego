package gate.rules["shell-injection_test"]

import data.gate.mock

id := "shell-injection"

launch(name, args, keywords) := mock.granted("subprocess", mock.call(name, args, keywords))

run(command, keywords) := launch("subprocess.run", [command], keywords)

words(texts) := mock.both(mock.unknown, {"kind": "list", "texts": texts})

test_unknown_text if mock.warns(id, launch("os.system", [mock.unknown], {}), "os.system")

test_unknown_text_by_keyword if mock.warns(id, launch("os.popen", [], {"cmd": mock.unknown}), "os.popen")

test_known_text if mock.allows(id, launch("os.system", [mock.text("ls")], {}))

test_quoted_text if mock.allows(id, launch("os.system", [mock.both(mock.unknown, {"quoted": true})], {}))

test_shell_true if mock.warns(id, run(mock.unknown, {"shell": mock.yes}), "subprocess.run")

test_shell_unknown if mock.warns(id, run(mock.unknown, {"shell": mock.unknown}), "subprocess.run")

test_shell_false if mock.allows(id, run(mock.unknown, {"shell": mock.no}))

test_no_shell if mock.allows(id, run(mock.unknown, {}))

test_a_shell_as_the_program if mock.warns(id, run(words(["/bin/sh", "-c", "ls *"]), {}), "subprocess.run")

test_unknown_text_as_a_shells_parameter if mock.allows(id, run(words(["sh", "-c", "ls \"$0\"", "*"]), {}))

test_another_program_with_that_option if mock.allows(id, run(words(["wc", "-c", "*"]), {}))

test_without_the_grant_it_is_another_rules if mock.allows(id, mock.call("os.system", [mock.unknown], {}))

test_a_shell_with_other_options if mock.warns(id, run(words(["bash", "-e", "-c", "*"]), {}), "subprocess.run")

spawn(program) := launch("asyncio.create_subprocess_exec", [mock.text(program), mock.text("-c"), mock.unknown], {})

test_a_shell_started_by_asyncio if mock.warns(id, spawn("sh"), "asyncio.create_subprocess_exec")

test_another_program_started_by_asyncio if mock.allows(id, spawn("wc"))
