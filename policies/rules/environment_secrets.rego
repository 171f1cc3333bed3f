# METADATA
# title: Reading secrets from the environment
# description: >-
#   The environment and .env files are where keys and tokens are kept.
# custom:
#   level: warn
#   help: >-
#     Read only the settings that you need, by name. A run sees a variable only when --env passes it.
#   bad: |
#     import os
#     token = os.environ["SERVICE_API_KEY"]
#   good: |
#     import os
#     theme = os.getenv("PLOT_THEME", "light")
package gate.rules["environment-secrets"]

import data.gate.lib

whole := {"os.environ", "os.environ.copy", "os.environ.items", "os.environ.keys", "os.environ.values"}

names := {"dotenv.dotenv_values", "dotenv.load_dotenv", "psutil.Process.environ"}

paths := {"**/.env", "**/.env.*", "!**/.env.example", "!**/.env.sample", "!**/.env.template", "/proc/self/environ"}

secret_words := concat("|", [
	"(API|ACCESS|PRIVATE|SECRET)?KEY", "SECRETS?", "TOKEN", "[A-Z]*PASS(WORD|WD|PHRASE)", "PASS", "CREDENTIALS?",
	"AUTH", "DSN", "(DATABASE|DB|REDIS|MONGO|MONGODB)_UR[IL]", "CONNECTION_STRING",
])

look_alikes := `(CACHE|PARTITION|PRIMARY|PUBLIC|SORT)_KEY$|(AUTH|KEY|TOKEN)_(COLUMN|COUNT|LIMIT|MODE|SIZE|TYPE|URL)$`

warn contains {"message": "reads the whole environment", "at": ref.at} if {
	some ref in input.references["os.environ"]
	ref.name in whole
	ref.use in {"call", "value"}
}

warn contains {"message": sprintf("reads the variable %s, which looks like a secret", [key]), "at": lookup.at} if {
	some lookup in input.lookups["os.environ"]
	some key in lookup.key.texts
	regex.match(sprintf("(^|_)(%s)(_|$)", [secret_words]), upper(key))
	not regex.match(look_alikes, upper(key))
}

warn contains lib.finding(ref, "%s reads variables that usually hold secrets") if {
	some name in names
	some ref in input.references[name]
	lib.is_use(ref)
}

warn contains lib.file_finding(file, "reads %s, which usually holds secrets") if {
	some file in input.files.environment
	file.access in {"command", "read"}
}
