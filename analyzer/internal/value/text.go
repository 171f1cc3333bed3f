package value

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gate/gate/analyzer/internal/source"
)

// NewText returns known text or bytes.
func NewText(kind Kind, text string) *Value { return (*Arena)(nil).Text(kind, text) }

// Text is NewText in an arena.
func (a *Arena) Text(kind Kind, text string) *Value {
	v, length := a.New(kind), len(text)
	if kind != Bytes {
		length = source.CountCharacters(text)
	}
	v.Flags, v.Text, v.Num, v.Size = Exact, text, float64(length), float64(len(text))
	return v
}

// SizedText returns text or bytes of which only the length is known; that may be NaN.
func SizedText(kind Kind, length float64) *Value {
	sized := &Value{Kind: kind, Text: Hole, Num: length}
	if length > 0 {
		sized.Size = length
	}
	return sized
}

// Pattern returns text that is known only as far as a path needs, such as "~".
func Pattern(kind Kind, pattern string) *Value {
	return &Value{Kind: kind, Flags: Quoted, Text: pattern, Num: math.NaN()}
}

// runes fails on lone surrogates, which Go would count differently from Python.
func runes(text string) ([]rune, bool) {
	return []rune(text), utf8.ValidString(text)
}

// IsPassed reports whether v may be text with a hole that a function's caller fills.
func (v *Value) IsPassed() bool {
	return v.Has(Passed) || v.Is(Union) && slices.ContainsFunc(v.Items, (*Value).IsPassed)
}

// Str returns str(v).
func Str(v *Value) *Value {
	switch {
	case v.Is(Union):
		return v.Map(Str)
	case v.Is(Text):
		return v
	case v.Is(Path):
		return v.As(Text)
	case v.Is(None):
		return NewText(Text, "None")
	case v.Is(Number) && v.Flags&(Exact|Float|Bool) == Exact:
		return NewText(Text, strconv.FormatFloat(v.Num, 'f', 0, 64)).Tainted(v.Taint)
	case v.IsNamed("sys.executable"):
		return Pattern(Text, "python")
	case v.Is(Number) || v.Is(Length) || v.Is(Clock):
		return Pattern(Text, Hole).Tainted(v.Taint)
	}
	return AnyText.Tainted(v.Taints())
}

// As returns the same characters as another kind of text.
func (v *Value) As(kind Kind) *Value {
	converted := *v
	converted.Kind = kind
	return &converted
}

// Concat joins texts end to end. Anything that is not text is a hole.
func (c *Calculator) Concat(parts ...*Value) *Value {
	for i, part := range parts {
		if part.Is(Union) {
			return c.concatOptions(parts, i)
		}
	}
	return c.concatPlain(parts...)
}

// concatPlain is Concat for parts of which none is a union.
func (c *Calculator) concatPlain(parts ...*Value) *Value {
	result := Value{Kind: Text, Flags: Exact | Quoted}
	size := 0
	for _, part := range parts {
		result.Taint |= part.Taints()
		if !part.IsText() {
			part = AnyText
		}
		if part.Kind == Bytes {
			result.Kind = Bytes
		}
		if !part.Has(Exact) {
			result.Flags = result.Flags&part.Flags&Quoted | (result.Flags|part.Flags)&Passed
		}
		result.Num += part.Num
		result.Size += part.Size
		size += len(part.Text)
	}
	if !result.Has(Exact) && size > maxPath || !c.Spend(size) {
		return SizedText(result.Kind, result.Num).Tainted(result.Taint)
	}
	var text pattern
	text.Grow(size)
	for _, part := range parts {
		text.add(part)
	}
	result.Text = text.String()
	if result.Has(Exact) {
		result.Flags &^= Quoted
	} else if text.literal != 0 || text.harmless != 0 && !result.Has(Quoted) {
		result.Ref = text.marks
	}
	return c.copyOf(&result)
}

func (c *Calculator) concatOptions(parts []*Value, first int) *Value {
	result := c.concatPlain(parts[:first]...)
	for _, part := range parts[first:] {
		result = c.Cross(result, part, func(a, b *Value) *Value { return c.concatPlain(a, b) })
	}
	return result
}

// joinText returns separator.join(parts).
func (c *Calculator) joinText(separator, parts *Value) *Value {
	items, ok := c.Items(parts, maxItems)
	if !ok {
		count, counted := parts.Len()
		each, sized := parts.Element().Len()
		switch {
		case counted && sized:
			return copiesOf(c.Concat(separator, parts.Element().TextOnly()), count*(each+separator.Num)).Tainted(parts.Taints())
		case separator.isHarmless() && (parts.isHarmless() || parts.Element().isHarmless()):
			return Pattern(separator.Kind, Hole).Tainted(parts.Taints())
		case separator.isHarmless() && parts.Element().hasKnownPart(): // one of them stands for all
			return c.Concat(parts.Element(), separator, HarmlessText).Tainted(parts.Taints())
		}
		return AnyText.Tainted(parts.Taints())
	}
	joined := []*Value{NewText(separator.Kind, "")}
	for i, item := range items {
		if i > 0 {
			joined = append(joined, separator)
		}
		joined = append(joined, item)
	}
	return c.Concat(joined...)
}

// percent returns format % arguments.
func (c *Calculator) percent(format, arguments *Value) *Value {
	if !format.Has(Exact) || format.Kind != Text || !c.Spend(len(format.Text)) {
		return AnyText
	}
	pending := []*Value{arguments}
	if arguments.Is(List) && arguments.Has(Exact) && arguments.Has(Frozen) {
		pending = arguments.Items
	}
	parts := make([]*Value, 0, 8)
	for rest := format.Text; ; {
		before, after, found := strings.Cut(rest, "%")
		parts = append(parts, c.Text(Text, before))
		end := strings.IndexAny(after, "%acdeEfFgGiorsuxX")
		switch {
		case !found:
			return c.Concat(parts...)
		case strings.HasPrefix(after, "%"):
			parts = append(parts, c.Text(Text, "%"))
		case end < 0 || strings.ContainsAny(after[:end], "(*"):
			return c.Concat(append(parts, nil)...)
		case len(pending) == 0: // the arguments are a tuple that is not known
			parts = append(parts, percentField(after[:end+1], nil))
		default:
			parts = append(parts, percentField(after[:end+1], pending[0]))
			pending = pending[1:]
		}
		rest = after[end+1:]
	}
}

func percentField(spec string, v *Value) *Value {
	_, isInt := v.Int()
	switch {
	case spec == "s" || spec == "d" && v.Has(Quoted) || isInt && spec == "d" && !v.Has(Bool):
		return Str(v)
	case spec == "c" && isInt:
		return Chr(v)
	case strings.ContainsAny(spec, "acrs"):
		return nil
	}
	return Pattern(Text, Hole)
}

// Field returns format(v, spec), after a conversion such as 'r' or none.
func Field(v *Value, conversion byte, spec string) *Value {
	switch {
	case spec == "" && (conversion == 0 || conversion == 's'):
		return Str(v)
	case spec == "c" && conversion == 0:
		return Chr(v)
	case widthOf(spec) > maxPath:
		return SizedText(Text, widthOf(spec)).Tainted(v.Taints())
	case v.Is(Number), spec != "" && strings.ContainsAny(spec[len(spec)-1:], "%bdeEfFgGoxX"): // Python refuses any other value
		return HarmlessText.Tainted(v.Taints())
	}
	return AnyText.Tainted(v.Taints())
}

// widthOf returns the width that a format's spec pads to, or 0.
func widthOf(spec string) float64 {
	width, _ := strconv.ParseFloat(strings.TrimRight(spec[strings.LastIndexAny(spec, "<>^=")+1:], "dsfx"), 64)
	return width
}

// Format returns format.format(...), where argument gives the value of a field's name or number.
func (c *Calculator) Format(format string, argument func(name string) *Value) *Value {
	parts := make([]*Value, 0, 8)
	for next := 0; c.Spend(valueCost); {
		open := strings.IndexAny(format, "{}")
		if open < 0 {
			return c.Concat(append(parts, c.Text(Text, format))...)
		}
		if strings.HasPrefix(format[open+1:], format[open:open+1]) {
			parts = append(parts, c.Text(Text, format[:open+1]))
			format = format[open+2:]
			continue
		}
		parts = append(parts, c.Text(Text, format[:open]))
		field, rest, closed := strings.Cut(format[open+1:], "}")
		if !closed || strings.Contains(field, "{") {
			break
		}
		name, spec, _ := strings.Cut(field, ":")
		if name == "" || strings.ContainsAny(name[:1], "!.[") {
			name = strconv.Itoa(next) + name
			next++
		}
		parts = append(parts, Field(argument(name), 0, spec))
		format = rest
	}
	return c.Concat(append(parts, nil)...)
}

// Chr returns chr(v).
func Chr(v *Value) *Value {
	return v.Map(func(code *Value) *Value {
		if n, ok := code.Int(); ok && utf8.ValidRune(rune(n)) {
			return NewText(Text, string(rune(n)))
		}
		return SizedText(Text, 1).Tainted(code.Taints())
	})
}

// Ord returns ord(v).
func Ord(v *Value) *Value {
	if text, ok := v.ExactText(); ok && v.Num == 1 && (v.Kind == Bytes || utf8.ValidString(text)) {
		if v.Kind == Bytes {
			return NewInt(float64(text[0]))
		}
		character, _ := utf8.DecodeRuneInString(text)
		return NewInt(float64(character))
	}
	return AnyNumber.Tainted(v.Taints())
}
