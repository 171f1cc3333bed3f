package syntax

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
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
		file, err := source.Decode(string(readFile(t, paths[i])))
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
		}
	}
	t.Logf("compared %d files", len(paths))
}

func TestStandardLibraryTrees(t *testing.T) {
	compareFiles(t, standardLibrary(t, python315(t)))
}

// syntaxFixtures returns the texts that need at most Python 3.minor.
func syntaxFixtures(t testing.TB, minor int) []string {
	t.Helper()
	var texts []string
	for _, path := range pythonFiles(t, fixtures) {
		needs := 8
		_, _ = fmt.Sscanf(filepath.Base(path), "python3.%d.py", &needs) // the other files are scripts for any version
		if needs <= minor {
			texts = append(texts, string(readFile(t, path)))
		}
	}
	return texts
}

func compareFixtures(t *testing.T, python string) {
	t.Helper()
	minor := minorVersion(t, python)
	if minor < 10 {
		t.Skip("needs Python 3.10 or later, whose tree has today's shape")
	}
	texts := syntaxFixtures(t, minor)
	for i, want := range askCPython(t, python, "text", texts) {
		tree, err := Parse(texts[i])
		if err != nil {
			t.Errorf("%.30s: %v at %q", texts[i], err, texts[i][err.Start:err.End])
		} else if diff := difference(normalForm(texts[i], tree, minor >= 14), want.Tree); diff != "" {
			t.Errorf("%.30s:%s", texts[i], diff)
		}
	}
}

func TestFixtureTrees(t *testing.T) {
	t.Run("python3", func(t *testing.T) { compareFixtures(t, "python3") })
	t.Run("3.15", func(t *testing.T) { compareFixtures(t, python315(t)) })
}

// Whichever Python is at hand, the newest syntax must parse, and a walk must reach every node.
func TestWalkReachesEveryNode(t *testing.T) {
	for _, text := range syntaxFixtures(t, 15) {
		tree, err := Parse(text)
		if err != nil {
			t.Fatalf("%.30s: %v", text, err)
		}
		walked := 0
		for _, statement := range tree.Body {
			Walk(statement, func(Node) bool { walked++; return true })
		}
		if held := countNodes(reflect.ValueOf(tree.Body)); walked != held {
			t.Errorf("%.30s: walked %d of %d nodes", text, walked, held)
		}
	}
}

func countNodes(v reflect.Value) int {
	count := 0
	switch v.Kind() {
	case reflect.Interface:
		return countNodes(v.Elem())
	case reflect.Pointer:
		if !v.IsNil() {
			return 1 + countNodes(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			count += countNodes(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			count += countNodes(v.Field(i))
		}
	default:
	}
	return count
}
