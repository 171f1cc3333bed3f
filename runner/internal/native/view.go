//go:build linux && (amd64 || arm64)

package native

import (
	"fmt"
	"os"
	"path"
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
		/etc/ld.so.cache /etc/alternatives /etc/localtime /etc/timezone /etc/os-release /etc/matplotlibrc /etc/fonts /etc/mime.types`
	resolverPaths = `/etc/resolv.conf /etc/hosts /etc/host.conf /etc/nsswitch.conf /etc/gai.conf`
	networkPaths  = `/etc/services /etc/protocols
		/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem /var/lib/ca-certificates /etc/ssl/openssl.cnf /etc/ca-certificates /etc/crypto-policies
		/etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf`
	devicePaths = `/dev/null /dev/zero /dev/full /dev/random /dev/urandom`
)

// maxLinks is the kernel's limit on links in one path.
const maxLinks = 40

type entry = initproc.Entry

// hostView lists what the program sees of the host, with the links that lead there.
func hostView(config Config, describing []string) []entry {
	wanted := append(strings.Fields(systemPaths), describing...)
	if config.Network {
		wanted = append(wanted, strings.Fields(resolverPaths)...)
	}
	if config.Network || config.usesGateway() {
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
	own = append(own,
		entry{Path: "/proc", Kind: initproc.Processes, Dir: true},
		entry{Path: j.FilesDir, Kind: initproc.OwnReadable, Dir: true, Text: initproc.FilesDir},
		entry{Path: j.Home, Kind: initproc.OwnWritable, Dir: true, Text: initproc.HomeDir},
		entry{Path: j.TmpDir, Kind: initproc.OwnWritable, Dir: true, Text: initproc.TmpDir},
		entry{Path: "/dev/fd", Kind: initproc.Link, Text: "/proc/self/fd"},
		entry{Path: "/dev/stdin", Kind: initproc.Link, Text: "/proc/self/fd/0"},
		entry{Path: "/dev/stdout", Kind: initproc.Link, Text: "/proc/self/fd/1"},
		entry{Path: "/dev/stderr", Kind: initproc.Link, Text: "/proc/self/fd/2"},
		entry{Path: "/dev/pts", Kind: initproc.Terminals, Dir: true},
		entry{Path: "/dev/ptmx", Kind: initproc.Link, Text: "pts/ptmx"},
	)
	for name, text := range j.accounts() {
		own = append(own, entry{Path: name, Kind: initproc.Generated, Text: text})
	}
	for _, name := range machinePaths {
		own = append(own, entry{Path: name, Kind: initproc.Generated, Text: j.machine.file(name, func() int64 { return 0 })})
	}
	if j.SwitchesUser() && j.Subprocess { // git distrusts a repository that belongs to another user
		j.GitSettings = base + "/gitconfig"
		own = append(own, entry{Path: j.GitSettings, Kind: initproc.Generated, Text: "[safe]\n\tdirectory = *\n"})
	}
	if !shows(view, "/dev/shm") {
		own = append(own, entry{Path: "/dev/shm", Kind: initproc.OwnWritable, Dir: true, Text: initproc.ShmDir})
	}
	if j.usesGateway() {
		own = append(own, resolverFiles...)
	}
	if !j.Network {
		own = append(own, entry{Path: "/etc/hosts", Kind: initproc.Generated, Text: "127.0.0.1 localhost sandbox\n"})
	}
	view = slices.DeleteFunc(view, func(e entry) bool { return paths.Within(e.Path, "/proc") })
	view = append(own, view...)
	slices.SortStableFunc(view, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	// Of two entries with one path the earlier stays, but what the user asked for replaces a generated file or a passage.
	for i := len(view) - 1; i > 0; i-- {
		if view[i].Path == view[i-1].Path && (view[i-1].Kind == initproc.Generated || view[i-1].Kind == initproc.Passage) {
			view[i-1] = view[i]
		}
	}
	return slices.CompactFunc(view, func(a, b entry) bool { return a.Path == b.Path })
}

// accounts gives the files that name the users and groups that the program meets, and no others of the host's.
func (j *Jail) accounts() map[string]string {
	uid, gid := j.user()
	users := fmt.Sprintf("root:x:0:0:root:/root:/bin/sh\nsandbox:x:%d:%d::%s:/bin/sh\n", uid, gid, j.Home)
	groups := fmt.Sprintf("root:x:0:\nsandbox:x:%d:\n", gid)
	return map[string]string{
		"/etc/passwd": users + fmt.Sprintf("nobody:x:%[1]d:%[1]d::/:/bin/false\n", initproc.Nobody),
		"/etc/group":  groups + fmt.Sprintf("nogroup:x:%d:\n", initproc.Nobody),
	}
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
		if rest[0] == ".." && current != "/" { // the kernel leaves only a folder that exists
			r.view = append(r.view, entry{Path: current, Kind: initproc.Passage, Dir: true})
		}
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

// Shows reports whether the program can reach any of the host's files at or below a path.
func (j *Jail) Shows(name string) bool {
	return slices.ContainsFunc(j.view, func(e entry) bool {
		return (e.FromHost() || e.Kind == initproc.Link || e.Kind == initproc.Device) && (paths.Within(name, e.Path) || paths.Within(e.Path, name))
	})
}

// shows reports whether the view has the host's folder at exactly this path.
func shows(view []entry, name string) bool {
	return slices.ContainsFunc(view, func(e entry) bool { return e.FromHost() && e.Path == name })
}
