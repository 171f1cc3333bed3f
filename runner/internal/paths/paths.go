// Package paths compares clean, absolute, slash-separated paths, and lists folders.
package paths

import (
	"os"
	"strings"
)

// Exists reports whether name leads to a file or folder.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Within reports whether path is dir or lies below it.
func Within(path, dir string) bool {
	_, within := Relative(path, dir)
	return within
}

// Relative gives the part of path below dir, which is empty for dir itself and for a path outside it.
func Relative(path, dir string) (relative string, within bool) {
	if rest, starts := strings.CutPrefix(path, strings.TrimSuffix(dir, "/")); starts && dir != "" && strings.HasPrefix(rest, "/") {
		return rest[1:], true
	}
	return "", path == dir && dir != ""
}
