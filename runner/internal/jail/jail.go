//go:build linux && (amd64 || arm64)

// Package jail builds a sandbox out of namespaces, mounts, Landlock, seccomp and rlimits, by preparing the system
// calls that the sandbox's init and its child then make.
package jail

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/broker"
	"github.com/gate/gate/runner/internal/initproc"
	"github.com/gate/gate/runner/internal/paths"
	"github.com/gate/gate/runner/internal/seccomp"
)

// Config describes a sandbox. Its paths are absolute.
type Config struct {
	// Isolated asks for namespaces, and Staged for an overlay on the workspace inside them.
	Isolated, Staged bool
	// Workspace has its links resolved. It may be empty.
	Workspace string
	// Read lists what the program may read besides the system's libraries. Missing paths are passed over.
	Read                                  []string
	Network, Subprocess, HostSharedMemory bool
	Quota                                 Quota
	// Cores is the number of processors that the program may run on.
	Cores int
	// Files holds the contents of FilesDir, by slash-separated path.
	Files map[string][]byte
}

// Quota sizes the file systems that live in memory.
type Quota struct {
	Disk, Tmp       int64
	Files, TmpFiles int
}

// Errors that a plainer [Config] avoids.
var (
	ErrNoNamespaces = errors.New("this host does not allow user namespaces")
	ErrNoStaging    = errors.New("writes to this workspace cannot be staged")
)

// Jail is a sandbox that is set up. Its exported fields do not change once [New] has returned.
type Jail struct {
	Config
	// Landlock is the kernel's Landlock version, or zero.
	Landlock int
	// FilesDir, TmpDir and Home are paths as the program sees them.
	FilesDir, TmpDir, Home string
	// Proc is the /proc that lists the program's processes.
	Proc *os.File
	// Scratch holds the program's temporary files, and Upper its staged writes, if there are any.
	Scratch, Upper *os.File
	// Private is the host folder that holds Scratch when there are no namespaces.
	Private string

	conn    *conn
	broker  *broker.Broker
	files   *os.File
	view    []entry
	layout  layout
	filter  []unix.SockFilter
	quota   Quota // the present one
	program int
	covered map[string]uint64 // inode by mount point
	release sync.Once
}

// New starts an init and has it set the sandbox up.
func New(config Config) (*Jail, error) {
	j, err := takeSpare(config)
	if j == nil {
		j, err = found(config)
	}
	switch {
	case j == nil:
		return nil, err
	case err != nil:
	case config.Isolated:
		err = j.finishMounts()
	default:
		err = j.furnish()
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func newJail(config Config, init initproc.Init) *Jail {
	return &Jail{
		Config: config, Landlock: landlockVersion(), conn: connect(init), quota: config.Quota,
		layout: layout{folders: map[string]bool{}}, covered: map[string]uint64{},
	}
}

// found does what a spare has done already. The jail is nil only if no init was started.
func found(config Config) (*Jail, error) {
	init, err := spawn(config)
	if err != nil {
		return nil, err
	}
	j := newJail(config, init)
	if !config.Isolated {
		return j, j.setUpPrivateFolder()
	}
	j.view = j.withOwnEntries(hostView(config))
	return j, j.layFoundation(nil)()
}

// furnish does the supervisor's part of the set-up, which needs no more than the foundation.
func (j *Jail) furnish() error {
	j.filter = j.syscallPolicy().Filter(seccomp.Native())
	return j.addFiles()
}

func (j *Jail) setUpPrivateFolder() error {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return fmt.Errorf("cannot use the temporary folder: %w", err)
	}
	j.Private = path.Join(parent, "gate-"+rand.Text()[:10])
	j.FilesDir, j.TmpDir, j.Home = j.Private+"/files", j.Private+"/rw/tmp", j.Private+"/rw/home"
	j.view = hostView(j.Config)

	// Init owns the folder before it exists, so it goes whenever the supervisor dies.
	owned := initproc.NewScript()
	owned.Text(j.Private)
	j.conn.tell(initproc.Request{Kind: initproc.Own}, owned)
	s := script{initproc.NewScript()}
	s.yieldToOOMKiller()
	for _, dir := range []string{j.Private, j.FilesDir, j.Private + "/rw", j.TmpDir, j.Home} {
		s.mkdir(dir, 0o700)
	}
	s.sendFolder("/proc")
	s.sendFolder(j.FilesDir)
	s.sendFolder(j.Private + "/rw")
	return j.perform(s, &j.Proc, &j.files, &j.Scratch)()
}

// perform starts a script in init. The function that it returns waits for the end, and stores the folders that were sent.
func (j *Jail) perform(s script, folders ...**os.File) (wait func() error) {
	j.conn.ask(initproc.Perform, s.Script)
	return func() error {
		_, err := j.conn.await(s.Script, func(file int) {
			*folders[0] = os.NewFile(uintptr(file), "sandbox")
			folders = folders[1:]
		})
		return err
	}
}

func (j *Jail) addFiles() error {
	if len(j.Files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", j.files.Fd()))
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range j.Files {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
			return fmt.Errorf("cannot give the sandbox %s: %w", name, err)
		}
	}
	return nil
}

// PID is the program's process id, as Proc has it.
func (j *Jail) PID() int { return j.program }

// InitPID is init's process id, as Proc has it.
func (j *Jail) InitPID() int {
	if j.Isolated {
		return 1
	}
	return j.conn.init.PID
}

// SwitchesUser reports whether the program runs as [initproc.Nobody] in place of root.
func (j *Jail) SwitchesUser() bool { return j.conn.init.AllUsers }

// InWorkspace reports whether a path that a link in Proc shows is in the workspace and not temporary.
func (j *Jail) InWorkspace(shown string) bool {
	if j.Isolated {
		shown = strings.TrimPrefix(shown, newRoot)
	}
	return paths.Within(shown, j.Workspace) && !paths.Within(shown, j.Private)
}

// Broker answers the program's filtered system calls once it is launched.
func (j *Jail) Broker() *broker.Broker { return j.broker }

// Signal sends a signal to every process of the program.
func (j *Jail) Signal(signal unix.Signal) {
	j.conn.tell(initproc.Request{Kind: initproc.Signal, Value: int64(signal)}, nil)
}

// KillAfter has init kill the program even if the supervisor is stopped by then. Zero cancels that.
func (j *Jail) KillAfter(delay time.Duration) {
	j.conn.tell(initproc.Request{Kind: initproc.Deadline, Value: delay.Milliseconds()}, nil)
}

// Exited is closed once the program and all its processes are gone, or init is.
func (j *Jail) Exited() <-chan struct{} { return j.conn.exited }

// Exit reports how the program ended, once Exited is closed.
func (j *Jail) Exit() (*initproc.Reply, error) {
	if j.conn.exit != nil {
		return j.conn.exit, nil
	}
	if !j.Isolated && j.program != 0 {
		_ = unix.Kill(-j.program, unix.SIGKILL) // no namespace died with init
	}
	return nil, errors.New("the sandbox's init was killed from outside")
}

// Close kills whatever still runs and releases the sandbox.
func (j *Jail) Close() {
	j.release.Do(func() {
		j.conn.hangUp()
		for _, folder := range []*os.File{j.Proc, j.files, j.Scratch, j.Upper} {
			_ = folder.Close()
		}
		j.conn.reap()
		if j.broker != nil {
			j.broker.Close()
		}
		if j.Private != "" {
			initproc.RemoveTree(j.Private) // in case init was killed before it could
		}
	})
}
