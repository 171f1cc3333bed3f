package installed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gate/gate/gate/internal/installed"
	"github.com/gate/gate/runner"
)

func environment(t *testing.T) []string {
	root := t.TempDir()
	for _, name := range strings.Fields(`csv.py site-packages/matplotlib site-packages/pandas site-packages/pandas-2.1.4.dist-info
		site-packages/ruamel.yaml-0.18.0rc1-py3.11.egg-info site-packages/Bare.egg-info`) {
		if err := os.MkdirAll(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return []string{root + "/python.zip", root, root + "/site-packages"}
}

func text(advice []runner.Advice) (all string) {
	for _, each := range advice {
		all += each.Cause + "; " + each.Remedy
	}
	return all
}

func TestMissing(t *testing.T) {
	folders := environment(t)
	for message, want := range map[string]string{
		"No module named 'seaborn'":                     "seaborn is not installed, and nothing can be installed in the sandbox; similar modules that are there: matplotlib;",
		"No module named 'polars.io'":                   "there: pandas, csv;",
		"No module named 'Panda'":                       "there: pandas;",
		"No module named 'absent'":                      "sandbox; installed packages: pandas, matplotlib",
		"Missing optional dependency 'xlrd'.  Use pip.": "xlrd is not installed",
		"No module named 'pandas.absent'":               "",
		"cannot import name 'x'":                        "",
	} {
		if got := text(installed.Missing(message, folders)); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}

func TestUnmet(t *testing.T) {
	folders := environment(t)
	for line, want := range map[string]string{
		`requires-python = ">=3.12"`:               `Python ">=3.12" (this is 3.11.2)`,
		`dependencies = ["rich", "pandas<2"]`:      `"rich" (not installed), "pandas<2" (2.1.4 is installed)`,
		`dependencies = ["pandas~=2.0.0"]`:         "2.1.4 is installed",
		`dependencies = ["pandas>=1, !=2.1.*"]`:    "2.1.4 is installed",
		`dependencies = "rich"`:                    "cannot be read",
		`requires-python = "~=3.9"`:                "",
		`dependencies = ["rich; os_name == 'nt'"]`: "",
		`dependencies = ["Pandas[excel] (==2.*)", "ruamel-yaml>=0.18", "bare>1", "pandas @ file:///p-9.whl"]`: "",
	} {
		for _, end := range []string{"\n", " \r\n"} {
			script := strings.Join([]string{"#!/bin/python", "# /// script", "#", "# " + line, "# ///", "print(1)"}, end)
			if got := text(installed.Unmet(script, "3.11.2", folders)); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}
