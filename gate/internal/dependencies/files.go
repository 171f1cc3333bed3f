package dependencies

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxManifest = 32 << 20

// files reads the disk. Given a boundary, it reads nothing outside that folder, and no file through a link.
type files struct{ boundary string }

// open does not wait for a FIFO.
func (f *files) open(path string) (*os.File, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	if f.boundary == "" {
		return os.OpenFile(path, flags, 0)
	}
	name, err := filepath.Rel(f.boundary, path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(f.boundary)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(name); err == nil && info.Mode().Type() == fs.ModeSymlink {
		return nil, errors.New("it is a link")
	}
	return root.OpenFile(name, flags, 0)
}

// list takes a folder that cannot be read for an empty one.
func (f *files) list(folder string) []fs.DirEntry {
	file, err := f.open(folder)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(0)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// read also decodes UTF-16, in which PowerShell saves the output of pip freeze. Its errors do not show the path.
func (f *files) read(path string) ([]byte, error) {
	file, err := f.open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxManifest {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxManifest>>20)
	}
	return io.ReadAll(transform.NewReader(io.LimitReader(file, maxManifest), unicode.BOMOverride(transform.Nop)))
}
