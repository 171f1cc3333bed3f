package runner

import "github.com/gate/gate/runner/internal/paths"

// IsCommitLeftover reports whether a workspace's file, by its slash-separated path, is one that a commit writes
// and then renames. One that exists while nothing runs was left by a killed supervisor, and can be deleted.
func IsCommitLeftover(name string) bool { return paths.IsTemporary(name) }

// Within reports whether path is dir or lies below it. Both are clean and slash-separated. Nothing is within "".
func Within(path, dir string) bool { return paths.Within(path, dir) }
