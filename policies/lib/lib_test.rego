package gate.lib_test

import data.gate.lib
import data.gate.mock

test_a_finding_names_its_fact_and_stands_where_it_does if {
	lib.finding({"name": "os.kill", "at": mock.at}, "%s signals") == {"message": "os.kill signals", "at": mock.at}
}

test_a_name_is_not_read_as_a_format if lib.finding({"name": "%d", "at": mock.at}, "%s!").message == "%d!"

test_a_builtin_goes_by_its_plain_name if {
	lib.plain("builtins.eval") == "eval"
	lib.plain("six.builtins.eval") == "six.builtins.eval"
}

test_an_undefined_name_is_a_use_only_with_a_member if {
	lib.is_use({"name": "docker", "assumed": false})
	lib.is_use({"name": "docker.from_env", "assumed": true})
	not lib.is_use({"name": "docker", "assumed": true})
}

test_a_name_is_within_itself_and_its_parents if {
	lib.is_within("os", "os")
	lib.is_within("os.path.join", "os")
	not lib.is_within("os", "os.path")
	not lib.is_within("ossaudiodev", "os")
}

test_an_argument_is_found_by_position_or_keyword if {
	call := {"args": ["a.txt"], "keywords": {"mode": "w"}}
	lib.argument(call, 0, "file") == "a.txt"
	lib.argument(call, 1, "mode") == "w"
	not lib.argument(call, 2, "buffering")
}

test_the_workspace_holds_the_paths_below_it if {
	lib.is_in_workspace("/srv/job/a.txt") with input.workspace as "/srv/job"
	not lib.is_in_workspace("/srv/jobs/a.txt") with input.workspace as "/srv/job"
}

test_no_workspace_holds_the_whole_system if {
	not lib.is_in_workspace("/etc") with input.workspace as ""
	not lib.is_in_workspace("/etc") with input.workspace as "/"
}

test_a_cost_crosses_a_limit_alone_or_as_the_first_past_it if {
	lib.crosses({"before": 50, "amount": 11}, 10)
	lib.crosses({"before": 10, "amount": 1}, 10)
	not lib.crosses({"before": 9, "amount": 1}, 10)
	not lib.crosses({"before": 11, "amount": 1}, 10)
}

test_a_file_finding_words_the_wildcard_for_all_entries if {
	lib.file_finding({"path": "/etc/**", "at": mock.at}, "%s") == {"message": "everything in /etc/", "at": mock.at}
	lib.file_finding({"path": "/proc/**/environ", "at": mock.at}, "%s").message == "/proc/*/environ"
}
