package resolve

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-python/gpython/py"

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
func (l library) addArrays() {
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
	l.def("numpy.random", "default_rng RandomState", func(w *walker, _ *call) *value.Value {
		return w.named("numpy.random", false).value()
	})
	for _, module := range []string{"numpy", "torch"} {
		l.def(module, "arange", modelArange)
		l.def(module, "eye identity", modelEye)
		l.def(module, "array asarray tensor", modelFromSequence)
		l.def(module, "outer meshgrid", modelOuter)
		l.def(module, "tile repeat", modelTile)
		l.def(module, "dot matmul mm", func(w *walker, c *call) *value.Value {
			return w.matrixProduct(c.at, c.name, c.first(), c.arg(1, ""))
		})
	}
	for _, module := range []string{"numpy.linalg", "scipy.linalg", "torch.linalg"} {
		l.def(module, "cholesky det inv qr solve", cubic(2))
		l.def(module, "eig eigh eigvals pinv svd", cubic(10))
	}
	l.def("numpy", "kron", func(w *walker, c *call) *value.Value {
		w.allocate(c.at, c.name, c.first().Bytes()*c.arg(1, "").Bytes()/8)
		return c.derived()
	})
	l.def("torch.nn", "Embedding Linear", func(w *walker, c *call) *value.Value {
		w.newArray(c, []*value.Value{c.first(), c.arg(1, "")}, 4)
		return c.derived()
	})
	l.def("numpy", "unique", func(_ *walker, c *call) *value.Value { return c.derived().Untainted(value.Loaded) })
	l.def("pandas", "DataFrame Series", modelFrame)
	l.def("scipy.spatial", "distance.cdist distance.pdist distance_matrix", modelPairwise)
	l.def("sklearn.metrics", "pairwise_distances pairwise.pairwise_distances pairwise.cosine_similarity "+
		"pairwise.euclidean_distances pairwise.linear_kernel pairwise.rbf_kernel", modelPairwise)
}

func (m arrayMaker) make(w *walker, c *call) *value.Value {
	shape, given := c.find(m.shape, m.keyword)
	if m.shape == spreadShape && !given {
		shape.value, given = value.NewList(c.positional(), value.Frozen), len(c.args) > 0
		if len(c.args) == 1 {
			shape.value = c.first()
		}
	}
	if device, _ := c.arg(-1, "device").ExactText(); !given || device == "meta" {
		return c.derived()
	}
	return shape.value.Map(func(option *value.Value) *value.Value {
		return w.newArray(c, extents(option), itemSize(c.arg(m.dtype, "dtype"), m.item))
	})
}

func extents(shape *value.Value) []*value.Value {
	if shape.Is(value.List) && shape.Has(value.Exact) && len(shape.Items) <= 64 {
		return shape.Items
	}
	return []*value.Value{shape}
}

func (w *walker) newArray(c *call, shape []*value.Value, item float64) *value.Value {
	array := value.NewArray(shape, item)
	w.curious = true
	w.allocate(c.at, c.name, array.Size)
	if array.IsSquare() {
		w.reportSquare(c.at, c.name)
	}
	return array.Tainted(c.taint() &^ value.Loaded)
}

// withNewAxes returns array[:, None] and the like, or nil for any other subscript.
func withNewAxes(array *value.Value, index syntax.Expr) *value.Value {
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
		name = symbolOf(dtype).attr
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

func modelArange(w *walker, c *call) *value.Value {
	numbers := modelRange(w, c)
	return w.newArray(c, []*value.Value{extentOf(numbers)}, itemSize(c.arg(3, "dtype"), 8))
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

func modelEye(w *walker, c *call) *value.Value {
	side, item := c.arg(0, "N"), 8.0
	if c.name == "torch.eye" {
		item = 4
	}
	if c.name == "numpy.identity" {
		return w.newArray(c, []*value.Value{side, side}, itemSize(c.arg(1, "dtype"), item))
	}
	return w.newArray(c, []*value.Value{side, c.argOr(1, "M", side)}, itemSize(c.arg(3, "dtype"), item))
}

func modelFromSequence(w *walker, c *call) *value.Value {
	from := c.first()
	if !from.Is(value.List) {
		return c.derived()
	}
	var shape []*value.Value
	for level := from; level.Is(value.List) && len(shape) < 4; level = level.Element() {
		if len(shape) == 0 {
			shape = append(shape, extentOf(level))
		} else {
			shape = append(shape, value.NewInt(tripsOver(level)))
		}
	}
	return w.newArray(c, shape, itemSize(c.arg(1, "dtype"), 8)).Tainted(c.taint())
}

func modelOuter(w *walker, c *call) *value.Value {
	var shape []*value.Value
	for _, side := range c.positional() {
		shape = append(shape, extentOf(side))
	}
	if _, isSparse := c.find(-1, "sparse"); !isSparse {
		w.newArray(c, shape, 8)
	}
	return c.derived()
}

func modelTile(w *walker, c *call) *value.Value {
	block, times := c.first(), c.argOr(1, "reps", c.arg(-1, "repeats"))
	size := block.Bytes()
	if block.Is(value.Number) {
		size = 8
	}
	if c.name == "numpy.tile" || times.Is(value.Number) {
		w.allocate(c.at, c.name, value.NewArray(extents(times), size).Size)
	}
	return c.derived()
}

// modelFrame sizes a frame from its data, or else from its index and columns.
func modelFrame(w *walker, c *call) *value.Value {
	data := c.arg(0, "data")
	rows, columns := extentOf(c.arg(1, "index")), value.True
	if names, given := c.find(2, "columns"); given {
		columns = value.NewInt(tripsOver(names.value))
	}
	switch {
	case data.Is(value.Array):
		return data
	case data.Is(value.Dict) && data.Has(value.Exact):
		rows, columns = extentOf(data.AnyValue()), value.NewInt(float64(len(data.Items)/2))
	case data.Is(value.List):
		rows = extentOf(data)
	case rows == nil:
		return c.derived()
	}
	return w.newArray(c, []*value.Value{rows, columns}, 8).Tainted(c.taint())
}

func modelPairwise(w *walker, c *call) *value.Value {
	rows := extentOf(c.first())
	columns := rows
	if len(c.args) > 1 && !c.args[1].value.IsText() {
		columns = extentOf(c.args[1].value)
		if name, ok := c.args[0].node.(*syntax.Name); columns.Is(value.Length) && (!ok || !isVariable(c.args[1].node, name)) {
			columns = nil // of two different sets, one is usually small
		}
	}
	w.newArray(c, []*value.Value{rows, columns}, 8)
	return c.derived()
}

func (w *walker) matrixProduct(at site, name string, a, b *value.Value) *value.Value {
	if a.Is(value.Union) || b.Is(value.Union) {
		return w.Cross(a, b, func(x, y *value.Value) *value.Value { return w.matrixProduct(at, name, x, y) })
	}
	if !a.Is(value.Array) || !b.Is(value.Array) || len(a.Items) != 2 || len(b.Items) != 2 {
		w.curious = true
		return value.Derived(a, b)
	}
	product := value.NewArray([]*value.Value{a.Items[0], b.Items[1]}, a.Num)
	inner, _ := a.Items[1].Amount()
	w.charge(cost{resource: operations, at: at, name: name, amount: 2 * inner * product.Size / a.Num})
	if product.Size > 1.5*max(a.Size, b.Size) {
		w.allocate(at, name, product.Size)
	}
	return product
}

// cubic models a factorisation that takes about factor × n³ operations.
func cubic(factor float64) func(*walker, *call) *value.Value {
	return func(w *walker, c *call) *value.Value {
		if matrix := c.first(); matrix.Is(value.Array) && len(matrix.Items) == 2 {
			rows, _ := matrix.Items[0].Amount()
			columns, _ := matrix.Items[1].Amount()
			w.charge(cost{resource: operations, at: c.at, name: c.name, amount: factor * rows * columns * math.Min(rows, columns)})
		}
		w.ways |= fallible
		return c.derived()
	}
}

func attributeOfArray(array *value.Value, attr string) *value.Value {
	switch attr {
	case "shape":
		return value.NewList(array.Items, value.Frozen)
	case "T":
		shape := slices.Clone(array.Items)
		slices.Reverse(shape)
		return value.NewArray(shape, array.Num).Tainted(array.Taint)
	case "astype", "dot", "matmul", "repeat", "tobytes", "tofile":
		return method(array, attr)
	}
	return value.Derived(array)
}

func (w *walker) callArrayMethod(array *value.Value, c *call) *value.Value {
	switch c.method {
	case "astype":
		return value.NewArray(array.Items, itemSize(c.arg(0, "dtype"), array.Num)).Tainted(array.Taint)
	case "repeat":
		w.allocate(c.at, c.method, value.NewArray(c.positional(), array.Size).Size)
		return value.Derived(array)
	case "tobytes":
		return value.SizedText(value.Bytes, array.Size).Tainted(array.Taint)
	case "tofile":
		w.writeWhole(c, c.pathArgument(0, "fid"), array.Size)
		return nil
	}
	return w.matrixProduct(c.at, c.method, array, c.first())
}
