package dependencies

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type tree = map[string]string

func written(t *testing.T, files tree) string {
	top := t.TempDir()
	for name, text := range files {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return top
}

func originIn(top, boundary, module string) string {
	source := Source{Catalog: NewCatalog(boundary), Folder: filepath.Join(top, "app")}
	origin, problem := source.Origin(module)
	return strings.TrimSpace(origin + " " + problem)
}

func TestEachManifestDeclares(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Pillow==11\r\n")
	for name, files := range map[string]tree{
		"project":        {"pyproject.toml": "[project]\ndependencies = ['Pillow[avif] >=10; os_name==\"nt\"']"},
		"extra":          {"pyproject.toml": "[project]\ndependencies = []\noptional-dependencies.a = ['pillow']"},
		"group":          {"pyproject.toml": "[project]\ndependencies = []\n[dependency-groups]\na = [{include-group = 'wizard'}, 'pillow']"},
		"poetry":         {"pyproject.toml": "\ufeff[tool.poetry.dependencies]\r\nPillow = {version = '*'}\r\n"},
		"requirements":   {"requirements.txt": "# wizard\n--index-url https://example.org/wizard\npillow~=11 \\\n  --hash=sha256:0  # wizard"},
		"setuptools":     {"pyproject.toml": "[tool.setuptools.dynamic]\ndependencies = {file = ['deps.txt']}", "deps.txt": "pillow"},
		"bare CR":        {"requirements.txt": "rich\rpillow"},
		"UTF-16":         {"dev-requirements.txt": wide},
		"included":       {"requirements.txt": "-r more/a.txt", "more/a.txt": "-r ../requirements.txt\npillow"},
		"folder":         {"requirements/base.in": "pillow"},
		"repository":     {"requirements.txt": "-e git+https://example.org/a/Pillow.git@main"},
		"named URL":      {"requirements.txt": "pillow@https://example.org/wizard.zip"},
		"uv's lock":      {"uv.lock": "[[package]]\nname = 'pillow'\nversion = '1'"},
		"standard lock":  {"pylock.toml": "[[packages]]\nname = 'pillow'"},
		"pipenv's lock":  {"Pipfile.lock": `{"default": {"pillow": {}}}`},
		"beside a setup": {"requirements-dev.txt": "", "setup.py": "setup(install_requires=['Pillow>=9'])"},
		"nested":         {"requirements.txt": "pillow", "app/requirements.txt": "rich"},
	} {
		top := written(t, files)
		if got := originIn(top, "", "PIL") + ", " + originIn(top, "", "wizard"); got != "declared, undeclared" {
			t.Errorf("%s: PIL and wizard are %s", name, got)
		}
	}
}

func TestOtherOrigins(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"only settings":        {tree{"pyproject.toml": "[tool.ruff]"}, Unknown},
		"only a setup":         {tree{"setup.py": "setup(install_requires=NEEDS)"}, Unknown},
		"above the repository": {tree{"requirements.txt": "", "app/.git": ""}, Unknown},
		"broken":               {tree{"requirements.txt": "", "pyproject.toml": "\n[project"}, "unreadable pyproject.toml: line 2 is not valid TOML"},
		"on another path":      {tree{"requirements.txt": "", "tools/lib/wizard.py": ""}, Local},
		"inside a package":     {tree{"requirements.txt": "", "lib/__init__.py": "", "lib/wizard.py": ""}, Undeclared},
		"installed":            {tree{"requirements.txt": "", "env/pyvenv.cfg": "", "env/wizard.py": ""}, Undeclared},
		"a plugin for it":      {tree{"requirements.txt": "pytest-wizard"}, Declared},
		"a longer name":        {tree{"requirements.txt": "wizardry\ntypes-wizard"}, Undeclared},
	} {
		if got := originIn(written(t, test.files), "", "wizard"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestExamplesKeepOnlyToTheirOwnManifest(t *testing.T) {
	top := written(t, tree{"requirements.txt": "rich", "examples/listed/requirements.txt": "pillow"})
	for folder, want := range map[string]string{"examples": Unknown, "docs/code": Unknown, "examples/listed": Undeclared, "scripts": Undeclared} {
		source := Source{Catalog: NewCatalog(""), Folder: filepath.Join(top, folder)}
		wizard, _ := source.Origin("wizard")
		if rich, _ := source.Origin("rich"); wizard != want || rich != Declared {
			t.Errorf("in %s, wizard is %s and rich is %s", folder, wizard, rich)
		}
	}
}

func TestNothingIsReadBeyondABoundary(t *testing.T) {
	top := written(t, tree{"requirements.txt": "wizard", "app/requirements.txt": "-r ../requirements.txt"})
	if got := originIn(top, "", "wizard"); got != Declared {
		t.Fatalf("without a boundary: %s", got)
	}
	if got := originIn(top, filepath.Join(top, "app"), "wizard"); !strings.HasPrefix(got, Unreadable) || strings.Contains(got, top) {
		t.Errorf("with one: %s", got)
	}
}

func TestAScriptsOwnListReplacesTheProjects(t *testing.T) {
	code := "\ufeff# /// script\r\n# dependencies = [\r\n#   'rich',\r\n# ]\r\n# ///\r\n"
	source := Source{Catalog: NewCatalog(""), Folder: written(t, tree{"requirements.txt": "wizard"}), Code: []byte(code)}
	for module, want := range map[string]string{"rich": Declared, "wizard": Undeclared} {
		if got, _ := source.Origin(module); got != want {
			t.Errorf("%s is %s, want %s", module, got, want)
		}
	}
}
