//go:build linux && (amd64 || arm64)

package runner_test

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/gate/gate/runner"
)

var copies = []host{copied, copiedInDocker}

func TestCopyLacksSecretsAndNeverLosesThem(t *testing.T) {
	onHosts(t, copies, func(t *testing.T, h host) {
		before := tree{".env": "KEY=1", "keys/.env": "KEY=2", "keys/plain": "plain"}
		prepare := func(code string) runner.Spec {
			spec := h.spec(t, fileHelpers+code)
			spec.Rules = runner.FileRules{Secrets: []string{".env"}}
			before.write(spec.Workspace)
			return spec
		}
		spec := prepare("")
		spec.Args[2] = "try: print(open('" + spec.Workspace + "/.env').read())\nexcept OSError: print(open('.env').read())"
		if result := run(t, spec); len(result.Stdout) > 0 || !mentions(notes(result), "--read") || unconfined(spec) != "KEY=1\n" {
			t.Error(describe(result))
		}
		spec = prepare("open('.env', 'a').write('more')")
		if result := succeed(t, spec); len(result.SetAside) != 1 {
			t.Error(describe(result))
		}
		if _, err := history(t, spec).Apply(""); !errors.Is(err, runner.ErrConflict) {
			t.Error(err)
		}
		wantTree(t, spec.Workspace, before)

		spec = prepare("os.rename('keys', 'moved')")
		p := startAndWait(t, spec)
		release(p)
		if _, err := p.Wait(); err == nil || !strings.Contains(err.Error(), "held back") {
			t.Error(err)
		}
		if now := readTree(spec.Workspace); now["keys/.env"] != "KEY=2" || now["keys/plain"] != "plain" {
			t.Error(now)
		}
	})
}

func TestCopyFollowsTheWorkspaceFromStepToStep(t *testing.T) {
	onHosts(t, copies, func(t *testing.T, h host) {
		spec := h.spec(t, fileHelpers+"log = open('log', 'a', 1); log.write('1\\n')\n"+handshake+
			"log.write('2\\n'); print(open('a').read(), os.path.exists('b'), open('new/c').read())\n"+handshake)
		spec.Stepped = true
		tree{"a": "old", "b": "b"}.write(spec.Workspace)
		p := startAndWait(t, spec)
		_, err := p.Pause()
		must(err)
		wantTree(t, spec.Workspace, tree{"a": "old", "b": "b", "log": "1\n"})

		want := tree{"a": "edited", "log": "1\n", "new/c": "c"}
		must(os.Remove(spec.Workspace + "/b"))
		want.write(spec.Workspace)
		begin(t, p, runner.Step{})
		release(p)
		await(t, p)
		result, err := p.Pause()
		if must(err); string(result.Stdout) != "edited False c\n" || changeList(result) != "changed log" {
			t.Error(changeList(result), describe(result))
		}
		want = maps.Clone(want)
		want["log"] = "1\n2\n"
		wantTree(t, spec.Workspace, want)
	})
}

func TestCopyOfALargeWorkspaceIsRefused(t *testing.T) {
	onHosts(t, []host{copied}, func(t *testing.T, h host) {
		spec := h.spec(t, "")
		spec.Limits.Disk = mib
		tree{"large": strings.Repeat("x", 2*mib)}.write(spec.Workspace)
		if refusal, _ := errors.AsType[*runner.Refusal](startWaiting(t, spec).Begin(runner.Step{})); refusal == nil || refusal.Flag != "--disk" {
			t.Error(refusal)
		}
	})
}
