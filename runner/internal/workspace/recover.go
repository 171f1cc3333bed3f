//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/gate/gate/runner/internal/guard"
	"github.com/gate/gate/runner/internal/paths"
)

// Recover ends, as stopped runs, whatever a dead gate left unfinished in, above or below a folder.
func (s Store) Recover(dir string) (recovered []*Entry, err error) {
	drafts, _ := os.ReadDir(s.Dir + "/open")
	for _, name := range drafts {
		d := &draft{store: s, stop: func() {}}
		d.dir = s.Dir + "/open/" + name.Name()
		failure := d.openFiles(0)
		if strings.HasPrefix(name.Name(), unnamed) || errors.Is(failure, fs.ErrNotExist) {
			// It is being made or removed, or its gate died doing that.
			if info, err := name.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
				_ = os.RemoveAll(d.dir)
			}
		} else if failure == nil {
			failure = d.recover(dir)
			if err = errors.Join(err, failure); len(d.Kept)+len(d.Aside) > 0 {
				recovered = append(recovered, &d.Entry)
			}
		}
		_, _ = d.log.Close(), d.alive.Close()
	}
	return recovered, err
}

func (d *draft) recover(dir string) error {
	replay, err := d.readLog()
	if err != nil {
		return err
	}
	if d.hasMovedTo(dir) {
		d.Workspace = rawText(dir)
	}
	workspace := string(d.Workspace)
	// One that nobody has come back to is ended too, so that the store stays within its bounds.
	if !paths.Within(workspace, dir) && !paths.Within(dir, workspace) && time.Since(d.Time) < d.store.MaxAge {
		return nil
	}
	// A gate that finds another at this work must wait for it, and not pass the draft over as a live run.
	turn := flock.New(d.store.Dir + "/recovery.lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	if lock(d.log) != nil || !exists(d.dir+"/journal") {
		return nil
	}
	for deadline := time.Now().Add(10 * time.Second); lock(d.alive) != nil; time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the program of a gate that died is still running in %s", workspace)
		}
	}
	t, err := openTree(workspace)
	defer t.close()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if root, _ := t.glance("."); err != nil || root == nil || root.FileID != d.Root || d.Action == DryRun {
		if d.Action == DryRun || time.Since(d.Time) >= d.store.MaxAge { // until then the workspace may turn up elsewhere
			d.discard()
		}
		return nil
	}
	j := newJournal(t, d.contents(), d.write)
	replay(j)
	if err := d.markForeign(j); err != nil {
		return err
	}
	d.keepAlive()
	return d.takeBack(j)
}

// markForeign logs which names others have written since the program ended. That can be told only before the rollback.
func (d *draft) markForeign(j *journal) error {
	defer j.tree.relock()
	alive, err := d.alive.Stat()
	if err != nil {
		return err
	}
	for name := range j.before {
		state, err := j.tree.glance(name)
		if err != nil {
			return err
		} else if !state.isLeaf() {
			continue
		}
		f := j.files[state.FileID]
		if state.Touched > alive.ModTime().UnixNano() || f != nil && f.Written && isOpenForWriting(j.tree, name) {
			j.foreign[name] = true
			_ = j.log(record{Name: rawText(name), Foreign: true})
		}
	}
	return nil
}

// takeBack ends a draft whose work was cut short. An undo or apply is taken back whole, new files too.
func (d *draft) takeBack(j *journal) error {
	whole := d.Action == Undo || d.Action == Apply
	links := linkJudge{workspace: string(d.Workspace), journal: j}
	d.Stopped = true
	e := ending{draft: d, journal: j, judge: func(change *Change) {
		change.Guarded = whole && change.From == nil || links.leadsOut(*change) ||
			change.From == nil && guard.MayHoldSettings(change.name(), false) && settingsOf(j.tree, change.name(), change.To) != ""
	}}
	return e.conclude()
}
