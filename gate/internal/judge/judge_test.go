package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gate/gate/policies"
	"github.com/gate/gate/runner"
)

func checked(t testing.TB, j *Judge, source Source) *Judgement {
	t.Helper()
	result, err := j.Judge(t.Context(), source, Setting{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// outline lists a file's findings as "line level rule".
func outline(file File) string {
	var findings []string
	for _, f := range file.Findings {
		findings = append(findings, fmt.Sprintf("%d %s %s", f.Line, f.Level, f.Rule))
	}
	return strings.Join(findings, ", ")
}

func writeTree(t testing.TB, folder string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func notebookOf(t testing.TB, sources ...string) []byte {
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "metadata": struct{}{}, "outputs": []any{}, "source": source})
	}
	notebook, err := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": struct{}{}, "cells": cells})
	if err != nil {
		t.Fatal(err)
	}
	return notebook
}

const spawnAndParent = "import os\nos.system('true')\nprint(os.getppid())\n"

func TestLevels(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a [b]")
	off := map[string]Level{"process-spawn": LevelOff}
	const both, parentOnly = "2 deny process-spawn, 3 warn parent-process", "3 warn parent-process"
	for name, test := range map[string]struct {
		options Options
		want    string
	}{
		"default":            {Options{}, both},
		"grant":              {Options{Allow: []string{"subprocess"}}, parentOnly},
		"a profile's grant":  {Options{Profile: "project"}, ""},
		"strict":             {Options{Profile: "strict", AllowedImports: []string{"os"}}, "2 deny process-spawn, 3 deny parent-process"},
		"off":                {Options{Levels: off}, parentOnly},
		"lowered and raised": {Options{Levels: map[string]Level{"process-spawn": LevelWarn, "parent-process": LevelDeny}}, "2 warn process-spawn, 3 deny parent-process"},
		"a level beats the profile": {
			Options{Profile: "strict", AllowedImports: []string{"os"}, Levels: map[string]Level{"parent-process": LevelWarn}}, both,
		},
		"override of a folder":     {Options{Overrides: []Override{{Root: root, Paths: []string{"src/tools"}, Levels: off}}}, parentOnly},
		"override of a name":       {Options{Overrides: []Override{{Root: root, Paths: []string{"*.py"}, Allow: []string{"subprocess"}}}}, parentOnly},
		"override of a profile":    {Options{Overrides: []Override{{Root: root, Paths: []string{"./src/**"}, Profile: "project"}}}, ""},
		"override of other files":  {Options{Overrides: []Override{{Root: root, Paths: []string{"tools/*.py", "src/*.py"}, Levels: off}}}, both},
		"an override drops grants": {Options{Profile: "project", Overrides: []Override{{Root: root, Paths: []string{"."}, Profile: "default"}}}, both},
		"the later override wins": {Options{Overrides: []Override{
			{Root: root, Paths: []string{"src"}, Levels: off},
			{Root: root, Paths: []string{"tools/"}, Levels: map[string]Level{"process-spawn": LevelDeny}},
		}}, both},
	} {
		source := Source{Path: filepath.Join(root, "src/tools/a.py"), Code: []byte(spawnAndParent)}
		if got := outline(checked(t, judgeWith(t, test.options), source).Files[0]); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for message, options := range map[string]Options{
		`unknown profile "strcit"; did you mean "strict"?`:            {Profile: "strcit"},
		`unknown grant "networx"; did you mean "network"?`:            {Allow: []string{"networx"}},
		`unknown rule "process-spwan"; did you mean "process-spawn"?`: {Levels: map[string]Level{"process-spwan": LevelOff}},
		`must be off, warn or deny`:                                   {Levels: map[string]Level{"network": "error"}},
		`syntax-error cannot be lowered`:                              {Levels: map[string]Level{"syntax-error": LevelWarn}},
		`analysis-limit cannot be lowered`:                            {Overrides: []Override{{Paths: []string{"a"}, Levels: map[string]Level{"analysis-limit": LevelOff}}}},
		`"a[" is not a valid pattern`:                                 {Overrides: []Override{{Paths: []string{"a["}}}},
		`names no paths`:                                              {Overrides: []Override{{Profile: "strict"}}},
		`"os.*" in a list of imports`:                                 {ForbiddenImports: []string{"os.*"}},
		`memory limit`:                                                {Limits: runner.Limits{Memory: -1}},
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestTheZeroVerdictIsNotAllow(t *testing.T) {
	if got := Worst([]File{{Verdict: Allow}, {}, {Verdict: Warn}}); got != Deny {
		t.Errorf("a file without a verdict gave %s", got)
	}
	if got := NewFile("a.py", []Finding{{Level: LevelWarn}, {}}).Verdict; got != Deny {
		t.Errorf("a finding without a level gave %s", got)
	}
}

func TestTooManyFactsAreRefused(t *testing.T) {
	j := judgeWith(t, Options{Levels: map[string]Level{"process-fork": LevelWarn}})
	for line, expected := range map[string]string{"os.fork\n": "1 deny analysis-limit", "os.sep\n": ""} {
		code := "import os\n" + strings.Repeat(line, 50_001)
		if got := outline(checked(t, j, Source{Code: []byte(code)}).Files[0]); got != expected {
			t.Errorf("%q: got %.80q, want %q", line, got, expected)
		}
	}
}

func TestCancelledCheck(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := judgeWith(t, Options{}).Judge(ctx, Source{Code: []byte("print(1)")}, Setting{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestConcurrentChecksAgree(t *testing.T) {
	source := Source{Path: "a.py", Code: []byte(spawnAndParent + "cells = [0] * 10**9\n")}
	expected := checked(t, judgeWith(t, Options{}), source)
	j := judgeWith(t, Options{})
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			got, err := j.Judge(t.Context(), source, Setting{})
			if err != nil || !cmp.Equal(expected.Files, got.Files) {
				t.Error(got, err)
			}
		})
	}
	group.Wait()
}

func TestFingerprints(t *testing.T) {
	j := judgeWith(t, Options{})
	of := func(code string) string {
		return checked(t, j, Source{Code: []byte("import os\n" + code)}).Files[0].Findings[0].Fingerprint
	}
	original := of("os.system('ls')\n")
	for _, same := range []string{"\n\nos.system('ls')  # note", "if x:\r\n\té = 1; os.system(\r\n\t\t'ls'\r\n\t)\r\n"} {
		if of(same) != original {
			t.Errorf("%q changes the fingerprint", same)
		}
	}
	if of("os.system('rm')\n") == original || of("os.system(\n'rm')\n") == original {
		t.Error("another argument leaves the fingerprint the same")
	}
	for _, pair := range [][2]string{
		{`'ls'`, "\n    \"ls\",  # why\n"}, {`'it\'s'`, `"it's"`}, {`u'a' 'b'`, `"ab"`}, {`'''a'''`, `"a"`}, {`'a' f'{x["k"]}'`, `F"a{x['k']}"`},
		{`a if b else c`, "(\n a\n if b\n else (c)\n)"}, {`g(0XFF, 1., .5, 1E5)`, `g(0xff, 1.0, 0.5, 1e5,)`}, {"a + \\\n b", `a+b`}, {`g([1,2])`, "g([\n1,\n2,\n],)"},
	} {
		if of("os.system("+pair[0]+")") != of("os.system("+pair[1]+")") {
			t.Errorf("formatting %s as %s changes the fingerprint", pair[0], pair[1])
		}
	}
	for _, pair := range [][2]string{{`"ls"`, `ls`}, {`"{x}"`, `f"{x}"`}, {`"a#b"`, `"a#c"`}, {`g(a)`, `ga`}, {`"a", "b"`, `"ab"`}, {`g()`, `g`}, {`"a,)"`, `"a)"`}} {
		if of("os.system("+pair[0]+")") == of("os.system("+pair[1]+")") {
			t.Errorf("%s and %s have one fingerprint", pair[0], pair[1])
		}
	}
}

func TestPolicyDigest(t *testing.T) {
	withPolicy := func(message string) Options {
		text := fmt.Sprintf("package main\ndeny contains %q if input.calls.f\n", message)
		return Options{Policies: []string{writeTree(t, t.TempDir(), map[string]string{"p.rego": text})}}
	}
	seen := map[string]bool{}
	for _, options := range []Options{
		{}, {Profile: "strict"}, {Allow: []string{"network"}}, {Limits: runner.Limits{Memory: 1 << 30}},
		{Levels: map[string]Level{"network": LevelOff}}, {ForbiddenImports: []string{"os"}}, {AllowedImports: []string{"os"}},
		withPolicy("one"), withPolicy("two"),
	} {
		digest := judgeWith(t, options).Digest()
		if seen[digest] || digest != judgeWith(t, options).Digest() {
			t.Errorf("%+v has no digest of its own", options)
		}
		seen[digest] = true
	}
}

func TestFactsFollowTheSchema(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(policies.InputSchema))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("input.json", document)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("input.json")
	j := judgeWith(t, Options{})
	eachFixture(t, func(t *testing.T, path string, content []byte) {
		facts, err := j.Facts(t.Context(), Source{Path: path, Code: content, Waivers: true, FollowImports: true})
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(string(facts)))
		if err := errors.Join(err, schema.Validate(value)); err != nil {
			t.Error(err)
		}
	})
}

func TestAResultKeepsNothingOfTheCallersBuffer(t *testing.T) {
	const echo = `package main
deny contains argument.text if some argument in input.calls["builtins.print"][_].args`
	policy := filepath.Join(t.TempDir(), "echo.rego")
	if err := os.WriteFile(policy, []byte(echo), 0o600); err != nil {
		t.Fatal(err)
	}
	code := []byte("print('as it was')\n")
	result, err := judgeWith(t, Options{Policies: []string{policy}}).Judge(t.Context(), Source{Path: "a.py", Code: code}, Setting{})
	if err != nil || len(result.Files[0].Findings) != 1 {
		t.Fatalf("%+v, %v", result, err)
	}
	clear(code)
	if finding := result.Files[0].Findings[0]; finding.Message != "as it was" || finding.SourceLine != "print('as it was')" {
		t.Errorf("%+v", finding)
	}
}

func TestHelpThatOffersAFlagHasItAsData(t *testing.T) {
	offer, offers := regexp.MustCompile(`^(.*)[,;] or (?:grant it with (--.*)|raise the limit with (--.*)|.* --.*)\.$`), 0
	j := judgeWith(t, Options{})
	for _, rule := range j.engine.Rules() {
		for _, f := range checkExample(t, j, rule, rule.Bad) {
			expected := []string{f.Help, f.Help, "", ""}
			if parts := offer.FindStringSubmatch(f.Help); parts != nil {
				expected, offers = parts, offers+1
			}
			if diff := cmp.Diff(expected, []string{f.Help, f.Remedy, f.Grant, f.Raise}); diff != "" {
				t.Errorf("%s: %s", f.Rule, diff)
			}
		}
	}
	if offers == 0 {
		t.Error("no help offers a flag")
	}
}
