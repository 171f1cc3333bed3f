package gate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// addFixtures seeds a fuzz test with each case of the rules' fixtures and each paragraph of the parser's.
func addFixtures(f *testing.F) {
	f.Helper()
	for pattern, separator := range map[string]string{"../testdata/rules/*.py": "\n# ---", "../testdata/syntax/python3*.py": "\n\n"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			f.Fatalf("no fixtures match %s: %v", pattern, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			for part := range strings.SplitSeq(string(text), separator) {
				f.Add("#"+part, uint8(0))
			}
		}
	}
}

// asSource offers text as a script, a notebook's cell or a Markdown fence.
func asSource(text string, format uint8) gate.Source {
	source := gate.Source{Path: "a.py", Code: []byte(text), Waivers: true}
	switch format % 4 {
	case 2:
		cell, _ := json.Marshal(text)
		source.Path, source.Code = "a.ipynb", []byte(`{"cells": [{"cell_type": "code", "source": `+string(cell)+`}]}`)
	case 3:
		source.Path, source.Code = "a.md", []byte("```python\n"+text)
	}
	return source
}

// FuzzCheck demands a verdict for any text: Check turns a panic into an error, which fails here.
func FuzzCheck(f *testing.F) {
	addFixtures(f)
	f.Add("%time a = !ls {b}", uint8(2))
	g := defaultGate(f)
	f.Fuzz(func(t *testing.T, text string, format uint8) {
		result, err := g.Check(t.Context(), asSource(text, format))
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range result.Files[0].Findings {
			ordered := finding.EndLine > finding.Line || finding.EndLine == finding.Line && finding.EndColumn >= finding.Column
			if finding.Line < 1 || finding.Column < 1 || !ordered || finding.Message == "" {
				t.Errorf("malformed finding %+v", finding)
			}
		}
	})
}

func FuzzFix(f *testing.F) {
	for i, c := range fixCases {
		f.Add(c.code, uint8(i))
	}
	g := defaultGate(f)
	isReadable := func(t *testing.T, source gate.Source) bool {
		t.Helper()
		result, err := g.Check(t.Context(), source)
		return err == nil && !slices.ContainsFunc(result.Files[0].Findings, func(f gate.Finding) bool { return f.Rule == "syntax-error" })
	}
	f.Fuzz(func(t *testing.T, text string, format uint8) {
		source := asSource(text, format)
		wasReadable := isReadable(t, source)
		source.Code = fix(t, g, source.Path, string(source.Code)).Code
		if wasReadable && !isReadable(t, source) {
			t.Errorf("the fixed code does not parse:\n%s", source.Code)
		}
		if again := fix(t, g, source.Path, string(source.Code)); !bytes.Equal(again.Code, source.Code) {
			t.Errorf("fixing twice gives:\n%s", again.Code)
		}
	})
}
