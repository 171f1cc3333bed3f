package syntax

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/internal/source"
)

func pythonFiles(t testing.TB, root string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "site-packages" {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".py") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d files in %s: %v", len(paths), root, err)
	}
	return paths
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func standardLibrary(t testing.TB, python string) []string {
	t.Helper()
	return pythonFiles(t, evaluate(t, python, "sysconfig.get_path('stdlib')"))
}

func compareFiles(t *testing.T, paths []string) {
	t.Helper()
	for i, want := range askCPython(t, python315(t), "path", paths) {
		file, err := source.Decode(readFile(t, paths[i]))
		var tree *Tree
		if err == nil {
			tree, err = Parse(file.Text)
		}
		switch {
		case err != nil && want.Tree != "":
			line, _ := file.Position(err.Start)
			t.Errorf("%s:%d: %v", paths[i], line, err)
		case err == nil:
			if diff := difference(normalForm(file.Text, tree, true), want.Tree); diff != "" {
				t.Errorf("%s:%s", paths[i], diff)
			}
			tree.Release()
		}
	}
	t.Logf("compared %d files", len(paths))
}

func TestStandardLibraryTrees(t *testing.T) {
	compareFiles(t, standardLibrary(t, python315(t)))
}
