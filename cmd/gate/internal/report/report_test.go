package report

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

const hostile = "a\x1b[2J\u009b\u202e\x7f\r\n::error::x\n  ::stop-commands::y ##[error]z ##vso[task.complete] %0A"

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		`naïve 数据 "q" \ [1] a::b �`: `naïve 数据 "q" \ [1] a::b �`,
		"\x1b]0;t\a\r\n\t":          `\x1b]0;t\a\r\n\t`,
		"\u009b\u202e\u2028\xff":    `\u009b\u202e\u2028\xff`,
		"\u00a0 ::error::x":         "\u00a0 " + `\x3a:error::x`,
		"a ##[error]b":              `a ##\x5berror]b`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %s, want %s", text, got, want)
		}
	}
	if got := SafeLines("a\n\t::b\r\n"); got != "a\n\t\\x3a:b\\r\n" {
		t.Errorf("SafeLines gave %q", got)
	}
}

func checkOf(path string, findings ...gate.Finding) Check {
	return Check{Result: gate.NewResult([]gate.File{gate.NewFile(path, findings)})}
}

func printed(t *testing.T, format func(io.Writer, Check) error, check Check) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, check); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func asJSON(w io.Writer, check Check) error { return JSON(w, check) }

func TestNoFormatLetsTextActOnItsReader(t *testing.T) {
	check := checkOf("::error::"+hostile, gate.Finding{
		Rule: hostile, Level: gate.LevelDeny, Message: hostile, Help: hostile, SourceLine: hostile,
		Line: 1, Column: 2, EndLine: 1, EndColumn: 9,
	})
	for name, format := range map[string]func(io.Writer, Check) error{"text": Text, "json": asJSON, "sarif": func(w io.Writer, c Check) error { return SARIF(w, c, nil) }, "github": GitHub} {
		out := printed(t, format, check)
		if strings.ContainsAny(out, "\x1b\u009b\u202e\x7f\r") || strings.Contains(out, "##[") || strings.Contains(out, "##vso[") {
			t.Errorf("%s: %q", name, out)
		}
		commands := 0
		for line := range strings.Lines(out) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				commands++
			}
		}
		if want := map[string]int{"github": 1}[name]; commands != want {
			t.Errorf("%s has %d workflow commands, want %d: %s", name, commands, want, out)
		}
	}
}

func TestEscapedJSONKeepsItsValue(t *testing.T) {
	var out strings.Builder
	want := hostile + "\U000e0001 é"
	if err := JSON(&out, want); err != nil {
		t.Fatal(err)
	}
	var got string
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCaretsStandUnderTheirText(t *testing.T) {
	long := strings.Repeat("é", 1000)
	for _, c := range []struct {
		line                       string
		column, endLine, endColumn int
		want                       excerpt
	}{
		{"x = eval(y)", 5, 1, 9, excerpt{"x = eval(y)", 4, 4}},
		{"\t数 = 据(y)", 6, 1, 7, excerpt{"    数 = 据(y)", 9, 2}},
		{"'\x1b'; f(", 6, 3, 2, excerpt{`'\x1b'; f(`, 8, 2}},
		{"x = (", 6, 1, 6, excerpt{"x = (", 5, 1}},
		{long + "eval" + long, 1001, 1, 1005, excerpt{"..." + long[:2*shownBefore] + "eval" + long[:2*(shownAfter-4)] + "...", 3 + shownBefore, 4}},
	} {
		var lines excerpter
		lines.excerpt(gate.Finding{SourceLine: c.line, Line: 1, Column: 3})
		got := lines.excerpt(gate.Finding{SourceLine: c.line, Line: 1, Column: c.column, EndLine: c.endLine, EndColumn: c.endColumn})
		if got != c.want {
			t.Errorf("%.20q: got %+v, want %+v", c.line, got, c.want)
		}
	}
}

func TestGitHubEscapesProperties(t *testing.T) {
	t.Chdir(t.TempDir())
	got := printed(t, GitHub, checkOf("./a,line=9:%.py",
		gate.Finding{Rule: "r", Level: gate.LevelWarn, Message: "100%", Help: "h", Line: 2, Column: 3, EndLine: 2, EndColumn: 5},
		gate.Finding{Rule: "r", Level: gate.LevelDeny, Message: "m", Line: 4, Column: 3, EndLine: 6, EndColumn: 1}))
	want := "::warning file=a%2Cline=9%3A%25.py,line=2,endLine=2,col=3,endColumn=5,title=gate r::100%25%0Ah\n" +
		"::error file=a%2Cline=9%3A%25.py,line=4,endLine=6,title=gate r::m\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNotebookLinesAreFoundInTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	notebook := "\ufeff" + `{"metadata": {"cells": 1}, "cells": [
{"cell_type": "markdown", "source": []},
{"outputs": [{"source": ["no"]}],
 "source": [
  "a\n",
  "b", "b\nc\n",
  "d"]},
{"source": "e\nf"}]}`
	if err := os.WriteFile("n.ipynb", []byte(notebook), 0o644); err != nil {
		t.Fatal(err)
	}
	cells := readNotebookLines("n.ipynb")
	var got []int
	for _, at := range [][2]int{{1, 1}, {2, 1}, {2, 2}, {2, 3}, {2, 4}, {2, 9}, {3, 2}, {4, 1}} {
		got = append(got, cells.inFile(at[0], at[1]))
	}
	if want := []int{1, 5, 6, 6, 7, 7, 8, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
