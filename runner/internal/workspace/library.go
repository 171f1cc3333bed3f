//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
)

var errContentLost = errors.New("its content is not in the history any more")

// library finds saved contents: in one entry or, since a file that was brought back leaves the entry, in the others.
type library struct {
	own    contents
	others []contents
	listed map[contents]map[string][]string
}

// exact gives the entry's own copy of this very content, from common on.
func (l *library) exact(want *State, common int64) string {
	for _, name := range []string{l.own.copy(want, 0), l.own.copy(want, common)} {
		if exists(name) {
			return name
		}
	}
	return ""
}

// has reports whether a content can be written, given its first common bytes.
func (l *library) has(want *State, common int64) bool {
	if common > 0 && common >= want.Size || l.exact(want, common) != "" {
		return true
	}
	file, err := l.search(want)
	_ = file.Close()
	return err == nil
}

// isIn reports whether a file is known to have a state's bytes and mode, as after git has written it anew.
func (l *library) isIn(t *tree, name string, now, want *State) bool {
	if !want.isFile() || now.kind() != want.kind() || now.Mode != want.Mode || now.Size != want.Size {
		return false
	}
	saved, err := os.Open(l.own.copy(want, 0))
	if err != nil {
		return false
	}
	defer saved.Close()
	return t.holds(name, saved)
}

// search finds a whole content by its file, size and time.
func (l *library) search(want *State) (*os.File, error) {
	if l.listed == nil {
		l.listed = map[contents]map[string][]string{}
	}
	stamp := fmt.Sprintf("%s.%d-%d.", want.FileID, want.Size, want.Modified)
	for _, folder := range append([]contents{l.own}, l.others...) {
		if l.listed[folder] == nil {
			l.listed[folder] = folder.byFile()
		}
		for _, name := range l.listed[folder][want.String()] {
			saved := path.Join(string(folder), name)
			if strings.HasPrefix(name, stamp) && !strings.HasSuffix(name, ".tail") && (folder != l.own || saved == folder.copy(want, 0)) {
				return os.Open(saved)
			}
		}
		// The entry's own link is right whatever its time: the content would have been copied before any write.
		link := folder.link(want.FileID)
		if info, err := os.Stat(link); err == nil && info.Size() == want.Size &&
			(folder == l.own && want.Version == 0 || info.ModTime().UnixNano() == want.Modified) {
			return os.Open(link)
		}
	}
	return nil, errContentLost
}
