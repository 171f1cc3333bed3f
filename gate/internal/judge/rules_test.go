package judge

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/gate/internal/policy"
	"github.com/gate/gate/gate/internal/want"
)

const fixtureFolder = "../../../testdata/rules"

func judgeWith(t testing.TB, options Options) *Judge {
	t.Helper()
	j, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

// eachFixture runs a subtest for each fixture.
func eachFixture(t *testing.T, test func(t *testing.T, path string, content []byte)) {
	count := 0
	err := filepath.WalkDir(fixtureFolder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".py", ".ipynb", ".md"}, filepath.Ext(path)) {
			return err
		}
		content, err := os.ReadFile(path)
		name, _ := filepath.Rel(fixtureFolder, path)
		t.Run(name, func(t *testing.T) { test(t, path, content) })
		count++
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("found %d fixtures: %v", count, err)
	}
}

func TestFixtures(t *testing.T) {
	j := judgeWith(t, Options{})
	eachFixture(t, func(t *testing.T, path string, content []byte) {
		faults, err := j.TestFixture(t.Context(), path, content)
		if err != nil {
			t.Fatal(err)
		}
		for _, fault := range faults {
			t.Error(fault)
		}
	})
}

func TestRuleExamples(t *testing.T) {
	j := judgeWith(t, Options{})
	for _, rule := range j.engine.Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			if slices.Contains([]string{rule.Title, rule.Reason, rule.Help, rule.Bad, rule.Good}, "") {
				t.Errorf("the METADATA lacks a title, description, help, bad or good: %+v", rule)
			}
			bad := checkExample(t, j, rule, rule.Bad)
			if !slices.ContainsFunc(bad, func(f Finding) bool { return f.Rule == rule.ID }) {
				t.Errorf("the bad example has no such finding: %+v", bad)
			}
			if good := checkExample(t, j, rule, rule.Good); len(good) > 0 {
				t.Errorf("the good example has findings: %+v", good)
			}
		})
	}
}

// exampleCase makes the files that an example's comments say exist.
func exampleCase(t *testing.T, rule policy.Rule, code string) (string, want.Case) {
	folder := t.TempDir()
	for _, match := range regexp.MustCompile(`#.* (\S+) exists`).FindAllStringSubmatch(code, -1) {
		writeTree(t, folder, map[string]string{match[1]: ""})
	}
	path := filepath.Join(folder, cmp.Or(rule.File, "example.py"))
	c := want.Case{Code: []byte(code), Flags: want.Flags{FollowImports: true}}
	if filepath.Ext(path) == ".ipynb" {
		c.Code = notebookOf(t, code)
	}
	if err := c.Flags.Parse(rule.Flags); err != nil {
		t.Fatal(err)
	}
	return path, c
}

func checkExample(t *testing.T, j *Judge, rule policy.Rule, code string) []Finding {
	flagged, source, err := j.forCase(exampleCase(t, rule, code))
	if err != nil {
		t.Fatal(err)
	}
	return checked(t, flagged, source).Files[0].Findings
}

func TestEveryRuleHasRegoTests(t *testing.T) {
	for _, rule := range judgeWith(t, Options{}).Rules() {
		if _, err := os.Stat("../../../policies/rules/" + strings.ReplaceAll(rule.ID, "-", "_") + "_test.rego"); err != nil {
			t.Error(err)
		}
	}
}

func TestRulesShowTheLevelsInForce(t *testing.T) {
	for _, test := range []struct {
		options Options
		want    Level
	}{
		{Options{}, LevelWarn},
		{Options{Profile: "strict"}, LevelDeny},
		{Options{Profile: "project"}, LevelOff},
		{Options{Profile: "project", Levels: map[string]Level{"concurrency": LevelDeny}}, LevelDeny},
	} {
		if rule, err := judgeWith(t, test.options).Rule("concurrency"); err != nil || rule.Level != test.want {
			t.Errorf("%+v: got %s, %v; want %s", test.options, rule.Level, err, test.want)
		}
	}
}
