//go:build linux && (amd64 || arm64)

package python

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// cacheVersion is part of the folder's name, so that no release reads another's entries.
const cacheVersion = "v1"

// CacheDirs lists the folder that holds interpreters' answers, if the user has a cache folder.
func CacheDirs() []string {
	base, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(base, "gate", "interpreters-"+cacheVersion)}
}

// cacheEntry is an answer, with the state of the folders that it names: a package that adds to sys.path changes one.
type cacheEntry struct {
	Answer *Answer `json:"answer"`
	State  string  `json:"state"`
}

func (e cacheEntry) currentState() string {
	return fingerprint(append([]string{e.Answer.Executable}, e.Answer.Path...)...)
}

// cached returns the stored answer for key, or asks and stores that. A cache that does not work is passed over.
func cached(key string, q Question, ask Asker) (*Answer, error) {
	dirs := CacheDirs()
	if len(dirs) == 0 {
		return ask(q)
	}
	name := filepath.Join(dirs[0], fmt.Sprintf("%x.json", sha256.Sum256([]byte(question+key))))
	var entry cacheEntry
	if text, err := os.ReadFile(name); err == nil && private(dirs[0]) && json.Unmarshal(text, &entry) == nil &&
		entry.Answer != nil && entry.State == entry.currentState() {
		return entry.Answer, nil
	}
	answer, err := ask(q)
	if err != nil {
		return nil, err
	}
	entry.Answer = answer
	entry.State = entry.currentState()
	if text, err := json.Marshal(entry); err == nil && os.MkdirAll(dirs[0], 0o700) == nil && private(dirs[0]) {
		_ = renameio.WriteFile(name, text, 0o600, renameio.WithTempDir(dirs[0]))
	}
	return answer, nil
}

// Derived gives what build makes of an interpreter, and keeps it until one of the named files or folders changes.
// It is nil where there is no cache, since building it for each run would save nothing.
func Derived(what string, names []string, build func() ([]byte, error)) []byte {
	dir := TrustedCacheDir()
	if dir == "" {
		return nil
	}
	name := filepath.Join(dir, fmt.Sprintf("%s-%x", what, sha256.Sum256([]byte(fingerprint(names...)))))
	content, err := os.ReadFile(name)
	if err == nil {
		return content
	}
	if content, err = build(); err == nil {
		_ = renameio.WriteFile(name, content, 0o600, renameio.WithTempDir(dir))
	}
	return content
}

// private reports a real folder that only the caller can write to.
func private(dir string) bool {
	var stat unix.Stat_t
	return unix.Lstat(dir, &stat) == nil && stat.Mode&(unix.S_IFMT|0o022) == unix.S_IFDIR && int(stat.Uid) == os.Geteuid()
}

// TrustedCacheDir is the cache's folder, or "" if there is none that only the caller can write to.
func TrustedCacheDir() string {
	if dirs := CacheDirs(); len(dirs) > 0 && private(dirs[0]) {
		return dirs[0]
	}
	return ""
}

// fingerprint changes when any of the files does.
func fingerprint(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		var stat unix.Stat_t
		if unix.Stat(name, &stat) == nil {
			fmt.Fprintf(&text, "%q %d %d %d\n", name, stat.Ino, stat.Size, stat.Ctim.Nano())
		}
	}
	return text.String()
}

func interpreterKey(p *Installation) string {
	return fmt.Sprintf("%q %q %s", p.Executable, p.Environment, fingerprint(p.Roots...))
}

// launcherKey covers what version managers choose by: variables, files in the folders above dir, and their own state.
func launcherKey(launcher, dir string, variables []string) string {
	manager := prefixOf(launcher)
	home, _ := os.UserHomeDir()
	names := []string{
		launcher, filepath.Join(manager, "version"), filepath.Join(manager, "versions"), filepath.Join(manager, "installs", "python"),
		filepath.Join(home, ".tool-versions"), filepath.Join(home, ".config", "mise", "config.toml"),
	}
	if filepath.Base(filepath.Dir(launcher)) != "shims" {
		variables = append(slices.Clone(variables), dir) // an unknown launcher may go by anything there
	}
	for parent := ""; parent != dir; parent, dir = dir, filepath.Dir(dir) {
		for _, base := range []string{".python-version", ".tool-versions", "mise.toml", ".mise.toml"} {
			names = append(names, filepath.Join(dir, base))
		}
	}
	return fmt.Sprintf("%q %s", variables, fingerprint(names...))
}
