package judge

import (
	"strings"
	"testing"
)

// BenchmarkFirstCheck measures what a short-lived command pays: New, and loading the rules that apply.
func BenchmarkFirstCheck(b *testing.B) {
	for _, script := range []struct{ name, code string }{
		{"clean", "import json\nprint(json.dumps([1]))\n"},
		{"denied", "import os, requests\nos.system('true')\nrequests.get('http://localhost')\ncells = [0] * 10**9\n"},
	} {
		b.Run(script.name, func(b *testing.B) {
			for b.Loop() {
				checked(b, judgeWith(b, Options{}), Source{Code: []byte(script.code)})
			}
		})
	}
}

// BenchmarkManyFindings should take ten times as long for ten times the findings.
func BenchmarkManyFindings(b *testing.B) {
	j := judgeWith(b, Options{})
	for _, size := range []struct {
		name  string
		count int
	}{{"1x", 1000}, {"10x", 10000}} {
		for name, end := range map[string]string{"lines": "\n", "one-line": "; "} {
			code := []byte("import os\n" + strings.Repeat("os.system('true')"+end, size.count))
			b.Run(name+"/"+size.name, func(b *testing.B) {
				for b.Loop() {
					checked(b, j, Source{Code: code})
				}
			})
		}
	}
}
