//go:build linux && (amd64 || arm64)

package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/guard"
)

// tree reaches files by name without following a link. It gets past the modes of the user's own files, since a program
// may lock a folder or file that must still be saved or restored.
type tree struct {
	root *os.File
	// modes holds the mode that each unlocked folder is to get back.
	modes map[string]uint32
}

func openTree(dir string) (*tree, error) {
	root, err := os.OpenFile(dir, unix.O_PATH|unix.O_DIRECTORY, 0)
	return &tree{root, map[string]uint32{}}, err
}

func (t *tree) close() { _ = t.root.Close() }

func (t *tree) tryOpen(name string, flags int) (int, error) {
	flags |= unix.O_CLOEXEC | unix.O_NOFOLLOW
	file, err := unix.Openat2(int(t.root.Fd()), name, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.ENAMETOOLONG) {
		return t.openByParts(name, flags)
	}
	return file, err
}

// openByParts serves gVisor, which lacks openat2, and names that are too long for one call.
func (t *tree) openByParts(name string, flags int) (int, error) {
	dir := path.Dir(name)
	if dir == "." || dir == "/" {
		return unix.Openat(int(t.root.Fd()), name, flags, 0)
	}
	parent, err := t.openByParts(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC|unix.O_NOFOLLOW)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	return unix.Openat(parent, path.Base(name), flags, 0)
}

// handle gives a descriptor that stands for the file and grants nothing.
func (t *tree) handle(name string) (int, error) {
	handle, err := t.tryOpen(name, unix.O_PATH)
	if errors.Is(err, unix.EACCES) {
		t.unlock(path.Dir(name))
		return t.tryOpen(name, unix.O_PATH)
	}
	return handle, err
}

func (t *tree) isMount(name string) bool {
	var stat unix.Statx_t
	return unix.Statx(int(t.root.Fd()), name, unix.AT_SYMLINK_NOFOLLOW, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func byHandle(handle int) string { return "/proc/self/fd/" + strconv.Itoa(handle) }

// use calls do with a path that stands for the file itself, even if that is a link.
func (t *tree) use(name string, do func(file string) error) error {
	handle, err := t.handle(name)
	if err != nil {
		return err
	}
	defer unix.Close(handle)
	return do(byHandle(handle))
}

// at calls do with a path by which name can be made or removed.
func (t *tree) at(name string, do func(entry string) error) error {
	return t.use(path.Dir(name), func(dir string) error {
		entry := dir + "/" + path.Base(name)
		err := do(entry)
		if errors.Is(err, unix.EACCES) {
			t.unlock(path.Dir(name))
			return do(entry)
		}
		return err
	})
}

// despiteMode calls do again with the owner's rights to read and write, if it fails without them.
func despiteMode(file string, do func() error) error {
	var stat unix.Stat_t
	err := do()
	if !errors.Is(err, unix.EACCES) || unix.Stat(file, &stat) != nil || unix.Chmod(file, stat.Mode&0o7777|0o600) != nil {
		return err
	}
	return errors.Join(do(), unix.Chmod(file, stat.Mode&0o7777))
}

func (t *tree) open(name string, flags int) (opened *os.File, err error) {
	err = t.use(name, func(file string) error {
		return despiteMode(file, func() error {
			descriptor, err := unix.Open(file, flags|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
			if err == nil {
				opened = os.NewFile(uintptr(descriptor), name)
			}
			return err
		})
	})
	return opened, err
}

func (t *tree) content(name string, state *State) guard.Content {
	return guard.Content{Size: state.Size, Open: func() (io.ReadCloser, error) { return t.open(name, unix.O_RDONLY) }}
}

// unlock gives the owner all rights to a folder and those above it, until relock.
func (t *tree) unlock(dir string) {
	if dir != "." && dir != "/" {
		t.unlock(path.Dir(dir))
	}
	var stat unix.Stat_t
	file := byHandle(int(t.root.Fd()))
	if dir != "." {
		handle, err := t.tryOpen(dir, unix.O_PATH|unix.O_DIRECTORY)
		if err != nil {
			return
		}
		defer unix.Close(handle)
		file = byHandle(handle)
	}
	if unix.Stat(file, &stat) == nil && stat.Mode&0o700 != 0o700 && unix.Chmod(file, stat.Mode&0o7777|0o700) == nil {
		t.modes[dir] = stat.Mode
	}
}

func (t *tree) relock() {
	if len(t.modes) == 0 {
		return
	}
	for _, dir := range slices.Backward(slices.SortedFunc(maps.Keys(t.modes), compareNames)) {
		if dir == "." {
			_ = unix.Chmod(byHandle(int(t.root.Fd())), t.modes[dir]&0o7777)
		} else if handle, err := t.tryOpen(dir, unix.O_PATH|unix.O_DIRECTORY); err == nil {
			_ = unix.Chmod(byHandle(handle), t.modes[dir]&0o7777)
			_ = unix.Close(handle)
		}
	}
	clear(t.modes)
}

// compareNames puts each folder before what is in it.
func compareNames(a, b string) int {
	return strings.Compare(strings.TrimPrefix(a+"/", "./"), strings.TrimPrefix(b+"/", "./"))
}

// glance gives a name's state without its target and attributes.
func (t *tree) glance(name string) (*State, error) { return t.look(name, false) }

func (t *tree) observe(name string) (*State, error) { return t.look(name, true) }

func (t *tree) look(name string, fully bool) (*State, error) {
	handle, err := t.handle(name)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENAMETOOLONG) {
		return nil, nil
	} else if err != nil {
		return nil, &fs.PathError{Op: "examine", Path: name, Err: err}
	}
	defer unix.Close(handle)
	state, err := stateOf(handle, fully)
	if mode, unlocked := t.modes[name]; unlocked && state.isFolder() {
		state.Mode = mode
	}
	return state, err
}

func stateOf(handle int, fully bool) (*State, error) {
	var stat unix.Statx_t
	if err := unix.Statx(handle, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat); err != nil {
		return nil, err
	}
	nanoseconds := func(time unix.StatxTimestamp) int64 { return time.Sec*1e9 + int64(time.Nsec) }
	state := &State{
		FileID: FileID{stat.Ino, nanoseconds(stat.Btime)}, Mode: uint32(stat.Mode), UID: stat.Uid, GID: stat.Gid, Size: int64(stat.Size),
		Modified: nanoseconds(stat.Mtime), Accessed: nanoseconds(stat.Atime), Touched: nanoseconds(stat.Ctime), links: stat.Nlink,
	}
	switch {
	case !fully:
	case state.kind() == unix.S_IFLNK:
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(handle, "", target)
		if err != nil {
			return nil, err
		}
		state.Target = rawText(target[:n])
	default:
		state.Attributes = attributesOf(byHandle(handle))
	}
	return state, nil
}

// IsOwnAttribute reports whether an extended attribute is one that a file's owner sets, and so may a program.
func IsOwnAttribute(key string) bool {
	return strings.HasPrefix(key, "user.") || strings.HasPrefix(key, "system.posix_acl_")
}

func attributesOf(file string) (attributes map[string][]byte) {
	size, _ := unix.Listxattr(file, nil)
	if size <= 0 {
		return nil
	}
	const maxValue = 64 << 10
	keys, value := make([]byte, size), make([]byte, maxValue)
	size, _ = unix.Listxattr(file, keys)
	attributes = map[string][]byte{}
	for key := range strings.SplitSeq(string(keys[:max(size, 0)]), "\x00") {
		if IsOwnAttribute(key) {
			_ = despiteMode(file, func() error {
				n, err := unix.Getxattr(file, key, value)
				if err == nil {
					attributes[key] = slices.Clone(value[:n])
				}
				return err
			})
		}
	}
	return attributes
}

// walk visits everything below a folder, parents first, until visit fails. visit may return [fs.SkipDir].
func (t *tree) walk(dir string, visit func(name string, isFolder bool) error) error {
	descriptor, err := t.tryOpen(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if errors.Is(err, unix.EACCES) {
		t.unlock(dir)
		descriptor, err = t.tryOpen(dir, unix.O_RDONLY|unix.O_DIRECTORY)
	}
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", dir, err)
	}
	folder := os.NewFile(uintptr(descriptor), byHandle(descriptor))
	entries, err := folder.ReadDir(-1)
	_ = folder.Close()
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if err = visit(name, entry.IsDir()); errors.Is(err, fs.SkipDir) {
			err = nil
		} else if err == nil && entry.IsDir() {
			err = t.walk(name, visit)
		}
		if err != nil {
			break
		}
	}
	return err
}
