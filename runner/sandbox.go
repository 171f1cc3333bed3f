package runner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// Process is a running sandbox. Its methods may be called from several goroutines.
type Process struct{ Sandbox }

// Sandbox is what a native sandbox and a container have in common.
type Sandbox interface {
	// Channel is the caller's end of the program's descriptor 3+i. It supports deadlines, gives end of file once the
	// sandbox has ended, and is closed by Close.
	Channel(i int) *os.File
	// Copy is the path at which the program sees a copy of its workspace, or "" if it has the workspace itself. In a
	// container, and where there are user namespaces, that is the workspace's own path.
	Copy() string
	// Enforcement says how firmly each protection holds in this sandbox.
	Enforcement() Enforcement
	// Begin starts the clocks and counters from zero, and wakes a paused sandbox. From here the program sees the
	// workspace as it is now, however long ago the sandbox was started. If the program has already ended,
	// Begin succeeds and Wait says how.
	Begin(Step) error
	// Pause ends the current step, stops every process until the next Begin, and reports the step's output,
	// usage and changes. The status is [StatusExited] unless a limit or the program's end came first. Before the
	// first step it only stops the processes.
	Pause() (*Result, error)
	// Wait waits for the program to end, ends whatever it started and reports on the current step. If the program was
	// stopped, its changes to existing files are rolled back. Every call returns the same result. An error means that the
	// sandbox failed, not the program; if only keeping the changes or writing the output did, the result comes with it.
	Wait() (*Result, error)
	// Done is closed when the program has ended.
	Done() <-chan struct{}
	// HoldClock stops the current step's timeout until release is called, which must be within longest. Holds may overlap.
	// The program goes on running, under all its other limits.
	HoldClock(longest time.Duration) (release func())
	// Signal sends a signal to the program and its children, as a terminal does on Ctrl-C.
	Signal(syscall.Signal)
	// Kill ends the run with [StatusCancelled].
	Kill()
	// Usage reports what the current step has used so far.
	Usage() Usage
	// Close kills the sandbox if it is still running, waits for it, and releases everything that it held.
	Close()
}

// Container names an image to run in, and what runs it. The zero value stands for the native sandbox.
type Container struct {
	// Runtime is one of [Runtimes], or empty.
	Runtime string
	Image   string
}

// Runtimes lists the values of [Container.Runtime]. The first is the native sandbox.
func Runtimes() []string { return []string{"native", "docker", "podman", "gvisor"} }

// IsNative reports whether no container is asked for.
func (c Container) IsNative() bool { return c.Runtime == "" || c.Runtime == Runtimes()[0] }

// Validate refuses an unknown runtime, and a runtime or an image without the other.
func (c Container) Validate() error {
	switch {
	case c.IsNative() && c.Image != "":
		return errors.New("--image needs --runtime docker, podman or gvisor")
	case c.IsNative():
		return nil
	case !slices.Contains(Runtimes(), c.Runtime):
		return fmt.Errorf("there is no runtime %q; the runtimes are %v", c.Runtime, Runtimes())
	case c.Image == "":
		return fmt.Errorf("--runtime %s needs --image, which names an image that has Python", c.Runtime)
	}
	return nil
}
