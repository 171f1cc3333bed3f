package discover

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterTree makes the files in a new current folder, away from the machine's git settings.
func enterTree(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

func walk(t *testing.T, root string) []string {
	t.Helper()
	files, err := Walk(root, func(string) (bool, error) { return false, nil }, func(_ string, err error) { t.Log(err) })
	must(t, err)
	paths := []string{}
	for _, file := range files {
		if file.Err != nil {
			file.Path += " (unreadable)"
		}
		paths = append(paths, file.Path)
	}
	slices.Sort(paths)
	return paths
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCountsAsPython(t *testing.T) {
	enterTree(t, map[string]string{
		"a.py": "", "B.PY": "", "c.pyi": "", "d.pyw": "", "e.ipynb": "", ".hidden/f.py": "", "folder.py/g.py": "",
		"README.md": "", "notes.txt": "#!/usr/bin/python3\n", "empty": "",
		"env-script": "#!/usr/bin/env python3\r\n", "versioned": "#! /opt/bin/python3.13t -u", "marked": "\ufeff#!/usr/bin/python\n",
		"uv-script": "#!/usr/bin/env -S uv run --script\n", "tool.cgi": "#!/usr/bin/pypy3\n",
		"shell": "#!/bin/sh\npython3 x\n", "lookalike": "#!/opt/python/bin/perl\n",
	})
	must(t, os.Chmod("tool.cgi", 0o755))
	expect(t, walk(t, "."), ".hidden/f.py", "B.PY", "a.py", "c.pyi", "d.pyw", "e.ipynb",
		"env-script", "folder.py/g.py", "marked", "tool.cgi", "uv-script", "versioned")
}

func TestEnvironmentsAreLeftOutUnlessNamed(t *testing.T) {
	enterTree(t, map[string]string{
		"a.py": "", ".venv/b.py": "", "node_modules/c.py": "",
		"odd-name/pyvenv.cfg": "", "odd-name/d.py": "", "conda/conda-meta/history": "", "conda/e.py": "",
	})
	expect(t, walk(t, "."), "a.py")
	expect(t, walk(t, "odd-name"), "odd-name/d.py")
}

func TestLinks(t *testing.T) {
	enterTree(t, map[string]string{"src/a.py": ""})
	for link, target := range map[string]string{
		"src/up": "..", "src/self": "self", "alias": "src", "folder.py": "src", "b.py": "src/a.py", "broken.py": "nowhere",
	} {
		must(t, os.Symlink(target, link))
	}
	expect(t, walk(t, "."), "b.py", "broken.py (unreadable)", "src/a.py")
	expect(t, walk(t, "alias"), "alias/a.py")
}

func TestIgnoreFilesReachDownButNotPastARepository(t *testing.T) {
	enterTree(t, map[string]string{
		".gitignore":      "outer.py\n",
		"repo/.gitignore": "\ufeffgen_*.py\r\n/src/top.py\r\n", "repo/.git/info/exclude": "private.py\n",
		"repo/src/.gitignore": "!gen_kept.py\n", "repo/src/.ignore": "other.py\n",
		"repo/src/outer.py": "", "repo/src/gen_a.py": "", "repo/src/gen_kept.py": "", "repo/src/top.py": "",
		"repo/src/private.py": "", "repo/src/other.py": "", "repo/src/global.py": "", "outer.py": "",
	})
	must(t, exec.Command("git", "init", "--quiet", "repo").Run())
	global := filepath.Join(os.Getenv("HOME"), ".config", "git")
	must(t, os.MkdirAll(global, 0o755))
	must(t, os.WriteFile(filepath.Join(global, "ignore"), []byte("global.py"), 0o644))
	for _, root := range []string{".", "repo", "repo/src"} {
		expect(t, walk(t, root), "repo/src/gen_kept.py", "repo/src/outer.py")
	}
}

func TestWhatGitTracksIsNeverPassedOver(t *testing.T) {
	tracked := []string{".venv/a.py", "env/b.py", "gen/c.py", "hidden.py", "src/dist/d.py"}
	files := map[string]string{".gitignore": "gen\n", ".ignore": "hidden.py\n", "env/pyvenv.cfg": "", "deleted.py": ""}
	for _, name := range append(tracked, ".venv/x.py", "env/x.py", "gen/x.py", "src/dist/x.py") {
		files[name] = ""
	}
	enterTree(t, files)
	must(t, exec.Command("git", "init", "--quiet").Run())
	must(t, exec.Command("git", append([]string{"add", "--force", "deleted.py"}, tracked...)...).Run())
	must(t, os.Remove("deleted.py"))
	expect(t, walk(t, "."), tracked...)
	expect(t, walk(t, "src"), "src/dist/d.py")

	t.Setenv("PATH", "")
	expect(t, walk(t, "."), "gen/c.py", "gen/x.py", "hidden.py")
}

func TestAnExcluderErrorEndsTheWalk(t *testing.T) {
	enterTree(t, map[string]string{"a/b.py": ""})
	faulty := errors.New("faulty")
	if _, err := Walk(".", func(string) (bool, error) { return false, faulty }, nil); !errors.Is(err, faulty) {
		t.Errorf("got %v", err)
	}
}

// A pattern that matched too much would let a file pass unjudged, so git itself is the reference.
func TestIgnoresWhatGitIgnores(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/c/", "b/a/b/", "{a,b}/", "s p/"} {
		for _, name := range []string{"x.py", "y.py", "#z.py", "!w.py"} {
			files[dir+name] = ""
		}
	}
	enterTree(t, files)
	must(t, exec.Command("git", "init", "--quiet").Run())
	patterns := []string{
		"*", "*/", "*.py", "x.py", "/x.py", "x.py/", "x.py  ", "a", "a/", "/a", "a/*", "a/**", "a/**/", "a/b", "**/b", "**/a/b",
		"a/**/x.py", "*/y.py", "**", "[!x].py", "[w-x].py", "?.py", "{a,b}", `\#z.py`, "#z.py", `\!w.py`, `s\ p`, "[", "a**", "/", "",
		"[[:alpha:]].py", "[![:lower:]]*", "[[:punct:]]?.py", "[x[:digit:]].py", "[:alpha:]", "s[[:space:]]p",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var written []string
		for _, file := range []string{".gitignore", "a/.gitignore"} {
			var text string
			for range 1 + random.IntN(3) {
				text += []string{"", "", "!"}[random.IntN(3)] + patterns[random.IntN(len(patterns))] + "\n"
			}
			must(t, os.WriteFile(file, []byte(text), 0o644))
			written = append(written, text)
		}
		out, err := exec.Command("git", "ls-files", "-z", "--others", "--exclude-standard", "*.py").Output()
		must(t, err)
		want := strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
		slices.Sort(want)
		if got := walk(t, "."); !slices.Equal(want, got) {
			t.Fatalf("with %q:\n%s", written, cmp.Diff(want, got))
		}
	}
}
