//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Measure counts everything in a folder that belongs to the program alone. Folders that nest too deeply count as endless files.
func Measure(dir *os.File) Growth {
	return measure(&tree{dir, map[string]uint32{}}, func(string) bool { return false })
}

func measure(t *tree, skips func(name string) bool) (growth Growth) {
	defer t.relock()
	errTooDeep := errors.New("too deep")
	for range 3 { // the program may remove a folder under the walk
		growth = Growth{}
		err := t.walk(".", func(name string, _ bool) error {
			if skips(name) {
				return fs.SkipDir
			}
			state, _ := t.glance(name)
			if growth.add(nil, state); strings.Count(name, "/") > maxDepth {
				return errTooDeep
			}
			return nil
		})
		if errors.Is(err, errTooDeep) {
			growth.Files = unlimited.Files
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return growth
}

var randomPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z0-9_]{8}|^tmp`) })

// Named lists a few files in a temporary folder that have changed since a time, and whose names the program seems to have
// chosen. tempfile makes up its names and closes its files and folders to others, and libraries hide theirs with a dot.
func Named(dir *os.File, folder string, since time.Time) (names []string) {
	const most, clockStep = 100, 10 * time.Millisecond
	t := &tree{dir, map[string]uint32{}}
	defer t.relock()
	seen := 0
	_ = t.walk(folder, func(name string, _ bool) error {
		state, _ := t.glance(name)
		base := path.Base(name)
		switch seen++; {
		case len(names) == most || seen > 100*most:
			return fs.SkipAll
		case state == nil || base[0] == '.' || state.Mode&0o077 == 0 && randomPart().MatchString(base):
			return fs.SkipDir
		case state.isFile() && state.Touched >= since.Add(-clockStep).UnixNano():
			names = append(names, strings.TrimPrefix(name, folder+"/"))
		}
		return nil
	})
	return names
}
