package shell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gate/gate/analyzer/shell"
)

func spelt(commands []shell.Command) string {
	var all []string
	for _, c := range commands {
		text := strings.Join(append([]string{c.Program}, c.Args...), ",")
		if c.Via != nil {
			text += " via " + strings.Join(c.Via, ",")
		}
		if c.Piped != nil {
			text += " after " + strings.Join(c.Piped, ",")
		}
		all = append(all, shell.Shown(text))
	}
	return strings.Join(all, "; ")
}

func TestCommandsInText(t *testing.T) {
	for text, want := range map[string]string{
		`a 'b; c' "d | e" f\ g # h`:            "a,b; c,d | e,f g",
		`\a"b"'c' "\$x\y"`:                     `abc,$x\y`,
		"a && b || c &\nd":                     "a; b; c; d",
		"a | b | { c; }":                       "a; b after a; c after a,b",
		"if a; then b; else c; fi; f() { d; }": "a; b; c; d",
		"a \"$(b 1)\" `c` <(d)":                "b,1; c; d; a,$(b),$(c),$(d)",
		"X=$(a) b ${Y:-$(c)}":                  "c; a; b,*",
		"X=1; export Y=2; a $X$Y $Z $HOME":     "a,12,${Z},~",
		"X=1 a $X":                             "a,${X}",
		"for X in 1; do a $X; done":            "a,*",
		"sudo -u me env X=1 /bin/a -u":         "sudo,-u,me,env,X=1,/bin/a,-u; env,X=1,/bin/a,-u via sudo; a,-u via sudo,env",
		"timeout -s 9 5 a":                     "timeout,-s,9,5,a; a via timeout",
		"bash -euo pipefail -c 'a | b'":        "bash,-euo,pipefail,-c,a | b; a via bash; b via bash after a",
		"bash a.sh -c b":                       "bash,a.sh,-c,b",
		"sh <<E\na\nE":                         "sh; a via sh",
		"cat <<E\na\n$(b)\nE":                  "b; cat",
		"python3.12 -W x -m pip3 a":            "python,-W,x,-m,pip3,a; pip,a via python",
		"python a.py -m b":                     "python,a.py,-m,b",
		`find . -exec a {} \; -print`:          "find,.,-exec,a,{},;,-print; a,* via find",
		"command -v a":                         "command,-v,a",
		"a\nb 'c":                              "a; *",
		"a x" + shell.Hole + "y":               "a,x*y",
	} {
		if got := spelt(shell.Parse(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestWordsAreNeverShellText(t *testing.T) {
	if got := spelt(shell.FromWords([]string{"a", "b; c", "$(d)"})); got != "a,b; c,$(d)" {
		t.Errorf("got %q", got)
	}
}

func TestPathsOfCommands(t *testing.T) {
	for text, want := range map[string]string{
		"rm -rf * /a/*.b $X/c":       "{./** delete true} {/a/*.b delete true} {*/c delete true}",
		"(cd /a; rm b); rm c":        "{/a command false} {/a/b delete false} {c delete false}",
		"a </b >c 2>&1 --d=/e @~/f":  "{/b read false} {c write false} {/e command false} {~/f command false}",
		"{ a; } >>b":                 "{b write false}",
		"sudo cp a b":                "{a command false} {b write false}",
		"echo /a; b 'see /c'":        "",
		"find /a -type f -delete":    "{/a delete true}",
		"find /a -name '*x' -delete": "{/a command false}",
	} {
		var paths []shell.Path
		for _, c := range shell.Parse(text) {
			paths = append(paths, c.Paths()...)
		}
		if got := strings.Trim(fmt.Sprint(paths), "[]"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsPastABoundIsAnUnknownCommand(t *testing.T) {
	for name, text := range map[string]string{
		"long":   strings.Repeat("a", 1<<20),
		"many":   strings.Repeat("a;", 5000),
		"deep":   strings.Repeat("(  ", 20_000) + "a" + strings.Repeat(")", 20_000),
		"piped":  strings.Repeat("a|", 50_000) + "a",
		"nested": strings.Repeat("sudo ", 100) + "a",
	} {
		found := shell.Parse(text)
		if len(found) > 1025 || found[len(found)-1].Program != shell.Hole {
			t.Errorf("%s: %d commands, the last %q", name, len(found), found[len(found)-1].Program)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"a | b", "X=(a $(b)); cd; find -exec", "su -c", "cat <<-'E'\n\ta\nE", "$((1))>''"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shell.Words(text)
		for _, c := range shell.Parse(text) {
			for _, path := range c.Paths() {
				if path.Name == "" {
					t.Errorf("%q names an empty path", text)
				}
			}
		}
	})
}
