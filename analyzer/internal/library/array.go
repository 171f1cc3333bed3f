package library

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-python/gpython/py"

	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/syntax"
	"github.com/gate/gate/analyzer/internal/value"
)

// Where a constructor takes its shape and its dtype.
type arrayMaker struct {
	shape   int // position; spreadShape takes every positional argument as one extent
	keyword string
	dtype   int
	item    float64 // bytes of an element by default
}

const spreadShape = -2

// addArrays models the sizes of numpy, pandas and torch arrays.
func (l Models) addArrays() {
	maker := func(module, members string, m arrayMaker) { l.def(module, members, m.make) }
	maker("numpy", "empty ndarray ones zeros", arrayMaker{0, "shape", 1, 8})
	maker("numpy", "indices", arrayMaker{0, "dimensions", 1, 16})
	maker("numpy", "full", arrayMaker{0, "shape", 2, 8})
	maker("numpy", "linspace logspace", arrayMaker{2, "num", -1, 8})
	maker("numpy.random", "rand randn", arrayMaker{spreadShape, "", -1, 8})
	maker("numpy.random", "random random_sample ranf sample standard_normal permutation", arrayMaker{0, "size", 1, 8})
	maker("numpy.random", "choice exponential poisson", arrayMaker{1, "size", -1, 8})
	maker("numpy.random", "beta binomial gamma integers lognormal normal randint uniform", arrayMaker{2, "size", 3, 8})
	maker("torch", "empty ones rand randn zeros FloatTensor Tensor", arrayMaker{spreadShape, "size", -1, 4})
	maker("torch", "full", arrayMaker{0, "size", -1, 4})
	maker("torch", "randint", arrayMaker{2, "size", -1, 8})
	maker("tensorflow", "ones zeros random.normal random.uniform", arrayMaker{0, "shape", -1, 4})
	maker("pandas", "date_range", arrayMaker{2, "periods", -1, 8})
	maker("PIL.Image", "new", arrayMaker{1, "size", -1, 4})
	l.def("numpy.random", "default_rng RandomState", standsFor("numpy.random"))
	for _, module := range []string{"numpy", "torch"} {
		l.def(module, "arange", modelArange)
		l.def(module, "eye identity", modelEye)
		l.def(module, "array asarray tensor", modelFromSequence)
		l.def(module, "outer meshgrid", modelOuter)
		l.def(module, "tile repeat", modelTile)
		l.def(module, "dot matmul mm", func(c *Call) *value.Value {
			return c.Cost.MatrixProduct(c.Calc, c.At, c.Name, c.First(), c.Arg(1, ""))
		})
	}
	for _, module := range []string{"numpy.linalg", "scipy.linalg", "torch.linalg"} {
		l.def(module, "cholesky det inv qr solve", cubic(2))
		l.def(module, "eig eigh eigvals pinv svd", cubic(10))
	}
	l.def("numpy", "kron", func(c *Call) *value.Value {
		c.allocate(c.First().Bytes() * c.Arg(1, "").Bytes() / 8)
		return c.Derived()
	})
	l.def("torch.nn", "Embedding Linear", func(c *Call) *value.Value {
		newArray(c, []*value.Value{c.First(), c.Arg(1, "")}, 4)
		return c.Derived()
	})
	l.def("numpy", "unique", func(c *Call) *value.Value { return c.Derived().Untainted(value.Loaded) })
	l.def("pandas", "DataFrame Series", modelFrame)
	l.def("scipy.spatial", "distance.cdist distance.pdist distance_matrix", modelPairwise)
	l.def("sklearn.metrics", "pairwise_distances pairwise.pairwise_distances pairwise.cosine_similarity "+
		"pairwise.euclidean_distances pairwise.linear_kernel pairwise.rbf_kernel", modelPairwise)
}

func (m arrayMaker) make(c *Call) *value.Value {
	shape, given := c.Find(m.shape, m.keyword)
	if m.shape == spreadShape && !given {
		shape.Value, given = value.NewList(c.Positional(), value.Frozen), len(c.Args) > 0
		if len(c.Args) == 1 {
			shape.Value = c.First()
		}
	}
	if device, _ := c.Arg(-1, "device").ExactText(); !given || device == "meta" {
		return c.Derived()
	}
	return shape.Value.Map(func(option *value.Value) *value.Value {
		return newArray(c, extents(option), itemSize(c.Arg(m.dtype, "dtype"), m.item))
	})
}

func extents(shape *value.Value) []*value.Value {
	if shape.Is(value.List) && shape.Has(value.Exact) && len(shape.Items) <= 64 {
		return shape.Items
	}
	return []*value.Value{shape}
}

func newArray(c *Call, shape []*value.Value, item float64) *value.Value {
	array := value.NewArray(shape, item)
	c.Cost.NeedsValues = true
	c.allocate(array.Size)
	if array.IsSquare() {
		c.Report.Square(c.At, c.Name)
	}
	return array.Tainted(c.Taint() &^ value.Loaded)
}

// WithNewAxes returns array[:, None] and the like, or nil for any other subscript.
func WithNewAxes(array *value.Value, index syntax.Expr) *value.Value {
	axes, isTuple := index.(*syntax.Tuple)
	if !isTuple || !array.Is(value.Array) && array.Taints()&value.Loaded == 0 {
		return nil
	}
	remaining, item := []*value.Value{value.AnyRows}, 8.0
	if array.Is(value.Array) {
		remaining, item = array.Items, array.Num
	}
	var shape []*value.Value
	for _, axis := range axes.Elts {
		whole, isSlice := axis.(*syntax.Slice)
		switch {
		case isNewAxis(axis):
			shape = append(shape, value.True)
		case !isSlice || whole.Lower != nil || whole.Upper != nil || whole.Step != nil:
			return nil
		case len(remaining) > 0:
			shape, remaining = append(shape, remaining[0]), remaining[1:]
		default:
			shape = append(shape, nil)
		}
	}
	return value.NewArray(append(shape, remaining...), item).Tainted(array.Taint)
}

func isNewAxis(e syntax.Expr) bool {
	constant, isConstant := e.(*syntax.NameConstant)
	attribute, isAttribute := e.(*syntax.Attribute)
	return isConstant && constant.Value == py.None || isAttribute && attribute.Attr == "newaxis"
}

// itemSize returns the bytes of one element of a dtype, given by type or by name.
func itemSize(dtype *value.Value, absent float64) float64 {
	name, _ := dtype.ExactText()
	if dtype.Is(value.Name) {
		name = dtype.Name()[strings.LastIndexByte(dtype.Name(), '.')+1:]
	}
	name = strings.TrimLeft(name, "<>=|")
	family := strings.TrimRight(name, "0123456789")
	if width, err := strconv.ParseFloat(name[len(family):], 64); err == nil {
		if len(family) == 1 {
			return width // "f4" counts bytes
		}
		return width / 8
	}
	switch name {
	case "?", "B", "b", "bool", "bool_", "byte", "ubyte":
		return 1
	case "half", "short":
		return 2
	case "f", "intc", "single":
		return 4
	case "double", "long":
		return 8
	case "complex":
		return 16
	}
	return absent
}

func modelArange(c *Call) *value.Value {
	numbers := modelRange(c)
	return newArray(c, []*value.Value{extentOf(numbers)}, itemSize(c.Arg(3, "dtype"), 8))
}

// extentOf returns the length of a sequence as the extent of an array.
func extentOf(v *value.Value) *value.Value {
	if length, known := v.Len(); known {
		return value.NewInt(length)
	}
	if v.Rows() != nil || v.Taints()&value.Loaded != 0 || v.Is(value.Array) && len(v.Items) > 0 && v.Items[0].Is(value.Length) {
		return value.AnyRows
	}
	return nil
}

func modelEye(c *Call) *value.Value {
	side, item := c.Arg(0, "N"), 8.0
	if c.Name == "torch.eye" {
		item = 4
	}
	if c.Name == "numpy.identity" {
		return newArray(c, []*value.Value{side, side}, itemSize(c.Arg(1, "dtype"), item))
	}
	return newArray(c, []*value.Value{side, c.ArgOr(1, "M", side)}, itemSize(c.Arg(3, "dtype"), item))
}

func modelFromSequence(c *Call) *value.Value {
	from := c.First()
	if !from.Is(value.List) {
		return c.Derived()
	}
	var shape []*value.Value
	for level := from; level.Is(value.List) && len(shape) < 4; level = level.Element() {
		if len(shape) == 0 {
			shape = append(shape, extentOf(level))
		} else {
			shape = append(shape, value.NewInt(level.Trips()))
		}
	}
	return newArray(c, shape, itemSize(c.Arg(1, "dtype"), 8)).Tainted(c.Taint())
}

func modelOuter(c *Call) *value.Value {
	var shape []*value.Value
	for _, side := range c.Positional() {
		shape = append(shape, extentOf(side))
	}
	if _, isSparse := c.Find(-1, "sparse"); !isSparse {
		newArray(c, shape, 8)
	}
	return c.Derived()
}

func modelTile(c *Call) *value.Value {
	block, times := c.First(), c.ArgOr(1, "reps", c.Arg(-1, "repeats"))
	size := block.Bytes()
	if block.Is(value.Number) {
		size = 8
	}
	if c.Name == "numpy.tile" || times.Is(value.Number) {
		c.allocate(value.NewArray(extents(times), size).Size)
	}
	return c.Derived()
}

// modelFrame sizes a frame from its data, or else from its index and columns.
func modelFrame(c *Call) *value.Value {
	data := c.Arg(0, "data")
	rows, columns := extentOf(c.Arg(1, "index")), value.True
	if names, given := c.Find(2, "columns"); given {
		columns = value.NewInt(names.Value.Trips())
	}
	switch {
	case data.Is(value.Array):
		return data
	case data.Is(value.Dict) && data.Has(value.Exact):
		rows, columns = extentOf(data.AnyValue()), value.NewInt(float64(len(data.Items)/2))
	case data.Is(value.List):
		rows = extentOf(data)
	case rows == nil:
		return c.Derived()
	}
	return newArray(c, []*value.Value{rows, columns}, 8).Tainted(c.Taint())
}

func modelPairwise(c *Call) *value.Value {
	rows := extentOf(c.First())
	columns := rows
	if len(c.Args) > 1 && !c.Args[1].Value.IsText() {
		columns = extentOf(c.Args[1].Value)
		if name, ok := c.Args[0].Node.(*syntax.Name); columns.Is(value.Length) && (!ok || !syntax.IsVariable(c.Args[1].Node, name)) {
			columns = nil // of two different sets, one is usually small
		}
	}
	newArray(c, []*value.Value{rows, columns}, 8)
	return c.Derived()
}

// cubic models a factorisation that takes about factor × n³ operations.
func cubic(factor float64) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		if matrix := c.First(); matrix.Is(value.Array) && len(matrix.Items) == 2 {
			rows, _ := matrix.Items[0].Amount()
			columns, _ := matrix.Items[1].Amount()
			c.charge(cost.Operations, factor*rows*columns*math.Min(rows, columns))
		}
		c.Cost.Ways |= cost.Fallible
		return c.Derived()
	}
}

// AttributeOfArray returns array.attr.
func AttributeOfArray(array *value.Value, attr string) *value.Value {
	switch attr {
	case "shape":
		return value.NewList(array.Items, value.Frozen)
	case "T":
		shape := slices.Clone(array.Items)
		slices.Reverse(shape)
		return value.NewArray(shape, array.Num).Tainted(array.Taint)
	case "astype", "dot", "matmul", "repeat", "tobytes", "tofile":
		return value.MethodOf(array, attr)
	}
	return value.Derived(array)
}

func callArrayMethod(c *Call, array *value.Value) *value.Value {
	switch c.Method {
	case "astype":
		return value.NewArray(array.Items, itemSize(c.Arg(0, "dtype"), array.Num)).Tainted(array.Taint)
	case "repeat":
		c.Cost.Allocate(c.At, c.Method, value.NewArray(c.Positional(), array.Size).Size)
		return value.Derived(array)
	case "tobytes":
		return value.SizedText(value.Bytes, array.Size).Tainted(array.Taint)
	case "tofile":
		writeWhole(c, c.pathArgument(0, "fid"), array.Size)
		return nil
	}
	return c.Cost.MatrixProduct(c.Calc, c.At, c.Method, array, c.First())
}
