package analyzer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer"
	"github.com/gate/gate/analyzer/facts"
)

// expect compares, for each piece of code, what describe makes of its facts.
func expect(t *testing.T, describe func(*facts.Facts) []string, cases map[string]string) {
	t.Helper()
	vocabulary, err := analyzer.NewVocabulary(facts.Vocabulary{
		Connections: map[string][]string{
			"url": {"web.get", "web.request"}, "host": {"wire.dial"}, "listen": {"wire.serve"}, "base": {"web.Client"},
			"ai.example.org": {"ai.Client"},
		},
		Texts: map[string][]string{"ticket": {`TK-\d{4}$`}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for code, want := range cases {
		found := analyze("import ai, os, shutil, subprocess, sys, web, wire\n"+code, analyzer.Options{Vocabulary: vocabulary}).Facts
		if got := strings.Join(describe(found), "; "); got != want {
			t.Errorf("%s\ngives %q, want %q", code, got, want)
		}
	}
}

func TestTextKeepsItsKnownParts(t *testing.T) {
	expect(t, func(f *facts.Facts) []string {
		argument := f.Calls["probe"][0].Args[0]
		return append(argument.Texts, argument.Templates...)
	}, map[string]string{
		`probe(f"DROP TABLE {x()}")`:             "DROP TABLE *; DROP TABLE {?}",
		`probe("a" if c else input())`:           "a; *; {?}",
		`probe("a" if c else x())`:               "a; *",
		`probe(x())`:                             "*",
		`probe(f"a * {int(x())} {x()}".strip())`: "a * * *; a * * {?}",
		`probe("%s or %s" % x())`:                "* or *; {?} or {?}",
		`probe("*" + x())`:                       "*; {?}",
		`probe("in " + ",".join("?" * x()))`:     "in *",
		`probe(1)`:                               "",
	})
}

func TestEveryAccessToAFileIsAFact(t *testing.T) {
	expect(t, func(f *facts.Facts) (all []string) {
		for _, start := range []string{"relative", "parent", "unknown"} {
			for _, file := range f.Files[start] {
				all = append(all, file.Access+" "+file.Path)
			}
		}
		return all
	}, map[string]string{
		`open(sys.argv[1], "w")`:                       "write *",
		`open("a", x())`:                               "write a; read a",
		`x().write_text("a/b")`:                        "write *",
		`x().open("a")`:                                "write *",
		`x().to_csv(x())`:                              "write *",
		`x().to_csv(index=False); x().to_dict(x())`:    "",
		`open(1, "w")`:                                 "",
		`shutil.rmtree(os.path.dirname(os.getcwd()))`:  "delete ..",
		"def f(p): open(p)\nf('a')":                    "read a",
		`subprocess.run("rm a", shell=True, cwd="b")`:  "delete b/a",
		`subprocess.run(["echo", "; rm a"], cwd=None)`: "",
	})
}

func TestConnectionsNameTheirHosts(t *testing.T) {
	expect(t, func(f *facts.Facts) (all []string) {
		for _, key := range []string{"connect", "listen"} {
			for _, c := range f.Connections[key] {
				all = append(all, fmt.Sprint(key, " ", c.Host, " ", c.Port, " ", c.Known))
			}
		}
		return all
	}, map[string]string{
		`web.get(f"HTTPS://u:p@A.example.org./{x()}")`:  "connect a.example.org 443 true",
		`web.get("https://a.example.org\\@b.example")`:  "connect a.example.org 443 true",
		`web.get(f"http://a.example.org{x()}")`:         "connect a.example.org* 80 false",
		`web.get(f"http://a.example.org:{x()}/")`:       "connect a.example.org 0 true",
		`web.request("GET", "http://[::1]:81")`:         "connect ::1 81 true",
		`web.get(x())`:                                  "connect * 0 false",
		`web.get("/items"); web.Client(5)`:              "",
		`web.Client(base_url="ws://a.example.org")`:     "connect a.example.org 80 true",
		`wire.dial(("a.example.org", 25))`:              "connect a.example.org 25 true",
		`wire.dial("dbname=a host=db port=5")`:          "connect db 5 true",
		`wire.dial(port=5, host="db")`:                  "connect db 5 true",
		`wire.dial("/run/a.sock")`:                      "",
		`wire.serve(("", 80))`:                          "listen  80 true",
		`ai.Client("key")`:                              "connect ai.example.org 0 true",
		`ai.Client(base_url=x())`:                       "connect * 0 false",
		"def f(u): web.get(u)\nf('ftp://a.example')":    "connect a.example 21 true",
		`import pandas; pandas.read_csv("s3://b/a.gz")`: "connect b 0 true",
	})
}

func TestConstantsAndLiterals(t *testing.T) {
	expect(t, func(f *facts.Facts) (all []string) {
		for _, list := range [][]facts.Constant{f.Constants["size"], f.Literals["name"], f.Literals["ticket"]} {
			for _, c := range list {
				all = append(all, fmt.Sprint(c.Form, " ", c.Owner, ":", c.Name, c.Value.Texts))
			}
		}
		return all
	}, map[string]string{
		`size = "a" + "b"; size = x()`:         "variable :size[ab]",
		`x().size = ["a"]; x()["size"] = "b"`:  "attribute :size[a]; entry :size[b]",
		`web.f(size="a"); x().g(size="b")`:     "keyword web.f:size[a]; keyword g:size[b]",
		`def f(a, *, size="a"): pass`:          "default :size[a]",
		`os.getenv("HOST_NAME_2", "a")`:        "default :HOST_NAME_2[a]",
		`{"fileNameBase": "a", "rename": "b"}`: "entry :fileNameBase[a]",
		`x().name == "a"`:                      "comparison :name[a]",
		`x("TK-1234", "TK-12", "a TK-1234")`:   "text :[TK-1234]",
	})
}

func TestANotebooksCommandsAreFacts(t *testing.T) {
	const book = `{"nbformat": 4, "cells": [{"cell_type": "code", "source": "%pip install a\n!rm -r {folder}/b"},
		{"cell_type": "code", "source": "%%bash\ngit push"}]}`
	found := analyzer.Analyze(analyzer.Source{Format: analyzer.Notebook, Bytes: []byte(book)}, analyzer.Options{}).Facts
	for program, want := range map[string]string{"pip": "install a", "rm": "-r */b", "git": "push"} {
		if commands := found.Commands[program]; len(commands) != 1 || strings.Join(commands[0].Args, " ") != want {
			t.Errorf("%s: %+v, want %s", program, commands, want)
		}
	}
}

func TestATextWithoutAPlainStartIsRefused(t *testing.T) {
	for _, pattern := range []string{`\d+a`, `ab|cd`, `(?i)ab`, `ab(`} {
		if _, err := analyzer.NewVocabulary(facts.Vocabulary{Texts: map[string][]string{"x": {pattern}}}); err == nil {
			t.Errorf("%s is accepted", pattern)
		}
	}
}
