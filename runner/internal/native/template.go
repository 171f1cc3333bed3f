//go:build linux && (amd64 || arm64)

package native

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
)

// forkTimeout bounds each wait on a template's child.
const forkTimeout = 30 * time.Second

// Template is an interpreter whose forks take the place of other jails' launchers.
//
// It must be able to join their namespaces, so it has none of its own and no seccomp filter, which could not be taken off
// again. Landlock keeps it to its interpreter's files. Its children inherit that, so their roots are mounted below a
// folder of the template's, the anchor, whose rights reach down to them.
type Template struct {
	*Jail
	requests *net.UnixConn
}

// NewTemplate starts a program that calls serve of [initproc.PythonLauncher] with the other end of requests.
func NewTemplate(config Config, requests *os.File, program func(*Jail) Program) (_ *Template, err error) {
	config.HostSharedMemory = true // libraries try it as they load, and remember a refusal
	t := &Template{Jail: &Jail{Config: config, Landlock: LandlockVersion()}}
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	if t.requests, err = asConn(requests); err != nil {
		return nil, err
	}
	if err := t.setUp(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(t.Private+initproc.NewRoot, 0o755); err != nil {
		return nil, err
	}
	order := t.describeProgram(program(t.Jail))
	order.Filter, order.CPUs, order.Rlimits = nil, nil, []initproc.Rlimit{{Resource: unix.RLIMIT_CORE}}
	order.Landlock.Grants = append(order.Landlock.Grants,
		initproc.Grant{Path: t.anchor(), Access: order.Landlock.Handled},
		initproc.Grant{Path: "/proc", Access: readTree}, initproc.Grant{Path: "/sys/devices/system", Access: readTree})
	if err := t.init.order(order); err != nil {
		return nil, err
	}
	if next, err := receive(t.init.Launcher); err == nil { // execve would have closed the socket
		return nil, next.Failure
	}
	return t, nil
}

func (t *Template) anchor() string { return t.Private + initproc.Anchor }

// Ready waits until the template can fork, or says why it cannot.
func (t *Template) Ready(deadline time.Time) error {
	answer, _, err := hear(t.requests, deadline)
	if err == nil && answer != "ready" {
		err = errors.New(answer)
	}
	return err
}

// Close ends the template. Its children go on.
func (t *Template) Close() {
	if t.Jail.Close(); t.requests != nil {
		_ = t.requests.Close()
	}
}

// fork puts a child of the template in the jail's namespaces, where it waits for its program as a launcher does.
func (j *Jail) fork() (err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	own := os.NewFile(uintptr(ends[0]), "launcher")
	defer own.Close()
	if j.forked, err = asConn(own); err == nil {
		err = tell(j.Template.requests, []byte{0}, ends[1])
	}
	if _ = unix.Close(ends[1]); err != nil {
		return err
	}
	kinds := []string{"user", "mnt", "pid", "ipc", "uts"} // the first gives the right to join the others
	if !j.Network {
		kinds = append(kinds, "net")
	}
	var namespaces []int
	for _, kind := range kinds {
		namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", j.init.PID, kind))
		if err != nil {
			return err
		}
		defer namespace.Close()
		namespaces = append(namespaces, int(namespace.Fd()))
	}
	if err := tell(j.forked, []byte{0}, namespaces...); err != nil {
		return err
	}
	answer, _, err := hear(j.forked, time.Now().Add(forkTimeout))
	if j.program, _ = strconv.Atoi(answer); j.program == 0 {
		return cmp.Or(err, errors.New("the template cannot fork: "+answer))
	}
	_, err = j.init.ask(initproc.Request{Kind: initproc.Adopt, PID: j.program})
	return err
}

// launchForked gives the listener of the filter, which is the last thing that the child puts on.
func (j *Jail) launchForked(program initproc.Program) (listener int, err error) {
	order, err := json.Marshal(map[string]any{
		"Program": program, "Files": j.FilesDir, "Seccomp": unix.SYS_SECCOMP, "FilterFlags": initproc.FilterFlags,
	})
	if err == nil {
		err = tell(j.forked, order, j.Descriptors...)
	}
	if err != nil {
		return 0, err
	}
	answer, files, err := hear(j.forked, time.Now().Add(forkTimeout))
	if len(files) == 0 {
		return 0, cmp.Or(err, errors.New("the template's child cannot confine itself: "+answer))
	}
	return files[0], nil
}

func asConn(socket *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(socket)
	unixConn, _ := conn.(*net.UnixConn)
	return unixConn, err
}

func tell(conn *net.UnixConn, message []byte, files ...int) error {
	_ = conn.SetWriteDeadline(time.Now().Add(forkTimeout))
	_, _, err := conn.WriteMsgUnix(message, unix.UnixRights(files...), nil)
	return err
}

func hear(conn *net.UnixConn, deadline time.Time) (message string, files []int, err error) {
	_ = conn.SetReadDeadline(deadline)
	text, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := conn.ReadMsgUnix(text, control)
	if err != nil {
		return "", nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		files, _ = unix.ParseUnixRights(&messages[0])
	}
	return string(text[:n]), files, nil
}
