//go:build linux && (amd64 || arm64)

package runner_test

import (
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner"
)

// meddle changes the workspace at random, as another program.
func meddle(spec runner.Spec, seed int, how string) {
	spec.Args = []string{"-S", "-c", strings.ReplaceAll(shuffle, ".tmp", ".new"), strconv.Itoa(seed + 1<<30), "20", how}
	unconfined(spec)
}

// contents gives a name for each content in the portraits.
func contents(portraits ...portrait) map[string]string {
	found, content := map[string]string{}, regexp.MustCompile(`\d+ bytes \w+`)
	for _, each := range portraits {
		for name, text := range each {
			found[content.FindString(text)] = name
		}
	}
	delete(found, "")
	return found
}

// isInTheWay is true where the other program has put a folder in a file's place, or the reverse.
func isInTheWay(err error) bool {
	return errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// isBelowAFile is true of what is in a folder that took a file's place. A rollback sets all of that aside.
func isBelowAFile(before portrait, name string) bool {
	dir := path.Dir(name)
	return dir != "." && (before[dir] != "" && !strings.HasPrefix(before[dir], "4") || isBelowAFile(before, dir))
}

func TestAForcedUndoSucceedsAfterAnyEditsAndCanBeUndone(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		eachSeed(t, h, func(t *testing.T, seed int) {
			spec := h.shuffleSpec(t, seed)
			succeed(t, spec)
			meddle(spec, seed, "any")
			edited, past := portray(spec.Workspace, true), history(t, spec)
			past.Force = true
			if _, err := past.Undo(""); errors.Is(err, runner.ErrNoEntry) {
				return
			} else if err == nil {
				undo(t, spec, "")
			} else if !isInTheWay(err) {
				t.Error(err)
			}
			wantPortrait(t, "after undoing the undo", spec.Workspace, edited)
		})
	})
}

func TestARollbackKeepsWhatOthersWroteMeanwhile(t *testing.T) {
	onHosts(t, []host{direct}, func(t *testing.T, h host) {
		eachSeed(t, h, func(t *testing.T, seed int) {
			spec := h.shuffleSpec(t, seed)
			before := portray(spec.Workspace, true)
			spec.Args[2] += "\n" + handshake
			p := startWaiting(t, spec)
			begin(t, p, runner.Step{})
			release(p)
			await(t, p)
			left := portray(spec.Workspace, true)
			meddle(spec, seed, "edit")
			edited := portray(spec.Workspace, true)
			p.Kill()
			if _, err := p.Wait(); err != nil && !isInTheWay(err) {
				t.Error(err)
			}
			written, now, known := contents(before, left), contents(portray(spec.Workspace, true)), contents(before, edited)
			for content, name := range contents(edited) {
				if written[content] == "" && now[content] == "" && !isBelowAFile(before, name) {
					t.Errorf("what another program wrote to %s is gone; it was %q, then %q, then %q", name, before[name], left[name], edited[name])
				}
			}
			for content, name := range now {
				if known[content] == "" {
					t.Errorf("%s holds %s, which no file did", name, content)
				}
			}
		})
	})
}
