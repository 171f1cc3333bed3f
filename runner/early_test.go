//go:build linux && (amd64 || arm64)

package runner_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
	"github.com/gate/gate/runner/prestart"
)

// signIn adds a byte to a file at each start, and locks the file for as long as the program lives.
const signIn = `import fcntl
log = open('starts', 'ab', buffering=0)
fcntl.flock(log, fcntl.LOCK_EX)
log.write(b'x')
`

func startEarly(t *testing.T, h host, code string) (spec runner.Spec, stop func()) {
	spec = h.spec(t, signIn+handshake+code)
	spec.Channels = 1
	stop = runner.StartEarly(spec)
	t.Cleanup(stop)
	eventually(t, "the early start", func() bool { return starts(spec) == 1 })
	return spec, stop
}

func starts(spec runner.Spec) int {
	log, _ := os.ReadFile(filepath.Join(spec.Workspace, "starts"))
	return len(log)
}

func TestEarlySandboxServesOnlyTheSpecThatItWasMadeFor(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		for name, c := range map[string]struct {
			change func(*runner.Spec)
			starts int
		}{
			"same":      {func(*runner.Spec) {}, 1},
			"spelt out": {func(s *runner.Spec) { s.Limits, s.MinFreeDisk = s.Limits.WithDefaults(), 1 }, 1},
			"network":   {func(s *runner.Spec) { s.Network = true }, 2},
			"processes": {func(s *runner.Spec) { s.Limits.Processes = 16 }, 2},
			"variable":  {func(s *runner.Spec) { s.Env = []string{"A=1"} }, 2},
			"file":      {func(s *runner.Spec) { s.Files = map[string][]byte{"a": nil} }, 2},
			"stream":    {func(s *runner.Spec) { s.Stderr = os.Stderr }, 2},
			"replaced workspace": {func(s *runner.Spec) {
				must(os.Rename(s.Workspace, s.Workspace+"-old"))
				must(os.Mkdir(s.Workspace, 0o700))
				must(os.WriteFile(s.Workspace+"/starts", []byte("x"), 0o600))
			}, 2},
		} {
			t.Run(name, func(t *testing.T) {
				spec, stop := startEarly(t, h, "print('ran')")
				c.change(&spec)
				p := start(t, spec)
				stop()
				await(t, p)
				begin(t, p, runner.Step{})
				release(p)
				if result := wait(t, p); string(result.Stdout) != "ran\n" || starts(spec) != c.starts {
					t.Errorf("%d starts, want %d; %s", starts(spec), c.starts, describe(result))
				}
			})
		}
	})
}

func TestEarlySandboxProtectsWhatTheLaterSpecNames(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		for _, protect := range []bool{false, true} {
			spec, _ := startEarly(t, h, "open('policy.rego', 'w').write('changed')")
			policy := filepath.Join(spec.Workspace, "policy.rego")
			must(os.WriteFile(policy, []byte("kept"), 0o600))
			if protect {
				spec.Protect = []string{policy}
			}
			p := start(t, spec)
			await(t, p)
			begin(t, p, runner.Step{})
			release(p)
			result := wait(t, p)
			if text, _ := os.ReadFile(policy); (string(text) == "kept") != protect || starts(spec) != 1 {
				t.Errorf("protected %v: the file holds %q after %d starts; %s", protect, text, starts(spec), describe(result))
			}
		}
	})
}

func TestStoppingEndsAnUnusedEarlySandbox(t *testing.T) {
	onHosts(t, []host{direct, docker}, func(t *testing.T, h host) {
		spec, stop := startEarly(t, h, "")
		log, err := os.Open(filepath.Join(spec.Workspace, "starts"))
		must(err)
		defer log.Close()
		lives := func() bool { return unix.Flock(int(log.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil }
		before := lives()
		if stop(); !before || lives() {
			t.Errorf("alive before: %v, and after: %v", before, lives())
		}
	})
}

func TestForkedInitMakesTheSameMounts(t *testing.T) {
	const listMounts = `for line in open('/proc/self/mountinfo'):
    before, after = line.split(' - ')
    print(before.split()[3:6], after.strip())`
	onHosts(t, []host{staged, direct}, func(t *testing.T, h host) {
		// All but the first hide or replace something that a forked init has mounted ahead of time.
		for _, read := range [][]string{nil, {"/usr"}, {"/etc/passwd"}, {"/dev"}} {
			spec := h.spec(t, listMounts)
			spec.Read, spec.Limits.Tmp = read, 3<<20
			mounts := func() []string { return slices.Sorted(strings.Lines(string(succeed(t, spec).Stdout))) }
			usual := mounts()
			prestart.Sandbox()
			if early := mounts(); !slices.Equal(early, usual) || !mentions(usual, "'/tmp'") {
				t.Errorf("reading %v, a forked init mounts\n%s\nand the other\n%s", read, early, usual)
			}
		}
	})
}
