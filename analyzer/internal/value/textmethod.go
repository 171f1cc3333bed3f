package value

import (
	"math"
	"strings"
	"unicode"
)

// TextMethod calls a method of text or bytes with positional arguments.
func (c *Calculator) TextMethod(v *Value, name string, args []*Value) *Value {
	switch name {
	case "join":
		if len(args) == 1 {
			return args[0].Map(func(parts *Value) *Value { return c.joinText(v, parts) })
		}
	case "encode", "decode":
		encoding := NewText(Text, "utf-8")
		if len(args) > 0 {
			encoding = args[0]
		}
		return c.Transcode(v, encoding, name == "encode")
	case "center", "ljust", "rjust", "zfill":
		if len(args) > 0 {
			width, _ := args[0].Amount()
			return SizedText(v.Kind, max(width, v.Num))
		}
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		text, known := arg.ExactText()
		if !known {
			return nil
		}
		texts[i] = text
	}
	if !v.Has(Exact) {
		return patternMethod(v, name, texts)
	}
	if !c.Spend(len(v.Text)) || !isPlain(v.Text) {
		return nil
	}
	return c.plainMethod(v, name, texts)
}

// patternMethod keeps the known parts of a text through methods that leave them recognisable.
func patternMethod(v *Value, name string, args []string) *Value {
	switch {
	case name == "strip" || name == "rstrip" || name == "lstrip" && len(args) == 0:
		return &Value{Kind: v.Kind, Flags: v.Flags, Text: v.Text, Num: math.NaN(), Ref: v.Ref, Elem: v.Elem}
	case name == "split" && (len(args) == 0 || args[0] == " "):
		return Words(v)
	}
	return nil
}

// Words returns the words of a text that is known in part, in order. A hole may stand for any number of them.
func Words(v *Value) *Value {
	words := Nothing
	for word := range strings.FieldsSeq(v.Text) {
		if strings.Contains(word, Hole) {
			words = Join(words, &Value{Kind: v.Kind, Text: word, Num: math.NaN()})
		} else {
			words = Join(words, NewText(v.Kind, word))
		}
	}
	return AnyList(words.Bound(), math.NaN(), 0)
}

// isPlain reports whether Go and Python agree on the case and spacing of every character.
func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || r < ' ' && !unicode.IsSpace(r)
	})
}

func (c *Calculator) plainMethod(v *Value, name string, args []string) *Value {
	text, cut := v.Text, " \t\n\r\v\f"
	if len(args) == 1 {
		cut = args[0]
	}
	switch {
	case name == "lower" || name == "casefold":
		text = strings.ToLower(text)
	case name == "upper":
		text = strings.ToUpper(text)
	case name == "swapcase":
		text = strings.Map(swapCase, text)
	case name == "strip":
		text = strings.Trim(text, cut)
	case name == "lstrip":
		text = strings.TrimLeft(text, cut)
	case name == "rstrip":
		text = strings.TrimRight(text, cut)
	case name == "removeprefix" && len(args) == 1:
		text = strings.TrimPrefix(text, cut)
	case name == "removesuffix" && len(args) == 1:
		text = strings.TrimSuffix(text, cut)
	case name == "replace" && len(args) == 2 && c.Spend(strings.Count(text, args[0])*len(args[1])):
		text = strings.ReplaceAll(text, args[0], args[1])
	case name == "split" && len(args) == 0:
		return c.textList(v.Kind, strings.Fields(text))
	case name == "split" && len(args) == 1 && cut != "":
		return c.textList(v.Kind, strings.Split(text, cut))
	default:
		return nil
	}
	return c.Text(v.Kind, text)
}

func swapCase(r rune) rune {
	if unicode.IsUpper(r) {
		return unicode.ToLower(r)
	}
	return unicode.ToUpper(r)
}

func (c *Calculator) textList(kind Kind, texts []string) *Value {
	if !c.Spend(len(texts) * valueCost) {
		return nil
	}
	items := make([]*Value, len(texts))
	for i, text := range texts {
		items[i] = c.Text(kind, text)
	}
	return c.List(items, 0)
}
