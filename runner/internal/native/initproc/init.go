//go:build linux && (amd64 || arm64)

package initproc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/tree"
)

const (
	lastSignal = 64
	// lingering is how long the program's helpers, such as multiprocessing's, have to end by themselves after it.
	lingering = 100 * time.Millisecond
)

// server is init's state.
type server struct {
	conn *Conn
	// program is the launcher, and then the interpreter. It leads a process group.
	program int
	// reaped is closed when the program and all its processes are gone.
	reaped   chan struct{}
	deadline *time.Timer
	usage    *os.File

	root    *root  // in namespaces
	private string // without them
	held    []int
}

// runInit is init's whole life.
func runInit(programFiles int) {
	s := &server{conn: newConn(initSocket), reaped: make(chan struct{})}
	if err := s.startLauncher(programFiles); err != nil {
		_ = s.conn.Send(Reply{Failure: failure(OtherPhase, err)})
		return
	}
	ignoreSignals()
	s.usage, _ = os.Open("/proc/self/io") // before the root changes
	if s.program != 0 {
		go s.reap()
	}

	for {
		var request Request
		if s.conn.Receive(&request) != nil {
			break
		}
		s.obey(request)
	}

	// The supervisor has finished or died.
	if s.program != 0 {
		s.signal(unix.SIGKILL)
		<-s.reaped
	}
	for _, file := range s.held {
		_ = unix.UtimesNanoAt(file, "", nil, unix.AT_EMPTY_PATH)
	}
	if s.private != "" {
		_ = tree.Remove(s.private)
	}
}

// startLauncher comes first because executing this binary may need the host's libraries, which the set-up hides.
func (s *server) startLauncher(programFiles int) (err error) {
	var files []uintptr
	for i := range programFiles {
		files = append(files, uintptr(firstProgramFile+i))
	}
	files = append(files, launcherSocket)
	defer func() {
		for _, file := range files {
			_ = unix.Close(int(file))
		}
	}()
	// The sandbox is the first thing that the kernel should kill when the host runs out of memory.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if err := closeInherited(firstProgramFile + programFiles); err != nil {
		return cannot("list descriptors", err)
	}
	if err := exceptInGVisor(unix.EINVAL, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return cannot("adopt orphans", err)
	}
	if programFiles == 0 {
		return nil // a template will send its child
	}
	s.program, err = executeSelf(launcherName, programFiles, files, syscall.SysProcAttr{})
	return cannot("start a process", err)
}

// closeInherited closes what the supervisor itself inherited, since Go passes those descriptors on, and keeps
// the ones below firstForeign from being inherited in turn.
func closeInherited(firstForeign int) error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		file, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(file), unix.F_GETFD, 0)
		if file < firstForeign {
			unix.CloseOnExec(file)
		} else if err == nil && flags&unix.FD_CLOEXEC == 0 { // the runtime's own have the flag
			_ = unix.Close(file)
		}
	}
	return err
}

// ignoreSignals keeps init alive to clear up, whatever the program or a service manager sends.
func ignoreSignals() {
	for number := range syscall.Signal(lastSignal + 1) {
		// Ignoring SIGCHLD would discard the children's status, and SIGURG is the runtime's.
		if number != unix.SIGCHLD && number != unix.SIGURG {
			signal.Ignore(number)
		}
	}
}

// obey ignores a failure to reply: the supervisor is then gone, which the next read finds out.
func (s *server) obey(request Request) {
	switch request.Kind {
	case SetUp:
		folders, failed := s.setUp(request.Setup)
		_ = s.conn.Send(Reply{Failure: failed, PID: s.program, Files: len(folders)}, folders...)
		closeAll(folders)
	case Apply:
		_ = s.conn.Send(Reply{Failure: failure(OtherPhase, s.apply(request.Update))})
	case Hold:
		files, err := s.conn.TakeFiles(request.Files)
		if err == nil {
			closeAll(s.held)
			s.held = files
		}
		_ = s.conn.Send(Reply{Failure: failure(OtherPhase, cannot("hold a file", err))})
	case Socket:
		s.sendSocket(request.Family, request.Type)
	case Adopt:
		s.program = request.PID
		go s.reap()
		_ = s.conn.Send(Reply{})
	case Signal:
		s.signal(request.Signal)
	case KillAfter:
		if s.deadline != nil {
			s.deadline.Stop()
		}
		if request.Delay > 0 {
			s.deadline = time.AfterFunc(request.Delay, func() { s.signal(unix.SIGKILL) })
		}
	}
}

func (s *server) sendSocket(family, kind int) {
	socket, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = s.conn.Send(Reply{Failure: failure(OtherPhase, cannot("make a socket", err))})
		return
	}
	_ = s.conn.Send(Reply{Files: 1}, socket)
	_ = unix.Close(socket)
}

func (s *server) setUp(setup Setup) (folders []int, failed *Failure) {
	if setup.Private != "" {
		failed = failure(OtherPhase, s.makePrivateFolder(setup.Private, setup.Copied))
	} else {
		s.root = &root{Setup: setup, folders: map[string]bool{}}
		failed = s.root.build()
	}
	if failed != nil {
		return nil, failed
	}
	names := []string{"/proc", setup.Private + FilesDir, setup.Private + ScratchDir, NewRoot}
	if setup.Private != "" {
		names[3] = "/"
	}
	if setup.Staged != "" {
		names = append(names, upperDir)
	}
	for _, name := range names {
		folder, err := unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			closeAll(folders)
			return nil, failure(OtherPhase, cannot("open "+name, err))
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

func (s *server) makePrivateFolder(name string, withCopy bool) error {
	if err := makeFolders(0o700, name); err != nil {
		return err
	}
	s.private = name
	folders := []string{name + FilesDir, name + ScratchDir, name + TmpDir, name + HomeDir, name + ShmDir}
	if withCopy {
		folders = append(folders, name+CopyDir)
	}
	return makeFolders(0o700, folders...)
}

func (s *server) apply(update Update) error {
	for _, limit := range update.Rlimits {
		_ = setLimit(s.program, limit) // the program may have ended, or lowered the limit further itself
	}
	if s.root == nil {
		return nil
	}
	return s.root.update(update)
}

// signal reaches every process of the program: the rest of the PID namespace, or else a process group that the
// seccomp filter lets nothing leave.
func (s *server) signal(number syscall.Signal) {
	select {
	case <-s.reaped: // the group's id may be another's by now
	default:
		if os.Getpid() == 1 {
			_ = unix.Kill(-1, number)
		} else {
			_ = unix.Kill(-s.program, number)
		}
	}
}

// reap collects children until none is left, and reports.
func (s *server) reap() {
	var exit Exit
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			break
		}
		if pid == s.program {
			exit.Status = status
			defer time.AfterFunc(lingering, func() { _ = s.conn.Send(Reply{Outlived: true}) }).Stop()
		}
	}
	close(s.reaped)

	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &used)
	exit.CPU, exit.PeakMemory = time.Duration(used.Utime.Nano()+used.Stime.Nano()), used.Maxrss<<10
	text := make([]byte, 512)
	n, _ := s.usage.Read(text) // a parent's counts include those of the children that it has reaped
	_, _ = fmt.Sscanf(string(text[:n]), "rchar: %d\nwchar: %d", &exit.BytesRead, &exit.BytesWritten)
	_ = s.conn.Send(Reply{Exit: &exit})
}
