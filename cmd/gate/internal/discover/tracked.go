package discover

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
)

// trackedIn returns, as absolute paths, the files that git tracks below a folder and the folders that lead to them.
func trackedIn(dir string) (map[string]bool, error) {
	// A file-system monitor is a program that the repository's own settings name.
	out, err := exec.Command("git", "-C", dir, "-c", "core.fsmonitor=false", "ls-files", "-z").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = errors.New(cause)
	}
	if err != nil {
		return nil, err
	}
	tracked := map[string]bool{}
	for name := range strings.SplitSeq(string(out), "\x00") {
		for path := filepath.Join(dir, name); len(path) > len(dir) && !tracked[path]; path = filepath.Dir(path) {
			tracked[path] = true
		}
	}
	return tracked, nil
}
