package gate.rules["process-spawn_test"]

import data.gate.mock

id := "process-spawn"

with_import(facts) := mock.both(mock.imported("subprocess", []), facts)

test_a_function_of_os if mock.denies(id, mock.reference("os.system", "call"), "os.system")

test_another_function_of_os if mock.allows(id, mock.reference("os.getcwd", "call"))

test_an_import_alone if mock.denies(id, mock.imported("pty", []), "importing pty")

test_an_import_and_its_use_are_one_finding if {
	mock.denies(id, with_import(mock.reference("subprocess.run", "call")), "subprocess.run")
}

test_a_constant_is_no_use if {
	mock.denies(id, with_import(mock.reference("subprocess.PIPE", "value")), "importing subprocess")
}

test_a_module_that_was_never_imported if mock.denies(id, mock.assumed("subprocess.run"), "subprocess.run")

test_an_undefined_variable_named_sh if mock.allows(id, mock.assumed("sh.cell"))

test_an_event_loops_method if mock.denies(id, mock.named("methods", "subprocess_exec"), "subprocess_exec")

test_a_shell_escape if mock.denies(id, mock.named("magics", "!"), "starts another program")

test_a_harmless_magic if mock.allows(id, mock.named("magics", "matplotlib"))

test_the_grant_lifts_each if {
	every facts in [
		mock.reference("os.system", "call"),
		mock.reference("subprocess.run", "call"),
		mock.imported("pty", []),
		mock.named("methods", "subprocess_exec"),
		mock.named("magics", "!"),
	] {
		mock.allows(id, mock.granted("subprocess", facts))
	}
}
