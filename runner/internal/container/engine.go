//go:build linux && (amd64 || arm64)

// Package container starts gate's own binary in a container of Docker or Podman, and talks to it over the container's
// standard streams. The engine is used only through its command.
package container

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gate/gate/runner/internal/paths"
)

// The runtimes.
const (
	Docker = "docker"
	Podman = "podman"
	// GVisor is Docker with its runtime runsc.
	GVisor = "gvisor"
)

// Image is an image that an engine has.
type Image struct {
	Runtime, Name string
	// ID is what is run, so that a tag which moves does not change a gate that is running.
	ID      string
	command string
}

// Find never pulls an image.
func Find(ctx context.Context, runtime, name string) (*Image, error) {
	engine := Docker
	if runtime == Podman {
		engine = Podman
	}
	command, err := exec.LookPath(engine)
	if err != nil {
		return nil, fmt.Errorf("the runtime %s needs the command %s, which is not on PATH", runtime, engine)
	}
	image := &Image{Runtime: runtime, Name: name, command: command}
	if runtime == GVisor {
		var runtimes map[string]any
		text, err := image.ask(ctx, "info", "--format", "{{json .Runtimes}}")
		if _ = json.Unmarshal([]byte(text), &runtimes); err != nil {
			return nil, fmt.Errorf("docker does not answer: %w", err)
		} else if _, found := runtimes["runsc"]; !found {
			return nil, fmt.Errorf("the runtime %s needs runsc, which Docker does not list; install it and run `runsc install`", runtime)
		}
	}
	if image.ID, err = image.ask(ctx, "image", "inspect", "--format", "{{.Id}}", "--", name); err != nil {
		return nil, fmt.Errorf("%s cannot give the image %q, which gate does not pull: %w", engine, name, err)
	}
	return image, nil
}

func (i *Image) ask(ctx context.Context, arguments ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, i.command, arguments...)
	cmd.Stderr = &complaint
	answer, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%q (%w)", strings.TrimSpace(complaint.String()), err)
	}
	return strings.TrimSpace(string(answer)), nil
}

// HoldsSocket reports whether mounting a path would let a container command an engine, which read-only does not prevent.
func HoldsSocket(path string) bool {
	home, _ := os.UserHomeDir()
	places := []string{filepath.Join(home, ".docker"), fmt.Sprint("/run/user/", os.Geteuid())}
	places = append(places, strings.Fields("/run/docker.sock /var/run/docker.sock /run/docker /run/podman /run/containerd")...)
	for _, variable := range []string{"DOCKER_HOST", "CONTAINER_HOST", "XDG_RUNTIME_DIR"} {
		places = append(places, strings.TrimPrefix(os.Getenv(variable), "unix://"))
	}
	for _, place := range places {
		if real, err := filepath.EvalSymlinks(place); err == nil && filepath.IsAbs(real) && (paths.Within(real, path) || paths.Within(path, real)) {
			return true
		}
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeSocket != 0
}
