package resolve

import (
	"strings"

	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

func isFile(v *value.Value) bool {
	return v.Is(value.Object) && symbolOf(v).name == fileType
}

func holdsDescriptor(v *value.Value) bool {
	return v.Is(value.Object) && symbolOf(v).model.descriptor && v.Text != rawFile
}

// newFile returns an open file. Elem is its path, and Num is when it was opened if each opening empties it.
func (w *walker) newFile(path *value.Value, overwrites bool) *value.Value {
	file := &value.Value{Kind: value.Object, Ref: w.named(fileType, false), Elem: path.TextOnly()}
	if overwrites {
		file.Num = float64(w.now())
	}
	return file
}

func modelOpen(w *walker, c *call) *value.Value {
	mode, known := c.pathArgument(1, "mode").value.ExactText()
	return w.open(c, c.pathArgument(0, "file"), known && strings.ContainsAny(mode, "wax+"), strings.Contains(mode, "w"))
}

func modelOpenDescriptor(w *walker, c *call) *value.Value {
	flags, _ := c.find(1, "flags")
	w.charge(cost{resource: descriptors, at: c.at, name: c.name, amount: 1})
	file := w.open(c, c.pathArgument(0, "path"), namesWriteFlag(flags.node), false)
	file.Text = rawFile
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

func (w *walker) open(c *call, target argument, writes, empties bool) *value.Value {
	if !writes {
		return w.newFile(target.value, false).Tainted(w.accessFile(c, target.value, accessRead) | target.value.Taints())
	}
	w.accessFile(c, target.value, accessWrite)
	return w.newFile(target.value, !w.create(c, target) && empties)
}

func modelOpenArchive(w *walker, c *call) *value.Value {
	mode, _ := c.arg(1, "mode").ExactText()
	access := accessRead
	if strings.IndexAny(mode, "wax") == 0 {
		access = accessWrite
	}
	return w.named(c.name, false).made().Tainted(w.accessFile(c, c.pathArgument(0, "file").value, access))
}

// create charges for a new file, and reports whether each pass of a loop makes another.
func (w *walker) create(c *call, target argument) (distinct bool) {
	path := target.value
	distinct = path.IsText() && path.Text != value.Hole && strings.Contains(path.Text, value.Hole)
	if len(w.loops) > 0 && target.node != nil {
		distinct = w.varies(target.node) && !path.Has(value.Exact)
	}
	w.charge(cost{resource: files, at: c.at, name: c.name, amount: 1, fixed: !distinct})
	return distinct
}

func modelCreate(w *walker, c *call) *value.Value {
	target := c.pathArgument(0, "name")
	w.accessFile(c, target.value, accessWrite)
	w.create(c, target)
	w.charge(cost{resource: folderDepth, at: c.at, name: c.name, amount: target.value.Separators(), fixed: true})
	return nil
}

func lengthOf(data *value.Value) float64 {
	if data.Is(value.List) {
		return tripsOver(data) * lengthOf(data.Element().TextOnly())
	}
	return data.Bytes()
}

func (w *walker) writeWhole(c *call, target argument, bytes float64) {
	w.accessFile(c, target.value, accessWrite)
	w.chargeWrite(c, target.value, cost{amount: bytes, fixed: !w.create(c, target)})
}

func (w *walker) writeTo(c *call, file, data *value.Value) *value.Value {
	w.curious = true
	w.ways |= fallible
	if isFile(file) {
		w.chargeWrite(c, file.Elem, cost{amount: lengthOf(data), restartedAt: int32(file.Num)})
	}
	return value.AnyNumber
}

func modelPrint(w *walker, c *call) *value.Value {
	file, given := c.find(-1, "file")
	if !given {
		return nil
	}
	length := 0.0
	for _, a := range c.args {
		length += a.value.TextOnly().Bytes() + 1
	}
	if taint := c.derived(); taint.Notable() {
		w.mixInto(file.node, taint)
	}
	w.writeTo(c, file.value, value.SizedText(value.Text, length))
	return nil
}

func modelMemoryMap(w *walker, c *call) *value.Value {
	if mode, _ := c.arg(2, "mode").ExactText(); !strings.HasPrefix(mode, "w") {
		return touching(accessRead)(w, c)
	}
	for shape := range c.arg(4, "shape").Options {
		size := value.NewArray(extents(shape), itemSize(c.arg(1, "dtype"), 1)).Size
		w.charge(cost{resource: sparse, at: c.at, name: c.name, amount: size, fixed: true})
	}
	return touching(accessWrite)(w, c)
}

func (w *walker) chargeWrite(c *call, path *value.Value, write cost) {
	write.resource, write.at, write.name = written, c.at, c.name
	switch {
	case path.IsText() && strings.HasPrefix(path.Text, "/tmp/"):
		write.resource = writtenTmp
	case path.IsText() && strings.HasPrefix(path.Text, "/dev/") && !strings.HasPrefix(path.Text, "/dev/shm/"):
		return
	}
	w.charge(write)
}

// extending models a function that can make a file as long as one of its arguments.
func extending(position int) func(*walker, *call) *value.Value {
	return func(w *walker, c *call) *value.Value {
		if c.name == "os.truncate" {
			w.accessFile(c, c.first(), accessWrite)
		}
		size, _ := c.arg(position, "length").Amount()
		if size == 0 {
			w.released |= 1<<written | 1<<writtenTmp
		}
		if isFile(c.receiver) && c.receiver.Taint&value.Loaded != 0 {
			return nil // seeking in a file that is only read
		}
		w.curious = true
		w.charge(cost{resource: sparse, at: c.at, name: c.name, amount: size, fixed: true})
		return nil
	}
}

// removedFolder is the path of a folder that removes itself with all that it holds.
var removedFolder = value.Pattern(value.Text, "/tmp/"+value.Hole)

func modelTemporary(w *walker, c *call) *value.Value {
	path := value.Pattern(value.Text, "/tmp/"+value.Hole)
	if c.name == "tempfile.TemporaryDirectory" {
		return removedFolder
	}
	isSwept := c.arg(-1, "dir") == removedFolder
	deletes, known := c.argOr(-1, "delete", value.True).Truth()
	if strings.HasPrefix(c.name, "tempfile.mk") || known && !deletes {
		if !isSwept {
			w.charge(cost{resource: tempFiles, at: c.at, name: c.name, amount: 1})
		}
		w.charge(cost{resource: files, at: c.at, name: c.name, amount: 1})
		deletes = false
	}
	switch c.name {
	case "tempfile.mkdtemp":
		return path
	case "tempfile.mkstemp":
		w.charge(cost{resource: descriptors, at: c.at, name: c.name, amount: 1})
		file := w.newFile(path, false)
		file.Text = rawFile
		return value.NewList([]*value.Value{file, path}, value.Frozen)
	}
	return w.newFile(path, deletes)
}
