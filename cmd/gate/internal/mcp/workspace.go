package mcp

import (
	"fmt"
	"io/fs"
	"os"
)

func makeWorkspace() (string, error) {
	path, err := os.MkdirTemp("", "gate-mcp-")
	if err != nil {
		return "", fmt.Errorf("making a temporary workspace: %w", err)
	}
	return path, nil
}

// removeWorkspace first gives back the permissions that a program may have taken off its folders.
func removeWorkspace(path string) error {
	_ = os.Chmod(path, 0o700)
	if root, err := os.OpenRoot(path); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = root.Chmod(name, 0o700) // RemoveAll reports what this could not mend
			}
			return nil
		})
	}
	return os.RemoveAll(path)
}
