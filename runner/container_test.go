//go:build linux && (amd64 || arm64)

package runner_test

import (
	"bytes"
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

// contained runs each sandbox in a container. The variables name a real engine and image; without them, the engine
// is testdata/engine/docker.
var contained = host{name: "container", copies: true}

func testContainer() runner.Container {
	return runner.Container{Runtime: cmp.Or(os.Getenv("GATE_TEST_RUNTIME"), "docker"), Image: cmp.Or(os.Getenv("GATE_TEST_IMAGE"), "host")}
}

func (h host) isGVisor() bool { return h == contained && testContainer().Runtime == "gvisor" }

// TestContainers runs a part of the other tests through the stand-in. The guests of make test-runtimes run more, on real engines.
func TestContainers(t *testing.T) {
	if os.Getenv(hostVariable) == contained.name {
		t.Run("promises", containerHoldsWhatItPromises)
		t.Run("escapes", containerCannotBeLeft)
		t.Run("refusals", containerRefuses)
		return
	}
	t.Parallel()
	if _, err := exec.LookPath("bwrap"); err != nil {
		t.Skip("needs bubblewrap")
	}
	requireHost(t, direct)
	tests := strings.Fields(`TestContainers TestCopyLacksSecretsAndNeverLosesThem
		TestCopyFollowsTheWorkspaceFromStepToStep TestSteps TestOutputThatCannotBeWritten TestNothingSurvivesAKilledSupervisor`)
	for _, user := range []string{"root", "user"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			child := childProcess(t, contained, user == "root", "-test.v", "-test.run=^("+strings.Join(tests, "|")+")$")
			must(exec.Command("install", "-D", "testdata/engine/docker", child.Dir+"/engine/docker").Run())
			child.Env = append(child.Env, "PATH="+child.Dir+"/engine:/usr/bin:/bin")
			if output, err := child.CombinedOutput(); err != nil || bytes.Count(output, []byte("\n--- PASS")) != len(tests) {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func containerHoldsWhatItPromises(t *testing.T) {
	spec := contained.spec(t, libc+socket+`
import os
sets = (ctypes.c_uint32 * 6)()
libc.capget((ctypes.c_uint32 * 2)(0x20080522, 0), sets)
print(sum(sets), bool(os.statvfs("/usr").f_flag & os.ST_RDONLY), os.path.exists("/run/docker.sock"))
print(*[line.split(":")[0].strip() for line in open("/proc/net/dev") if ":" in line], open(os.environ["LENT"]).read())
with socket.create_server(("127.0.0.1", 0)) as server: socket.create_connection(server.getsockname())`)
	lent := filepath.Join(t.TempDir(), `a, "b"`)
	must(os.WriteFile(lent, []byte("lent"), 0o644))
	spec.Read, spec.Env, spec.Loopback = []string{lent}, []string{"LENT=" + lent}, true
	if result := succeed(t, spec); string(result.Stdout) != "0 True False\nlo lent\n" || result.Enforcement["network"] != runner.Hard {
		t.Error(describe(result))
	}

	var everyLeak strings.Builder
	for _, code := range leaks {
		everyLeak.WriteString("try: exec(" + pythonText(code) + ")\nexcept OSError: pass\n")
	}
	spec = contained.secretSpec(t, everyLeak.String()+"print('tried')")
	p := start(t, spec)
	begin(t, p, runner.Step{})
	// Some of these move a protected path, so the changes are held back.
	if result, _ := p.Wait(); !strings.Contains(string(result.Stdout), "tried") || strings.Contains(string(result.Stdout), token) {
		t.Error(describe(result))
	}

	spec = contained.spec(t, "open('old', 'w').write('x' * 3_000_000); import time; time.sleep(60)")
	spec.Limits.Disk = 1 << 20
	tree{"old": "old"}.write(spec.Workspace)
	result := run(t, spec)
	if kept, _ := os.ReadFile(spec.Workspace + "/old"); result.Status != runner.StatusDisk || result.Limit != runner.LimitDisk || string(kept) != "old" {
		t.Errorf("the file holds %.9q\n%s", kept, describe(result))
	}
}

// containerCannotBeLeft tries the escapes of TestProgramCannotEscape, all with the same grants in one container.
func containerCannotBeLeft(t *testing.T) {
	t.Setenv("TEST_SECRET", "1")
	for _, grants := range []escape{{}, {network: true, subprocess: true}} {
		tried := 0
		grants.code = "def attempt(name, code):\n    os.chdir(os.environ['WORK']); os.mkdir(name); os.chdir(name)\n" +
			"    try: exec(code, globals()); print('escaped:', name)\n    except Exception: print('stopped')\n"
		for _, e := range slices.Backward(escapes) { // so that none finds a descriptor that another has opened
			// The container's other processes are gate's own. Under gVisor subprocess is absent, modes change in the copy alone,
			// and pinning only pretends.
			open := e.name == "see the parent" || e.name == "list outside processes" ||
				contained.isGVisor() && regexp.MustCompile("^start |setuid|^pin ").MatchString(e.name)
			if !open && grants.network == (e.network || e.subprocess) {
				grants.code += "attempt(" + strconv.Quote(e.name) + ", " + pythonText(e.code) + ")\n"
				tried++
			}
		}
		spec, _ := world(t, contained, grants)
		spec.Env = []string{"WORK=" + spec.Workspace}
		if result := run(t, spec); strings.Count(string(result.Stdout), "stopped") != tried {
			t.Error(describe(result))
		}
		must(filepath.Walk(spec.Workspace, func(name string, info os.FileInfo, err error) error {
			if err == nil && info.Mode()&os.ModeSetuid != 0 {
				t.Errorf("%s is setuid", name)
			}
			return err
		}))
	}
}

func pythonText(code string) string { return `r"""` + code + "\n" + `"""` }

func containerRefuses(t *testing.T) {
	find := func(runtime, image, python string) error {
		_, err := runner.FindPythonIn(t.Context(), runner.Container{Runtime: runtime, Image: image}, python)
		return err
	}
	starting := func(change func(*runner.Spec)) error {
		spec := contained.spec(t, "")
		change(&spec)
		p, err := runner.Start(t.Context(), spec)
		if err == nil {
			p.Close()
		}
		return err
	}
	sockets, here := t.TempDir(), testContainer()
	listener, err := net.Listen("unix", sockets+"/s")
	must(err)
	defer listener.Close()
	failures := map[string]error{
		`image "absent"`: find(here.Runtime, "absent", ""),
		"python2":        find(here.Runtime, here.Image, "python2"),
		"needs --image":  find(here.Runtime, "", ""),
		`runtime "lxc"`:  find("lxc", here.Image, ""),
		"--allow-host":   starting(func(s *runner.Spec) { s.Hosts, _ = runner.ParseHosts([]string{"a.test"}) }),
		"overlaps":       starting(func(s *runner.Spec) { s.Read = []string{filepath.Dir(s.Workspace)} }),
		"cannot write":   starting(func(s *runner.Spec) { s.Write = []string{sockets} }),
	}
	if os.Getenv("GATE_TEST_RUNTIME") == "" {
		failures["needs runsc"] = find("gvisor", here.Image, "")
	}
	t.Setenv("DOCKER_HOST", "unix://"+sockets+"/s")
	failures["engine's socket"] = starting(func(s *runner.Spec) { s.Read = []string{sockets} })
	t.Setenv("PATH", sockets)
	failures["command podman"] = find("podman", here.Image, "")
	for want, err := range failures {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
