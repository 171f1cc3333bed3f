//go:build unix

package judge

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const spawns = "import os\nos.system('true')\n"

// verdicts lists a result's files as "path verdict".
func verdicts(result *Judgement) string {
	var files []string
	for _, file := range result.Files {
		files = append(files, file.Path+" "+string(file.Verdict))
	}
	return strings.Join(files, ", ")
}

func TestLocalImports(t *testing.T) {
	type tree = map[string]string
	j := judgeWith(t, Options{})
	for name, test := range map[string]struct {
		code  string
		files tree
		want  string
	}{
		"unimported files are left alone": {"import json", tree{"s/h.py": spawns}, "allow"},
		"transitive, each once, cyclic": {
			"import a, b", tree{"s/a.py": "import b, main", "s/b.py": "def f():\n import a, c", "s/c.py": spawns},
			"allow, s/a.py allow, s/b.py allow, s/c.py deny",
		},
		"the workspace comes second": {
			"import a, b", tree{"s/a.py": "", "a.py": spawns, "b.py": spawns}, "allow, s/a.py allow, b.py deny",
		},
		"a package beats a module": {
			"from p import m, name", tree{"s/p.py": "", "s/p/__init__.py": "", "s/p/m.py": spawns, "s/p/other.py": spawns},
			"allow, s/p/__init__.py allow, s/p/m.py deny",
		},
		"a namespace package spans folders": {"import n.a, n.b", tree{"s/n/a.py": "", "n/b.py": spawns}, "allow, s/n/a.py allow, n/b.py deny"},
		"a later module beats a namespace":  {"import n.a", tree{"s/n/a.py": spawns, "n.py": ""}, "allow, n.py allow"},
		"relative": {
			"import p.q.m", tree{"p/q/m.py": "from .. import up\nfrom .side import x\nfrom ... import far", "p/up.py": "", "p/q/side.py": spawns, "far.py": spawns},
			"allow, p/q/m.py allow, p/up.py allow, p/q/side.py deny",
		},
		"relative from a named file": {"from . import a", tree{"s/a.py": "from ..b import x", "b.py": spawns}, "allow, s/a.py allow, b.py deny"},
		"a star import follows __all__": {
			"from p import *", tree{"p/__init__.py": "__all__ = ['m']", "p/m.py": spawns}, "allow, p/__init__.py allow, p/m.py deny",
		},
		"a known name":            {"__import__('h')", tree{"h.py": spawns}, "allow, h.py deny"},
		"names cross modules":     {"from h import tool\ntool.system('true')", tree{"h.py": "import os as tool"}, "deny, h.py allow"},
		"only bytecode":           {"import h", tree{"h.pyc": ""}, "deny"},
		"only native":             {"import p.h", tree{"p/h.cpython-312-x86_64-linux-gnu.so": ""}, "deny"},
		"a package of bytecode":   {"import p", tree{"p/__init__.pyc": ""}, "deny"},
		"source beside bytecode":  {"import h", tree{"h.py": "", "h.pyc": "", "h.so": ""}, "allow, h.py allow"},
		"__pycache__ is not read": {"import h", tree{"__pycache__/h.cpython-312.pyc": ""}, "allow"},
		"only some can be shadowed": {
			"import sys, os, random", tree{"sys.py": spawns, "os.pyc": "", "random.py": spawns}, "allow, random.py deny",
		},
		"a broken module": {"import h", tree{"h.py": "def ("}, "allow, h.py deny"},
	} {
		t.Run(name, func(t *testing.T) {
			test.files["s/main.py"] = test.code
			t.Chdir(writeTree(t, t.TempDir(), test.files))
			source := Source{Path: "s/main.py", Code: []byte(test.code), FollowImports: true, Workspace: "."}
			if got := verdicts(checked(t, j, source)); got != "s/main.py "+test.want {
				t.Errorf("got  %s\nwant s/main.py %s", got, test.want)
			}
		})
	}
}

func TestLinksAndFIFOs(t *testing.T) {
	t.Chdir(writeTree(t, t.TempDir(), map[string]string{"other/secret.py": spawns, "w/real.py": "x = 1", "other/script.py": "import secret"}))
	if err := errors.Join(
		os.Symlink("../other/secret.py", "w/outside.py"), os.Symlink("../other", "w/folder"), os.Symlink("real.py", "w/inside.py"),
		os.Symlink("loop.py", "w/loop.py"), os.Symlink("../other/script.py", "w/script.py"), syscall.Mkfifo("w/pipe.py", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	j := judgeWith(t, Options{})
	source := Source{Path: "w/main.py", Code: []byte("import pipe, loop, inside, outside, folder.secret"), FollowImports: true}
	if got := verdicts(checked(t, j, source)); got != "w/main.py allow, w/inside.py allow, w/outside.py deny, w/folder/secret.py deny" {
		t.Errorf("a check follows links: got %s", got)
	}

	root, _ := filepath.Abs("w")
	judged, err := j.Judge(t.Context(), source, Setting{Roots: []string{root}})
	if err != nil {
		t.Fatal(err)
	}
	expected := []Module{{Name: "inside", Path: filepath.Join(root, "inside.py"), Text: "x = 1"}}
	if diff := cmp.Diff(expected, judged.Modules); diff != "" {
		t.Errorf("a run reads nothing outside its roots: %s", diff)
	}

	linked := checked(t, j, Source{Path: "w/script.py", Code: []byte("import secret"), FollowImports: true})
	if linked.Verdict() != Deny {
		t.Errorf("a linked script imports from beside its target: got %s", verdicts(linked))
	}
}

func TestALongChainOfImports(t *testing.T) {
	const length = 3 * maxImportDepth
	files := map[string]string{fmt.Sprintf("m%d.py", length): spawns}
	for i := range length {
		files[fmt.Sprintf("m%d.py", i)] = fmt.Sprintf("import m%d", i+1)
	}
	path := filepath.Join(writeTree(t, t.TempDir(), files), "main.py")
	result := checked(t, judgeWith(t, Options{}), Source{Path: path, Code: []byte("import m0"), FollowImports: true})
	if len(result.Files) != length+2 || result.Verdict() != Deny {
		t.Errorf("got %d files and %s", len(result.Files), result.Verdict())
	}
}

func TestTooMuchLocalSourceIsRefused(t *testing.T) {
	folder := writeTree(t, t.TempDir(), map[string]string{"a.py": "#" + strings.Repeat(" ", maxLocalBytes/5) + "!"})
	for _, name := range []string{"b.py", "c.py", "d.py", "e.py"} {
		if err := os.Symlink("a.py", filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	source := Source{Path: filepath.Join(folder, "main.py"), Code: []byte("import a, b, c, d, e"), FollowImports: true}
	if _, err := judgeWith(t, Options{}).Judge(t.Context(), source, Setting{}); !strings.Contains(fmt.Sprint(err), "more than 64 MiB") {
		t.Errorf("got %v", err)
	}
}
