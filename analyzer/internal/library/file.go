package library

import (
	"slices"
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// What a call does with a path; see facts.File.
const (
	Read    = "read"
	List    = "list"
	Write   = "write"
	Delete  = "delete"
	Connect = "connect"
	Command = "command"
	// DeleteTree is reported as a Delete that is recursive.
	DeleteTree = "delete tree"
)

const fileType = "builtins.open"

// addFiles models the functions that touch files.
func (l Models) addFiles() {
	act := func(module, members string, call modelFunc) {
		l.Add(module, members, Model{Call: call, Acts: true, Ways: cost.Fallible})
	}
	l.Add("builtins", "open", Model{Call: modelOpen, Acts: true, Ways: cost.Fallible, Descriptor: true})
	act("pathlib.Path", "open", modelOpen)
	act("os", "open", modelOpenDescriptor)
	act("bz2", "open BZ2File", modelOpenArchive)
	act("gzip", "open GzipFile", modelOpenArchive)
	act("lzma", "open LZMAFile", modelOpenArchive)
	act("tarfile", "open", modelOpenArchive)
	act("zipfile", "ZipFile", modelOpenArchive)
	act("pathlib.Path", "read_bytes read_text", touching(Read))
	act("linecache", "getline getlines", touching(Read))
	act("fileinput", "input FileInput", touching(Read))
	act("numpy", "fromfile genfromtxt load loadtxt", touching(Read))
	act("os", "readlink", touching(Read))
	act("os", "chmod chown utime", touching(Write))
	act("pathlib.Path", "chmod", touching(Write))
	act("logging", "basicConfig FileHandler handlers.RotatingFileHandler handlers.TimedRotatingFileHandler", touching(Write))
	act("pandas", "ExcelWriter HDFStore", touching(Write))
	act("numpy", "memmap", modelMemoryMap)
	act("sqlite3", "connect", touching(Write))
	act("os", "remove removedirs rmdir", touching(Delete))
	act("shutil", "rmtree", touching(DeleteTree))
	act("pathlib.Path", "rmdir unlink", touching(Delete))
	act("os", "rename renames replace", touching(Delete, Write))
	act("shutil", "move", touching(Delete, Write))
	act("pathlib.Path", "rename replace", touching(Delete, Write))
	act("shutil", "copy copy2 copyfile copytree unpack_archive", touching(Read, Write))
	act("os", "link symlink", touching(Read, Write))
	act("pathlib.Path", "hardlink_to symlink_to", touching(Write, Read))
	act("shutil", "make_archive", touching(Write, "", Read))
	act("os", "makedirs mkdir", modelCreate)
	act("pathlib.Path", "mkdir touch", modelCreate)
	act("pathlib.Path", "write_bytes write_text", func(c *Call) *value.Value {
		writeWhole(c, c.pathArgument(0, ""), lengthOf(c.pathArgument(1, "data").Value))
		return nil
	})
	act("numpy", "save savetxt", func(c *Call) *value.Value {
		writeWhole(c, c.pathArgument(0, "file"), c.Arg(1, "arr").Bytes())
		return nil
	})
	l.addOpenFiles()
}

// addOpenFiles models what is done with a file once it is open.
func (l Models) addOpenFiles() {
	l.def(fileType, "write writelines", func(c *Call) *value.Value { return writeTo(c, c.Receiver, c.First()) })
	l.def("builtins", "print", modelPrint)
	l.def("os", "write", func(c *Call) *value.Value { return writeTo(c, c.First(), c.Arg(1, "")) })
	l.def(fileType, "seek truncate", extending(0))
	l.def("os", "ftruncate lseek truncate", extending(1))
	l.def("os", "posix_fallocate pwrite", extending(2))
	l.def(fileType, "fileno", func(c *Call) *value.Value { return c.Receiver })
	l.def("os", "close closerange fdopen", func(c *Call) *value.Value {
		c.Cost.Released |= cost.Descriptors
		return c.First()
	})
	l.def("os", "dup eventfd memfd_create openpty pipe pipe2", taking(cost.Descriptors))
	l.def("tempfile", "NamedTemporaryFile SpooledTemporaryFile TemporaryFile mkstemp mkdtemp TemporaryDirectory", modelTemporary)
	l.def("mmap", "mmap", func(c *Call) *value.Value {
		if descriptor, _ := c.First().Int(); descriptor == -1 {
			size, _ := c.Arg(1, "length").Amount()
			c.allocate(size)
		}
		return c.Derived()
	})
}

// touching models a function by what it does with each of its leading arguments.
func touching(accesses ...string) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		var taint value.Taint
		for position, access := range accesses {
			target := c.pathArgument(position, "")
			for _, k := range c.Keywords {
				if pathKeyword(k.Name) == position {
					target = k
				}
			}
			if access != "" && !target.Absent {
				taint |= c.Interp.AccessFile(target.Value, access)
			}
		}
		if len(accesses) == 2 && accesses[0] == Read {
			create(c, c.pathArgument(1, "dst"))
		}
		return c.Derived().Tainted(taint)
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

// GuessFileAccess goes by the name of a function that has no model, as read_csv and savefig are named alike everywhere.
// onSink says that the receiver is one of the vocabulary's sinks.
func GuessFileAccess(c *Call, onSink bool) value.Taint {
	name := c.Method
	if name == "" {
		name = c.Name[strings.LastIndexByte(c.Name, '.')+1:]
	}
	if name == "open" && c.Method != "" && isWriteMode(c.Arg(0, "mode")) { // of a Path that is not known
		name = "write_text"
	}
	switch access := guessedAccess(name); access {
	case Read, Write:
		path := c.likelyPath()
		switch {
		case strings.HasPrefix(c.Name, "pandas.to_"): // these convert values
		case takesPath(c, name):
			return onlyIfRead(access, c.Interp.AccessFile(path, access))
		case c.Method == "" || !isURL(path): // a method may do anything with a URL
			return onlyIfRead(access, accessText(c, path, access))
		}
	case "own read", "own write", "own delete":
		return onlyIfRead(access[len("own "):], c.Interp.AccessFile(nil, access[len("own "):]))
	case "query":
		return value.Loaded
	case "dump":
		accessText(c, c.Arg(1, "filename"), Write)
		if taint := value.Derived(c.First()); taint.Notable() && len(c.Args) > 1 {
			c.Interp.MixInto(c.Args[1].Node, taint)
		}
	case Connect:
		if onSink || strings.HasPrefix(c.Name, "socket.") {
			accessText(c, c.likelyPath(), Connect)
		}
	case "archive":
		if strings.HasPrefix(c.Name, "tarfile.") || strings.HasPrefix(c.Name, "zipfile.") {
			return accessText(c, c.likelyPath(), Read)
		}
		fallthrough
	default:
		findSockets(c)
	}
	return 0
}

func onlyIfRead(access string, content value.Taint) value.Taint {
	if access != Read {
		return 0
	}
	return content
}

// takesPath reports whether a function of this name is given a path or a URL, whoever owns it.
func takesPath(c *Call, name string) bool {
	if c.likelyPath() == nil && len(c.Args) == 0 && !slices.ContainsFunc(c.Keywords, func(k Argument) bool { return pathKeyword(k.Name) == 0 }) {
		return false
	}
	verb, format, _ := strings.Cut(name, "_")
	switch format {
	case "csv", "excel", "feather", "hdf", "html", "image", "json", "netcdf", "orc", "parquet", "pickle", "stata", "table", "xml":
		return verb == "read" || verb == "write" || verb == "to" && format != "table" && format != "image"
	}
	return name == "extractall" || name == "imread" || name == "imwrite" || name == "savefig" || name == "save" && len(c.Args) > 0
}

func isURL(v *value.Value) bool {
	for option := range v.Options {
		if option.IsText() && strings.Contains(option.Text, "://") {
			return true
		}
	}
	return false
}

// guessedAccess returns what a function of this name may do with a path, or "". An "own" path is its receiver.
func guessedAccess(name string) string {
	switch name {
	case "read_sql", "read_sql_query", "to_sql":
		return "query"
	case "read_bytes", "read_text":
		return "own read"
	case "mkdir", "touch", "write_bytes", "write_text":
		return "own write"
	case "rmdir", "unlink":
		return "own delete"
	case "imread", "load", "open", "read":
		return Read
	case "extractall", "imwrite", "save", "savefig":
		return Write
	case "dump", "urlretrieve":
		return "dump"
	case "bind", "connect", "connect_ex":
		return Connect
	case "add", "write":
		return "archive"
	}
	switch {
	case strings.HasPrefix(name, "read_") || strings.HasPrefix(name, "load_") || strings.HasSuffix(name, "_file"):
		return Read
	case strings.HasPrefix(name, "to_") || strings.HasPrefix(name, "write_") || strings.HasPrefix(name, "save_"):
		return Write
	}
	return ""
}

// likelyPath returns the argument that would be the path, if the call takes one.
func (c *Call) likelyPath() *value.Value {
	path := c.First()
	for _, k := range c.Keywords {
		if k.Name != "name" && pathKeyword(k.Name) == 0 {
			path = k.Value
		}
	}
	return path
}

// accessText is accessFile for an argument that may well be no path at all.
func accessText(c *Call, v *value.Value, access string) value.Taint {
	if v.IsText() || v.Is(value.Union) {
		return c.Interp.AccessFile(v, access)
	}
	return value.Loaded
}

// findSockets notices a Unix socket's address, which clients take under many names.
func findSockets(c *Call) {
	for a := range c.All {
		if a.Value.IsText() && len(a.Value.Text) < 200 && strings.Contains(a.Value.Text, ".sock") && !strings.Contains(a.Value.Text, " ") &&
			(c.Method == "" || strings.Contains(a.Value.Text, "unix:") || strings.Contains(c.Method, "unix")) {
			c.Interp.AccessFile(a.Value, Connect)
		}
	}
}

// IsFile reports whether v is an open file.
func IsFile(v *value.Value) bool { return v.Is(value.Object) && v.Name() == fileType }

// newFile returns an open file. Elem is its path, and Num is when it was opened if each opening empties it.
func newFile(c *Call, path *value.Value, overwrites bool) *value.Value {
	file := &value.Value{Kind: value.Object, Flags: value.Descriptor, Ref: c.Interp.Make(fileType).Ref, Elem: path.TextOnly()}
	if overwrites {
		file.Num = float64(c.Interp.Now())
	}
	return file
}

func modelOpen(c *Call) *value.Value {
	target, given := c.pathArgument(0, "file"), c.pathArgument(1, "mode")
	mode, known := given.Value.ExactText()
	if !known && !given.Absent && (!given.Value.Has(value.Exact) || isWriteMode(given.Value)) {
		c.Interp.AccessFile(target.Value, Write) // as well as the read below
	}
	return open(c, target, known && strings.ContainsAny(mode, "wax+"), strings.Contains(mode, "w"))
}

func isWriteMode(mode *value.Value) bool {
	for option := range mode.Options {
		if text, known := option.ExactText(); known && strings.Trim(text, "rwaxbt+") == "" && strings.ContainsAny(text, "wax+") {
			return true
		}
	}
	return false
}

func modelOpenDescriptor(c *Call) *value.Value {
	flags, _ := c.Find(1, "flags")
	c.charge(cost.Descriptors, 1)
	file := open(c, c.pathArgument(0, "path"), namesWriteFlag(flags.Node), false)
	file.Flags &^= value.Descriptor // a bare descriptor stays open whether or not it is kept
	return file
}

func namesWriteFlag(flags syntax.Expr) (found bool) {
	if flags == nil {
		return false
	}
	syntax.Walk(flags, func(n syntax.Node) bool {
		if flag, ok := n.(*syntax.Attribute); ok {
			found = found || flag.Attr == "O_WRONLY" || flag.Attr == "O_RDWR" || flag.Attr == "O_CREAT"
		}
		return !found
	})
	return found
}

func open(c *Call, target Argument, writes, empties bool) *value.Value {
	if !writes {
		return newFile(c, target.Value, false).Tainted(c.Interp.AccessFile(target.Value, Read) | target.Value.Taints())
	}
	c.Interp.AccessFile(target.Value, Write)
	return newFile(c, target.Value, !create(c, target) && empties)
}

func modelOpenArchive(c *Call) *value.Value {
	mode, _ := c.Arg(1, "mode").ExactText()
	access := Read
	if strings.IndexAny(mode, "wax") == 0 {
		access = Write
	}
	return c.Interp.Make(c.Name).Tainted(touching(access)(c).Taints())
}

// create charges for a new file, and reports whether each pass of a loop makes another.
func create(c *Call, target Argument) (distinct bool) {
	path := target.Value
	distinct = path.IsText() && path.Text != value.Hole && strings.Contains(path.Text, value.Hole)
	if c.Cost.InLoop() && target.Node != nil {
		distinct = c.Cost.Varies(target.Node) && !path.Has(value.Exact)
	}
	c.Cost.Charge(cost.Cost{Resource: cost.Files, At: c.At, Name: c.Name, Amount: 1, Fixed: !distinct})
	return distinct
}

func modelCreate(c *Call) *value.Value {
	target := c.pathArgument(0, "name")
	c.Interp.AccessFile(target.Value, Write)
	create(c, target)
	c.Cost.Charge(cost.Cost{Resource: cost.FolderDepth, At: c.At, Name: c.Name, Amount: target.Value.Separators(), Fixed: true})
	return nil
}

func lengthOf(data *value.Value) float64 {
	if data.Is(value.List) {
		return data.Trips() * lengthOf(data.Element().TextOnly())
	}
	return data.Bytes()
}

func writeWhole(c *Call, target Argument, bytes float64) {
	c.Interp.AccessFile(target.Value, Write)
	chargeWrite(c, target.Value, cost.Cost{Amount: bytes, Fixed: !create(c, target)})
}

func writeTo(c *Call, file, data *value.Value) *value.Value {
	c.Cost.NeedsValues = true
	c.Cost.Ways |= cost.Fallible
	if IsFile(file) {
		chargeWrite(c, file.Elem, cost.Cost{Amount: lengthOf(data), RestartedAt: int32(file.Num)})
	}
	return value.AnyNumber
}

func modelPrint(c *Call) *value.Value {
	file, given := c.Find(-1, "file")
	if !given {
		return nil
	}
	length := 0.0
	for _, a := range c.Args {
		length += a.Value.TextOnly().Bytes() + 1
	}
	if taint := c.Derived(); taint.Notable() {
		c.Interp.MixInto(file.Node, taint)
	}
	writeTo(c, file.Value, value.SizedText(value.Text, length))
	return nil
}

func modelMemoryMap(c *Call) *value.Value {
	if mode, _ := c.Arg(2, "mode").ExactText(); !strings.HasPrefix(mode, "w") {
		return touching(Read)(c)
	}
	for shape := range c.Arg(4, "shape").Options {
		size := value.NewArray(extents(shape), itemSize(c.Arg(1, "dtype"), 1)).Size
		c.Cost.Charge(cost.Cost{Resource: cost.Sparse, At: c.At, Name: c.Name, Amount: size, Fixed: true})
	}
	return touching(Write)(c)
}

func chargeWrite(c *Call, path *value.Value, write cost.Cost) {
	write.Resource, write.At, write.Name = cost.Written, c.At, c.Name
	switch {
	case path.IsText() && strings.HasPrefix(path.Text, "/tmp/"):
		write.Resource = cost.WrittenTmp
	case path.IsText() && strings.HasPrefix(path.Text, "/dev/") && !strings.HasPrefix(path.Text, "/dev/shm/"):
		return
	}
	c.Cost.Charge(write)
}

// extending models a function that can make a file as long as one of its arguments.
func extending(position int) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		if c.Name == "os.truncate" {
			c.Interp.AccessFile(c.First(), Write)
		}
		size, _ := c.Arg(position, "length").Amount()
		if size == 0 {
			c.Cost.Released |= cost.Written | cost.WrittenTmp
		}
		if IsFile(c.Receiver) && c.Receiver.Taint&value.Loaded != 0 {
			return nil // seeking in a file that is only read
		}
		c.Cost.NeedsValues = true
		c.Cost.Charge(cost.Cost{Resource: cost.Sparse, At: c.At, Name: c.Name, Amount: size, Fixed: true})
		return nil
	}
}

// removedFolder is the path of a folder that removes itself with all that it holds.
var removedFolder = value.Pattern(value.Text, "/tmp/"+value.Hole)

func modelTemporary(c *Call) *value.Value {
	path := value.Pattern(value.Text, "/tmp/"+value.Hole)
	if c.Name == "tempfile.TemporaryDirectory" {
		return removedFolder
	}
	isSwept := c.Arg(-1, "dir") == removedFolder
	deletes, known := c.ArgOr(-1, "delete", value.True).Truth()
	if strings.HasPrefix(c.Name, "tempfile.mk") || known && !deletes {
		if !isSwept {
			c.charge(cost.TempFiles, 1)
		}
		c.charge(cost.Files, 1)
		deletes = false
	}
	switch c.Name {
	case "tempfile.mkdtemp":
		return path
	case "tempfile.mkstemp":
		c.charge(cost.Descriptors, 1)
		file := newFile(c, path, false)
		file.Flags &^= value.Descriptor
		return value.NewList([]*value.Value{file, path}, value.Frozen)
	}
	return newFile(c, path, deletes)
}
