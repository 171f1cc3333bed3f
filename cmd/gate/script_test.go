package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/gate/gate/cmd/gate/internal/gatetest"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare with cmp")

// TestScripts runs testdata/scripts/*.txtar against the built binary.
//
// Beyond testscript's own commands, a script has:
//
//	exits CODE PROGRAM ARGS...   like exec, and the exit code must be CODE
//	unescape FILE...             turns Go escapes (\r, \x1b, \ufeff) in each file into bytes
//	as-windows FILE...           saves each file again with a byte order mark and CRLF
//	scratch-git                  gives git an author and none of the machine's settings
//	host-go                      lets the go command use the machine's settings and caches
//	[env:NAME], [root]           conditions: the variable is set; the user is root
//	$ROOT, $GATE_TEST_*          the checkout, and the tools that CI provides
func TestScripts(t *testing.T) {
	root, binary := gatetest.Root(t), gatetest.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(root, "testdata", "scripts"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("XDG_STATE_HOME", t.TempDir())
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			for _, variable := range os.Environ() {
				if strings.HasPrefix(variable, "GATE_TEST_") || strings.HasPrefix(variable, "PYENV_") {
					env.Vars = append(env.Vars, variable)
				}
			}
			return nil
		},
		Condition: condition,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":       exits,
			"unescape":    unescape,
			"as-windows":  asWindows,
			"scratch-git": scratchGit,
			"host-go":     hostGo,
		},
	})
}

func condition(name string) (bool, error) {
	if variable, ok := strings.CutPrefix(name, "env:"); ok {
		return os.Getenv(variable) != "", nil
	}
	if name == "root" {
		return os.Geteuid() == 0, nil
	}
	return false, errors.New("unknown condition " + name)
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func unescape(ts *testscript.TestScript, negated bool, files []string) {
	if negated || len(files) == 0 {
		ts.Fatalf("usage: unescape FILE...")
	}
	quote := strings.NewReplacer(`"`, `\"`, "\n", `\n`)
	for _, file := range files {
		text, err := strconv.Unquote(`"` + quote.Replace(ts.ReadFile(file)) + `"`)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}

func asWindows(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		text := "\ufeff" + strings.ReplaceAll(ts.ReadFile(file), "\n", "\r\n")
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(text), 0o644))
	}
}

func scratchGit(ts *testscript.TestScript, _ bool, _ []string) {
	settings := ts.MkAbs(".tmp/gitconfig")
	text := "[user]\nname = test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
	ts.Check(os.WriteFile(settings, []byte(text), 0o644))
	ts.Setenv("GIT_CONFIG_GLOBAL", settings)
	ts.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}

func hostGo(ts *testscript.TestScript, _ bool, _ []string) {
	out, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "CGO_ENABLED").Output()
	ts.Check(err)
	var settings map[string]string
	ts.Check(json.Unmarshal(out, &settings))
	for name, value := range settings {
		ts.Setenv(name, value)
	}
}
