package cli

import (
	"strings"
	"testing"
)

func TestPromptKnowsWhenAStepIsWhole(t *testing.T) {
	for code, want := range map[string]bool{
		"x = 1\n":                       false,
		"x = {'a':\n":                   true,
		"x = {'a':\n\n":                 true,
		"x = {'a':\n1}\n":               false,
		"x = '(' # [:\n":                false,
		"x = 'unclosed (\n":             false,
		"x = '''it's\n":                 true,
		"x = '''a\\'''\n'''\n":          false,
		"x = 1 + \\\n":                  true,
		"if x:  # why\n":                true,
		"if x:\n    y\n":                true,
		"if x:\n    y\n\n":              false,
		"@decorator\n":                  true,
		"for i in range(2): print(i)\n": false,
	} {
		if got := continues(code, strings.HasSuffix(code, "\n\n")); got != want {
			t.Errorf("continues(%q) = %v", code, got)
		}
	}
}
