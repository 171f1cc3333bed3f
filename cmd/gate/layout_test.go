package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

const module = "github.com/gate/gate/"

type goFile struct {
	path, pkg string
	imports   []string
}

// goFiles reads every Go file, whatever platform it is for.
func goFiles(t *testing.T) []goFile {
	tree := os.DirFS(gatetest.Root(t))
	var files []goFile
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			return err
		}
		file := goFile{path: name, pkg: parsed.Name.Name}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			file.imports = append(file.imports, imported)
		}
		files = append(files, file)
		return nil
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d Go files: %v", len(files), err)
	}
	return files
}

func layer(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

func TestImportsPointOneWay(t *testing.T) {
	below := map[string][]string{
		"cmd":  {"analyzer", "gate", "policies", "runner"},
		"gate": {"analyzer", "policies", "runner"},
	}
	for _, file := range goFiles(t) {
		for _, imported := range file.imports {
			name, ours := strings.CutPrefix(imported, module)
			if from, to := layer(file.path), layer(name); ours && from != to && !slices.Contains(below[from], to) {
				t.Errorf("%s imports %s, but %s may not depend on %s", file.path, name, from, to)
			}
		}
	}
}

func TestOnlyThePolicyPackageImportsOPA(t *testing.T) {
	found := false
	for _, file := range goFiles(t) {
		if !slices.ContainsFunc(file.imports, func(s string) bool { return strings.HasPrefix(s, "github.com/open-policy-agent/") }) {
			continue
		}
		found = true
		// A test may use OPA as the reference for gate's shortcuts.
		if !strings.HasPrefix(file.path, "gate/internal/policy/") && !strings.HasSuffix(file.path, "_test.go") {
			t.Errorf("%s imports OPA", file.path)
		}
	}
	if !found {
		t.Error("nothing imports OPA, so this test looks for the wrong path")
	}
}

func TestThereIsOneMainPackage(t *testing.T) {
	for _, file := range goFiles(t) {
		if file.pkg == "main" && path.Dir(file.path) != "cmd/gate" {
			t.Errorf("%s is a second main package, which pre-commit's \"go install ./...\" would install", file.path)
		}
	}
}

func TestTopLevelLayout(t *testing.T) {
	want := strings.Fields("Makefile analyzer cmd docs gate go.mod go.sum policies runner testdata")
	entries, err := os.ReadDir(gatetest.Root(t))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name != "bin" && name != "dist" && !isDocument(name) {
			got = append(got, name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the top level holds %v, want %v", got, want)
	}
}

// isDocument is true of README.md, CHANGELOG.md, LICENSE and the like.
func isDocument(name string) bool {
	stem := strings.TrimSuffix(name, ".txt")
	return path.Ext(name) == ".md" || stem == strings.ToUpper(stem)
}

func TestTheIndexCompilerIsNotLinked(t *testing.T) {
	for _, file := range goFiles(t) {
		if slices.Contains(file.imports, module+"gate/internal/policy/compile") && !strings.HasSuffix(file.path, "_test.go") {
			t.Errorf("%s imports the compiler of the index", file.path)
		}
	}
}

func TestModuleHasNoReplacements(t *testing.T) {
	text, err := fs.ReadFile(os.DirFS(gatetest.Root(t)), "go.mod")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(text), "\nreplace") {
		t.Error(`go.mod has a replace line, which "go install" refuses`)
	}
}
