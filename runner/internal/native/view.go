//go:build linux && (amd64 || arm64)

package native

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gate/gate/runner/internal/native/initproc"
	"github.com/gate/gate/runner/internal/paths"
)

// What every program may read. /usr is not taken whole, since applications and their secrets live there too.
const (
	systemPaths = `/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/include
		/usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/share /nix/store /gnu/store
		/etc/ld.so.cache /etc/alternatives /etc/localtime /etc/os-release /etc/matplotlibrc /etc/fonts /etc/mime.types`
	networkPaths = `/etc/resolv.conf /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/gai.conf /etc/services /etc/protocols
		/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
		/etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf`
	devicePaths = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom`
)

// onlineCores is what os.cpu_count() reads. Pool() would otherwise start a worker for every core of a large host.
const onlineCores = "/sys/devices/system/cpu/online"

// maxLinks is the kernel's limit on links in one path.
const maxLinks = 40

type entry = initproc.Entry

// hostView lists what the program sees of the host, with the links that lead there.
func hostView(config Config) []entry {
	wanted := strings.Fields(systemPaths)
	if config.Network {
		wanted = append(wanted, strings.Fields(networkPaths)...)
	}
	r := resolver{known: map[string]*entry{}}
	for _, name := range slices.Concat(wanted, config.Installation, config.Read) {
		if found := r.resolve(name); found != nil && !slices.ContainsFunc(config.changeable(), func(dir string) bool { return paths.Within(found.Path, dir) }) {
			r.view = append(r.view, *found)
		}
	}
	for name := range strings.FieldsSeq(devicePaths) {
		if unix.Access(name, unix.F_OK) == nil {
			r.view = append(r.view, entry{Path: name, Kind: initproc.Device})
		}
	}
	var changeable []entry
	for _, name := range config.changeable() {
		if found := r.look(name); found != nil {
			changeable = append(changeable, entry{Path: name, Kind: initproc.Writable, Dir: found.Dir})
		}
	}
	return append(changeable, r.view...)
}

// viewCopy puts the copy in the workspace's place. The program opens its files by itself, so nothing else that it sees
// may hold what must stay hidden.
func (j *Jail) viewCopy() error {
	hidden := j.Hidden
	if j.Hidden = nil; !j.Isolated {
		hidden = append(slices.Clip(hidden), j.Workspace)
	}
	j.view = slices.DeleteFunc(j.view, func(e entry) bool {
		return paths.Within(e.Path, j.Workspace) && !slices.ContainsFunc(j.Installation, func(dir string) bool {
			return dir != j.Workspace && paths.Within(e.Path, dir)
		})
	})
	for _, name := range hidden {
		if i := slices.IndexFunc(j.view, func(e entry) bool { return e.FromHost() && paths.Within(name, e.Path) }); i >= 0 {
			return fmt.Errorf("the program must work on a copy here, and so cannot be given %s to read, which holds %s", j.view[i].Path, name)
		}
	}
	if j.Isolated {
		j.view = append(j.view, entry{Path: j.Workspace, Kind: initproc.OwnWritable, Dir: true, Text: initproc.CopyDir})
	}
	return nil
}

// withOwnEntries adds the sandbox's own files and folders to the host's, and puts parents before their children.
func (j *Jail) withOwnEntries(view []entry) []entry {
	base := "/run/gate"
	var own []entry
	if shows(view, "/") || shows(view, "/run") || shows(view, "/dev") {
		base = "/dev/gate" // nothing can be created inside the host's folders
		own = append(own, entry{Path: "/dev", Kind: initproc.OwnFolder, Dir: true})
	}
	j.FilesDir, j.Home, j.TmpDir = base+"/files", base+"/home", "/tmp"
	if shows(view, "/tmp") {
		j.TmpDir = base + "/tmp"
	}
	uid, gid := j.user()
	users, groups := fmt.Sprintf("sandbox:x:%d:%d::%s:/bin/sh\n", uid, gid, j.Home), fmt.Sprintf("sandbox:x:%d:\n", gid)
	if j.SwitchesUser() { // the caller's files need a name for their owner too
		users, groups = users+"owner:x:0:0::/:/bin/false\n", groups+"owner:x:0:\n"
	}
	own = append(own,
		entry{Path: "/proc", Kind: initproc.Processes, Dir: true},
		entry{Path: j.FilesDir, Kind: initproc.OwnReadable, Dir: true, Text: initproc.FilesDir},
		entry{Path: j.Home, Kind: initproc.OwnWritable, Dir: true, Text: initproc.HomeDir},
		entry{Path: j.TmpDir, Kind: initproc.OwnWritable, Dir: true, Text: initproc.TmpDir},
		entry{Path: "/dev/fd", Kind: initproc.Link, Text: "/proc/self/fd"},
		entry{Path: "/dev/stdin", Kind: initproc.Link, Text: "/proc/self/fd/0"},
		entry{Path: "/dev/stdout", Kind: initproc.Link, Text: "/proc/self/fd/1"},
		entry{Path: "/dev/stderr", Kind: initproc.Link, Text: "/proc/self/fd/2"},
		entry{Path: "/etc/passwd", Kind: initproc.Generated, Text: users},
		entry{Path: "/etc/group", Kind: initproc.Generated, Text: groups},
		entry{Path: onlineCores, Kind: initproc.Generated, Text: fmt.Sprintf("0-%d\n", min(j.Cores, runtime.NumCPU())-1)},
	)
	if !shows(view, "/dev/shm") {
		own = append(own, entry{Path: "/dev/shm", Kind: initproc.OwnWritable, Dir: true, Text: initproc.ShmDir})
	}
	if !j.Network {
		own = append(own, entry{Path: "/etc/hosts", Kind: initproc.Generated, Text: "127.0.0.1 localhost sandbox\n"})
	}
	view = slices.DeleteFunc(view, func(e entry) bool { return paths.Within(e.Path, "/proc") })
	view = append(own, view...)
	slices.SortStableFunc(view, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	// Of two entries with one path the earlier stays, but a file that the user asked for replaces a generated one.
	for i := 1; i < len(view); i++ {
		if view[i].Path == view[i-1].Path && view[i-1].Kind == initproc.Generated {
			view[i-1] = view[i]
		}
	}
	return slices.CompactFunc(view, func(a, b entry) bool { return a.Path == b.Path })
}

// resolver follows paths as the kernel does, and notes each link on the way.
type resolver struct {
	known map[string]*entry
	view  []entry
}

func (r *resolver) resolve(name string) *entry {
	current := "/"
	rest := strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := r.look(path.Join(current, rest[0]))
		rest = rest[1:]
		switch {
		case next == nil || links == maxLinks:
			return nil
		case next.Kind != initproc.Link:
			current = next.Path
		default:
			links++
			rest = slices.Concat(strings.Split(next.Text, "/"), rest)
			if path.IsAbs(next.Text) {
				current = "/"
			}
		}
	}
	return r.look(current)
}

func (r *resolver) look(name string) *entry {
	found, known := r.known[name]
	if known {
		return found
	}
	var stat unix.Stat_t
	if unix.Lstat(name, &stat) == nil {
		found = &entry{Path: name, Kind: initproc.Readable, Dir: stat.Mode&unix.S_IFMT == unix.S_IFDIR}
		if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
			found.Kind = initproc.Link
			found.Text, _ = os.Readlink(name)
			r.view = append(r.view, *found)
		}
	}
	r.known[name] = found
	return found
}

// shows reports whether the view has the host's folder at exactly this path.
func shows(view []entry, name string) bool {
	return slices.ContainsFunc(view, func(e entry) bool { return e.FromHost() && e.Path == name })
}
