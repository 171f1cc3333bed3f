//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/gate/gate/runner/internal/paths"
)

// Commit changes the workspace. Each file is replaced whole or not at all. After a failure it still writes the
// other files, but deletes nothing.
func (p *Plan) Commit() (Report, error) {
	var failure error
	for _, op := range p.operations {
		if err := p.apply(op); err != nil && failure == nil {
			failure = fmt.Errorf("cannot commit %q, so nothing more was deleted: %w", op.name, err)
		}
	}
	for _, op := range p.removals {
		if failure != nil {
			break
		}
		if err := p.apply(op); err != nil {
			failure = fmt.Errorf("cannot delete %q: %w", op.name, err)
		}
	}
	p.report.sort()
	return p.report, failure
}

func (p *Plan) apply(op operation) (err error) {
	switch {
	case op.after == nil:
		if !op.before.IsDir() && !p.untouched(op) {
			p.report.Conflicts = append(p.report.Conflicts, op.name)
			return nil
		}
		if err = p.host.Remove(op.name); errors.Is(err, fs.ErrExist) { // a folder that gained a file outside
			return nil
		}
	case op.after.IsDir():
		if op.before == nil {
			err = p.host.MkdirAll(op.name, 0o700)
		}
		// The owner keeps access, or the folder could be neither filled now nor measured later.
		if mode := op.after.Mode()&(fs.ModePerm|fs.ModeSetgid) | 0o700; err == nil {
			err = p.host.Chmod(op.name, mode)
		}
	case op.sameContent:
		err = p.copyAttributes(op.name, op)
	default:
		err = p.replace(&op)
	}
	if change, visible := op.change(); visible && err == nil {
		p.report.Changes = append(p.report.Changes, change)
	}
	return err
}

// untouched reports whether the path is still as the plan found it.
func (p *Plan) untouched(op operation) bool {
	now, err := p.host.Lstat(op.name)
	if op.before == nil || err != nil {
		return op.before == nil && err != nil
	}
	return os.SameFile(now, op.before) && now.Size() == op.before.Size() && now.ModTime().Equal(op.before.ModTime())
}

// replace writes a file or link under a temporary name and renames it. On a conflict, op gets the name it took.
func (p *Plan) replace(op *operation) error {
	temporary := paths.Temporary(op.name)
	err := p.write(temporary, *op)
	if err == nil {
		if op.conflict || !p.untouched(*op) {
			const room = 200 // of the 255 bytes that a name may have
			base := path.Base(op.name)
			aside := path.Join(path.Dir(op.name), base[:min(len(base), room)]+".gate-conflict-"+paths.Unique())
			p.report.Conflicts = append(p.report.Conflicts, op.name)
			p.report.setAside(op.name, aside)
			op.name, op.before = aside, nil
		}
		err = p.host.Rename(temporary, op.name)
	}
	if err != nil {
		_ = p.host.Remove(temporary)
	}
	return err
}

func (p *Plan) write(name string, op operation) error {
	if !op.after.Mode().IsRegular() {
		target, err := p.upper.Readlink(op.name)
		if err != nil {
			return err
		}
		return p.host.Symlink(target, name)
	}
	source, err := p.upper.Open(op.name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := p.host.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if op.before != nil {
		_ = target.Chown(int(system(op.before).Uid), int(system(op.before).Gid)) // only root can keep another's file theirs
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Close()); err != nil {
		return err
	}
	return p.copyAttributes(name, op)
}

// copyAttributes leaves out the set-user-ID and set-group-ID bits.
func (p *Plan) copyAttributes(name string, op operation) error {
	var err error
	if !op.sameContent || op.before.Mode().Perm() != op.after.Mode().Perm() {
		err = p.host.Chmod(name, op.after.Mode().Perm())
	}
	if !op.sameContent || !op.before.ModTime().Equal(op.after.ModTime()) {
		err = errors.Join(err, p.host.Chtimes(name, time.Time{}, op.after.ModTime()))
	}
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
		return nil // the file system has no modes, as on a memory stick or some shares
	}
	return err
}

// Preview reports what Commit would do, with a unified diff of at most about limit bytes.
func (p *Plan) Preview(limit int64) (Report, string) {
	operations := slices.Concat(p.operations, p.removals)
	for _, op := range operations {
		if change, visible := op.change(); visible {
			p.report.Changes = append(p.report.Changes, change)
		}
	}
	p.report.sort()
	return p.report, p.diff(operations, limit)
}
