//go:build linux && (amd64 || arm64)

package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// mount is where every distribution and container engine puts the cgroup v2 hierarchy.
const mount = "/sys/fs/cgroup"

// The controllers that gate uses.
const (
	Memory    = "memory"
	Processes = "pids"
	CPU       = "cpu"
	IO        = "io"
)

var controllers = []string{Memory, Processes, CPU, IO}

// A folder is a cgroup, by its path in the file system.
type folder string

func (f folder) child(name string) folder { return folder(path.Join(string(f), name)) }
func (f folder) parent() folder           { return folder(path.Dir(string(f))) }
func (f folder) name() string             { return path.Base(string(f)) }

// holding finds the cgroup of a process.
func holding(pid int) (folder, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if name, found := strings.CutPrefix(line, "0::"); found && !strings.HasPrefix(name, "/..") {
			return folder(mount).child(strings.TrimSuffix(name, "\n")), nil
		}
	}
	return "", errors.New("the process is in no cgroup that gate can see")
}

// words is empty for a file that is missing, as those of a controller that is off are.
func (f folder) words(file string) []string {
	text, _ := os.ReadFile(string(f.child(file)))
	return strings.Fields(string(text))
}

// counters reads a file of names and numbers.
func (f folder) counters(file string) map[string]int64 {
	values, words := map[string]int64{}, f.words(file)
	for i := 0; i+1 < len(words); i += 2 {
		values[words[i]], _ = strconv.ParseInt(words[i+1], 10, 64)
	}
	return values
}

func (f folder) number(file string) int64 {
	value, _ := strconv.ParseInt(strings.Join(f.words(file), ""), 10, 64)
	return value
}

func (f folder) write(name string, value any) error {
	file, err := os.OpenFile(string(f.child(name)), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, value)
	return errors.Join(err, file.Close())
}

// create makes the cgroup and moves processes into it.
func (f folder) create(pids ...int) error {
	if err := os.Mkdir(string(f), 0o755); err != nil {
		return err
	}
	for _, pid := range pids {
		if err := f.write("cgroup.procs", pid); err != nil {
			return err
		}
	}
	return nil
}

// switchControllers turns the controllers on ("+") or off ("-") for the children. Each child tells which it has got.
func (f folder) switchControllers(sign string) {
	for _, name := range controllers {
		_ = f.write("cgroup.subtree_control", sign+name)
	}
}

// remove calls vacate until the cgroup is empty and gone. A killed process leaves only once it has freed its memory.
func (f folder) remove(vacate func()) {
	for deadline := time.Now().Add(30 * time.Second); errors.Is(unix.Rmdir(string(f)), unix.EBUSY) && time.Now().Before(deadline); {
		vacate()
		time.Sleep(2 * time.Millisecond)
	}
}

func (f folder) destroy() {
	f.remove(func() { _ = f.write("cgroup.kill", 1) })
}
