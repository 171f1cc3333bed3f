package judge

import (
	"slices"
	"strings"
	"testing"
)

func TestAPolicyExtendsTheListsOfFiles(t *testing.T) {
	const lists = `package gate.workspace; secrets contains "*.tfvars"; secrets contains ".env"; startup contains "ci/"; ` +
		`redacted contains {"path": "*.ini", "text": "key=(.*)"}`
	plain := judgeWith(t, Options{})
	if w := plain.Workspace(); !slices.Contains(w.Secrets, ".env") || !slices.Contains(w.Startup, "gate.toml") {
		t.Fatalf("the built-in lists are %+v", w)
	}
	for _, rule := range []string{"", `package main; deny contains "no" if input.path in data.gate.workspace.secrets`} {
		files := map[string]string{"lists.rego": strings.ReplaceAll(lists, "; ", "\n")}
		if rule != "" {
			files["rule.rego"] = strings.ReplaceAll(rule, "; ", "\n")
		}
		j := judgeWith(t, Options{Policies: []string{writeTree(t, t.TempDir(), files)}})
		got, before := j.Workspace(), plain.Workspace()
		if !slices.Equal(got.Secrets, slices.Concat(before.Secrets, []string{"*.tfvars"})) ||
			!slices.Equal(got.Startup, slices.Concat(before.Startup, []string{"ci/"})) ||
			len(got.Redacted) != len(before.Redacted)+1 || !slices.Equal(got.SecretContents, before.SecretContents) {
			t.Errorf("beside %q: got %+v", rule, got)
		}
		if j.Digest() == plain.Digest() {
			t.Error("the digest leaves the lists out")
		}
	}
}

func TestFaultyListsOfFilesAreRefused(t *testing.T) {
	for entry, message := range map[string]string{
		`secrets contains "a["`:                               `"a[" is not a pattern`,
		`secrets contains "/etc/key"`:                         `"/etc/key" is not a pattern`,
		`startup contains "./ci/"`:                            `"./ci/" is not a pattern`,
		`public contains "**/a"`:                              `"**/a" is not a pattern`,
		`secret contains "a"`:                                 `unknown field "secret"`,
		`secrets contains 1`:                                  `cannot unmarshal number`,
		`secrets contains input.path`:                         `must be a constant`,
		`redacted contains {"path": "a", "text": "b"}`:        `needs a group`,
		`secret_contents contains {"path": "a", "text": "("}`: `missing closing )`,
		`secret_contents contains {"path": "a"}`:              `has no text`,
		`secret_contents contains {"text": "a"}`:              `"" is not a pattern`,
	} {
		_, err := withPolicy(t, map[string]string{"p.rego": "package gate.workspace\n" + entry}, nil)
		if err == nil || !strings.Contains(err.Error(), "p.rego: ") || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", entry, err, message)
		}
	}
}
