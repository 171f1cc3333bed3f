package gate_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate"
)

// addFixtures seeds a fuzz test with each paragraph of the project's Python fixtures, and each rule's examples.
func addFixtures(f *testing.F, g *gate.Gate) {
	f.Helper()
	err := filepath.WalkDir("../testdata", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".py" {
			return err
		}
		text, err := os.ReadFile(path)
		for paragraph := range strings.SplitSeq(strings.ReplaceAll(string(text), "# ---", "\n\n#"), "\n\n\n") {
			f.Add(paragraph, uint8(0))
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	for _, rule := range g.Rules() {
		f.Add(rule.Bad, uint8(0))
		f.Add(rule.Good, uint8(2))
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
	g := defaultGate(f)
	addFixtures(f, g)
	f.Add("%time a = !ls {b}", uint8(2))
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
