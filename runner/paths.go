package runner

import "github.com/gate/gate/runner/internal/paths"

// Within reports whether path is dir or lies below it. Both are clean and slash-separated. Nothing is within "".
func Within(path, dir string) bool { return paths.Within(path, dir) }
