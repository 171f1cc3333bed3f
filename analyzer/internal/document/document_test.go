package document

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/internal/source"
	"github.com/gate/gate/analyzer/internal/syntax"
)

func notebookOf(cells ...string) string {
	var list []map[string]any
	for _, text := range cells {
		list = append(list, map[string]any{"cell_type": "code", "source": slices.Collect(strings.Lines(text)), "outputs": []any{}})
	}
	data, _ := json.MarshalIndent(map[string]any{"cells": list, "nbformat": 4}, "", " ")
	return string(data)
}

// summary lists each magic, each call of a name and each error, with its place.
func summary(format Format, data string) string {
	d := Read(format, []byte(data), false)
	defer d.Release()
	var items []string
	for _, unit := range d.Units {
		add := func(what string, offset int) {
			line, column := unit.File.Position(offset)
			items = append(items, strings.Replace(fmt.Sprintf("%s@%d:%d:%d", what, unit.Cell, line, column), "@0:", "@", 1))
		}
		for _, magic := range unit.Magics {
			add("%"+magic.Name, magic.Start)
		}
		if unit.Err != nil {
			add(map[bool]string{false: "error", true: "limit"}[unit.Err.Limit], unit.Err.Start)
			continue
		}
		for _, statement := range unit.Tree.Body {
			syntax.Walk(statement, func(n syntax.Node) bool {
				if call, ok := n.(*syntax.Call); ok {
					if name, ok := call.Func.(*syntax.Name); ok {
						start, _ := syntax.Span(call)
						add(string(name.Id), start)
					}
				}
				return true
			})
		}
	}
	return strings.Join(items, " ")
}

var cells = []struct{ text, want string }{
	{"await f()", "f@1:1:7"},
	{"!ls\n!!ls\nf()", "%!@1:1:1 %!@1:2:1 f@1:3:1"},
	{"a = !ls\nb, c =%sx ls", "%!@1:1:5 %sx@1:2:7"},
	{"for a in b:\n    !echo it's (\n    f()", "%!@1:2:5 f@1:3:5"},
	{"!a \\\n  g()\nf()", "%!@1:1:1 f@1:3:1"},
	{"a = (1\n% f()\n!= 2)\n'''\n!ls\n'''\nb = a \\\n% 2", "f@1:2:3"},
	{"f(a=1) # !ls", "f@1:1:1"},
	{"!echo {f()} {{g()}} {a[h():]} {i()!r} $a.b '{print $1}' {} {", "%!@1:1:1 f@1:1:8 h@1:1:24 i@1:1:32"},
	{"%cd {(lambda!r: f())()}", "%cd@1:1:1 f@1:1:17"},
	{"%time f(); g()", "%time@1:1:1 f@1:1:7 g@1:1:12"},
	{"a = %timeit -n 10 -r3 -qo f(é, \\\n   g())", "%timeit@1:1:5 f@1:1:27 g@1:2:4"},
	{"%time for a in b: f()", "%time@1:1:1 f@1:1:19"},
	{"%time -f()", "%time@1:1:1 f@1:1:8"},
	{"%time !ls", "%time@1:1:1 %!@1:1:7"},
	{"%time f(", "%time@1:1:1 error@1:1:8"},
	{"%time", "%time@1:1:1"},
	{"%prun -s time -l 5 f()\n%lprun -f a g()", "%prun@1:1:1 %lprun@1:2:1 f@1:1:20 g@1:2:13"},
	{"%config A.b = f()\n%config A.b = not python", "%config@1:1:1 %config@1:2:1 f@1:1:15"},
	{"\n\n%%timeit -n1 f()\ng()\n!ls", "%timeit@1:3:1 %!@1:5:1 f@1:3:14 g@1:4:1"},
	{"%%capture out\n%%time\n  f()\n  g()", "%capture@1:1:1 %time@1:2:1 f@1:3:3 g@1:4:3"},
	{"%%bash\necho $(f())", "%bash@1:1:1"},
	{"%%writefile {f()}\ng()", "%writefile@1:1:1 f@1:1:14"},
	{"# a comment\n%%time\nf()", "%time@1:2:1 f@1:3:1"},
	{"a.b?\n??a\nnp.*load*?\n%time?\nf() # why?", "%?@1:1:1 %?@1:2:1 %?@1:3:1 %?@1:4:1 f@1:5:1"},
	{"?{f()}\n%memit '{g()}'", "%?@1:1:1 %memit@1:2:1 f@1:1:3 g@1:2:10"},
	{"%%capture {f()}\ng()", "%capture@1:1:1 f@1:1:12 g@1:2:1"},
	{"%%bash?", "%?@1:1:1"},
	{"!ls a?", "%!@1:1:1"},
	{"/f g() b\n,h i() j\n;k l()", "f@1:1:2 g@1:1:4 h@1:2:2 k@1:3:2"},
	{"  f()\n  if a:\n      g()", "f@1:1:3 g@1:3:7"},
	{">>> if a:\n...     f()\ng()", "f@1:2:9 g@1:3:1"},
	{"In [1]: f(\n   ...:   g())", "f@1:1:9 g@1:2:11"},
	{"pip install a", "%pip@1:1:1"},
	{"rm -rf /a", "%rm@1:1:1"},
	{"time f()", "%time@1:1:1 f@1:1:6"},
	{"ls = f()", "f@1:1:6"},
	{"f()\r\n!ls\r\ng()\r\n", "%!@1:2:1 f@1:1:1 g@1:3:1"},
	{"%pwd \u2028f()", "error@1:1:6"},
	{"!ls\nf(", "%!@1:1:1 error@1:2:2"},
}

func TestCells(t *testing.T) {
	for _, c := range cells {
		if got := summary(Notebook, notebookOf(c.text)); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestNotebooks(t *testing.T) {
	const code = `{"cell_type": "code", "source": "f()"}`
	for name, c := range map[string]struct{ data, want string }{
		"a broken cell":        {notebookOf("f()", "def", "", "g()"), "f@1:1:1 error@2:1:4 g@4:1:1"},
		"a shadowed magic":     {notebookOf("import time\nls = 1", "time", "ls - f()"), "f@3:1:6"},
		"a deleted name":       {notebookOf("sx = 1", "del sx", "sx -l"), "%sx@3:1:1"},
		"a name in a function": {notebookOf("def g(): sx = 1", "sx -f()"), "%sx@2:1:1 f@2:1:5"},
		"no line ends":         {`{"worksheets": [{"cells": [{"cell_type": "code", "input": ["# a", "f()"]}]}]}`, "f@1:2:1"},
		"odd numbers":          {`{"cells": [{"outputs": [NaN, -Infinity, "\\"], "cell_type": "code", "source": "NaN()"}]}`, "NaN@1:1:1"},
		"a cell of SQL":        {`{"cells": [{"metadata": {"vscode": {"languageId": "sql"}}, "cell_type": "code", "source": "SELECT a FROM b"}]}`, "%unread@1:1:1"},
		"a false label":        {`{"cells": [{"metadata": {"vscode": {"languageId": "sql"}}, "cell_type": "code", "source": "f()"}]}`, "f@1:1:1"},
		"other cells":          {`{"cells": [{"cell_type": "markdown", "source": "g("}, {"cell_type": "raw"}, ` + code + `]}`, "f@3:1:1"},
		"saved on Windows":     {"\ufeff" + strings.ReplaceAll(notebookOf("f()"), "\n", "\r\n"), "f@1:1:1"},
		"format 3":             {`{"worksheets": [{"cells": [{"cell_type": "code", "input": ["f()"]}]}]}`, "f@1:1:1"},
		"exact keys":           {`{"cells": [{"cell_type": "code", "source": "g()", "source": "f()", "Source": "h()"}], "CELLS": []}`, "f@1:1:1"},
		"no cells":             {`{"cells": []}`, ""},
		"large output":         {`{"cells": [{"outputs": ["` + strings.Repeat("a", source.MaxSize+1) + `"], "cell_type": "code", "source": "f()"}]}`, "f@1:1:1"},
		"another kernel":       {`{"cells": [` + code + `], "metadata": {"kernelspec": {"name": "ir", "language": "R"}}}`, "%kernel@1:1:1"},
		"a false language":     {`{"cells": [` + code + `], "metadata": {"kernelspec": {"name": "python3", "language": "R"}}}`, "f@1:1:1"},
	} {
		if got := summary(Notebook, c.data); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	half := strings.Repeat("#", source.MaxSize/2+1)
	for _, c := range []struct {
		format        Format
		data, message string
		line          int
	}{
		{Notebook, "", "JSON is broken", 1},
		{Notebook, "{\"cells\": [\n<<<<<<< HEAD\n]}", "JSON is broken", 2},
		{Notebook, `{"cells": []} {}`, "JSON is broken", 1},
		{Notebook, `{}`, `one list of "cells"`, 1},
		{Notebook, `{"cells": [], "cells": []}`, `one list of "cells"`, 1},
		{Notebook, `{"cells": {}}`, "expected '['", 1},
		{Notebook, `{"cells": [{"source": "a"}]}`, "cell_type", 1},
		{Notebook, `{"cells": [{"cell_type": "code", "source": [1]}]}`, "not text", 1},
		{Notebook, `{"cells": [{"cell_type": "code", "source": "a", "input": "b"}]}`, "both", 1},
		{Notebook, "\xff\xfe{\x00}\x00", "UTF-16", 1},
		{Notebook, "{\"cells\": [], \"a\": \"\xe9\"}", "UTF-8", 1},
		{Notebook, notebookOf(half, half), "16 MiB", 1},
		{Notebook, `{"cells": [` + strings.Repeat(`{"cell_type": "raw"},`, maxUnits) + `{}]}`, "100,000 cells", 1},
		{Notebook, notebookOf(strings.Repeat("%time ", 1000) + "a"), "nested", 1},
		{Notebook, notebookOf("!a" + strings.Repeat(" $b", maxUnits)), "100,000 magics", 1},
		{Markdown, "\xff\xfe#\x00", "UTF-16", 1},
		{Markdown, "a\n" + strings.Repeat(">", 1_000_000), "nested", 2},
		{Markdown, strings.Repeat("- ", 100_000) + "a", "nested", 1},
	} {
		units := Read(c.format, []byte(c.data), false).Units
		if len(units) != 1 || units[0].Err == nil {
			t.Errorf("%.50q was accepted", c.data)
			continue
		}
		if line, _ := units[0].File.Position(units[0].Err.Start); !strings.Contains(units[0].Err.Message, c.message) || line != c.line {
			t.Errorf("%.50q: got %v on line %d", c.data, units[0].Err, line)
		}
	}
}

var markdowns = []struct{ text, want string }{
	{"f()\n```python\ng()\n```\n```\nh()\n```\n```bash\ni()\n```\n```text\nj()\n```\n\n    k()", "g@3:1 h@6:1 i@9:1"},
	{"```\nrm -rf /tmp/x\n```\n```sh\npip install a\n```\n```\n\n```\n```\nError: bad\n```", "%unread@2:1 %unread@5:1 %unread@11:1"},
	{"~~~Py title='a'\nf()\n~~~\n```{python}\ng()\n```\n```python3:a.py\nh()\n```\n```{code-cell} ipython3\ni()\n```", "f@2:1 g@5:1 h@8:1 i@11:1"},
	{"```pyret\nf()\n```\n```python-traceback\ng()\n```", ""},
	{"1. é\n   > ```python\n   > if é: f(\n   >   g())\n   >\n   > h()\n   > ```", "f@3:12 g@4:8 h@6:6"},
	{"- a\n\n\t```python\n\tif a:\n\t\tf()\n\t```", "f@5:3"},
	{"<answer>\n```python\nf()\n```\n</answer>", "f@3:1"},
	{"````markdown\n```python\nf()\n```\n````", ""},
	{"```python\ndef\n```\n```python\nf()", "error@2:4 f@5:1"},
	{"```python\n```\n```python", ""},
	{"```pycon\n>>> if a:\n...     f()\nprinted(\n... more(\n>>> g()\n```", "f@3:9 g@6:5"},
	{"```python\n# a session\n>>> f()\n<object>\n```", "f@3:5"},
	{"```ipython\nIn [1]: f()\nOut[1]: g()\n```", "f@2:9"},
	{"```python\n!pip install a\n```", "%!@2:1"},
	{"```python\n    f()\n    g()\n```", "f@2:5 g@3:5"},
	{"\ufeff```python\r\nf()\r\n```\r\n", "f@2:1"},
	{"```python\n# coding: utf-7\nf()\n```", "f@3:1"},
}

func TestMarkdown(t *testing.T) {
	for _, c := range markdowns {
		if got := summary(Markdown, c.text); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestCommentsInMagics(t *testing.T) {
	var got []string
	for _, unit := range Read(Notebook, []byte(notebookOf("!a '# b' c#d # e\n%time f() # g\n# h", "%%bash\n# i\nj # k")), false).Units {
		for _, comment := range unit.Tree.Comments {
			got = append(got, unit.File.Text[comment.Start:comment.End])
		}
	}
	if want := []string{"# e", "# g", "# h", "# i"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMagicsWithAScopeBindUnderACondition(t *testing.T) {
	for text, want := range map[string]bool{"%time a = 1": false, "%timeit a = 1": true, "%%timeit\na = 1": true, "!b {(a := 1)}": true} {
		_, conditional := Read(Notebook, []byte(notebookOf(text)), false).Units[0].Tree.Body[0].(*syntax.If)
		if conditional != want {
			t.Errorf("%q: conditional = %t", text, conditional)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range slices.Concat(cells, markdowns) {
		f.Add(c.text)
	}
	f.Add(notebookOf("f()", "!ls"))
	f.Add("# coding: gbk\n'\xb0\xa1'")
	f.Fuzz(func(t *testing.T, text string) {
		for _, d := range []*Document{
			Read(Python, []byte(text), false), Read(Markdown, []byte(text), false),
			Read(Notebook, []byte(text), false), Read(Notebook, []byte(notebookOf(text)), false),
		} {
			for _, unit := range d.Units {
				checkRanges(t, unit)
			}
			d.Release()
		}
	})
}

func checkRanges(t *testing.T, unit Unit) {
	t.Helper()
	check := func(start, end int) {
		if start < 0 || start > end || end > len(unit.File.Text) {
			t.Fatalf("range %d to %d in %q", start, end, unit.File.Text)
		}
	}
	for _, magic := range unit.Magics {
		check(magic.Start, magic.End)
	}
	if unit.Err != nil {
		check(unit.Err.Start, unit.Err.End)
		return
	}
	for _, comment := range unit.Tree.Comments {
		check(comment.Start, comment.End)
	}
	for _, statement := range unit.Tree.Body {
		syntax.Walk(statement, func(n syntax.Node) bool { check(syntax.Span(n)); return true })
	}
}
