# METADATA
# title: Key, token or password in the source
# description: >-
#   Whoever can read the source or its history has the secret. Placeholders, digests and the names of fields pass,
#   and reports leave out the line.
# custom:
#   level: warn
#   conceal: true
#   help: >-
#     Read it from the environment or a secret store, and replace the secret if it was ever real.
#   bad: |
#     DB_PASSWORD = "Tr0ub4dor-3"
#   good: |
#     import getpass
#     DB_PASSWORD = getpass.getpass()
package gate.rules["hard-coded-secret"]

import data.gate.lib

# Secrets that are known by their form, whatever they are given to.
texts := {
	"issued-key": [
		`AIza[\w-]{35}$`, `AKIA[A-Z0-9]{16}$`, `ASIA[A-Z0-9]{16}$`, `SG\.[\w-]{16,}\.[\w-]{16,}$`,
		`gh[opsur]_[A-Za-z0-9]{30,}$`, `github_pat_\w{30,}$`, `glpat-[\w-]{20,}$`, `gsk_[A-Za-z0-9]{30,}$`,
		`hf_[A-Za-z0-9]{30,}$`, `npm_[A-Za-z0-9]{30,}$`, `pypi-AgE[\w-]{30,}$`, `rk_live_\w{16,}$`,
		`sk-([a-z0-9]+-)*[\w-]*[A-Za-z0-9]{20}[\w-]*$`, `sk_(live|test)_\w{16,}$`, `xox[abprs]-[\w-]{20,}$`,
		`Bearer [\w.~+/=-]{20,}$`, `https://hooks\.slack\.com/services/\w+/\w+/\w{20,}`,
	],
	"private-key": [`-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{20}`],
	"settings-password": [concat("", [first, `=.*[; ](?i:password|pwd)=[^\s;]+`]) |
		some first in ["DRIVER", "Data Source", "Driver", "Server", "dbname", "host", "user"]
	],
	"url-key": [`https?://\S*[?&](?i:access_token|api_?key|appid|token)=[\w-]{16,}`],
	"url-password": [concat("", [scheme, `[\w+]*://[^/:@\s]*:[^/:@\s]+@`]) |
		some scheme in [
			"amqp", "ftp", "http", "sftp", "smtp",
			"mariadb", "mongodb", "mssql", "mysql", "oracle", "postgres", "redis",
		]
	],
}

descriptions := {"issued-key": "an API key or token", "private-key": "a private key", "url-key": "a URL's key"}

words := {
	"apikey", "authorization", "key", "secret", "token",
	"pass", "passphrase", "passwd", "password", "pgpassword", "pwd",
}

# The arguments that are passwords though nothing names them so.
logins := {"requests.auth.HTTPBasicAuth", "requests.auth.HTTPDigestAuth", "httpx.BasicAuth", "aiohttp.BasicAuth"}

signers := {"jose.jwt.decode", "jose.jwt.encode", "jwt.decode", "jwt.encode"}

name_ending := `(_(base|dev|live|prod|production|staging|value))?(_?\d+)?$`

# A person chooses these, so that plain words count. Other keys and tokens are made by machines.
chosen_name := `(^|_)((db|admin|smtp|mail|email|user)_pass|(pg)?pass(phrase|wd|word)|pwd|secret|secret_key|signing_key)`

made_name := `(^|_)(apikey|authorization|key|token)`

other_name := concat("", [
	`(^|_)(cache|change|cls|continuation|cursor|dedup|eos|field|foreign|hashed|idempotency|lookup|next|object|page|`,
	`partition|primary|pub|public|publishable|routing|row|s3|site|sort|storage)_`,
])

placeholder := concat("|", [
	`(?i)your|x{4}|\*{3}|\.{3}|…|change[-_ ]?(me|this|it)|replace|placeholder|redacted|insert|todo|(^|[-_])here$`,
	`^<.*>$|^\[.*\]$|\{.*\}|%[s(]|^\$[A-Z_]+$`,
	`^(none|null|empty|unset|unused|default|required|optional|hidden|true|false|pass|passwd|pwd|secret|example)$`,
	`^([a-z]+[-_])*(dummy|fake|mock|not|sample|test)([-_]?[a-z]+)*$`,
])

# A digest, the name of a field or a variable, a prompt, a selector, a path or a pattern.
other_value := concat("|", [
	`^\$(2[aby]?|argon2\w*|pbkdf2[\w-]*|scrypt|[156y])\$|^(argon2|bcrypt|md5|pbkdf2|scrypt|sha\d+)\w*[$:]`,
	`^[A-Z][A-Z0-9]*(_+[A-Z0-9]+)+$|^(?i:x-[a-z][a-z\d-]+|password\d?)$|^_*([a-z]+[_.-])*(password|token|key)(_[a-z]+)*$`,
	`^[a-z_]+(\.[A-Za-z_]+)+$|://|^[A-Za-z]+:$|\[[a-z-]+=.*\]$|^[~.#]*[/#]|\\|\s|\.(json|key|pem|txt)$`,
])

warn contains {"message": sprintf("%s is spelt out in the source", [what]), "at": literal.at} if {
	not lib.is_project_test
	some label, what in descriptions
	some literal in input.literals[label]
	not regex.match(`(?i)your|x{8}|placeholder|redacted`, substring(literal.value.texts[0], 0, 64))
}

warn contains {"message": "a URL holds a password", "at": literal.at} if {
	not lib.is_project_test
	some literal in input.literals["url-password"]
	parts := regex.find_all_string_submatch_n(`://([^:]*):([^@]+)@`, literal.value.texts[0], 1)[0]
	parts[1] != parts[2]
	is_password(parts[2])
}

warn contains {"message": "a connection string holds a password", "at": literal.at} if {
	not lib.is_project_test
	some literal in input.literals["settings-password"]
	is_password(regex.find_all_string_submatch_n(`(?i)(?:password|pwd)=([^\s;]+)`, literal.value.texts[0], 1)[0][1])
}

warn contains {"message": sprintf("the value of %s is spelt out in the source", [literal.name]), "at": literal.at} if {
	not lib.is_project_test
	some word in words
	some literal in input.literals[word]
	is_secret(snake_case(literal.name), regex.replace(literal.value.text, `^(Basic|Bearer|[Tt]oken) `, ""))
	not literal.at in known_by_form
	not is_label(literal)
}

warn contains {"message": "a password or key is spelt out in the source", "at": password.at} if {
	not lib.is_project_test
	some password in login_passwords
	password.literal
	is_password(password.text)
}

warn contains {"message": "a password is spelt out in the source", "at": constant.at} if {
	not lib.is_project_test
	some constant in input.constants.auth
	constant.value.kind == "list"
	count(constant.value.texts) == 2
	constant.value.known
	constant.form != "variable"
	is_password(constant.value.texts[1])
	not constant.value.variable
}

warn contains {"message": "a command holds a password", "at": command.at} if {
	not lib.is_project_test
	some program in ["mariadb", "mysql", "mysqladmin", "mysqldump"]
	some command in input.commands[program]
	some word in command.args
	is_password(regex.find_all_string_submatch_n(`^(?:-p|--password=)([^*$]+)$`, word, 1)[0][1])
}

login_passwords contains call.args[1] if some call in input.methods.login

login_passwords contains call.args[1] if {
	some name in (logins | signers)
	some call in input.calls[name]
}

known_by_form contains literal.at if {
	some label, _ in descriptions
	some literal in input.literals[label]
}

# As in a table of messages or translations.
is_label(literal) if {
	literal.form == "entry"
	regex.match(`^\p{Lu}\p{Ll}+[.:]?$|^[^\x00-\x7f]+$`, literal.value.text)
}

snake_case(name) := lower(regex.replace(regex.replace(name, `([a-z])([A-Z])`, "${1}_${2}"), `[-. ]`, "_"))

is_secret(name, text) if {
	regex.match(concat("", [chosen_name, name_ending]), name)
	not regex.match(other_name, name)
	not endswith(name, snake_case(text))
	is_chosen(name, text)
}

is_secret(name, text) if {
	regex.match(concat("", [made_name, name_ending]), name)
	not regex.match(other_name, name)
	name != "key"
	regex.match(`^[\w.:~+/=-]+$`, text)
	count(text) >= shortest(name)
	regex.match(`[A-Za-z]\d|\d[A-Za-z]|\d{4}`, text)
	regex.match(`[A-Za-z0-9]{6}`, text)
	not regex.match(placeholder, text)
	not regex.match(other_value, text)
}

shortest(name) := 10 if regex.match(`(api|auth|access)_?(key|token)`, name)

shortest(name) := 16 if not regex.match(`(api|auth|access)_?(key|token)`, name)

is_chosen(name, text) if {
	is_password(text)
	not is_digest(name, text)
}

# A mail provider's password for applications.
is_chosen(_, text) if {
	regex.match(`^([a-z]{4} ){3}[a-z]{4}$`, text)
	not regex.match(placeholder, text)
	not startswith(text, "abcd")
}

# An application's key is often words that end in "key", as a field's name might.
is_chosen(name, text) if {
	contains(name, "secret")
	regex.match(`^[a-z]+([-_][a-z]+){2,}$`, text)
	not regex.match(placeholder, text)
}

is_digest(name, text) if {
	not contains(name, "secret")
	regex.match(`^([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64})$`, text)
}

is_password(text) if {
	count(text) >= 5
	regex.match(`[A-Za-z0-9]`, text)
	not regex.match(placeholder, text)
	not regex.match(other_value, text)
}
