package want

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/runner"
)

func TestCasesFlagsAndFaults(t *testing.T) {
	const fixture = `# --- first
# flags: --allow network,subprocess --memory=1GiB --waivers
a()  # want r, deny r "^big"
# want +1 warn s
b()
# ---
c()  # want r
d()  # we want no finding here
`
	for _, text := range []string{fixture, "\ufeff" + strings.ReplaceAll(fixture, "\n", "\r\n"), strings.ReplaceAll(fixture, "\n", "\r")} {
		cases, err := Parse("f.py", []byte(text))
		if err != nil || len(cases) != 2 {
			t.Fatalf("%d cases, %v", len(cases), err)
		}
		if flags := cases[0].Flags; len(flags.Allow) != 2 || !flags.Waivers || flags.Limits(runner.Limits{}).Memory != 1<<30 || cases[1].Flags.Waivers {
			t.Errorf("flags: %+v", cases)
		}
		got := cases[0].Compare("f.py", []Finding{{0, 2, "deny", "r", "big"}, {0, 2, "deny", "r", "small"}, {0, 4, "deny", "s", "m"}})
		got = append(got, cases[1].Compare("f.py", nil)...)
		if diff := cmp.Diff([]string{"f.py:5: missing warn s", "f.py:5: unexpected deny s: m", "f.py:7: missing r"}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestNotebook(t *testing.T) {
	cases, err := Parse("n.ipynb", []byte(`{"cells": [{"source": "a()"}, {"source": ["\n", "b()  # want r\n"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"n.ipynb:cell 2:2: missing r"}, cases[0].Compare("n.ipynb", nil)); diff != "" {
		t.Error(diff)
	}
}

func TestMistakes(t *testing.T) {
	for line, message := range map[string]string{
		"a()  # want":            "f.py:2: cannot read",
		"a()  # want error r":    "f.py:2: cannot read",
		`a()  # want r "("`:      "f.py:2: error parsing regexp",
		"# flags: --alow x":      `f.py:2: unknown flag "--alow"; did you mean "--allow"?`,
		"# flags: --profile":     "f.py:2: --profile needs a value",
		"# flags: --memory lots": "f.py:2: --memory:",
	} {
		if _, err := Parse("f.py", []byte("\n"+line)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %s", line, err, message)
		}
	}
}
