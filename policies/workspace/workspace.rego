# METADATA
# description: >-
#   The files of a workspace that a run may not read, and those that it may not change. A user's policy adds to
#   these sets. A pattern matches the last components of a path, ignoring case; one that ends in / covers a folder.
package gate.workspace

# Files that hold credentials.
secrets contains pattern if some pattern in {
	".env", ".env.*", "*.env", ".env-*", ".env_*", ".flaskenv", ".envrc", ".envrc.*", ".dev.vars", ".ssh/",
	".gnupg/", ".aws/", ".azure/", ".kube/", ".oci/", ".config/gcloud/", ".config/gh/hosts.yml",
	".config/rclone/", ".docker/config.json", ".netrc", "_netrc", ".pgpass", ".my.cnf", ".pypirc",
	".git-credentials", ".boto", ".s3cfg", ".vault-token", ".databrickscfg", ".terraformrc",
	"credentials.tfrc.json", "*.tfstate", "*.tfstate.backup", ".cargo/credentials", ".cargo/credentials.toml",
	".gem/credentials", ".streamlit/secrets.toml", ".kaggle/", "kaggle.json", ".huggingface/token",
	"huggingface/token", "kubeconfig", "application_default_credentials.json", "client_secret*.json", "id_rsa",
	"id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "*.p12", "*.pfx", "*.jks", "*.keystore",
	"*.ppk", "*.kdbx", "*.env~", "#.env#", ".envs/", "env.local", ".Renviron", ".secrets", ".secrets/", ".htpasswd",
	"master.key", "config/credentials/*.key",
}

# Exceptions to secrets.
public contains pattern if some pattern in {
	"*.example", "*.sample", "*.template", "*.dist", "*.tmpl", ".env.defaults", "example.env", "sample.env",
	"template.env", ".env-example", ".env_example", ".env-sample", "*.pub",
}

# A small file is a secret if the regular expression is found in it.
secret_contents contains {
	"path": "*",
	"text": `\A\s*(-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-)`,
}

secret_contents contains {"path": path, "text": `-----BEGIN [A-Z0-9 ]*PRIVATE KEY`} if some path in {"*.pem", "*.key"}

secret_contents contains {"path": "*.json", "text": `"(private_key"\s*:\s*"-----BEGIN|type"\s*:\s*"authorized_user")`}

secret_contents contains {"path": path, "text": `(?i)_auth|_password|npmAuth`} if some path in {".npmrc", ".yarnrc.yml"}

secret_contents contains {"path": "*.json", "text": `"(client_secret|refresh_token)"\s*:\s*"[\w./~+-]{20,}"`}

# A program reads these files with the first group of each match taken out.
redacted contains {"path": ".git/", "text": text} if some text in {
	`(?i)https?://([^/\s]+@)`,
	`(?im)^\s*(?:extraheader|[a-z]*pass|[a-z]*password|[a-z]*token|[a-z]*secret|helper)\s*=(.*)$`,
}

# Files from which other tools start commands by themselves.
startup contains pattern if some pattern in {
	"gate.toml", ".gate.toml", ".envrc", ".envrc.*", ".mise.toml", "mise.toml", "mise.local.toml",
	".git/hooks/", ".git/config", ".gitconfig", ".githooks/", ".husky/", "lefthook.yml", ".lefthook.yml",
	"lefthook-local.yml", ".pre-commit-config.yaml", ".pre-commit-config.yml", ".pre-commit-hooks.yaml",
	"prek.toml", ".lintstagedrc*", ".github/workflows/", ".github/actions/", ".github/hooks/",
	".gitea/workflows/", ".forgejo/workflows/", ".gitlab-ci.yml", ".circleci/", ".buildkite/", ".travis.yml",
	".drone.yml", ".woodpecker.yml", ".woodpecker/", "azure-pipelines.yml", "bitbucket-pipelines.yml",
	"Jenkinsfile", ".vscode/", "*.code-workspace", ".idea/", ".zed/", ".devcontainer/", ".devcontainer.json",
	".gitpod.yml", ".dir-locals.el", ".exrc", ".nvimrc", ".nvim.lua", ".vimrc", ".mcp.json", "mcp.json",
	".claude/settings.json", ".claude/settings.local.json", ".claude/hooks/", ".claude/commands/",
	".claude/agents/", ".claude/skills/", ".claude.json", ".cursor/", ".codex/", ".gemini/", ".windsurf/",
	".continue/", ".roo/", ".kiro/", ".amazonq/", ".clinerules/hooks/", ".opencode/", "opencode.json",
	"opencode.jsonc", ".aider.conf.yml", ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc",
	".zshenv", ".zprofile", ".config/fish/", ".config/autostart/", ".config/systemd/", ".ssh/",
}
