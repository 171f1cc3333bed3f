package library

import (
	"strings"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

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
	mode, known := c.pathArgument(1, "mode").Value.ExactText()
	return open(c, c.pathArgument(0, "file"), known && strings.ContainsAny(mode, "wax+"), strings.Contains(mode, "w"))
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
	return c.Interp.Make(c.Name).Tainted(c.Interp.AccessFile(c.pathArgument(0, "file").Value, access))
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
