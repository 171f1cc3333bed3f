//go:build linux && (amd64 || arm64)

package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Plan is what committing an overlay's upper layer would do to the workspace.
type Plan struct {
	Growth Growth

	report      Report
	root        string
	guard       Guard
	began       time.Time
	host, upper *os.Root
	// Removals that make no room for something else come last, so that a failure cannot lose a renamed file.
	operations, removals []operation
}

// An operation makes one path of the workspace like the upper layer's.
type operation struct {
	name          string
	before, after fs.FileInfo // either may be nil
	// sameContent marks a file of which at most the mode and times differ.
	sameContent bool
	// conflict marks a path that changed outside, so that the run's version goes beside it.
	conflict bool
}

// Now gives a time that every later change of a file is stamped after. File times lag by up to a clock tick, but
// since Linux 6.13 never behind an exact one, which changing a file that has just been looked at asks for.
func Now(scratch *os.File) time.Time {
	now := time.Now()
	for range 2 {
		_, _ = scratch.Stat()
		_ = unix.Futimes(int(scratch.Fd()), nil)
	}
	return now
}

// NewPlan compares the upper layer, which no process may be using, with the workspace at root.
// Files changed there since began are conflicts.
func NewPlan(upper *os.File, root string, guard Guard, began time.Time) (*Plan, error) {
	p := &Plan{root: root, guard: guard, began: began}
	handle := fmt.Sprintf("/proc/self/fd/%d", upper.Fd())
	err := upper.Chmod(0o700)
	if err == nil {
		p.upper, err = os.OpenRoot(handle)
	}
	if err == nil {
		p.host, err = os.OpenRoot(root)
	}
	if err == nil {
		err = p.folder(".", true, false)
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("cannot read the staged writes: %w", err)
	}
	return p, nil
}

// Close releases the plan.
func (p *Plan) Close() {
	for _, root := range []*os.Root{p.host, p.upper} {
		if root != nil {
			_ = root.Close()
		}
	}
}

// folder plans one folder of the upper layer. An opaque one hides what the host has there.
func (p *Plan) folder(dir string, onHost, opaque bool) error {
	if strings.Count(dir, "/") >= maxDepth {
		p.Growth.TooDeep = true
		return nil
	}
	names, marked, err := list(p.upper, dir)
	if err != nil {
		return err
	}
	if opaque = opaque || marked; opaque && onHost {
		hidden, _, err := list(p.host, dir)
		if err != nil {
			return err
		}
		for _, base := range hidden {
			if _, kept := slices.BinarySearch(names, base); !kept {
				p.remove(path.Join(dir, base), &p.removals)
			}
		}
	}
	for _, base := range names {
		if err := p.entry(path.Join(dir, base), onHost, opaque); err != nil {
			return err
		}
	}
	return nil
}

// list gives a folder's sorted names, and whether the overlay marked it opaque.
func list(root *os.Root, dir string) (names []string, opaque bool, err error) {
	folder, err := root.Open(dir)
	if err != nil {
		return nil, false, err
	}
	defer folder.Close()
	var mark [1]byte
	_, _ = unix.Fgetxattr(int(folder.Fd()), "user.overlay.opaque", mark[:])
	names, err = folder.Readdirnames(0)
	slices.Sort(names)
	return names, mark[0] == 'y', err
}

func (p *Plan) entry(name string, parentOnHost, opaque bool) error {
	after, err := p.upper.Lstat(name)
	if err != nil {
		return err
	}
	var before fs.FileInfo
	if parentOnHost {
		if before, err = p.host.Lstat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	staysFolder := after.IsDir() && (before == nil || before.IsDir())
	switch {
	case after.Mode()&fs.ModeCharDevice != 0: // a whiteout: nothing else can make a device
		if before != nil {
			p.remove(name, &p.removals)
		}
	case p.protects(name, before) || !staysFolder && p.guard.leadsToListed(name):
		p.report.Refused = append(p.report.Refused, name)
	case after.IsDir():
		return p.addFolder(operation{name: name, before: before, after: after}, opaque)
	case after.Mode().IsRegular() || p.keepsLink(name):
		return p.addFile(operation{name: name, before: before, after: after})
	default:
		p.report.Dropped = append(p.report.Dropped, name)
	}
	return nil
}

func (p *Plan) keepsLink(name string) bool {
	target, err := p.upper.Readlink(name)
	return err == nil && staysInside(p.root, name, target)
}

func (p *Plan) protects(name string, onHost fs.FileInfo) bool {
	if p.guard.protects(name) {
		return true
	}
	return onHost != nil && onHost.IsDir() && slices.ContainsFunc(environmentMarkers[:], func(marker string) bool {
		_, err := p.host.Lstat(path.Join(name, marker))
		return err == nil
	})
}

func (p *Plan) addFolder(op operation, opaque bool) error {
	if err := p.upper.Chmod(op.name, 0o700); err != nil {
		return err
	}
	if op.before != nil && !op.before.IsDir() {
		if !p.remove(op.name, &p.operations) {
			return nil
		}
		op.before = nil
	}
	switch {
	case op.before == nil:
		p.Growth.Files++
		p.operations = append(p.operations, op)
	case op.before.Mode().Perm() == op.after.Mode().Perm():
	case p.changedOutside(op.before):
		p.report.Conflicts = append(p.report.Conflicts, op.name+"/")
	default:
		p.operations = append(p.operations, op)
	}
	return p.folder(op.name, op.before != nil, opaque)
}

func (p *Plan) addFile(op operation) error {
	if op.after.Mode().IsRegular() && op.after.Mode()&0o400 == 0 {
		// The supervisor must read it. Its other names, if it has any, then become readable too.
		if err := p.upper.Chmod(op.name, op.after.Mode().Perm()|0o400); err != nil {
			return err
		}
	}
	switch {
	case op.before == nil:
	case op.before.IsDir():
		op.conflict, op.before = !p.remove(op.name, &p.operations), nil
	case p.sameContent(op):
		if op.sameContent = true; op.after.Mode().IsRegular() && !p.changedOutside(op.before) {
			p.operations = append(p.operations, op)
		}
		return nil
	case p.changedOutside(op.before):
		op.conflict, op.before = true, nil
	default:
		p.Growth.Bytes -= op.before.Size()
		p.Growth.Files--
	}
	// Apparent sizes, once per name: holes and hard links cost nothing in the upper layer, but would on the host.
	p.Growth.Bytes += min(op.after.Size(), hugeFile)
	p.Growth.Files++
	p.operations = append(p.operations, op)
	return nil
}

// hugeFile caps what one sparse file is charged, so that sums cannot overflow.
const hugeFile = 1 << 44

// remove plans to remove what the host has at name, and reports whether all of it can go.
func (p *Plan) remove(name string, into *[]operation) bool {
	before, err := p.host.Lstat(name)
	switch {
	case err != nil:
		return errors.Is(err, fs.ErrNotExist)
	case p.protects(name, before) || !before.IsDir() && p.guard.leadsToListed(name):
		p.report.Refused = append(p.report.Refused, name)
		return false
	case before.IsDir():
		children, _, err := list(p.host, name)
		emptied := err == nil
		for _, base := range children {
			emptied = p.remove(path.Join(name, base), into) && emptied
		}
		if !emptied {
			return false
		}
	case p.changedOutside(before):
		p.report.Conflicts = append(p.report.Conflicts, name)
		return false
	default:
		p.Growth.Bytes -= before.Size()
	}
	p.Growth.Files--
	*into = append(*into, operation{name: name, before: before})
	return true
}

// changedOutside goes by the change time, which no program can set.
func (p *Plan) changedOutside(info fs.FileInfo) bool {
	return time.Unix(system(info).Ctim.Unix()).After(p.began)
}

func system(info fs.FileInfo) *syscall.Stat_t {
	return info.Sys().(*syscall.Stat_t)
}

func (p *Plan) sameContent(op operation) bool {
	if op.before.Mode().Type() != op.after.Mode().Type() || op.before.Size() != op.after.Size() {
		return false
	}
	old, errOld := content(p.host, op.name, op.before)
	if errOld != nil {
		return false
	}
	defer old.Close()
	current, err := content(p.upper, op.name, op.after)
	if err != nil {
		return false
	}
	defer current.Close()
	size := min(op.after.Size()+1, 64<<10)
	for a, b := make([]byte, size), make([]byte, size); ; {
		n, err := io.ReadFull(old, a)
		m, _ := io.ReadFull(current, b)
		if same := bytes.Equal(a[:n], b[:m]); !same || err != nil {
			return same
		}
	}
}

// content reads a file, a link's target, or nothing for anything else.
func content(root *os.Root, name string, info fs.FileInfo) (io.ReadCloser, error) {
	if info.Mode().IsRegular() {
		return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
	target, _ := root.Readlink(name)
	return io.NopCloser(strings.NewReader(target)), nil
}

// change is the operation as the user sees it. It is false for a change of times, or of a folder's mode.
func (op operation) change() (Change, bool) {
	switch {
	case op.after == nil && op.before.IsDir():
		return Change{op.name + "/", deleted, 0}, true
	case op.after == nil:
		return Change{op.name, deleted, 0}, true
	case op.after.IsDir():
		return Change{op.name + "/", created, 0}, op.before == nil
	case op.before == nil:
		return Change{op.name, created, op.after.Size()}, true
	}
	return Change{op.name, changed, op.after.Size()}, !op.sameContent || op.before.Mode().Perm() != op.after.Mode().Perm()
}
