//go:build linux && (amd64 || arm64)

package native

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/workspace"
)

// Program is what a sandbox runs.
type Program struct {
	Argv, Env []string
	Dir       string
	// Executables are the files that may be executed without a grant: the interpreter and its dynamic loader.
	Executables []string
	Rlimits     []initproc.Rlimit
	// Workspace decides and records what the program does to the user's files. Stepped says that it serves many steps.
	Workspace *workspace.Workspace
	Stepped   bool
	// MemoryInUse is what the program is told that it uses. Generate gives the content to show for a path, or nil.
	MemoryInUse func() int64
	Generate    func(path string) []byte
}

// Launch starts the program, and returns once it has been executed.
func (j *Jail) Launch(program Program) error {
	interpreter, err := os.Stat(program.Argv[0])
	if err != nil {
		return fmt.Errorf("cannot start the interpreter: %w", err)
	}
	if j.NoListener == nil {
		if err := j.checkBrokerCalls(); err != nil {
			return err
		}
	}
	j.init.files.Store(program.Workspace)
	defer j.init.expect(3 * Patience)()
	if j.forked != nil {
		listener, err := j.launchForked(j.describeProgram(program))
		if err == nil {
			err = j.startBroker(listener, program, interpreter)
		}
		if err != nil {
			return err
		}
		j.broker.Forked()
		return tell(j.forked, []byte{0})
	}
	launcher := j.init.Launcher
	defer launcher.Close()
	if err := j.init.order(j.describeProgram(program)); err != nil {
		return err
	}
	for {
		switch next, err := receive(launcher); {
		case err != nil && (j.broker == nil || j.init.isSilent()):
			return j.init.blame(errLauncherEnded)
		case err != nil: // execve has closed the socket
			return nil
		case next.Failure != nil:
			return learnFrom(next.Failure)
		default:
			if err := j.startBroker(append(next.files, -1)[0], program, interpreter); err != nil {
				return err
			}
		}
	}
}

func (j *Jail) describeProgram(program Program) initproc.Program {
	return initproc.Program{
		Argv: program.Argv, Env: program.Env, Root: j.root(), Dir: program.Dir, CPUs: j.machine.cpus,
		Landlock: j.ruleset(program), AsNobody: j.SwitchesUser(), KeepOverride: j.keepsOverride(),
		Filter: j.filter(), Listens: j.NoListener == nil, Rlimits: program.Rlimits,
	}
}

// root is the folder that the program sees as "/", by its path in the sandbox's mount namespace if there is one.
func (j *Jail) root() string {
	if j.Isolated {
		return initproc.NewRoot
	}
	return ""
}

// SwitchesUser reports whether the program runs as [initproc.Nobody] in place of root.
func (j *Jail) SwitchesUser() bool { return j.init.AllUsers }

func (j *Jail) user() (uid, gid int) {
	if j.SwitchesUser() {
		return initproc.Nobody, initproc.Nobody
	} else if j.Isolated && initproc.InGVisor() {
		return 0, 0
	}
	return os.Geteuid(), os.Getegid()
}

// keepsOverride reports whether the program has CAP_DAC_OVERRIDE, which keeps root's workspace and interpreter
// usable whoever owns them. It never has it where nothing confines its files.
func (j *Jail) keepsOverride() bool {
	if j.Isolated {
		return j.SwitchesUser()
	}
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
	return err == nil && j.Landlock > 0 && os.Geteuid() == 0 && held[0].Permitted&(1<<unix.CAP_DAC_OVERRIDE) != 0
}
