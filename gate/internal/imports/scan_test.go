package imports

import (
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	for code, want := range map[string]string{
		"import a.b as c, d":                          "a a.b d",
		"\ufefffrom a import b, c as d\r\nimport e":   "a a.b a.c e",
		"from . import a\nfrom ..b import *":          ". .a ..b",
		"from importlib import (\n a, # b\n assets,)": "importlib importlib.a importlib.assets",
		"from a \\\n  import \\\r\n b":                "a a.b",
		"x = 1; import a\nif x: import b":             "a? b?",
		"def f():\n\timport a\nlazy import b":         "a? b?",
		"import_module( 'a.b')\n__import__(\"c\")":    "a? a.b? c?",
		"# import a\n>>> import b\nreimport(c)":       "",
		"import":                                      "",
	} {
		var got []string
		for _, mention := range Scan([]byte(code)) {
			got = append(got, mention.Name+map[bool]string{true: "?"}[mention.Lazy])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}
