package resolve

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/backtrack"
	"github.com/gate/gate/analyzer/internal/value"
)

// addText models the functions that make text and numbers.
func (l library) addText() {
	l.def("builtins", "str", modelStr)
	l.def("builtins", "repr ascii format hex oct bin", returning(value.AnyText))
	l.def("builtins", "chr", func(_ *walker, c *call) *value.Value { return value.Chr(c.first()) })
	l.def("builtins", "ord", func(_ *walker, c *call) *value.Value { return c.first().Map(value.Ord) })
	l.def("builtins", "bytes bytearray", modelBytes)
	l.add("builtins", "int", model{call: modelInt, ways: fallible})
	l.add("builtins", "float", model{call: modelFloat, ways: fallible})
	l.def("builtins", "divmod complex", returning(nil))
	l.def("builtins", "abs", rounding(math.Abs))
	l.def("builtins", "round", rounding(math.RoundToEven))
	l.def("math", "ceil", rounding(math.Ceil))
	l.def("math", "floor", rounding(math.Floor))
	l.def("math", "pow", func(w *walker, c *call) *value.Value { return w.Binary(ast.Pow, c.first(), c.arg(1, "")).Map(roughly) })
	l.def("builtins", "pow", modelPow)
	l.add("sys", "maxsize", model{number: math.MaxInt64})
	l.def("math", "factorial", modelFactorial)
	l.def("random", "random randint randrange uniform gauss getrandbits", returning(value.AnyNumber))
	for _, module := range []string{"math", "random", "time", "logging", "hashlib", "os.path", "sys.stdout", "sys.stderr"} {
		l[module] = &model{calm: true}
	}
	l.def("os", "urandom getrandom", modelRandomBytes)
	l.def("random", "randbytes", modelRandomBytes)
	l.def("secrets", "token_bytes", modelRandomBytes)
	l.def("shlex", "quote join", func(_ *walker, c *call) *value.Value {
		return value.Pattern(value.Text, value.Hole).Tainted(c.taint())
	})
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	l.add("string", "ascii_lowercase", model{constant: lower})
	l.add("string", "ascii_uppercase", model{constant: upper})
	l.add("string", "ascii_letters", model{constant: lower + upper})
	l.add("string", "digits", model{constant: digits})
	l.def("textwrap", "dedent", modelDedent)
	l.addDecoders()
	l.add("re", "compile findall finditer fullmatch match search split sub subn", model{call: modelPattern})
}

func (l library) addDecoders() {
	decoder := func(format string) func(*walker, *call) *value.Value {
		return func(w *walker, c *call) *value.Value {
			if len(c.args) != 1 || len(c.keywords) > 0 {
				return c.derived()
			}
			return c.first().Map(func(v *value.Value) *value.Value { return w.Decode(format, v) }).Tainted(c.taint())
		}
	}
	l.def("base64", "b64decode standard_b64decode decodebytes", decoder("base64"))
	l.def("base64", "urlsafe_b64decode", decoder("base64url"))
	l.def("base64", "b32decode", decoder("base32"))
	l.def("base64", "b16decode", decoder("hex"))
	l.def("binascii", "a2b_base64", decoder("base64"))
	l.def("binascii", "a2b_hex unhexlify", decoder("hex"))
	l.def("builtins", "bytes.fromhex", decoder("hex"))
	l.def("builtins", "bytearray.fromhex", func(w *walker, c *call) *value.Value {
		if !c.chained {
			return c.derived()
		}
		return decoder("hex")(w, c)
	})
	l.def("urllib.parse", "unquote", decoder("percent"))
	l.def("zlib", "decompress", decoder("zlib"))
	l.def("gzip", "decompress", decoder("gzip"))
	l.def("codecs", "decode encode", func(w *walker, c *call) *value.Value {
		encoding := c.argOr(1, "encoding", value.NewText(value.Text, "utf-8"))
		return w.Transcode(c.arg(0, "obj"), encoding, c.name == "codecs.encode").Tainted(c.taint())
	})
}

func modelStr(w *walker, c *call) *value.Value {
	if encoding, given := c.find(1, "encoding"); given {
		return w.Transcode(c.first(), encoding.value, false).Tainted(c.taint())
	}
	return value.Str(c.arg(0, "object"))
}

func modelBytes(w *walker, c *call) *value.Value {
	from := c.first()
	var made *value.Value
	if size, isSize := from.Amount(); isSize {
		made = value.SizedText(value.Bytes, size)
		w.allocate(c.at, c.name, size)
	} else if from.Is(value.Text) {
		made = w.Transcode(from, c.arg(1, "encoding"), true)
	} else {
		made = w.BytesOf(from)
	}
	w.curious = true
	if c.name == "builtins.bytearray" && made.Has(value.Exact) && !c.chained {
		made = value.SizedText(value.Bytes, made.Num) // it can be changed in place
	}
	return made.Tainted(c.taint())
}

func modelRandomBytes(w *walker, c *call) *value.Value {
	size := amountOf(c.first())
	w.curious = true
	w.allocate(c.at, c.name, size)
	return value.SizedText(value.Bytes, size)
}

func modelInt(_ *walker, c *call) *value.Value {
	base, known := c.argOr(1, "base", value.NewInt(10)).Int()
	return c.first().Map(func(v *value.Value) *value.Value {
		if v.Is(value.Length) || v.Is(value.Number) && !v.Has(value.Exact) {
			return v
		}
		if v.Is(value.Number) {
			return value.NewInt(math.Trunc(v.Num))
		}
		if text, ok := v.ExactText(); ok && known && base > 1 {
			if n, err := strconv.ParseInt(text, base, 64); err == nil {
				return value.NewInt(float64(n))
			}
		}
		return value.AnyNumber
	}).Tainted(c.taint())
}

// roughly keeps a number as a size, though not as text.
func roughly(v *value.Value) *value.Value {
	if !v.Is(value.Number) {
		return value.AnyNumber.Tainted(v.Taints())
	}
	return &value.Value{Kind: value.Number, Flags: value.Float, Num: v.Num, Taint: v.Taint}
}

func modelFloat(_ *walker, c *call) *value.Value {
	if text, known := c.first().ExactText(); known {
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(n, 0) {
			return roughly(value.NewFloat(n))
		}
	}
	return c.first().Map(roughly)
}

func rounding(round func(float64) float64) func(*walker, *call) *value.Value {
	return func(_ *walker, c *call) *value.Value {
		n := c.first()
		if !n.Is(value.Number) || len(c.args) > 1 {
			return c.derived()
		}
		return &value.Value{Kind: value.Number, Num: round(n.Num), Taint: n.Taint}
	}
}

func modelPow(w *walker, c *call) *value.Value {
	if _, reduced := c.find(2, "mod"); reduced {
		return value.AnyNumber
	}
	power := w.Binary(ast.Pow, c.arg(0, "base"), c.arg(1, "exp"))
	w.allocate(c.at, c.name, power.Bytes())
	return power
}

func logFactorial(n float64) float64 {
	logarithm, _ := math.Lgamma(n + 1)
	return logarithm
}

func modelFactorial(w *walker, c *call) *value.Value {
	n, known := c.first().Amount()
	if !known || n < 0 {
		return value.AnyNumber
	}
	result := value.HugeInt(logFactorial(n)/math.Ln2, false)
	w.allocate(c.at, c.name, result.Size)
	return result
}

// modelDedent handles margins of spaces, which is how code is indented inside a string.
func modelDedent(w *walker, c *call) *value.Value {
	text, known := c.first().ExactText()
	if !known || strings.ContainsAny(text, "\t\r\v\f") || !w.Spend(len(text)) {
		return c.derived()
	}
	lines, margin := strings.Split(text, "\n"), len(text)
	for i, line := range lines {
		if content := strings.TrimLeft(line, " "); content == "" {
			lines[i] = ""
		} else {
			margin = min(margin, len(line)-len(content))
		}
	}
	for i, line := range lines {
		lines[i] = line[min(margin, len(line)):]
	}
	return value.NewText(value.Text, strings.Join(lines, "\n")).Tainted(c.taint())
}

func modelPattern(w *walker, c *call) *value.Value {
	verbose := false
	for a := range c.all {
		verbose = verbose || isNamed(a.value, "re.VERBOSE") || isNamed(a.value, "re.X")
		if a.value.Is(value.Function) {
			w.handOver(c, a.value)
		}
	}
	for option := range c.arg(0, "pattern").Options {
		pattern, known := option.ExactText()
		if !known || !w.Spend(len(pattern)) {
			w.curious = true
			continue
		}
		kind := "ordinary"
		if backtrack.IsExponential(pattern, verbose, w.Spend) {
			kind = "exponential"
		}
		if place, ok := w.admit("patterns", kind, c.at, pattern); ok {
			add(&w.facts.Patterns, kind, facts.Pattern{At: place, Pattern: shown(pattern)})
		}
	}
	return c.derived()
}
