//go:build linux && (amd64 || arm64)

package cgroup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"strings"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"

	"github.com/gate/gate/runner/internal/paths"
)

const (
	scopeDeadline = 20 * time.Second
	delegate      = "run gate alone in a unit that has Delegate=yes"
)

// encloseInScope has systemd move a sandbox into a new scope, and makes the program's cgroup in that. The caller stays
// where it is. systemd removes the scope once it is empty, so init is in it too: the counters must outlast the program.
func encloseInScope(own folder, init, program int, networked bool) (folder, error) {
	if !paths.Exists("/run/systemd/system") {
		return "", &Unavailable{
			Cause:  "no cgroup is delegated to gate, and no systemd runs here",
			Remedy: "start gate alone in a cgroup that it may write",
		}
	}
	slice, err := sliceToJoin(own, os.Geteuid(), networked)
	if err != nil {
		return "", err
	}
	name := "gate-" + rand.Text()[:10] + ".scope"
	if err := startScope(name, slice, init, program); err != nil {
		return "", err
	}
	scope, err := holding(init)
	if err != nil || scope.name() != name {
		return "", cmp.Or(err, errors.New("systemd did not move the sandbox to its scope"))
	}
	run := scope.child("run")
	err = errors.Join(scope.child("init").create(init), run.create(program))
	scope.switchControllers("+")
	return run, err
}

// sliceToJoin is the nearest slice that both holds the caller and belongs to the manager that the user will ask, or "" for
// that manager's default. It refuses if the sandbox would leave a limit behind on the way.
func sliceToJoin(own folder, uid int, networked bool) (string, error) {
	asked := ""
	if uid != 0 {
		asked = fmt.Sprintf("user@%d.service", uid)
	}
	for f := own; f.parent() != f && f != mount; f = f.parent() {
		limit := f.ownLimit()
		switch kind := path.Ext(f.name()); {
		case kind == ".slice" && f.userManager() == asked:
			return f.name(), nil
		case f.name() == fmt.Sprintf("user-%d.slice", uid): // it holds the user's manager too
			return "", nil
		case kind == ".service" && networked && f.userManager() == "":
			limit = "IPAddressDeny, if it has one"
		}
		if limit != "" {
			return "", &Unavailable{fmt.Sprintf("%s is not gate's own, and runs in a scope would escape its %s", f.name(), limit), delegate}
		}
	}
	return "", nil
}

// userManager names the user's systemd that manages the cgroup, or is empty if the system's does.
func (f folder) userManager() string {
	for name := range strings.SplitSeq(string(f), "/") {
		if strings.HasPrefix(name, "user@") {
			return name
		}
	}
	return ""
}

func startScope(name, slice string, init, program int) error {
	ctx, cancel := context.WithTimeout(context.Background(), scopeDeadline)
	defer cancel()
	manager, err := systemd.NewConnection(func() (*dbus.Conn, error) { return dial(ctx) })
	if err != nil {
		return err
	}
	defer manager.Close()
	properties := []systemd.Property{
		systemd.PropDescription("a sandbox of gate"),
		systemd.PropPids(uint32(init), uint32(program)),
		{Name: "Delegate", Value: dbus.MakeVariant(true)},
		{Name: "TasksMax", Value: dbus.MakeVariant(uint64(math.MaxUint64))},
		{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
	}
	if slice != "" {
		properties = append(properties, systemd.PropSlice(slice))
	}
	done := make(chan string, 1)
	if _, err := manager.StartTransientUnitContext(ctx, name, "fail", properties, done); err != nil {
		return &Unavailable{fmt.Sprintf("systemd refuses a scope (%v)", err), delegate}
	}
	select {
	case result := <-done:
		if result != "done" {
			return &Unavailable{fmt.Sprintf("systemd could not start a scope (%s)", result), delegate}
		}
		return nil
	case <-ctx.Done():
		return fmt.Errorf("systemd did not start a scope within %s", scopeDeadline)
	}
}

// dial names the bus by its path, since the library's own search may launch a new one. The connection ends with ctx.
func dial(ctx context.Context) (*dbus.Conn, error) {
	socket, missing := "/run/dbus/system_bus_socket", &Unavailable{"systemd's bus does not answer", "install dbus, or " + delegate}
	if uid := os.Geteuid(); uid != 0 {
		socket, missing = fmt.Sprintf("/run/user/%d/bus", uid), &Unavailable{
			"no cgroup is delegated to gate, and this user has no systemd manager on a bus",
			fmt.Sprintf("%s, or install dbus-user-session and log in or run `loginctl enable-linger %d`", delegate, uid),
		}
	}
	bus, err := dbus.Connect("unix:path="+socket, dbus.WithContext(ctx))
	if err != nil {
		return nil, missing
	}
	// In a container that shares the host's bus, gate's process ids would name others' processes.
	var pid uint32
	err = bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, bus.Names()[0]).Store(&pid)
	if err != nil || int(pid) != os.Getpid() {
		_ = bus.Close()
		return nil, &Unavailable{"systemd is in another PID namespace", delegate}
	}
	return bus, nil
}
