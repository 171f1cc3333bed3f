package judge

import (
	"path/filepath"
	"strings"
	"testing"
)

const printsTwice = "import os\nprint(1)\nprint(os.getppid(), end='')\n"

// withPolicy judges printsTwice under the files of a policy folder.
func withPolicy(t *testing.T, files map[string]string, levels map[string]Level) (File, error) {
	j, err := New(Options{Policies: []string{writeTree(t, t.TempDir(), files)}, Levels: levels})
	if err != nil {
		return File{}, err
	}
	result, err := j.Judge(t.Context(), Source{Path: "a.py", Code: []byte(printsTwice)}, Setting{})
	if err != nil {
		return File{}, err
	}
	return result.Files[0], nil
}

func TestUserPolicies(t *testing.T) {
	const each = ` if some call in input.calls["builtins.print"]`
	const parent = "3 warn parent-process"
	for name, test := range map[string]struct{ rego, want string }{
		"conftest string":       {`package main; deny contains "no" if input.imports.os`, "1 deny policy, " + parent},
		"conftest object":       {`package main; warn contains {"msg": "no", "at": call.at, "details": 1}` + each, "2 warn policy, 3 warn policy, " + parent},
		"conftest violation":    {`package main; violation contains {"msg": "no"}`, "1 deny policy, " + parent},
		"conftest suffix":       {`package main; deny_no_os contains "no" if input.imports.os; deny_list := ["os"]`, "1 deny no-os, " + parent},
		"conftest whole set":    {`package main; warn := ["a", "b"]`, "1 warn policy, 1 warn policy, " + parent},
		"conftest older syntax": {`package main; deny[msg] {; input.imports[name]; re_match("^os$", name); msg := name; }`, "1 deny policy, " + parent},
		"older syntax, helpers": {`package main; import data.gate.lib; warn[lib.finding(call, "%s")] { call := input.calls["builtins.print"][_] }`, "2 warn policy, 3 warn policy, " + parent},
		"conftest line and id":  {`package main; warn contains {"msg": "no", "rule": "no-print", "line": call.at.line}` + each, "2 warn no-print, 3 warn no-print, " + parent},
		"conftest id in a body": {`package main; warn contains r if r := {"msg": input.path, "rule": "mine"}`, "1 warn mine, " + parent},
		"conftest's own fields": {`package main; warn contains {"msg": "no", "rule": input.path, "line": "x = 1"}`, "1 warn policy, " + parent},
		"only a line":           {`package main; warn contains {"msg": "no", "at": {"line": 2}}`, "2 warn policy, " + parent},
		"deny outlives warn":    {`package main; warn contains "no"; deny contains "no"`, "1 deny policy, " + parent},
		"keyword argument":      {`package main; deny contains "no" if input.calls["builtins.print"][_].keywords.end`, "1 deny policy, " + parent},
		"built-in form":         {`package gate.rules["no-print"]; deny contains {"message": "no", "at": call.at}` + each, "2 deny no-print, 3 deny no-print, " + parent},
		"built-in helpers":      {`package gate.rules.p; import data.gate.lib; warn contains lib.finding(call, "%s")` + each, "2 warn p, 3 warn p, " + parent},
		"built-in names":        {`package main; deny contains n if {; some n in data.gate.rules["parent-process"].names; input.references[n]; }`, "1 deny policy, " + parent},
		"supersedes":            {"# METADATA\n# custom: {supersedes: [parent-process]}\n" + `package gate.rules.p; warn contains {"message": "no", "at": call.at}` + each, "2 warn p, 3 warn p"},
		"a function of several": {`package main; deny contains "no" if f(input.imports.os[0]); warn contains "no" if f(input.loops.none[0]); f(x) if x.module; f(x) if x.name`, "1 deny policy, " + parent},
		"lone carriage returns": {"package main\n# note\rdeny contains \"no\"", "1 deny policy, " + parent},
		"saved by PowerShell":   {"\xff\xfe" + strings.Join(strings.Split("package main\r\ndeny contains `no`\r\n", ""), "\x00") + "\x00", "1 deny policy, " + parent},
		"saved on Windows":      {"\ufeff# METADATA\r\n# title: T\r\npackage gate.rules.p\r\n\r\ndeny contains \"no\"\r\n", "1 deny p, " + parent},
	} {
		file, err := withPolicy(t, map[string]string{
			"sub/p.rego":  strings.ReplaceAll(test.rego, "; ", "\n"),
			"p_test.rego": "tests are not loaded", ".hidden/p.rego": "nor are hidden files",
		}, nil)
		if got := outline(file); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

func TestUserRulesTakeLevelsAndLibraries(t *testing.T) {
	file, err := withPolicy(t, map[string]string{
		"lib.rego": "package team.names\nbanned := {\"os\"}\nunused contains 1",
		"p.rego":   "# METADATA\n# custom: {help: Do without.}\npackage gate.rules.p\ndeny contains name if {\nsome name in data.team.names.banned\ninput.imports[name]\n}",
	}, map[string]Level{"p": LevelWarn, "parent-process": LevelOff})
	if err != nil || outline(file) != "1 warn p" || file.Findings[0].Help != "Do without." {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestFaultyPoliciesNameFileAndLine(t *testing.T) {
	const call = `input.calls["builtins.print"][_]`
	for _, test := range []struct{ rego, want string }{
		{`package main; deny contains "x" if {`, "p.rego:2: unexpected eof"},
		{`# nothing`, "p.rego:1: empty module"},
		{`package main; deny[msg] { msg := input.cals }`, `p.rego:2: undefined ref: input.cals`},
		{`package main; deny { input.calls.f }`, "p.rego:2: deny must be a set"},
		{`package main; deny contains "x" if true; warn[msg] { msg := "x" }`, "p.rego:3: `if` keyword is required"},
		{`package main; deny contains {"msg": "x", "rule": "network"}`, "p.rego:2: network is a built-in rule"},
		{`package main; deny[msg] if msg := "x"`, "p.rego:2: deny must be a set"},
		{`package main; deny if input.calls.f`, "p.rego:2: deny must be a set"},
		{`package main; deny := "x"`, "p.rego:2: deny must be a set"},
		{`package mian; deny contains "x"`, "p.rego:1: nothing reads deny of package mian"},
		{`package gate.rule.p; deny contains "x"`, "p.rego:1: package gate.rule.p is reserved"},
		{`package gate.lib; is_use(_) := false`, "p.rego:1: package gate.lib is reserved"},
		{`package gate.rules.network; deny contains "x"`, "p.rego:1: network is a built-in rule"},
		{`package gate.rules["a]b"]; deny contains "x"`, "p.rego:1: the rule id"},
		{`package gate.rules.p; allow := true`, "p.rego:1: package gate.rules.p has no deny or warn rule"},
		{`package main; allow := true`, "p.rego:1: package main has no deny or warn rule"},
		{`package main; deny_network contains "x"`, "p.rego:2: network is a built-in rule"},
		{`package main; warn contains "x"; denny contains "x"`, "p.rego:3: nothing reads the set denny"},
		{`package main; deny contains "x" if input.cals.f`, `p.rego:2: undefined ref: input.cals.f: unknown field "cals"; did you mean "calls"?`},
		{`package main; import input.cals; deny contains "x" if cals.f`, `p.rego:3: undefined ref: input.cals.f`},
		{`package main; deny contains "x" if not input.limits.memroy`, `did you mean "memory"?`},
		{`package main; deny contains "x" if {; some c in input.calls.f; c.namex == "f"; }`, `p.rego:4: undefined ref: c.namex: unknown field "namex"; did you mean "name"?`},
		{`package main; deny contains "x" if f(` + call + `); f(c) if c.args[0].txt`, `p.rego:3: unknown field "txt"; did you mean "text"?`},
		{`package main; deny contains "x" if {; some c in object.get(input.calls, "f", []); c.namex; }`, `p.rego:4: unknown field "namex"`},
		{`package main; deny contains "x" if ` + call + `.at.line == "1"`, "p.rego:2: match error"},
		{`package main; deny contains "x" if data.team.banned[_]`, "p.rego:2: no policy defines data.team.banned"},
		{`package main; deny contains 42`, "p.rego:2: malformed result 42"},
		{`package main; deny contains {"mesage": "x"}`, `p.rego:2: malformed result {"mesage": "x"}: it has no "message" or "msg"`},
		{`package main; deny contains {"msg": 1}`, `"msg" must be a string`},
		{`package main; deny contains {"msg": "x", "at": {"line": 0}}`, `"at" must be a place`},
		{`package main; deny contains {"msg": "x", "at": c} if c := ` + call, `"at" must be a place`},
		{`package gate.rules.p; deny contains {"message": "x", "hlep": "y"}`, `did you mean "help"?`},
		{"# METADATA; # custom: {level: error}; package gate.rules.p; deny contains \"x\"", "p.rego:1: the level in the METADATA"},
		{"# METADATA; # custom: {supersedes: [networx]}; package gate.rules.p; deny contains \"x\"", `did you mean "network"?`},
		{`package main; deny contains "x" if http.send({})`, "p.rego:2: forbidden built-in function: http.send"},
		{`package main; deny contains "x" if time.now_ns() > 0`, "p.rego:2: forbidden built-in function: time.now_ns"},
		{`package main; deny contains "x" if opa.runtime().env.HOME`, "p.rego:2: forbidden built-in function: opa.runtime"},
		{`package main; deny contains "x" if json.verify_schema({})`, "forbidden built-in function: json.verify_schema"},
		{`package main; f(x) := x; deny contains "x" if f({}) with f as http.send`, "p.rego:3: "},
		{`package main; deny contains "x" if {; to_number(input.path) > 0; input.calls.absent; }`, "p.rego:3: to_number"},
		{`package main; v := c.at.line if c := ` + call + `; deny contains "x" if v`, "p.rego:2: rule data.main.v produced conflicting values"},
	} {
		_, err := withPolicy(t, map[string]string{"p.rego": strings.ReplaceAll(test.rego, "; ", "\n")}, nil)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\n got %v\nwant %s", test.rego, err, test.want)
		}
	}
}

func TestMissingPolicies(t *testing.T) {
	folder := writeTree(t, t.TempDir(), map[string]string{"p_test.rego": "package main_test", "notes.txt": ""})
	for path, message := range map[string]string{folder: "holds no .rego file", filepath.Join(folder, "p.rego"): "cannot read the policy"} {
		if _, err := New(Options{Policies: []string{path}}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}
