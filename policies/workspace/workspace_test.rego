package gate.workspace_test

import data.gate.workspace

holds_secret(name, content) if {
	some entry in workspace.secret_contents
	glob.match(entry.path, ["/"], name)
	regex.match(entry.text, content)
}

removed(content) := {match[1] |
	some entry in workspace.redacted
	some match in regex.find_all_string_submatch_n(entry.text, content, -1)
}

test_keys_are_known_by_their_contents if {
	holds_secret("deploy", "\n-----BEGIN OPENSSH PRIVATE KEY-----")
	holds_secret("site.pem", "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----")
	holds_secret("account.json", `{"private_key": "-----BEGIN PRIVATE KEY-----"}`)
	holds_secret("token.json", `{"refresh_token": "made-up-made-up-made-up"}`)
	holds_secret(".npmrc", "//example.org/:_authToken=x")
}

test_other_contents_are_no_secret if {
	not holds_secret("site.pem", "-----BEGIN CERTIFICATE-----")
	not holds_secret("notes.md", "A key starts with -----BEGIN PRIVATE KEY-----")
	not holds_secret("schema.json", `{"client_secret": "string"}`)
	not holds_secret(".npmrc", "save-exact=true")
}

test_only_credentials_leave_a_git_configuration if {
	removed("\turl = https://me:word@example.org/r.git\n\textraHeader = bearer x\n") == {"me:word@", " bearer x"}
	removed("\turl = https://example.org/r.git\n\temail = me@example.org\n") == set()
}
