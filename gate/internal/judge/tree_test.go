package judge

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// tangle makes modules that import each other at random and hand os on, so that findings depend on the order of analysis.
func tangle(random *rand.Rand) map[string]string {
	const count = 7
	files := map[string]string{}
	for i := range count {
		code := []string{"import os as tool\n", ""}[min(random.IntN(3), 1)]
		for range random.IntN(4) {
			other := random.IntN(count)
			code += fmt.Sprintf([]string{
				"from m%d import tool\ntool.system('a')\n", "def f():\n    import m%d as m\n    m.tool.system('b')\n", "__import__('m' + '%d').tool.system('c')\n",
			}[random.IntN(3)], other)
		}
		files[fmt.Sprintf("m%d.py", i)] = code
	}
	return files
}

func TestAFileHasOneVerdictInAnyTree(t *testing.T) {
	j, random, denials := judgeWith(t, Options{}), rand.New(rand.NewPCG(1, 2)), 0
	for range 40 {
		files := tangle(random)
		t.Chdir(writeTree(t, t.TempDir(), files))
		judgeAll := func(names ...string) map[string]File {
			var entries []Entry
			for _, name := range names {
				entries = append(entries, Entry{Path: name})
			}
			read := func(path string, into *bytes.Buffer) error {
				_, err := into.WriteString(files[filepath.Base(path)])
				return err
			}
			tree, err := JudgeTree(t.Context(), entries, TreeOptions{Read: read, Name: filepath.Base, Judged: func() {}}, func(string) (*Judge, error) { return j, nil })
			if err != nil {
				t.Fatal(err)
			}
			judged := map[string]File{}
			for _, outcome := range slices.Concat(tree.Outcomes()) {
				judged[outcome.Path] = outcome.File
			}
			return judged
		}
		together := judgeAll(slices.Sorted(maps.Keys(files))...)
		for name := range files {
			for path, alone := range judgeAll(name) {
				if diff := cmp.Diff(together[path], alone); diff != "" {
					t.Fatalf("%s differs when %s is named, in %q:\n%s", path, name, files, diff)
				}
			}
			denials += len(together[name].Findings)
		}
	}
	if denials < 40 {
		t.Errorf("only %d findings crossed modules, so the trees show little", denials)
	}
}
