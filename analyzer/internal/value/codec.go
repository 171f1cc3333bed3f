package value

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Transcode returns codecs.encode(v, encoding), or codecs.decode.
func (c *Calculator) Transcode(v, encoding *Value, encode bool) *Value {
	name, _ := encoding.ExactText()
	name = strings.TrimSuffix(strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "-", ""), "_", ""), "codec")
	kind := Text
	if encode {
		kind = Bytes
	}
	switch {
	case !v.IsText():
		return nil
	case name == "utf8" || name == "ascii" || name == "latin1":
		if !v.Has(Exact) {
			return v.As(kind)
		}
		if c.Spend(len(v.Text)) && (isPlain(v.Text) || name == "utf8" && utf8.ValidString(v.Text)) {
			return NewText(kind, v.Text)
		}
	case name == "rot13":
		if v.Has(Exact) && c.Spend(len(v.Text)) && utf8.ValidString(v.Text) {
			return NewText(Text, strings.Map(rot13, v.Text))
		}
	case !encode:
		return c.Decode(name, v)
	}
	return nil
}

func rot13(r rune) rune {
	for _, a := range "aA" {
		if a <= r && r < a+26 {
			return a + (r-a+13)%26
		}
	}
	return r
}

// Decode undoes "base64", "base64url", "base32", "hex", "percent", "zlib" or "gzip".
// Input that Go's stricter decoders refuse gives an unknown value.
func (c *Calculator) Decode(format string, v *Value) *Value {
	text, known := v.ExactText()
	if !known || !c.Spend(len(text)) {
		return nil
	}
	var data []byte
	var err error
	switch format {
	case "base64":
		data, err = base64.StdEncoding.DecodeString(text)
	case "base64url":
		data, err = base64.URLEncoding.DecodeString(text)
	case "base32":
		data, err = base32.StdEncoding.DecodeString(text)
	case "hex":
		data, err = hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	case "percent":
		if text, err = url.PathUnescape(text); err == nil && utf8.ValidString(text) {
			return NewText(Text, text)
		}
		return nil
	case "zlib":
		return c.inflate(zlib.NewReader(strings.NewReader(text)))
	case "gzip":
		return c.inflate(gzip.NewReader(strings.NewReader(text)))
	default:
		return nil
	}
	if err != nil {
		return nil
	}
	return NewText(Bytes, string(data))
}

// inflaterCost is roughly what a decompressor allocates for itself.
const inflaterCost = 64 << 10

func (c *Calculator) inflate(stream io.Reader, err error) *Value {
	if err != nil || !c.Spend(inflaterCost) {
		return nil
	}
	var data bytes.Buffer
	allowed := int64(c.Budget / 2)
	size, err := io.Copy(&data, io.LimitReader(stream, allowed))
	if !c.Spend(int(size)) || err != nil || size == allowed {
		return nil
	}
	return NewText(Bytes, data.String())
}

// BytesOf returns bytes(v) for a list of known numbers.
func (c *Calculator) BytesOf(v *Value) *Value {
	items, known := c.Items(v, maxItems)
	data := make([]byte, len(items))
	for i, item := range items {
		n, ok := item.Int()
		known = known && ok
		data[i] = byte(n) // Python raises for a number past 255, so no value results
	}
	if !known {
		return nil
	}
	return NewText(Bytes, string(data))
}
