//go:build linux && (amd64 || arm64)

// Package native builds a sandbox out of the host's own namespaces, mounts, Landlock, seccomp and rlimits. It works
// out what the sandbox is to be and says what that holds. Package initproc carries it out from the inside.
package native

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/broker"
	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/network"
	"github.com/gate/gate/runner/internal/paths"
	"github.com/gate/gate/runner/tree"
)

// Config describes a sandbox. Its paths are absolute.
type Config struct {
	// Workspace has its links resolved. It may be empty.
	Workspace string
	// Write lists further folders and files that the program may change. Hidden lists gate's own folders, which it must
	// not reach even where it may read what holds them.
	Write, Hidden []string
	// Staged asks for an overlay on the workspace. [New] clears it if the host cannot give one, and then sets Copied
	// for a dry run. Copied gives the program an empty folder of its own in place of the workspace, for a copy.
	Staged, Copied, DryRun bool
	// Installation and Read list what the program may read besides the system's libraries: the interpreter's files,
	// and the user's. Missing paths are passed over.
	Installation, Read                    []string
	Network, Subprocess, HostSharedMemory bool
	Quota                                 initproc.Quota
	// CPUs and Memory are the size of the machine that the program sees. It runs on that many processors, rounded up.
	CPUs   float64
	Memory int64
	// Reach gives the named hosts and the private loopback, which count without Network.
	Reach network.Config
	// Contained says that the host is a container of this sandbox's own, so that its /tmp and its sockets are the program's.
	// Mounted, if set, is a folder there that the program works in and changes unrecorded.
	Contained bool
	Mounted   string
	// Files holds the contents of FilesDir, by slash-separated path.
	Files map[string][]byte
	// Descriptors become the program's 0, 1, 2 and so on. The caller still closes them.
	Descriptors []int
	// Template, if set, is forked in place of starting the program.
	Template *Template
}

// Jail is a sandbox that is set up. Its exported fields do not change once [New] has returned.
type Jail struct {
	Config
	// Isolated reports that the sandbox has namespaces.
	Isolated bool
	// NoNamespaces and NoStaging say why the host could not give these, if it could not.
	NoNamespaces, NoStaging error
	// Landlock is the kernel's Landlock version, or zero.
	Landlock int
	// Dir, FilesDir, TmpDir and Home are paths as the program sees them. Dir is the workspace, unless that is copied
	// where there are no mounts to put the copy in its place.
	Dir, FilesDir, TmpDir, Home string
	// GitSettings, if set, is a file that git needs as its system configuration.
	GitSettings string
	// NoListener says why no broker can serve the program, if none can.
	NoListener error
	// Root is the folder that the program sees as "/".
	Root *os.File
	// Proc is the /proc that lists the program's processes.
	Proc *os.File
	// Scratch holds the program's temporary files, and Upper its staged writes, if there are any.
	Scratch, Upper *os.File
	// Private is the host folder that holds Scratch when there are no namespaces.
	Private string
	// Gateway is set by [Jail.OpenGateway], if the program has named hosts or a private loopback.
	Gateway *network.Gateway

	init    *initLink
	broker  *broker.Broker
	machine machine
	view    []initproc.Entry
	program int
	// forked leads to the launcher if that is a template's child.
	forked *net.UnixConn
	// holdsTerminal says that the program reads the caller's terminal.
	holdsTerminal bool
	release       sync.Once
}

// New sets up the strongest sandbox that the host allows. Only trying tells which that is.
func New(config Config) (*Jail, error) {
	var noNamespaces, noStaging error
	for {
		j := &Jail{Config: config, Isolated: noNamespaces == nil, NoNamespaces: noNamespaces, NoStaging: noStaging, Landlock: LandlockVersion()}
		if j.machine, j.NoListener = newMachine(config), NoListener(); j.NoListener != nil {
			j.Staged, j.Copied, j.Template = false, j.Workspace != "", nil // nothing could record changes made in place
		}
		err := j.setUp()
		if err == nil {
			return j, nil
		}
		j.Close()
		failure, _ := errors.AsType[*initproc.Failure](err)
		switch {
		case !j.Isolated || failure == nil:
			return nil, err
		case failure.Phase == initproc.EnteringNamespaces && hostRefuses(err):
			noNamespaces = fmt.Errorf("this host does not allow user namespaces (%w)", err)
		case failure.Phase == initproc.Staging:
			noStaging = fmt.Errorf("writes to this workspace cannot be staged (%w; that needs Linux 6.6, and no mount inside the workspace)", failure.Errno)
		default:
			return nil, err
		}
		config.Staged, config.Copied = false, config.Copied || config.DryRun
	}
}

func (j *Jail) setUp() (err error) {
	config := j.Config
	if len(j.Descriptors) > 0 {
		_, noTerminal := unix.IoctlGetTermios(j.Descriptors[0], unix.TCGETS)
		j.holdsTerminal = noTerminal == nil
	}
	if !j.Isolated {
		j.Template = nil
	} else if j.Template != nil {
		config.Descriptors = nil
	}
	if j.init, err = startInit(j.Isolated, config); err != nil {
		return err
	}
	setup, err := j.describe()
	if err != nil {
		return err
	}
	if !isStatic() { // the launcher must load the host's libraries before they are hidden
		j.init.awaitLauncher()
	}
	reply, err := j.init.ask(initproc.Request{Kind: initproc.SetUp, Setup: setup})
	if err != nil {
		return err
	}
	var folders [5]*os.File
	for i, folder := range reply.files {
		folders[i] = os.NewFile(uintptr(folder), "sandbox")
	}
	if !j.Isolated {
		j.init.group.Store(int64(reply.PID))
	}
	j.program, j.Proc, j.Scratch, j.Root, j.Upper = reply.PID, folders[0], folders[2], folders[3], folders[4]
	defer folders[1].Close()
	if j.Template != nil {
		err = j.fork()
	}
	return cmp.Or(err, addFiles(folders[1], j.Files))
}

// describe works out the program's view of the file system.
func (j *Jail) describe() (initproc.Setup, error) {
	j.view, j.Dir = hostView(j.Config, j.machine.hostPaths(j.Isolated || j.NoListener == nil)), j.Workspace
	if j.Mounted != "" {
		j.view, j.Dir = append(j.view, entry{Path: j.Mounted, Kind: initproc.Writable, Dir: true}), j.Mounted
	}
	if j.Copied {
		if err := j.viewCopy(); err != nil {
			return initproc.Setup{}, err
		}
	}
	if j.Isolated {
		j.view = j.withOwnEntries(j.view)
		setup := initproc.Setup{View: j.view, Quota: j.Quota, Copied: j.Copied}
		if j.Staged {
			setup.Staged = j.Workspace
		}
		if j.Template != nil {
			setup.Anchor = j.Template.anchor()
		}
		return setup, nil
	}
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return initproc.Setup{}, fmt.Errorf("cannot use the temporary folder: %w", err)
	}
	j.Private = path.Join(parent, "gate-"+rand.Text()[:10])
	if j.Subprocess {
		j.GitSettings = os.DevNull // git gives up on one that it can see and cannot read
	}
	j.FilesDir, j.TmpDir, j.Home = j.Private+initproc.FilesDir, j.Private+initproc.TmpDir, j.Private+initproc.HomeDir
	if j.Copied {
		j.Dir = j.Private + initproc.CopyDir
	}
	return initproc.Setup{Private: j.Private, Copied: j.Copied}, nil
}

func addFiles(folder *os.File, files map[string][]byte) error {
	root, err := os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", folder.Fd()))
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, content, 0o644)); err != nil {
			return fmt.Errorf("cannot give the sandbox %s: %w", name, err)
		}
	}
	return nil
}

// Processes gives init's id as Proc has it, and the program's session, or zero if Proc lists nothing else.
func (j *Jail) Processes() (init, session int) {
	if j.Isolated {
		return 1, 0
	}
	return j.init.PID, j.program
}

// InWorkspace reports whether a path that a link in Proc shows is in the workspace and not temporary.
func (j *Jail) InWorkspace(shown string) bool {
	if j.Isolated {
		shown = strings.TrimPrefix(shown, initproc.NewRoot)
	}
	return paths.Within(shown, j.Dir) && (j.Copied || !paths.Within(shown, j.Private))
}

// Apply makes the update, and makes the program see the workspace as it is now.
func (j *Jail) Apply(update initproc.Update) error {
	if _, err := j.init.ask(initproc.Request{Kind: initproc.Apply, Update: update}); !errors.Is(err, errEnded) {
		return err
	}
	return nil // Exit tells of that
}

// Hold has init keep a copy of the file's descriptor, and with it any lock, in place of an earlier one. Nil releases it.
// When the supervisor closes the jail or dies, init ends the program and then sets the file's modification time to
// the present: nothing that changed later was the program's doing.
func (j *Jail) Hold(file *os.File) error {
	var files []int
	if file != nil {
		files = append(files, int(file.Fd()))
	}
	_, err := j.init.ask(initproc.Request{Kind: initproc.Hold, Files: len(files)}, files...)
	if runtime.KeepAlive(file); errors.Is(err, errEnded) {
		return nil // Exit tells of that
	}
	return err
}

// Signal sends a signal to every process of the program.
func (j *Jail) Signal(signal unix.Signal) { j.init.signal(signal) }

// KillAfter has init kill the program even if the supervisor is stopped by then. Zero cancels that.
func (j *Jail) KillAfter(delay time.Duration) {
	j.init.expectExit(delay)
	j.init.tell(initproc.Request{Kind: initproc.KillAfter, Delay: delay})
}

// Exited is closed once the program and all its processes are gone, or init is.
func (j *Jail) Exited() <-chan struct{} { return j.init.exited }

// Ended reports whether Exited is closed.
func (j *Jail) Ended() bool {
	select {
	case <-j.Exited():
		return true
	default:
		return false
	}
}

// Outlived reports whether the program ended before some of its processes.
func (j *Jail) Outlived() bool { return j.init.outlived.Load() }

// Exit reports how the program ended, once Exited is closed.
func (j *Jail) Exit() (*initproc.Exit, error) {
	if j.init.exit != nil {
		return j.init.exit, nil
	}
	return nil, j.init.blame(errors.New("the sandbox's init was killed from outside"))
}

// Close kills whatever still runs and releases the sandbox.
func (j *Jail) Close() {
	j.release.Do(func() {
		if j.forked != nil {
			_ = j.forked.Close()
		}
		if j.init != nil {
			j.init.close()
		}
		if j.broker != nil {
			j.broker.Close()
		}
		if j.Gateway != nil {
			j.Gateway.Close()
		}
		for _, folder := range []*os.File{j.Proc, j.Scratch, j.Root, j.Upper} {
			_ = folder.Close()
		}
		if j.Private != "" {
			_ = tree.Remove(j.Private) // in case init was killed before it could
		}
	})
}
