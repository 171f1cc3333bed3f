package gate_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// fixCases pairs code with its fixed form. Where that is empty, the code must stay as it is.
var fixCases = []struct{ name, code, want string }{
	{"eval", "x = eval(text)\n", "import ast\nx = ast.literal_eval(text)\n"},
	{"eval twice", "eval(a), eval(eval(b))", "import ast\nast.literal_eval(a), ast.literal_eval(ast.literal_eval(b))"},
	{"eval of a literal", "eval('[1, -2, {3: 4+5j}]')", "import ast\nast.literal_eval('[1, -2, {3: 4+5j}]')"},
	{"eval of code", "eval('1 + 2')\ncode = 'len(a)'\neval(code)\n", ""},
	{"eval of built text", "eval(f'{a}*{b}')\neval(a + b)\neval(''.join(a))\n", ""},
	{"eval with a namespace", "eval(a, {})\neval(*a)\n", ""},
	{"eval of compiled code", "eval(compile(a, 'a', 'eval'))\n", ""},
	{"eval of a function's name", "eval(a)(b)\n", ""},
	{"eval passed on", "map(eval, a)\n", ""},
	{"eval shadowed", "def eval(a): pass\neval(b)\nmodel.eval()\n", ""},
	{"eval waived", "eval(a)  # gate: ignore[dynamic-code] a calculator\n", ""},
	{"eval echoed", "f'{eval(a)=}'\n", ""},
	{"eval inside known text", "exec('eval(a)')\n", ""},
	{
		"after the header",
		"#!/usr/bin/env python\n'''Doc.'''\nfrom __future__ import annotations\nimport os  # why\n\n\ndef f(a):\n    return eval(a)\n",
		"#!/usr/bin/env python\n'''Doc.'''\nfrom __future__ import annotations\nimport os  # why\nimport ast\n\n\ndef f(a):\n    return ast.literal_eval(a)\n",
	},
	{"header on one line", "'Doc.'; eval(a)\n", "'Doc.'; import ast; ast.literal_eval(a)\n"},
	{"before a decorator", "# Licence\n@a\ndef f(b): eval(b)\n", "# Licence\nimport ast\n@a\ndef f(b): ast.literal_eval(b)\n"},
	{
		"above a waiver",
		"# gate: ignore[dynamic-code] trusted\nexec(a)\neval(b)\n",
		"import ast\n# gate: ignore[dynamic-code] trusted\nexec(a)\nast.literal_eval(b)\n",
	},
	{"ast imported", "import ast as tree\neval(a)\n", "import ast as tree\ntree.literal_eval(a)\n"},
	{"ast imported too late", "eval(a)\nimport ast\n", "import ast\nast.literal_eval(a)\nimport ast\n"},
	{"ast taken", "def f(ast): return eval(ast)\n", "import ast as ast_\ndef f(ast): return ast_.literal_eval(ast)\n"},
	{"ast local", "def f(a):\n    eval(a)\n    import ast\n", "import ast as ast_\ndef f(a):\n    ast_.literal_eval(a)\n    import ast\n"},

	{"yaml", "import yaml as y\ny.load(f)\ny.load_all(stream=f)\n", "import yaml as y\ny.safe_load(f)\ny.safe_load_all(stream=f)\n"},
	{"yaml loader", "import yaml\nyaml.load((f), Loader=yaml.FullLoader)\n", "import yaml\nyaml.safe_load((f))\n"},
	{"yaml on lines", "import yaml\nyaml.load(\n  f,\n  (yaml.Loader),\n)\n", "import yaml\nyaml.safe_load(\n  f)\n"},
	{"yaml from", "from yaml import load\nload(f)\n", "from yaml import load\nimport yaml\nyaml.safe_load(f)\n"},
	{"yaml safe or custom", "import yaml\nyaml.load(f, yaml.SafeLoader)\nyaml.load(f, Loader=Mine)\n", ""},
	{"yaml comment", "import yaml\nyaml.load(f,  # why\n  yaml.Loader)\n", ""},

	{"getattr", "getattr(a.b, 'c')(getattr(getattr(d, 'e'), 'f'))", "a.b.c(d.e.f)"},
	{"getattr precedence", "getattr(a or b, 'c'), getattr(1, 'real'), getattr((a, b), 'c')", "(a or b).c, (1).real, ((a, b)).c"},
	{"getattr over lines", "getattr(a\n.b, 'c')", "(a\n.b).c"},
	{"getattr touching", "not(getattr)(a, 'b')if c else d", "not a.b if c else d"},
	{"getattr in a field", "f'{getattr({1}.union(), \"a\")}'", "f'{({1}.union()).a}'"},
	{"getattr no name", "getattr(a, 'class'), getattr(a, 'b c'), getattr(a, ''), getattr(a, '1'), getattr(a, 'ﬁ'), getattr(a, b'c')", ""},
	{"getattr not constant", "b = 'c'\ngetattr(a, b), getattr(a, 'b', None)", ""},
	{"getattr mangled", "class A:\n    def f(self): return getattr(self, '__b')\n", ""},
	{"getattr private", "getattr(a, '__b')", "a.__b"},
	{"getattr comment", "getattr(a,  # why\n 'b')", ""},
	{"getattr shadowed", "def f(getattr): return getattr(a, 'b')", ""},
	{"getattr reveals eval", "import builtins\ngetattr(builtins, 'eval')(a)", "import builtins\nimport ast\nast.literal_eval(a)"},

	{"import assigned", "os = __import__('os')\nm = __import__('math')\nxml = __import__('xml.dom')\n", "import os\nimport math as m\nimport xml.dom\n"},
	{"import alone", "try:\n    __import__('numpy')\nexcept ImportError:\n    pass\n", "try:\n    import numpy\nexcept ImportError:\n    pass\n"},
	{"import used", "a = __import__('math').pi\nb = __import__('math').e\n", "import math\na = math.pi\nb = math.e\n"},
	{"import dotted", "a = __import__('xml.dom')\n", "import xml.dom\na = xml\n"},
	{"import in place", "if a:\n    f(__import__('msvcrt'))\nelse: f(__import__('tty'))\n", "if a:\n    import msvcrt\n    f(msvcrt)\nelse: import tty; f(tty)\n"},
	{"import present", "import math\ndef f(): return __import__('math').pi\n", "import math\ndef f(): return math.pi\n"},
	{"import name taken", "def f(math):\n    return __import__('math').pi\n", "def f(math):\n    import math as math_\n    return math_.pi\n"},
	{"import optional", "a and __import__('tty')\nif b: pass\nelif __import__('tty'): pass\nclass C:\n    d = __import__('tty').e\n", ""},
	{"import other forms", "__import__('a.b', fromlist=['c']), __import__(a), __import__('a-b'), __import__('__future__')", ""},

	{"Windows", "\ufeffx = 'é'\r\neval(a)\r\n", "\ufeffimport ast\r\nx = 'é'\r\nast.literal_eval(a)\r\n"},
	{"Latin-1", "# coding: latin-1\n'\xe9', eval(a)\n", "# coding: latin-1\nimport ast\n'\xe9', ast.literal_eval(a)\n"},
	{"broken", "eval(a)\ndef", ""},
	{"empty", "", ""},

	{
		"a.md",
		"Text\n\n> ```python\n> eval(a)\n> ```\n\n```pycon\n>>> eval(b)\n1\n```\n",
		"Text\n\n> ```python\n> import ast\n> ast.literal_eval(a)\n> ```\n\n```pycon\n>>> import ast\n>>> ast.literal_eval(b)\n1\n```\n",
	},
	{
		"a.ipynb",
		`{"cells": [{"cell_type": "code", "source": [` + "\r\n" + `  "%%timeit\n",` + "\r\n" + `  "'\u00e9'.a\n",` + "\r\n" + `  "b < getattr(c, 'd')"` + "\r\n" + ` ]}]}`,
		`{"cells": [{"cell_type": "code", "source": [` + "\r\n" + `  "%%timeit\n",` + "\r\n" + `  "'\u00e9'.a\n",` + "\r\n" + `  "b < c.d"` + "\r\n" + ` ]}]}`,
	},
	{"cells.ipynb", cells(`def`, `%time eval(a)`, `eval(b)`), cells(`def`, `import ast\n%time ast.literal_eval(a)`, `ast.literal_eval(b)`)},
	{"timed.ipynb", cells(`%%time\neval(a)`), cells(`%%time\nimport ast\nast.literal_eval(a)`)},
	{
		"scoped.ipynb",
		cells(`%%timeit\neval(a)`, `eval(b)`),
		cells(`%%timeit\nimport ast\nast.literal_eval(a)`, `import ast\nast.literal_eval(b)`),
	},
}

func cells(sources ...string) string {
	for i, source := range sources {
		sources[i] = `{"cell_type": "code", "source": "` + source + `"}`
	}
	return `{"cells": [` + strings.Join(sources, ", ") + `]}`
}

func fix(t *testing.T, g *gate.Gate, path, code string) *gate.Fixed {
	t.Helper()
	fixed, err := g.Fix(t.Context(), gate.Source{Path: path, Code: []byte(code), Waivers: true})
	if err != nil {
		t.Fatal(err)
	}
	return fixed
}

func defaultGate(t testing.TB) *gate.Gate {
	t.Helper()
	g, err := gate.New(gate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestFix(t *testing.T) {
	g := defaultGate(t)
	for _, c := range fixCases {
		t.Run(c.name, func(t *testing.T) {
			want := cmp.Or(c.want, c.code)
			if fixed := fix(t, g, c.name, c.code); string(fixed.Code) != want || (len(fixed.Applied) > 0) != (c.want != "") {
				t.Errorf("got %d fixes:\n%s\nwant:\n%s", len(fixed.Applied), fixed.Code, want)
			}
			if again := fix(t, g, c.name, want); string(again.Code) != want || len(again.Applied) > 0 {
				t.Errorf("fixing twice gives:\n%s", again.Code)
			}
		})
	}
}

func TestFixedCodeCompiles(t *testing.T) {
	var scripts [][]byte
	for _, c := range fixCases {
		if c.want != "" && !strings.Contains(c.name, ".") {
			scripts = append(scripts, []byte(c.want))
		}
	}
	command := exec.Command("python3", "-c", "import sys\nfor code in sys.stdin.buffer.read().split(bytes(1)): compile(code, 'fixed', 'exec')")
	command.Stdin = bytes.NewReader(bytes.Join(scripts, []byte{0}))
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestFixesArePlacedInTheGivenSource(t *testing.T) {
	code := "import builtins\neval(a)\né = getattr(b, 'c'), getattr(builtins, 'eval')(d)\n"
	var got []string
	for _, applied := range fix(t, defaultGate(t), "a.py", code).Applied {
		got = append(got, fmt.Sprintf("%d:%d %s %t", applied.Line, applied.Column, applied.Rule, applied.Note != ""))
	}
	want := "2:1 dynamic-code true, 3:5 dynamic-attribute false, 3:22 dynamic-attribute false, 3:22 dynamic-code true"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %s\nwant %s", strings.Join(got, ", "), want)
	}
}
