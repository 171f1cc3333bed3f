//go:build linux && (amd64 || arm64)

package cgroup

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// supervisor is the leaf that gate moves to, since a cgroup cannot hold both processes and limited children.
// systemd's manual suggests the same name for DelegateSubgroup.
const supervisor = "supervisor"

// A tree is a delegated cgroup in which this process makes the cgroups of its runs.
type tree struct {
	root folder
	// prefix starts the names of those cgroups. Other processes may share the root.
	prefix string
	runs   atomic.Int64
	// The sweeper clears up when its input ends, which it also does when gate is killed.
	sweeper *exec.Cmd
	input   io.Closer
}

var claimed struct {
	sync.Mutex
	tree *tree
}

// claim gives nil, and no error, where nothing was delegated.
func claim(own folder) (*tree, error) {
	claimed.Lock()
	defer claimed.Unlock()
	if claimed.tree != nil {
		return claimed.tree, nil
	}
	root := delegatedRoot(own)
	if root == "" {
		return nil, nil
	}
	t := &tree{root: root, prefix: "gate-" + rand.Text()[:10] + "-"}
	if err := t.startSweeper(root == own); err != nil {
		return nil, fmt.Errorf("cannot start the process that clears cgroups away: %w", err)
	}
	if root == own {
		if err := root.child(supervisor).create(os.Getpid(), t.sweeper.Process.Pid); err != nil {
			t.release()
			return nil, err
		}
	}
	root.switchControllers("+")
	claimed.tree = t
	return t, nil
}

// delegatedRoot is the process's own cgroup if it is alone there, or the parent of a leaf that was made for it.
func delegatedRoot(own folder) folder {
	parent := own.parent()
	switch {
	case unix.Access(string(own), unix.W_OK) == nil && slices.Equal(own.words("cgroup.procs"), []string{strconv.Itoa(os.Getpid())}) &&
		len(own.words("cgroup.type")) > 0 && // the host's root has none
		(own.marked() || !own.isUnit() && own.name() != supervisor):
		return own
	case own == mount || own.isUnit() || own.ownLimit() != "" || len(parent.words("cgroup.procs")) > 0 || unix.Access(string(parent), unix.W_OK) != nil:
		return ""
	case parent.marked() || !parent.isUnit() && os.Geteuid() != 0: // root can write anywhere, so that proves nothing
		return parent
	}
	return ""
}

// isUnit reports whether systemd, which names its cgroups after their units, manages this one.
func (f folder) isUnit() bool {
	return slices.Contains([]string{".service", ".scope", ".slice"}, path.Ext(f.name()))
}

// marked reports whether a manager has given the cgroup away: by systemd's attribute, or as the kernel's manual
// describes, by making a user its owner.
func (f folder) marked() bool {
	for _, attribute := range []string{"user.delegate", "trusted.delegate"} {
		value := make([]byte, 1)
		if _, err := unix.Getxattr(string(f), attribute, value); err == nil && value[0] == '1' {
			return true
		}
	}
	return os.Geteuid() != 0 && f.owner() == os.Geteuid() && f.parent().owner() != os.Geteuid()
}

func (f folder) owner() int {
	var stat unix.Stat_t
	if unix.Stat(string(f), &stat) != nil {
		return -1
	}
	return int(stat.Uid)
}

// ownLimit names a limit that is set on this very cgroup, and that a process would escape by leaving it.
// pids.max does not count: systemd sets it on every unit.
func (f folder) ownLimit() string {
	for _, file := range []string{"memory.max", "memory.high", "cpu.max", "cpuset.cpus", "io.max"} {
		if words := f.words(file); len(words) > 0 && words[0] != "max" {
			return file
		}
	}
	return ""
}

func (t *tree) nextRun() folder { return t.root.child(fmt.Sprint(t.prefix, t.runs.Add(1))) }

// Release ends every run in the delegated cgroup, if there is one, and leaves that as it was found. The same happens
// by itself a moment after the process has ended, which is too late for a service manager that starts the next one there.
func Release() {
	claimed.Lock()
	defer claimed.Unlock()
	if claimed.tree != nil {
		claimed.tree.release()
		claimed.tree = nil
	}
}

func (t *tree) release() {
	_ = t.input.Close()
	_ = t.sweeper.Wait()
}

// The sweeper is the running binary, executed again under this name.
const sweeperName = "sandbox-cgroup-sweeper"

func init() {
	if len(os.Args) == 4 && os.Args[0] == sweeperName {
		signal.Ignore(unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
		_, _ = io.Copy(io.Discard, os.Stdin)
		sweep(folder(os.Args[1]), os.Args[2], os.Args[3] == "true")
		syscall.Exit(0)
	}
}

func (t *tree) startSweeper(movesToLeaf bool) (err error) {
	t.sweeper = &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{sweeperName, string(t.root), t.prefix, strconv.FormatBool(movesToLeaf)},
		Dir: "/", Env: []string{"GOMAXPROCS=1"}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if t.input, err = t.sweeper.StdinPipe(); err != nil {
		return err
	}
	return t.sweeper.Start()
}

func sweep(root folder, prefix string, movedToLeaf bool) {
	entries, _ := os.ReadDir(string(root))
	shared := false
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			root.child(entry.Name()).destroy()
		} else if entry.IsDir() && entry.Name() != supervisor && entry.Name() != ".control" { // systemd's, for ExecStop and the like
			shared = true
		}
	}
	if !movedToLeaf || shared { // another's runs would lose their limits
		return
	}
	root.switchControllers("-")
	leaf := root.child(supervisor)
	leaf.remove(func() {
		for _, pid := range leaf.words("cgroup.procs") {
			_ = root.write("cgroup.procs", pid)
		}
	})
}
