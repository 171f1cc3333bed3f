package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
)

// maxDepth bounds the descriptors that a walk holds, and the length of its paths.
const maxDepth = 128

type visitor func(name string, info fs.FileInfo) error

// walk visits everything under the folder in name order, following no link below it.
func (w *Workspace) walk(folder string, visit visitor) error {
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	return w.walkFolder(root, folder, folder, 0, visit)
}

// walkFolder opens each folder from its parent: fs.WalkDir would resolve every path from the top again.
func (w *Workspace) walkFolder(parent *os.Root, name, fullName string, depth int, visit visitor) error {
	if depth > maxDepth {
		return ErrTooDeep
	}
	folder, names, err := readFolder(parent, name)
	if errors.Is(err, fs.ErrPermission) && w.metered() && parent.Chmod(name, 0o700) == nil {
		// Otherwise a folder of mode 000 would hide its content from the quota.
		folder, names, err = readFolder(parent, name)
	}
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, name := range names {
		childName := path.Join(fullName, name)
		info, err := folder.Lstat(name)
		if err == nil {
			err = visit(childName, info)
		}
		if err == nil && info.IsDir() {
			err = w.walkFolder(folder, name, childName, depth+1, visit)
		}
		if err != nil && !movedAway(err) {
			return err
		}
	}
	return nil
}

func readFolder(parent *os.Root, name string) (*os.Root, []string, error) {
	// Without the final dot, OpenRoot would wait for ever on a FIFO.
	folder, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, nil, err
	}
	listing, err := folder.Open(".")
	if err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	defer listing.Close()
	names, err := listing.Readdirnames(-1)
	if err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	slices.Sort(names)
	return folder, names, nil
}

// movedAway reports whether a running program removed or replaced the entry during the walk.
func movedAway(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || escapes(err)
}

// escapes reports whether os.Root refused to leave. It exports no value for
// that, but it is its only failure on a valid path that has no errno.
func escapes(err error) bool {
	var pathErr *fs.PathError
	var errno syscall.Errno
	return errors.As(err, &pathErr) && !errors.As(err, &errno)
}
