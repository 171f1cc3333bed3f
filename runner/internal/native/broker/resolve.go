//go:build linux && (amd64 || arm64)

package broker

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/paths"
)

// view finds files as the program would, and knows what they are to it.
type view struct{ Config }

// location is how a call names a file: an address in the caller's memory, relative to one of its descriptors.
// Without an address it is that descriptor's own file.
type location struct {
	dir   int32
	path  uint64
	flags uint64
}

// target is a place in a folder that the broker holds open. Only the broker changes names in the served folders, one
// call at a time, so the program cannot make it another place.
type target struct {
	dir  int
	base string
	// path is where the program sees it, without links, and via lists the other spellings that led there.
	path string
	via  []string
	// kind is zero if nothing is there.
	kind uint32
	size int64
	// slash says that the program's spelling ended in one.
	slash bool
}

func (t *target) close() { _ = unix.Close(t.dir) }

func byHandle(handle int) string { return "/proc/self/fd/" + strconv.Itoa(handle) }

// entry is a path to the target for calls that take no folder's descriptor.
func (t *target) entry() string { return byHandle(t.dir) + "/" + t.base }

// spelling is for calls that make or remove a name, where the kernel itself judges a final slash.
func (t *target) spelling() string {
	if t.slash {
		return t.base + "/"
	}
	return t.base
}

func (t *target) examine() error {
	var stat unix.Stat_t
	err := unix.Fstatat(t.dir, t.base, &stat, unix.AT_SYMLINK_NOFOLLOW)
	if t.kind, t.size = stat.Mode&unix.S_IFMT, stat.Size; errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

// maxLinks is the kernel's limit on links in one path.
const maxLinks = 40

// resolve follows a final link unless the location's flags say otherwise.
func (v view) resolve(c *call, at location) (*target, error) {
	spelled, err := v.spelling(c, at)
	if err != nil {
		return nil, err
	}
	return v.follow(c, spelled, at)
}

// follow is the rest of resolve, for a caller that has looked at the spelling.
func (v view) follow(c *call, spelled string, at location) (*target, error) {
	if err := c.stillWaits(); err != nil {
		return nil, err
	}
	var via []string
	for range maxLinks {
		t, err := v.locate(spelled)
		if err != nil {
			return nil, err
		}
		if spelled != t.path {
			via = append(via, path.Clean(spelled))
		}
		// The links in /proc would be the supervisor's own.
		if t.via = via; t.kind != unix.S_IFLNK || at.flags&unix.AT_SYMLINK_NOFOLLOW != 0 || paths.Within(t.path, "/proc") {
			return t, nil
		}
		next, err := readLink(t.dir, t.base)
		if t.close(); err != nil {
			return nil, err
		}
		if via, spelled = append(via, t.path), next; !path.IsAbs(next) {
			spelled = path.Dir(t.path) + "/" + next
		}
		if t.slash {
			spelled += "/"
		}
	}
	return nil, unix.ELOOP
}

// locate opens the folder that holds a path's last component.
func (v view) locate(spelled string) (t *target, err error) {
	trimmed := strings.TrimRight(spelled, "/")
	dir, base := path.Split(trimmed)
	if base == "" || base == "." || base == ".." {
		dir, base = spelled, "."
	}
	t = &target{base: base, slash: trimmed != spelled}
	// Where no link and no ".." is on the way, the spelling says where the folder is.
	if t.dir, err = v.openFolder(dir, unix.RESOLVE_NO_SYMLINKS); errors.Is(err, unix.ELOOP) || err == nil && strings.Contains(dir, "..") {
		if err == nil {
			t.close()
		}
		if t.dir, err = v.openFolder(dir, unix.RESOLVE_NO_MAGICLINKS); err != nil {
			return nil, err
		}
		dir, err = v.shown(byHandle(t.dir))
	} else if errors.Is(err, unix.ENOENT) {
		return nil, errNoFolder
	} else if err != nil {
		return nil, err
	}
	if t.path = path.Join(dir, base); err == nil {
		err = t.examine()
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (v view) openFolder(dir string, links uint64) (int, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | links}
	for tries := 0; ; tries++ {
		// Any rename on the machine while ".." is followed gives EAGAIN.
		if file, err := unix.Openat2(int(v.Root.Fd()), dir, &how); !errors.Is(err, unix.EAGAIN) || tries == 256 {
			return file, err
		}
	}
}

// spelling gives the absolute path that a call names.
func (v view) spelling(c *call, at location) (spelled string, err error) {
	if at.path != 0 {
		if spelled, err = c.text(at.path); err != nil {
			return "", err
		} else if spelled == "" && at.flags&unix.AT_EMPTY_PATH == 0 {
			return "", unix.ENOENT
		}
		c.paths = append(c.paths, namedPath{at.path, spelled})
	}
	link := c.descriptor(at.dir)
	if number, rest, found := ownDescriptor(spelled); found {
		link, spelled = c.descriptor(number), rest
	} else if rest, found := strings.CutPrefix(spelled, "/proc/self/cwd/"); found {
		link, spelled = c.proc("cwd"), rest
	} else if dir, base := path.Split(spelled); dir == "/dev/shm/" && base != "" && v.SharedMemory != "" {
		return v.SharedMemory + "/" + base, nil
	} else if path.IsAbs(spelled) {
		return spelled, nil
	} else if at.dir == unix.AT_FDCWD {
		link = c.proc("cwd")
	}
	start, err := v.shown(link)
	var stat unix.Stat_t
	if strings.HasSuffix(start, " (deleted)") && !paths.Exists(byHandle(int(v.Root.Fd()))+start) && unix.Stat(link, &stat) == nil {
		return "", errNameless
	} else if spelled == "" {
		return start, err
	}
	return strings.TrimSuffix(start, "/") + "/" + spelled, err
}

// errNoFolder is for a path whose folder surely does not exist.
var errNoFolder = errors.Join(unix.ENOENT)

// unresolved answers a call whose path the broker could not follow. The kernel knows the right error. But if another thread
// made a missing folder first, the kernel would meet Landlock and say EACCES.
func unresolved(err error) error {
	if err == errNoFolder { //nolint:errorlint // it must not match the ENOENT that it wraps
		return unix.ENOENT
	}
	return proceed
}

// errNameless is for a descriptor whose file has been removed.
var errNameless = errors.Join(unix.ENOENT)

// ownDescriptor takes apart a path by which a program names one of its descriptors.
func ownDescriptor(spelled string) (number int32, rest string, found bool) {
	if output := slices.Index([]string{"/dev/stdout", "/dev/stderr"}, spelled); output >= 0 {
		return int32(1 + output), "", true
	}
	for _, prefix := range []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"} {
		if tail, found := strings.CutPrefix(spelled, prefix); found {
			digits, rest, _ := strings.Cut(tail, "/")
			number, err := strconv.ParseInt(digits, 10, 32)
			return int32(number), rest, err == nil
		}
	}
	return 0, "", false
}

func readLink(dir int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(dir, name, buffer[:])
	return string(buffer[:max(n, 0)]), err
}

// shown gives the path, as the program sees it, that a link in /proc stands for.
func (v view) shown(link string) (string, error) {
	target, err := readLink(unix.AT_FDCWD, link)
	if err != nil {
		return "", unix.EBADF
	}
	if target == v.Prefix {
		return "/", nil
	}
	below, inside := strings.CutPrefix(target, v.Prefix+"/")
	if !inside {
		return "", unix.EPERM
	}
	return "/" + below, nil
}

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(name, dir) })
}

// name gives the workspace's name for a path that is the user's. Either kind of folder can lie inside the other.
func (v view) name(shown string) (string, bool) {
	if v.Workspace == nil || withinAny(shown, kernelFolders) && !paths.Within(shown, "/dev/shm") {
		return "", false
	}
	name, root := v.Workspace.Name(shown)
	return name, root != "" && !slices.ContainsFunc(v.Scratch, func(dir string) bool {
		return paths.Within(shown, dir) && paths.Within(dir, root) && dir != root
	})
}

var kernelFolders = []string{"/proc", "/sys", "/dev"}

func (v view) isServed(shown string) bool {
	return withinAny(shown, v.Served) && (!withinAny(shown, kernelFolders) || paths.Within(shown, "/dev/shm"))
}

func (v view) isPrivate(shown string) bool { return v.Workspace != nil && v.Workspace.IsPrivate(shown) }

func (v view) isWritable(shown string) bool {
	_, isUsers := v.name(shown)
	return (isUsers || withinAny(shown, v.Scratch)) && !v.isPrivate(shown)
}
