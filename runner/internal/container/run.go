//go:build linux && (amd64 || arm64)

package container

import (
	"context"
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gate/gate/runner/internal/paths"
)

// The paths of gate's own inside a container, and the argument that makes its binary serve there.
const (
	binaryPath = "/.gate/gate"
	tmpPath    = "/.gate/tmp"
	role       = "container-agent"
)

const (
	nobody = 65534
	// The supervisor inside, and gVisor's kernel, need this much beside the program.
	spareMemory    = 256 << 20
	spareProcesses = 64
	// stopPatience is how long an engine has to remove a container.
	stopPatience = 30 * time.Second
)

// Options describes one container.
type Options struct {
	Mounts []Mount
	// Network gives it the engine's default network in place of none.
	Network     bool
	Memory, Tmp int64
	CPUs        float64
	Processes   int
}

// A Mount shows a path of the host's.
type Mount struct {
	Source, Target string
	Writable       bool
}

// Owner is the user and group that a writable mount must be given to, or -1 if it may stay the caller's.
func Owner() int {
	if os.Geteuid() == 0 {
		return nobody
	}
	return -1
}

func (i *Image) arguments(name, binary string, o Options) []string {
	user := fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid())
	if Owner() >= 0 {
		user = fmt.Sprintf("%d:%[1]d", Owner())
	}
	// Files in memory count as the container's, and the program's limit leaves them out.
	memory, processes := strconv.FormatInt(o.Memory+o.Tmp+spareMemory, 10), o.Processes+spareProcesses
	arguments := []string{
		"run", "--rm", "--interactive", "--pull=never", "--name=" + name, "--label=gate", "--hostname=sandbox",
		"--log-driver=none", // the streams carry the code and its output
		"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--user=" + user,
		"--memory=" + memory, "--memory-swap=" + memory, fmt.Sprintf("--cpus=%.2f", min(o.CPUs+spareCPUs, float64(runtime.NumCPU()))),
		fmt.Sprint("--shm-size=", o.Tmp), "--no-healthcheck", "--workdir=/", "--env=TMPDIR=" + tmpPath, "--entrypoint=" + binaryPath,
	}
	if !o.Network {
		arguments = append(arguments, "--network=none")
	}
	switch i.Runtime {
	case GVisor:
		arguments = append(arguments, "--runtime=runsc")
		processes *= 4 // it counts the host's threads and processes that stand behind the sandbox's
	case Podman:
		arguments = append(arguments, "--read-only-tmpfs=false", "--image-volume=ignore", "--http-proxy=false")
		// The first of those makes Podman's own /dev/shm read-only, and process pools need one.
		arguments = append(arguments, fmt.Sprint("--tmpfs=/dev/shm:mode=1777,size=", o.Tmp))
		if Owner() < 0 {
			arguments = append(arguments, "--userns=keep-id")
		}
	}
	arguments = append(arguments, fmt.Sprint("--pids-limit=", processes))
	for _, folder := range temporaryFolders(o.Mounts) {
		arguments = append(arguments, fmt.Sprintf("--tmpfs=%s:exec,mode=1777,size=%d", folder, o.Tmp+1<<20))
	}
	for _, mount := range append(o.Mounts, Mount{Source: binary, Target: binaryPath}) {
		arguments = append(arguments, "--mount="+mount.String())
	}
	return append(arguments, i.ID, role)
}

// spareCPUs keeps the supervisor inside responsive, which holds the program to its share.
const spareCPUs = 0.25

func temporaryFolders(mounts []Mount) []string {
	folders := []string{tmpPath, "/tmp"}
	if slices.ContainsFunc(mounts, func(m Mount) bool { return paths.Within(m.Target, "/root") }) {
		folders = append(folders, "/root") // an image's own is closed to the user
	}
	return slices.DeleteFunc(folders, func(folder string) bool {
		return slices.ContainsFunc(mounts, func(m Mount) bool { return m.Target == folder })
	})
}

// String gives the line of CSV that engines read.
func (m Mount) String() string {
	fields := []string{"type=bind", "source=" + m.Source, "target=" + m.Target}
	if !m.Writable {
		fields = append(fields, "readonly")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields})
	return strings.TrimSuffix(line.String(), "\n")
}

// Container is one that runs gate's binary, which ends when the link does. So it also ends if the caller is killed.
type Container struct {
	*Link
	// Stop ends and removes the container, and waits for that. It may be called again, from any goroutine.
	Stop func()

	image     *Image
	complaint *firstBytes
	exited    chan struct{}
}

// Run starts a container. The caller must call its Stop.
func (i *Image) Run(options Options) (*Container, error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	name := "gate-" + strings.ToLower(rand.Text()[:16])
	c := &Container{image: i, complaint: &firstBytes{}, exited: make(chan struct{})}
	cmd := exec.Command(i.command, i.arguments(name, binary, options)...)
	// In a session of its own, the command outlives what kills the caller, and so finishes starting or removing the container.
	cmd.SysProcAttr, cmd.Stderr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, c.complaint, time.Second
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, theirs, err := os.Pipe() // not StdoutPipe, which Wait would close before it is read to its end
	if err == nil {
		defer theirs.Close()
		cmd.Stdout = theirs
		err = cmd.Start()
	}
	if err != nil {
		_, _ = input.Close(), output.Close()
		return nil, fmt.Errorf("cannot start %s: %w", i.command, err)
	}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait()
	}()
	c.Link = newLink(output, input, false)
	c.Stop = sync.OnceFunc(func() {
		c.close()
		select {
		case <-c.exited:
			if cmd.ProcessState.Success() {
				return
			}
		case <-time.After(stopPatience):
		}
		ctx, cancel := context.WithTimeout(context.Background(), stopPatience)
		defer cancel()
		_, _ = i.ask(ctx, "rm", "--force", name)
		_ = cmd.Process.Kill()
		<-c.exited
	})
	return c, nil
}

// Lost stops a container whose link has failed, and says why it did.
func (c *Container) Lost() error {
	c.Stop()
	reason := strings.TrimSpace(string(c.complaint.kept))
	if reason == "" {
		reason = "it was killed, or did not answer in time"
	} else if strings.Contains(reason, binaryPath) {
		reason += "; gate's binary must be static, and executable by every user"
	}
	return fmt.Errorf("the %s container of %q has ended: %q", c.image.Runtime, c.image.Name, reason)
}

type firstBytes struct{ kept []byte }

func (f *firstBytes) Write(data []byte) (int, error) {
	const most = 2048
	f.kept = append(f.kept, data[:min(len(data), most-len(f.kept))]...)
	return len(data), nil
}

// Inside gives the link to the caller of [Image.Run], or nil if this process was not started by that.
func Inside() *Link {
	if !slices.Equal(os.Args, []string{binaryPath, role}) {
		return nil
	}
	return newLink(os.Stdin, os.Stdout, true)
}
