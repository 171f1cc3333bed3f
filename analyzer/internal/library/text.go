package library

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/gate/gate/analyzer/facts"
	"github.com/gate/gate/analyzer/internal/backtrack"
	"github.com/gate/gate/analyzer/internal/cost"
	"github.com/gate/gate/analyzer/internal/report"
	"github.com/gate/gate/analyzer/internal/value"
)

// addText models the functions that make text and numbers.
func (l Models) addText() {
	l.def("builtins", "str", modelStr)
	l.def("builtins", "repr ascii format hex oct bin", returning(value.AnyText))
	l.Add("builtins", "input", Model{Ways: cost.Fallible | cost.UnknownCall, Call: func(c *Call) *value.Value {
		return value.AnyText.Tainted(c.Interp.Lookup(c.Name).Taints())
	}})
	l.def("builtins", "chr", func(c *Call) *value.Value { return value.Chr(c.First()) })
	l.def("builtins", "ord", func(c *Call) *value.Value { return c.First().Map(value.Ord) })
	l.def("builtins", "bytes bytearray", modelBytes)
	l.Add("builtins", "int", Model{Call: modelInt, Ways: cost.Fallible})
	l.Add("builtins", "float", Model{Call: modelFloat, Ways: cost.Fallible})
	l.def("builtins", "divmod complex", returning(nil))
	l.def("builtins", "abs", rounding(math.Abs))
	l.def("builtins", "round", rounding(math.RoundToEven))
	l.def("math", "ceil", rounding(math.Ceil))
	l.def("math", "floor", rounding(math.Floor))
	l.def("math", "pow", func(c *Call) *value.Value { return c.Calc.Binary(ast.Pow, c.First(), c.Arg(1, "")).Map(roughly) })
	l.def("builtins", "pow", modelPow)
	l.Add("sys", "maxsize", Model{Number: math.MaxInt64})
	l.def("math", "factorial", modelFactorial)
	l.def("random", "random randint randrange uniform gauss getrandbits", returning(value.AnyNumber))
	for _, module := range []string{"math", "random", "time", "logging", "hashlib", "os.path", "sys.stdout", "sys.stderr"} {
		l[module] = &Model{Calm: true}
	}
	l.def("os", "urandom getrandom", modelRandomBytes)
	l.def("random", "randbytes", modelRandomBytes)
	l.def("secrets", "token_bytes", modelRandomBytes)
	l.def("shlex", "quote join", func(c *Call) *value.Value {
		return value.Pattern(value.Text, value.Hole).Tainted(c.Taint())
	})
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	l.Add("string", "ascii_lowercase", Model{Constant: lower})
	l.Add("string", "ascii_uppercase", Model{Constant: upper})
	l.Add("string", "ascii_letters", Model{Constant: lower + upper})
	l.Add("string", "digits", Model{Constant: digits})
	l.def("textwrap", "dedent", modelDedent)
	l.addDecoders()
	l.Add("re", "compile findall finditer fullmatch match search split sub subn", Model{Call: modelPattern})
}

func (l Models) addDecoders() {
	decoder := func(format string) func(*Call) *value.Value {
		return func(c *Call) *value.Value {
			if len(c.Args) != 1 || len(c.Keywords) > 0 {
				return c.Derived()
			}
			return c.First().Map(func(v *value.Value) *value.Value { return c.Calc.Decode(format, v) }).Tainted(c.Taint())
		}
	}
	l.def("base64", "b64decode standard_b64decode decodebytes", decoder("base64"))
	l.def("base64", "urlsafe_b64decode", decoder("base64url"))
	l.def("base64", "b32decode", decoder("base32"))
	l.def("base64", "b16decode", decoder("hex"))
	l.def("binascii", "a2b_base64", decoder("base64"))
	l.def("binascii", "a2b_hex unhexlify", decoder("hex"))
	l.def("builtins", "bytes.fromhex", decoder("hex"))
	l.def("builtins", "bytearray.fromhex", func(c *Call) *value.Value {
		if !c.Chained {
			return c.Derived()
		}
		return decoder("hex")(c)
	})
	l.def("urllib.parse", "unquote", decoder("percent"))
	l.def("zlib", "decompress", decoder("zlib"))
	l.def("gzip", "decompress", decoder("gzip"))
	l.def("codecs", "decode encode", func(c *Call) *value.Value {
		encoding := c.ArgOr(1, "encoding", value.NewText(value.Text, "utf-8"))
		return c.Calc.Transcode(c.Arg(0, "obj"), encoding, c.Name == "codecs.encode").Tainted(c.Taint())
	})
}

func modelStr(c *Call) *value.Value {
	if encoding, given := c.Find(1, "encoding"); given {
		return c.Calc.Transcode(c.First(), encoding.Value, false).Tainted(c.Taint())
	}
	return value.Str(c.Arg(0, "object"))
}

func modelBytes(c *Call) *value.Value {
	from := c.First()
	var made *value.Value
	if size, isSize := from.Amount(); isSize {
		made = value.SizedText(value.Bytes, size)
		c.allocate(size)
	} else if from.Is(value.Text) {
		made = c.Calc.Transcode(from, c.Arg(1, "encoding"), true)
	} else {
		made = c.Calc.BytesOf(from)
	}
	c.Cost.NeedsValues = true
	if c.Name == "builtins.bytearray" && made.Has(value.Exact) && !c.Chained {
		made = value.SizedText(value.Bytes, made.Num) // it can be changed in place
	}
	return made.Tainted(c.Taint())
}

func modelRandomBytes(c *Call) *value.Value {
	size := amountOf(c.First())
	c.Cost.NeedsValues = true
	c.allocate(size)
	return value.SizedText(value.Bytes, size)
}

func modelInt(c *Call) *value.Value {
	base, known := c.ArgOr(1, "base", value.NewInt(10)).Int()
	return c.First().Map(func(v *value.Value) *value.Value {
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
	}).Tainted(c.Taint())
}

// roughly keeps a number as a size, though not as text.
func roughly(v *value.Value) *value.Value {
	if !v.Is(value.Number) {
		return value.AnyNumber.Tainted(v.Taints())
	}
	return &value.Value{Kind: value.Number, Flags: value.Float, Num: v.Num, Taint: v.Taint}
}

func modelFloat(c *Call) *value.Value {
	if text, known := c.First().ExactText(); known {
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(n, 0) {
			return roughly(c.Calc.Float(n))
		}
	}
	return c.First().Map(roughly)
}

func rounding(round func(float64) float64) func(*Call) *value.Value {
	return func(c *Call) *value.Value {
		n := c.First()
		if !n.Is(value.Number) || len(c.Args) > 1 {
			return c.Derived()
		}
		return &value.Value{Kind: value.Number, Num: round(n.Num), Taint: n.Taint}
	}
}

func modelPow(c *Call) *value.Value {
	if _, reduced := c.Find(2, "mod"); reduced {
		return value.AnyNumber
	}
	power := c.Calc.Binary(ast.Pow, c.Arg(0, "base"), c.Arg(1, "exp"))
	c.allocate(power.Bytes())
	return power
}

func logFactorial(n float64) float64 {
	logarithm, _ := math.Lgamma(n + 1)
	return logarithm
}

func modelFactorial(c *Call) *value.Value {
	n, known := c.First().Amount()
	if !known || n < 0 {
		return value.AnyNumber
	}
	result := value.HugeInt(logFactorial(n)/math.Ln2, false)
	c.allocate(result.Size)
	return result
}

// modelDedent handles margins of spaces, which is how code is indented inside a string.
func modelDedent(c *Call) *value.Value {
	text, known := c.First().ExactText()
	if !known && c.First().IsText() {
		return c.First() // its known parts differ only in their margins
	}
	if !known || strings.ContainsAny(text, "\t\r\v\f") || !c.Calc.Spend(len(text)) {
		return c.Derived()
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
	return value.NewText(value.Text, strings.Join(lines, "\n")).Tainted(c.Taint())
}

func modelPattern(c *Call) *value.Value {
	verbose := false
	for a := range c.All {
		verbose = verbose || a.Value.IsNamed("re.VERBOSE") || a.Value.IsNamed("re.X")
		if a.Value.Is(value.Function) {
			c.Interp.HandOver(a.Value)
		}
	}
	for option := range c.Arg(0, "pattern").Options {
		pattern, known := option.ExactText()
		if !known || !c.Calc.Spend(len(pattern)) {
			c.Cost.NeedsValues = true
			continue
		}
		kind := "ordinary"
		if backtrack.IsExponential(pattern, verbose, c.Calc.Spend) {
			kind = "exponential"
		}
		if place, ok := c.Report.Admit("patterns", kind, c.At, pattern); ok {
			report.Add(&c.Report.Facts.Patterns, kind, facts.Pattern{At: place, Pattern: report.Shown(pattern)})
		}
	}
	return c.Derived()
}
