package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace gives the file at path new content in one step, or creates it. A link
// keeps pointing at the file, and the file keeps its mode and, where allowed, its owner.
func Replace(path string, content []byte) error {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A missing folder would otherwise be reported under a temporary file's name.
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return err
		}
		return swap(path, content, nil, 0o666)
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return swap(path, content, old, old.Mode())
}

// ReplacePrivate is Replace for a file that only its folder's owner may read, even when root writes it.
func ReplacePrivate(path string, content []byte) error {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	return swap(path, content, folder, 0o600)
}
