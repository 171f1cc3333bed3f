//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/initproc"
)

// An Update adjusts a sandbox at the start of a step.
type Update struct {
	Quota   Quota
	Rlimits []Rlimit
	// Protect lists paths to make read-only, and Pin folders to keep in place under direct writes. Both are
	// relative to the workspace, and are passed over if they do not exist.
	Protect, Pin []string
}

// Apply makes the update, and makes the program see the workspace as it is now.
func (j *Jail) Apply(update Update) error {
	s := script{initproc.NewScript()}
	for _, limit := range update.Rlimits {
		s.setLimit(j.program, limit)
	}
	if j.Isolated {
		j.resize(s, update.Quota)
		if j.Staged {
			s.remount(0, stageDir+"/merged", "") // this drops the overlay's cached lookups
		}
		j.cover(s, newRoot+j.Workspace, update.Protect, readOnly)
		j.cover(s, pinsDir, update.Pin, 0)
	}
	if err := j.perform(s)(); !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

// resize changes the quotas. Shrinking below what is in use fails, and polling then ends the run.
func (j *Jail) resize(s script, quota Quota) {
	if quota == j.quota {
		return
	}
	j.quota = quota
	s.remount(unix.EINVAL, scratchDir, quota.scratchOptions())
	if j.Staged {
		s.remount(unix.EINVAL, stageDir, quota.stageOptions())
	}
}

// cover mounts paths of the workspace on themselves, in the view at root, unless an earlier step did.
func (j *Jail) cover(s script, root string, names []string, attributes uint64) {
	for _, name := range names {
		onHost, target := path.Join(j.Workspace, name), path.Join(root, name)
		var stat unix.Stat_t
		if resolved, _ := filepath.EvalSymlinks(onHost); resolved == onHost && unix.Lstat(onHost, &stat) == nil && j.covered[target] != stat.Ino {
			j.covered[target] = stat.Ino
			s.bind(unix.ENOENT, target, target, attributes)
		}
	}
}
