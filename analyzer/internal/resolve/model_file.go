package resolve

import (
	"strings"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/value"
)

// What a call does with a path; see facts.File.
const (
	accessRead    = "read"
	accessList    = "list"
	accessWrite   = "write"
	accessDelete  = "delete"
	accessConnect = "connect"
	accessCommand = "command"
)

const (
	// rawFile marks a bare descriptor, which stays open whether or not it is kept.
	rawFile   = "raw"
	fileType  = "builtins.open"
	freesDisk = 1<<written | 1<<writtenTmp | 1<<files | 1<<tempFiles
)

// addFiles models the functions that touch files.
func (l library) addFiles() {
	act := func(module, members string, call func(*walker, *call) *value.Value) {
		l.add(module, members, model{call: call, acts: true, ways: fallible})
	}
	l.add("builtins", "open", model{call: modelOpen, acts: true, ways: fallible, descriptor: true})
	act("pathlib.Path", "open", modelOpen)
	act("os", "open", modelOpenDescriptor)
	act("bz2", "open BZ2File", modelOpenArchive)
	act("gzip", "open GzipFile", modelOpenArchive)
	act("lzma", "open LZMAFile", modelOpenArchive)
	act("tarfile", "open", modelOpenArchive)
	act("zipfile", "ZipFile", modelOpenArchive)
	act("pathlib.Path", "read_bytes read_text", touching(accessRead))
	act("linecache", "getline getlines", touching(accessRead))
	act("fileinput", "input FileInput", touching(accessRead))
	act("numpy", "fromfile genfromtxt load loadtxt", touching(accessRead))
	act("os", "readlink", touching(accessRead))
	act("os", "chmod chown utime", touching(accessWrite))
	act("pathlib.Path", "chmod", touching(accessWrite))
	act("logging", "basicConfig FileHandler handlers.RotatingFileHandler handlers.TimedRotatingFileHandler", touching(accessWrite))
	act("pandas", "ExcelWriter HDFStore", touching(accessWrite))
	act("numpy", "memmap", modelMemoryMap)
	act("sqlite3", "connect", touching(accessWrite))
	act("os", "remove removedirs rmdir", touching(accessDelete))
	act("shutil", "rmtree", touching(accessDelete))
	act("pathlib.Path", "rmdir unlink", touching(accessDelete))
	act("os", "rename renames replace", touching(accessDelete, accessWrite))
	act("shutil", "move", touching(accessDelete, accessWrite))
	act("pathlib.Path", "rename replace", touching(accessDelete, accessWrite))
	act("shutil", "copy copy2 copyfile copytree unpack_archive", touching(accessRead, accessWrite))
	act("os", "link symlink", touching(accessRead, accessWrite))
	act("pathlib.Path", "hardlink_to symlink_to", touching(accessWrite, accessRead))
	act("shutil", "make_archive", touching(accessWrite, "", accessRead))
	act("os", "makedirs mkdir", modelCreate)
	act("pathlib.Path", "mkdir touch", modelCreate)
	act("pathlib.Path", "write_bytes write_text", func(w *walker, c *call) *value.Value {
		w.writeWhole(c, c.pathArgument(0, ""), lengthOf(c.pathArgument(1, "data").value))
		return nil
	})
	act("numpy", "save savetxt", func(w *walker, c *call) *value.Value {
		w.writeWhole(c, c.pathArgument(0, "file"), c.arg(1, "arr").Bytes())
		return nil
	})
	l.addOpenFiles()
}

// addOpenFiles models what is done with a file once it is open.
func (l library) addOpenFiles() {
	l.def(fileType, "write writelines", func(w *walker, c *call) *value.Value { return w.writeTo(c, c.receiver, c.first()) })
	l.def("builtins", "print", modelPrint)
	l.def("os", "write", func(w *walker, c *call) *value.Value { return w.writeTo(c, c.first(), c.arg(1, "")) })
	l.def(fileType, "seek truncate", extending(0))
	l.def("os", "ftruncate lseek truncate", extending(1))
	l.def("os", "posix_fallocate pwrite", extending(2))
	l.def(fileType, "fileno", func(_ *walker, c *call) *value.Value { return c.receiver })
	l.def("os", "close closerange fdopen", func(w *walker, c *call) *value.Value {
		w.released |= 1 << descriptors
		return c.first()
	})
	l.def("os", "dup eventfd memfd_create openpty pipe pipe2", func(w *walker, c *call) *value.Value {
		w.charge(cost{resource: descriptors, at: c.at, name: c.name, amount: 1})
		return nil
	})
	l.def("tempfile", "NamedTemporaryFile SpooledTemporaryFile TemporaryFile mkstemp mkdtemp TemporaryDirectory", modelTemporary)
	l.def("mmap", "mmap", func(w *walker, c *call) *value.Value {
		if descriptor, _ := c.first().Int(); descriptor == -1 {
			size, _ := c.arg(1, "length").Amount()
			w.allocate(c.at, c.name, size)
		}
		return c.derived()
	})
}

// accessFile records an access to each path that v may be, and returns the taint of what is read from them.
func (w *walker) accessFile(c *call, v *value.Value, access string) value.Taint {
	taint := value.Loaded
	for option := range v.Options {
		if !option.IsText() {
			w.curious = true
			continue
		}
		name, start, ok := value.Normalize(option.Text, w.cwd)
		if w.curious = w.curious || strings.Contains(option.Text, value.Hole); !ok {
			continue
		}
		fact := facts.File{Path: shown(name), Known: !strings.Contains(name, value.Hole), Access: access, Name: c.name}
		w.reportFile(c.at, start, fact)
		if start == value.FromParent { // enough of ../ reaches the root
			name = "/" + strings.TrimLeft(name, "./")
		}
		for i := range w.Vocabulary.labels {
			if label := &w.Vocabulary.labels[i]; start != value.FromURL && (label.matches(name) || label.matches(fact.Path)) {
				w.reportFile(c.at, label.name, fact)
				taint |= label.taint
				w.sawSource = w.sawSource || label.taint != 0
			}
		}
	}
	if access == accessDelete {
		w.released |= freesDisk
	}
	return taint
}

func (w *walker) reportFile(at site, key string, fact facts.File) {
	var ok bool
	if fact.At, ok = w.admit("files", key, at, fact.Access+fact.Path); ok {
		add(&w.facts.Files, key, fact)
	}
}

// touching models a function by what it does with each of its leading arguments.
func touching(accesses ...string) func(*walker, *call) *value.Value {
	return func(w *walker, c *call) *value.Value {
		var taint value.Taint
		for position, access := range accesses {
			target := c.pathArgument(position, "")
			for _, k := range c.keywords {
				if pathKeyword(k.name) == position {
					target = k
				}
			}
			if access != "" {
				taint |= w.accessFile(c, target.value, access)
			}
		}
		if len(accesses) == 2 && accesses[0] == accessRead {
			w.create(c, c.pathArgument(1, "dst"))
		}
		return c.derived().Tainted(taint)
	}
}

// pathKeyword returns which of a function's paths a keyword gives, or -1.
func pathKeyword(name string) int {
	switch name {
	case "database", "file", "filename", "filepath", "filepath_or_buffer", "fname", "io", "name", "path", "path_or_buf", "src":
		return 0
	case "dst", "target":
		return 1
	case "root_dir":
		return 2
	}
	return -1
}

// guessFileAccess goes by the name of a function that has no model, as read_csv and savefig are named alike everywhere.
func (w *walker) guessFileAccess(c *call) value.Taint {
	name := c.method
	if name == "" {
		name = c.name[strings.LastIndexByte(c.name, '.')+1:]
	}
	switch guessedAccess(name) {
	case accessRead:
		return w.accessText(c, c.likelyPath(), accessRead)
	case accessWrite:
		if !strings.HasPrefix(c.name, "pandas.to_") { // these convert values
			w.accessText(c, c.likelyPath(), accessWrite)
		}
	case "query":
		return value.Loaded
	case "dump":
		w.accessText(c, c.arg(1, "filename"), accessWrite)
		if taint := value.Derived(c.first()); taint.Notable() && len(c.args) > 1 {
			w.mixInto(c.args[1].node, taint)
		}
	case accessConnect:
		if symbolOf(c.receiver) != nil && symbolOf(c.receiver).sink || strings.HasPrefix(c.name, "socket.") {
			w.accessText(c, c.likelyPath(), accessConnect)
		}
	case "archive":
		if strings.HasPrefix(c.name, "tarfile.") || strings.HasPrefix(c.name, "zipfile.") {
			return w.accessText(c, c.likelyPath(), accessRead)
		}
		w.findSockets(c)
	default:
		w.findSockets(c)
	}
	return 0
}

// guessedAccess returns what a function of this name may do with a path, or "".
func guessedAccess(name string) string {
	switch name {
	case "read_sql", "read_sql_query", "to_sql":
		return "query"
	case "imread", "load", "open", "read":
		return accessRead
	case "extractall", "imwrite", "save", "savefig":
		return accessWrite
	case "dump", "urlretrieve":
		return "dump"
	case "bind", "connect", "connect_ex":
		return accessConnect
	case "add", "write":
		return "archive"
	}
	switch {
	case strings.HasPrefix(name, "read_") || strings.HasPrefix(name, "load_") || strings.HasSuffix(name, "_file"):
		return accessRead
	case strings.HasPrefix(name, "to_") || strings.HasPrefix(name, "write_") || strings.HasPrefix(name, "save_"):
		return accessWrite
	}
	return ""
}

// likelyPath returns the argument that would be the path, if the call takes one.
func (c *call) likelyPath() *value.Value {
	path := c.first()
	for _, k := range c.keywords {
		if k.name != "name" && pathKeyword(k.name) == 0 {
			path = k.value
		}
	}
	return path
}

// accessText is accessFile for an argument that may well be no path at all.
func (w *walker) accessText(c *call, v *value.Value, access string) value.Taint {
	if v.IsText() || v.Is(value.Union) {
		return w.accessFile(c, v, access)
	}
	return value.Loaded
}

// findSockets notices a Unix socket's address, which clients take under many names.
func (w *walker) findSockets(c *call) {
	for a := range c.all {
		if a.value.IsText() && len(a.value.Text) < 200 && strings.Contains(a.value.Text, ".sock") && !strings.Contains(a.value.Text, " ") &&
			(c.method == "" || strings.Contains(a.value.Text, "unix:") || strings.Contains(c.method, "unix")) {
			w.accessFile(c, a.value, accessConnect)
		}
	}
}
