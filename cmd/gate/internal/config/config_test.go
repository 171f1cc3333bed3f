package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/gate/gate/gate"
)

const everyKey = `version = 1
profile = "project"
allow = ["network"]
exclude = ["vendor"]
policy = ['rules\own']
forbidden-imports = ["pickle"]
allowed-imports = ["json"]

[limits]
memory = "512MiB"
timeout = 5
cpus = 0.5
output-limit = 100_000_000

[rules]
concurrency = "off"

[[overrides]]
paths = ["scripts/**"]
profile = "strict"
allow = ["subprocess"]
rules = { network = "warn" }
`

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryFormGivesTheSameOptions(t *testing.T) {
	dir := t.TempDir()
	want := gate.Options{
		Profile: "project", Allow: []string{"network"}, Policies: []string{filepath.Join(dir, "rules", "own")},
		ForbiddenImports: []string{"pickle"}, AllowedImports: []string{"json"},
		Limits: gate.Limits{Memory: 512 << 20, Timeout: 5 * time.Second, CPUs: 0.5, Output: 100_000_000},
		Levels: map[string]gate.Level{"concurrency": "off"},
		Overrides: []gate.Override{{
			Paths: []string{"scripts/**"}, Root: dir, Profile: "strict", Allow: []string{"subprocess"},
			Levels: map[string]gate.Level{"network": "warn"},
		}},
	}
	windows := strings.ReplaceAll(everyKey, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	table := "[tool.gate]\n" + strings.NewReplacer("\n[[", "\n[[tool.gate.", "\n[", "\n[tool.gate.").Replace(everyKey)
	for name, file := range map[string][2]string{
		"plain":            {"gate.toml", everyKey},
		"no version":       {"gate.toml", strings.TrimPrefix(everyKey, "version = 1\n")},
		"Notepad":          {"gate.toml", "\ufeff" + windows},
		"PowerShell":       {"gate.toml", utf16},
		"a pasted table":   {"gate.toml", table},
		"among other keys": {"pyproject.toml", "\ufeff[project]\nname = 'x'\n[tool.ruff]\nexclude = 1\n" + table + "[tool.other]\nx = 1\n"},
	} {
		config, err := Load(write(t, filepath.Join(dir, file[0]), file[1]))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, config.Options); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"gate.toml", "\nprofil = 'strict'", `unknown key "profil"; did you mean "profile"?`},
		{"gate.toml", "forbidden_imports = []", `did you mean "forbidden-imports"?`},
		{"gate.toml", "memory = '1GiB'", `did you mean "limits.memory"?`},
		{"gate.toml", "[limits]\noutput = 1", `did you mean "limits.output-limit"?`},
		{"gate.toml", "[limits]\ncpu_time = 1", `did you mean "limits.cpu-time"?`},
		{"gate.toml", "policies = []", `did you mean "policy"?`},
		{"gate.toml", "[imports]\nforbidden = []", `did you mean "forbidden-imports"?`},
		{"gate.toml", "[levels]\nnetwork = 'off'", `"levels"; the keys here are version, profile, allow,`},
		{"gate.toml", "[[overrides]]\nfiles = ['a']", "keys here are paths, profile, allow, rules"},
		{"gate.toml", "[limit]\nmemory = 1", `did you mean "limits"?`},
		{"gate.toml", "[limits]\nmemroy = 1", `did you mean "limits.memory"?`},
		{"gate.toml", "[limits]\nprofile = 'strict'", `did you mean "profile"?`},
		{"gate.toml", "[[overrides]]\npath = ['a']", `did you mean "overrides.paths"?`},
		{"gate.toml", "[[overrides]]\npaths = ['a']\nalow = []", `did you mean "overrides.allow"?`},
		{"gate.toml", "[[overrides]]\nprofile = 'strict'", "override 1 has no paths"},
		{"gate.toml", "version = 2\nfuture = true", "has version 2, and this gate reads version 1"},
		{"gate.toml", "version = '1'", "line 1: version must be a whole number"},
		{"gate.toml", "allow = 'network'", "line 1: allow must be a list of strings"},
		{"gate.toml", "allow = [1]", "line 1: allow must be a list of strings"},
		{"gate.toml", "[rules]\nnetwork = false", `line 2: rules.network must be "off", "warn" or "deny"`},
		{"gate.toml", "[overrides]\npaths = ['a']", "overrides must be a list of tables"},
		{"gate.toml", "[limits]\nmemory = 'lots'", `limits.memory: "lots" is not a size`},
		{"gate.toml", "[limits]\ntimeout = 0", "must be above zero"},
		{"gate.toml", "exclude = ['a[']", `"a[" is not a path pattern`},
		{"gate.toml", "allowed-imports = []", "allowed-imports is empty"},
		{"gate.toml", "\n\nprofile = strict", "line 3: "},
		{"gate.toml", "profile =\u00a0'strict'", `in "profile =\u00a0'strict'"`},
		{"gate.toml", "profile = 'a'\nprofile = 'b'", "already defined"},
		{"gate.toml", strings.Repeat("#", maxSize+1), "larger than the limit of 1.0 MiB"},
		{"pyproject.toml", "[project]\nname = 'x'", "there is no [tool.gate] table"},
		{"pyproject.toml", "[project]\nname = 'x'\n[tool.gate]\nalow = []", `unknown key "alow"; did you mean "allow"?`},
		{"pyproject.toml", "[tool.gate.limit]\nmemory = 1", `did you mean "limits"?`},
		{"pyproject.toml", "[tool]\ngate = { alow = [] }", `did you mean "allow"?`},
		{"pyproject.toml", "[tool.gate]\nversion = 2", "has version 2"},
	} {
		_, err := Load(write(t, filepath.Join(t.TempDir(), c.name), c.text))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
			t.Errorf("%.60q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestFindTakesTheNearest(t *testing.T) {
	dir := t.TempDir()
	top := write(t, filepath.Join(dir, "gate.toml"), "")
	write(t, filepath.Join(dir, "pyproject.toml"), "[tool.gate]\n")
	write(t, filepath.Join(dir, "other", "pyproject.toml"), "[project]\nname = 'gateway'\n")
	write(t, filepath.Join(dir, "invalid", "pyproject.toml"), "{{ template }}")
	own := write(t, filepath.Join(dir, "own", "pyproject.toml"), "[tool.gate]\n")
	write(t, filepath.Join(dir, "broken", "pyproject.toml"), "[tool.gate]\nprofile = \n")

	var finder Finder
	for folder, want := range map[string]string{".": top, "other/deep": top, "invalid": top, "own/deep/er": own} {
		config, err := finder.Find(filepath.Join(dir, folder))
		if err != nil || config.Path != want || Nearest(filepath.Join(dir, folder)) != want {
			t.Errorf("%s: got %+v, %v; want %s", folder, config, err, want)
		}
	}
	if _, err := finder.Find(filepath.Join(dir, "broken")); err == nil {
		t.Error("a broken table was passed over")
	}
}

func TestExcludes(t *testing.T) {
	dir := t.TempDir()
	config, err := Load(write(t, filepath.Join(dir, "gate.toml"),
		`exclude = ["vendor/", "*_pb2.py", "./top.py", "docs/**/gen", 'win\old']`))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{
		"vendor": true, "a/vendor": true, "vendors": false, "a/b_pb2.py": true, "top.py": true, "a/top.py": false,
		"docs/gen": true, "docs/a/b/gen": true, "a/docs/gen": false, "win/old": true, ".": false,
	} {
		if got := config.Excludes(filepath.Join(dir, path)); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
