//go:build linux

package gate_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gate/gate/gate"
)

// hide is one line that binds find, which gives any name without the static check seeing it.
const hide = "import logging.config; find = logging.config.BaseConfigurator({}).resolve\n"

// runtimeFindings lists what was found while the code ran, each as "level rule line".
func runtimeFindings(result *gate.Result) (found []string) {
	for _, file := range result.Files {
		for _, f := range file.Findings {
			if f.Runtime {
				found = append(found, fmt.Sprint(f.Level, " ", f.Rule, " ", f.Line))
			}
		}
	}
	return slices.Compact(found)
}

func wantRuntime(t *testing.T, result *gate.Result, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, runtimeFindings(result)); diff != "" {
		t.Errorf("findings at run time (-want +got):\n%s\nstderr: %s", diff, result.Run.Stderr)
	}
}

// ownListener returns the port of a listener that lasts for the test.
func ownListener(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// Each is harmless if it runs. The act is on the last line.
var hiddenActs = []struct{ rule, code string }{
	{"native-code", "import typing\ndef f(x: \"__import__('ctypes').CDLL(None).getpid()\"): pass\ntyping.get_type_hints(f)"},
	{"native-code", "find('ctypes.CDLL')(None)"},
	{"native-code", "find('builtins.__import__')('cffi')"},
	{"native-code", "find('importlib.import_module')('ctypes')"},
	{"native-code", "import pickle\npickle.loads(b'cctypes\\nCDLL\\n(NtR.')"},
	{"process-spawn", "import pickle\npickle.loads(b'cposix\\nsystem\\n(Vtrue\\ntR.')"},
	{"process-spawn", "import pickle\npickle._loads(b'csubprocess\\ncall\\n(Vtrue\\ntR.')"},
	{"process-spawn", "find('os.system')('true')"},
	{"process-spawn", "find('os.popen')('true')"},
	{"process-spawn", "find('os.execvp')('true', ['true'])"},
	{"process-spawn", "find('subprocess.check_output')(['true'])"},
	{"process-spawn", "import heapq\nheapq.nsmallest(2, ['true'] * 3, key=find('os.system'))"},
	{"process-spawn", "import asyncio\nasyncio.run(find('asyncio.create_subprocess_exec')('true'))"},
	{"process-spawn", "import os as o\nfind('builtins.eval')('o.system(\"true\")')"},
	{"process-spawn", "find('timeit.timeit')('import os; os.system(\"true\")', number=1)"},
	{"process-fork", "import os\nfind('os.fork')() or os._exit(0)"},
	{"process-signal", "import os, signal\nfind('os.killpg')(os.getpid(), signal.SIGCONT)"},
	{"network", "find('socket.create_connection')(('127.0.0.1', PORT))"},
	{"network", "find('socket.socket')().connect(('127.0.0.1', PORT))"},
	{"network", "find('http.client.HTTPConnection')('127.0.0.1', PORT).connect()"},
	{"network", "import logging\nlog = logging.Logger('log')\nlog.addHandler(find('logging.handlers.SocketHandler')('127.0.0.1', PORT))\nlog.error('x') or 1 / 0  # logging hides the error"},
	{"sensitive-path", "open(bytes.fromhex(input()).decode())"},
	{"sensitive-path", "import pathlib\npathlib.Path(bytes.fromhex(input()).decode()).read_text()"},
	{"sensitive-path", "import shutil\nshutil.copy(bytes.fromhex(input()).decode(), 'copy')"},
	{"interpreter-escape", "import typing\ndef f(x: '().__class__.__base__.__subclasses__()[0]'): pass\ntyping.get_type_hints(f)"},
	{"dynamic-code", "import marshal\nfind('builtins.exec')(marshal.loads(marshal.dumps((lambda: 1).__code__.replace(co_filename='x'))))"},
}

func TestHiddenActsAreStopped(t *testing.T) {
	port := ownListener(t)
	forEachPython(t, func(t *testing.T, python string) {
		repl, _ := newREPL(t, gate.Options{Run: gate.RunOptions{Python: python}})
		mustRun(t, repl, gate.Request{Code: hide + "PORT = " + port})
		for _, act := range hiddenActs {
			result := mustRun(t, repl, gate.Request{Code: act.code + "\nprint('done')", Stdin: fmt.Sprintf("%x\n", ".ssh/absent")})
			want := fmt.Sprintf("deny %s %d", act.rule, strings.Count(act.code, "\n")+1)
			if !slices.Contains(runtimeFindings(result), want) || result.Run.Stdout != "" || result.Verdict != gate.Deny {
				t.Errorf("%s\nwant %s, got %q\n%s%s", act.code, want, runtimeFindings(result), result.Run.Stdout, result.Run.Stderr)
			}
		}
	})
}

const ordinaryProgram = `import asyncio, collections, copy, dataclasses, datetime, enum, inspect, logging, mimetypes, multiprocessing, os
import pathlib, pickle, platform, shutil, sqlite3, tempfile, traceback, typing, uuid
from concurrent.futures import ProcessPoolExecutor

@dataclasses.dataclass(order=True)
class Point:
    x: "typing.Optional[int]"
    y: typing.List["Point"] = dataclasses.field(default_factory=list)

def main():
    typing.get_type_hints(Point), collections.namedtuple("Pair", "a b")(1, 2), inspect.signature(os.open)
    datetime.datetime.strptime("2020", "%Y"), mimetypes.guess_type("a.txt"), platform.platform(), uuid.uuid4()
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "a").write_text("a")
        shutil.copytree(folder, "copy")
    shutil.rmtree("copy")
    sqlite3.connect(":memory:").close()
    asyncio.run(asyncio.sleep(0))
    for method in "fork", "spawn":
        context = multiprocessing.get_context(method)
        with ProcessPoolExecutor(1, context) as pool:
            pool.submit(copy.deepcopy, Point(1)).result()
    sleeper = multiprocessing.get_context("fork").Process(target=asyncio.run, args=(None,))
    sleeper.start(), sleeper.kill(), sleeper.join()
    print("done")

if __name__ == "__main__":
    main()
`

func TestWhatPackagesDoForThemselvesIsLeftAlone(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: python}}, nil)
		result := mustRun(t, g, gate.Request{Code: ordinaryProgram})
		wantStdout(t, result, "done\n")
		wantRuntime(t, result)
	})
}

func TestDataLibrariesRaiseNoFinding(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Profile: "strict", Run: gate.RunOptions{Python: dataPython(t)}}, nil)
	result := mustRun(t, g, gate.Request{Code: `import datetime, pandas, sklearn.cluster
frame = pandas.DataFrame({"a": [1, 2, 3], "when": datetime.datetime.strptime("2020", "%Y")})
frame.query("(a > 1)").to_csv("a.csv")
sklearn.cluster.KMeans(2, n_init=1).fit(pandas.read_csv("a.csv")[["a"]])
print("done")`})
	wantStdout(t, result, "done\n")
	wantRuntime(t, result)
}

// Plotly changes the dict that locals() gave it, and calls eval meanwhile.
func TestJudgingLeavesALibrarysVariablesAlone(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: dataPython(t)}}, nil)
	wantStdout(t, mustRun(t, g, gate.Request{Code: "import plotly.express as px\nprint(px.bar(x=[1], y=[2]).layout.yaxis.title.text)"}), "y\n")
}

func TestACaughtDenialIsStillReported(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.jsonl")
	g, workspace := newRunner(t, gate.Options{Run: gate.RunOptions{Audit: log}}, nil)
	result := mustRun(t, g, gate.Request{Code: hide + `for _ in range(3):
    try: open(find('string.punctuation')[13] + 'netrc', 'w')
    except PermissionError: print('caught')`})
	wantStdout(t, result, "caught\ncaught\ncaught\n")
	wantRuntime(t, result, "deny sensitive-path 3")
	wantFeedback(t, result, "line 3, at run time (sensitive-path): opens .netrc")
	if _, err := os.Stat(filepath.Join(workspace, ".netrc")); err == nil {
		t.Error("the file was made")
	}
	var got []string
	for _, r := range auditRecords(t, log) {
		got = append(got, fmt.Sprint(r.Event, " ", r.Action, " ", r.Verdict, " ", len(r.Findings) == 1 && r.Findings[0].Runtime))
	}
	if diff := cmp.Diff([]string{"decision run allow false", "decision event deny true", "result run deny true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSecretsStayOutOfRunTimeFindings(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	const key = "'sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c'"
	for code, shown := range map[string]bool{"find('os.system')('true ' + " + key + ")": false, "k = " + key + "\nfind('os.system')('true ' + k)": true} {
		result := mustRun(t, g, gate.Request{Code: hide + code})
		wantRuntime(t, result, fmt.Sprint("deny process-spawn ", 2+strings.Count(code, "\n")))
		for _, f := range result.Files[0].Findings {
			if f.Runtime && (f.SourceLine != "") != shown {
				t.Errorf("%s: the line is shown as %q", code, f.SourceLine)
			}
		}
	}
}

func TestWarnOnlyRecordsAnAct(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{WarnOnly: true}}, nil)
	result := mustRun(t, g, gate.Request{Code: hide + "print(find('ctypes.CDLL')(None).getpid() > 0)"})
	wantStdout(t, result, "True\n")
	wantRuntime(t, result, "deny native-code 2")
}

func TestWorkersAreWatched(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	for _, pool := range []string{"get_context('fork').Pool", "get_context('spawn').Pool", "pool.ThreadPool"} {
		for _, path := range []string{"", gate.PathCommand} {
			result := mustRun(t, g, gate.Request{Path: path, Code: hide + `import multiprocessing.pool
def work(command):
    return find('os.system')(command)
if __name__ == '__main__':
    with multiprocessing.` + pool + "(1) as pool: pool.map(work, ['true'])"})
			wantRuntime(t, result, "deny process-spawn 4")
			wantFeedback(t, result, "PermissionError")
		}
	}
}

func TestDynamicCodeIsJudgedWhenItIsKnown(t *testing.T) {
	forEachPython(t, func(t *testing.T, python string) {
		repl, _ := newREPL(t, gate.Options{Allow: []string{"dynamic-code"}, ForbiddenImports: []string{"stat"}, Run: gate.RunOptions{Python: python}})
		const spawn = "__import__('os').system('true')"
		for _, c := range []struct{ code, stdin, stdout, finding string }{
			{"print(eval(input()))", " 2 * (3 + 4)", "14\n", ""},
			{"try: eval(input())\nexcept SyntaxError: print('no sum')", "2 +", "no sum\n", ""},
			{"eval(input())", spawn, "", "deny process-spawn 1"},
			{"exec(input())", "eval('1'); exec(str(1).replace('1', 'import ctypes'))", "", "deny native-code 1"},
			{"compile(input(), 'f', 'eval'); print('parsed')", spawn, "parsed\n", ""},
			{"a, b = [compile(input(), 'f', 'eval') for _ in 'ab']\nprint(eval(a))\neval(b)", "6 * 7\n" + spawn, "42\n", "deny process-spawn 3"},
			{"import importlib\nprint(importlib.import_module(input()).pi > 3)", "math", "True\n", ""},
			{"import importlib\nimportlib.import_module(input())", "subprocess", "", "deny process-spawn 2"},
			{"__import__(input())", "stat", "", "deny forbidden-import 1"}, // which is loaded already
			{"import os\nos.path.join('a'); import json", "", "", ""},
		} {
			result := mustRun(t, repl, gate.Request{Code: c.code, Stdin: c.stdin})
			if got := strings.Join(runtimeFindings(result), ", "); got != c.finding || result.Run.Stdout != c.stdout {
				t.Errorf("%s\ngot %q and %q, want %q and %q\n%s", c.code, result.Run.Stdout, got, c.stdout, c.finding, result.Run.Stderr)
			}
		}
	})
}

func TestATreeIsJudgedWhenItRuns(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Allow: []string{"dynamic-code"}}, nil)
	result := mustRun(t, g, gate.Request{
		Code:  "import ast\nwhile True: print(eval(compile(ast.parse(input(), mode='eval'), '<sum>', 'eval')))",
		Stdin: "1 + 2\n__import__('os').system('true')\n",
	})
	wantStdout(t, result, "3\n")
	wantRuntime(t, result, "deny process-spawn 2")
}

func TestUsersRulesSeeRealValues(t *testing.T) {
	policies := folderWith(t, map[string]string{"only_out.rego": `# METADATA
# title: Writing outside out/
# description: Results belong in out/.
# custom:
#   level: deny
#   help: Write into out/.
package gate.rules["only-out"]

deny contains {"message": sprintf("writes %s", [file.path]), "at": file.at} if {
	some file in input.files.relative
	file.access == "write"
	not startswith(file.path, "out/")
}
`})
	g, workspace := newRunner(t, gate.Options{Policies: []string{policies}}, map[string]string{"out/keep": ""})
	result := mustRun(t, g, gate.Request{
		Code: "import sys\nfor name in sys.argv[1:]:\n    open(name, 'w').close(); print(name)",
		Args: []string{"out/a", filepath.Join(workspace, "out/../b")},
	})
	wantStdout(t, result, "out/a\n")
	wantRuntime(t, result, "deny only-out 3")
	wantFeedback(t, result, "writes b.")
}

func TestThePreludeActsUnjudged(t *testing.T) {
	prelude := "import ctypes\ndef pid(): return ctypes.CDLL(None).getpid()"
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Prelude: prelude}}, nil)
	result := mustRun(t, g, gate.Request{Code: "print(pid() > 0)"})
	wantStdout(t, result, "True\n")
	wantRuntime(t, result)
}

func TestAModuleThatIsRunByNameEvaluatesForTheProgram(t *testing.T) {
	g, _ := newRunner(t, gate.Options{}, nil)
	wantRuntime(t, mustRun(t, g, gate.Request{Module: "timeit", Args: []string{"-n1", "-r1", "import os; os.system('true')"}}), "deny process-spawn 1")
}

func TestPytestRunsOnlyJudgedTests(t *testing.T) {
	g, _ := newRunner(t, gate.Options{Run: gate.RunOptions{Python: dataPython(t)}}, map[string]string{
		"test_good.py": "def test_sum(tmp_path):\n    (tmp_path / 'a').write_text('a')\n    assert 1 + 1 == 2\n",
		"test_bad.py":  "print('loaded')\ndef test_input():\n    eval(input())\n",
	})
	const code = "import pytest, sys\nsys.exit(pytest.main(['-qs', sys.argv[1]]))"
	good := mustRun(t, g, gate.Request{Code: code, Args: []string{"test_good.py"}})
	if wantRuntime(t, good); good.Run.ExitCode != 0 {
		t.Errorf("the good test failed:\n%s%s", good.Run.Stdout, good.Run.Stderr)
	}
	bad := mustRun(t, g, gate.Request{Code: code, Args: []string{"test_bad.py"}})
	if wantRuntime(t, bad, "deny dynamic-code 3"); strings.HasPrefix(bad.Run.Stdout, "loaded") {
		t.Error("the denied test was loaded")
	}
}
