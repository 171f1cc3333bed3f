//go:build linux && (amd64 || arm64)

package runner_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

// forking becomes a template, and each fork runs what `-c` would have. It fails where it is started afresh.
const forking = `
import json, os, sys
launcher = {}
exec(open(os.environ["GATE_TEMPLATE"]).read(), launcher)
with open(launcher["serve"](int(os.environ["GATE_TEMPLATE_SOCKET"])) + "/job") as file: sys.argv[:] = json.load(file)
exec(compile(sys.argv.pop(1), "<string>", "exec"), globals())
`

// forkingSpec has a spec's code arrive in a fork of a template that first runs setup.
func forkingSpec(spec runner.Spec, setup string) runner.Spec {
	at := slices.Index(spec.Args, "-c")
	job, _ := json.Marshal(spec.Args[at:])
	spec.Args, spec.Files = append(slices.Clone(spec.Args[:at+1]), setup+forking), maps.Collect(maps.All(spec.Files))
	spec.Files["job"] = job
	return spec
}

// asForked is for the host on which every sandbox that can be is forked.
func asForked(t *testing.T, spec runner.Spec) runner.Spec {
	reachesWorkspace := func(dir string) bool { return runner.Within(spec.Workspace, dir) || runner.Within(dir, spec.Workspace) }
	if os.Getenv(hostVariable) != forked.name || spec.Stdin != nil || spec.Files != nil ||
		!slices.Contains(spec.Args, "-c") || slices.ContainsFunc(spec.Read, reachesWorkspace) {
		return spec
	}
	spec = forkingSpec(spec, "")
	spec.Template = startTemplate(t, spec)
	return spec
}

func startTemplate(t *testing.T, spec runner.Spec) *runner.Template {
	t.Helper()
	template, err := runner.StartTemplate(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(template.Close)
	return template
}

func TestForksShareTheirStartAndNothingAfter(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		const code = `
print(drawn, len(seen), os.listdir("/tmp"), os.listdir(os.environ["HOME"]), sorted(map(int, os.listdir("/proc/self/fd"))))
print(sorted(open(f"/proc/{pid}/comm").read().strip() == "python3" for pid in os.listdir("/proc") if pid.isdigit()).count(True))
seen.append(1); open("/tmp/left", "w"); open(os.environ["HOME"] + "/left", "w")`
		var template *runner.Template
		var outputs []string
		for range 2 {
			spec := h.spec(t, code)
			spec.Workspace = ""
			if spec = forkingSpec(spec, "import os; drawn, seen = os.urandom(8).hex(), []"); template == nil {
				template = startTemplate(t, spec)
			}
			spec.Template = template
			p := start(t, spec)
			begin(t, p, runner.Step{})
			result := wait(t, p)
			outputs = append(outputs, string(result.Stdout)+string(result.Stderr))
		}
		if outputs[0] != outputs[1] || !strings.HasSuffix(outputs[0], " 0 [] [] [0, 1, 2, 3]\n1\n") {
			t.Error(outputs)
		}
	})
}

func TestTemplateIsRefusedWhereForksWouldShareOrSeeTooMuch(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		spec := h.spec(t, "")
		tree{"mine": "text"}.write(spec.Workspace)
		readsWorkspace := "print(open('" + spec.Workspace + "/mine').read())"
		for setup, want := range map[string]string{
			"import threading, time; threading.Thread(target=time.sleep, args=[60], daemon=True).start()": "thread",
			"kept = open('/dev/null')":                "file open",
			"import mmap; kept = mmap.mmap(-1, 4096)": "shared memory",
			readsWorkspace:                            "EOF",
		} {
			if _, err := runner.StartTemplate(t.Context(), forkingSpec(spec, setup)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", setup, err)
			}
		}
		if output := unconfined(h.spec(t, readsWorkspace)); output != "text\n" {
			t.Error("the control printed", output)
		}
		spec.Read = []string{spec.Workspace + "/.."}
		if _, err := runner.StartTemplate(t.Context(), forkingSpec(spec, "")); err == nil {
			t.Error("a template was given the workspace to read")
		}
	})
}
