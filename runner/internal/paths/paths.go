// Package paths compares clean, absolute, slash-separated paths, lists folders, and names a commit's temporary files.
package paths

import (
	"crypto/rand"
	"os"
	"path"
	"strings"
)

const (
	temporaryPrefix = ".gate-"
	uniqueLength    = 8
)

// Unique returns a random part for a file's name.
func Unique() string { return rand.Text()[:uniqueLength] }

// Temporary returns a name under which to write a file that will replace name.
func Temporary(name string) string { return path.Join(path.Dir(name), temporaryPrefix+Unique()) }

// IsTemporary reports whether name could have come from [Temporary].
func IsTemporary(name string) bool {
	matched, _ := path.Match(temporaryPrefix+strings.Repeat("[A-Z2-7]", uniqueLength), path.Base(name))
	return matched
}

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
	if relative, below := strings.CutPrefix(path, strings.TrimSuffix(dir, "/")+"/"); below && dir != "" {
		return relative, true
	}
	return "", path == dir && dir != ""
}
