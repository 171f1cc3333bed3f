//go:build linux && (amd64 || arm64)

package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"

	"github.com/gate/gate/runner/internal/container"
	"github.com/gate/gate/runner/internal/python"
)

// imagePython is an interpreter as the container describes it.
type imagePython struct {
	Interpreter  Interpreter
	Installation python.Installation
}

// FindPythonIn is [FindPython] inside an image, where an empty name also stands for python. A sandbox whose [Spec] has
// the result is a container. The answer is cached for the image.
func FindPythonIn(ctx context.Context, in Container, name string) (*Interpreter, error) {
	if err := in.Validate(); err != nil {
		return nil, err
	}
	image, err := container.Find(ctx, in.Runtime, in.Image)
	if err != nil {
		return nil, err
	}
	var failure error
	ask := func() (text []byte, _ error) {
		text, failure = askImage(ctx, image, name)
		return text, failure
	}
	binary, _ := os.Executable()
	text := python.Derived(fmt.Sprintf("image-%.16x", sha256.Sum256([]byte(image.ID+" "+name))), []string{binary}, ask)
	if text == nil && failure == nil { // there is no cache
		text, _ = ask()
	}
	var found imagePython
	if err := cmp.Or(ctx.Err(), failure, json.Unmarshal(text, &found)); err != nil {
		return nil, fmt.Errorf("cannot use the Python of the image %q: %w", in.Image, err)
	}
	found.Interpreter.image = &inImage{image, found}
	return &found.Interpreter, nil
}

// inImage says where an interpreter is that is not the host's.
type inImage struct {
	*container.Image
	python imagePython
}

func askImage(ctx context.Context, image *container.Image, name string) ([]byte, error) {
	c, err := image.Run(containerOptions(Limits{}.WithDefaults()))
	if err != nil {
		return nil, err
	}
	defer c.Stop()
	defer context.AfterFunc(ctx, c.Stop)()
	answer, err := remote{c}.askWithin(startPatience, agentCall{Kind: callFind, Name: name})
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer.Python)
}

func containerOptions(limits Limits) container.Options {
	return container.Options{Memory: limits.Memory, Tmp: limits.Tmp, CPUs: limits.CPUs, Processes: limits.Processes}
}

// readMounts shows what may be read at its own path. What lies in the workspace is in the copy.
func (s Spec) readMounts() (mounts []container.Mount, err error) {
	for i, source := range resolveAll(s.Read) {
		if s.Workspace != "" && Within(source, s.Workspace) {
			continue
		}
		if container.HoldsSocket(source) {
			return nil, fmt.Errorf("a container cannot be given %s to read, since an engine's socket may be there", s.Read[i])
		}
		for _, hidden := range append(s.historyDirs(), s.Workspace) {
			if hidden != "" && (Within(hidden, source) || Within(source, hidden)) {
				return nil, fmt.Errorf("a container works on a copy, and so cannot be given %s to read, which overlaps %s", s.Read[i], hidden)
			}
		}
		mounts = append(mounts, container.Mount{Source: source, Target: s.Read[i]})
	}
	return mounts, nil
}
