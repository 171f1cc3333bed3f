package policy

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Field is a struct field under its JSON name.
type Field struct {
	Name     string
	key      *ast.Term
	index    []int
	Type     reflect.Type
	optional bool
}

var structFields sync.Map // reflect.Type to []Field

// FieldsOf lists a struct's JSON fields, with those of embedded structs in place.
func FieldsOf(typ reflect.Type) []Field {
	if cached, ok := structFields.Load(typ); ok {
		return cached.([]Field)
	}
	fields := make([]Field, 0, typ.NumField())
	for f := range typ.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous:
			for _, inner := range FieldsOf(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		case name != "" && name != "-":
			fields = append(fields, Field{name, ast.StringTerm(name), f.Index, f.Type, options == "omitempty"})
		}
	}
	structFields.Store(typ, fields)
	return fields
}

// InputFields lists the top-level fields of the input.
func InputFields() []Field {
	return FieldsOf(reflect.TypeFor[Input]())
}

// encode gives the value that encoding/json would, except that nil lists and maps are empty.
func encode(v reflect.Value) *ast.Term {
	switch v.Kind() {
	case reflect.String:
		return encodeString(v.String())
	case reflect.Bool:
		return ast.InternedTerm(v.Bool())
	case reflect.Int, reflect.Int32, reflect.Int64:
		return ast.InternedTerm(v.Int())
	case reflect.Float64:
		return encodeFloat(v.Float())
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return ast.InternedNullTerm
		}
		return encode(v.Elem())
	case reflect.Slice:
		if v.Len() == 0 {
			return ast.InternedEmptyArray
		}
		items := make([]*ast.Term, v.Len())
		for i := range items {
			items[i] = encode(v.Index(i))
		}
		return ast.ArrayTerm(items...)
	case reflect.Map:
		if v.Len() == 0 {
			return ast.InternedEmptyObject
		}
		items := make([][2]*ast.Term, 0, v.Len())
		for key, value := range v.Seq2() {
			items = append(items, ast.Item(encode(key), encode(value)))
		}
		return ast.ObjectTerm(items...)
	case reflect.Struct:
		return encodeStruct(v)
	}
	panic(fmt.Sprintf("the input holds a %s, which has no Rego form", v.Type()))
}

func encodeStruct(v reflect.Value) *ast.Term {
	fields := FieldsOf(v.Type())
	items := make([][2]*ast.Term, 0, len(fields))
	for i := range fields {
		if value := v.FieldByIndex(fields[i].index); !fields[i].optional || !isEmpty(value) {
			items = append(items, ast.Item(fields[i].key, encode(value)))
		}
	}
	return ast.ObjectTerm(items...)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

// encodeString replaces what JSON cannot hold, such as Python's lone surrogates. It copies, so that
// a finding or one of OPA's caches does not keep the whole source alive.
func encodeString(text string) *ast.Term {
	return ast.StringTerm(strings.Clone(strings.ToValidUTF8(text, "\uFFFD")))
}

// encodeFloat keeps whole numbers whole, and makes finite what JSON cannot hold.
func encodeFloat(f float64) *ast.Term {
	if math.IsNaN(f) {
		f = math.MaxFloat64
	}
	format := byte('f')
	if f = min(max(f, -math.MaxFloat64), math.MaxFloat64); math.Abs(f) >= 1e21 {
		format = 'e'
	}
	return ast.NumberTerm(json.Number(strconv.FormatFloat(f, format, -1, 64)))
}

// JSON returns the whole input.
func (in *Input) JSON() (json.RawMessage, error) {
	return toJSON(encode(reflect.ValueOf(in)).Value)
}

func toJSON(value ast.Value) (json.RawMessage, error) {
	plain, err := ast.JSON(value)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(plain)
	return json.RawMessage(strings.TrimSpace(text.String())), err
}
